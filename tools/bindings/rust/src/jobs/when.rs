// SPDX-License-Identifier: MIT
//! The ways to give a job a time, and their conversion for the library.

use std::io;
use std::os::raw::{c_int, c_uint};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::JobWheel;
use crate::clock::nanos;
use crate::{sys, Clock, Time};

/// The library has this limit on real clocks only. Here it also holds on the manual clock, so that
/// a program's tests show the mistake.
const LONGEST_DELAY: Duration = Duration::from_secs(30 * 8766 * 3600);

/// A time for a job. A `Duration`, a [`Time`] and a `SystemTime` each convert to it.
///
/// A value that is plainly meant as something else gives `InvalidInput`: a delay of over 30 years,
/// a time before 2000 on the real-time clock, or one over 30 years ahead on the monotonic and
/// boot-time clocks.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum When {
    /// After a delay. `Duration::MAX` parks the job.
    After(Duration),
    /// At a time on the wheel's clock. [`Time::NEVER`] parks the job.
    At(Time),
    /// At a date. On the monotonic and boot-time clocks it is converted once, so it ignores later
    /// steps of the date. The manual clock refuses it.
    Date(SystemTime),
}

impl When {
    /// Make a call that may follow the wheel's path, with the result of [`resolve`](When::resolve).
    pub(super) fn call(
        self,
        wheel: &JobWheel,
        period_ns: u64,
        mut call: impl FnMut(u64, c_uint) -> c_int,
    ) -> io::Result<c_int> {
        let mut attempt = || {
            self.resolve(wheel, period_ns)
                .map(|(ns, flags)| call(ns, flags))
        };
        match attempt()? {
            // The call may have reached a new wheel on another clock, so convert the date again.
            result if result == -libc::ERANGE && matches!(self, When::Date(_)) => attempt(),
            result => Ok(result),
        }
    }

    /// The nanoseconds and flags that the library takes. `period_ns` is the job's period, or 0.
    pub(super) fn resolve(self, wheel: &JobWheel, period_ns: u64) -> io::Result<(u64, c_uint)> {
        match self {
            When::After(delay) if delay > LONGEST_DELAY && delay < Duration::MAX => {
                Err(sys::invalid(
                    "the delay is over 30 years; give a point in time as a SystemTime, or \
                     Duration::MAX to park the job",
                ))
            }
            When::After(delay) => Ok((nanos(delay), 0)),
            When::At(time) => Ok((time.as_nanos(), sys::ABSOLUTE)),
            When::Date(date) => Ok((date_ns(date, wheel, period_ns)?, sys::ABSOLUTE)),
        }
    }
}

fn since_epoch_ns(date: SystemTime) -> i128 {
    match date.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

fn date_ns(date: SystemTime, wheel: &JobWheel, period_ns: u64) -> io::Result<u64> {
    let mut ns = since_epoch_ns(date);
    if ns >= sys::NEVER.into() {
        return Err(sys::invalid(
            "the date is too far ahead; Duration::MAX parks a job",
        ));
    }
    match wheel.info()?.clock {
        Clock::Realtime => {}
        Clock::Manual => {
            return Err(sys::invalid(
                "the manual clock has no dates; give a Duration, or a Time",
            ))
        }
        // The wheel's clock is read second, so the result is never early.
        Clock::Monotonic | Clock::Boottime => {
            ns -= since_epoch_ns(SystemTime::now());
            ns += i128::from(wheel.now().as_nanos());
        }
    }
    // A periodic job keeps its phase even if the date is before the clock's zero.
    if ns < 0 {
        ns = ns.checked_rem_euclid(period_ns.into()).unwrap_or(0);
    }
    Ok(ns as u64)
}

impl From<Duration> for When {
    fn from(delay: Duration) -> When {
        When::After(delay)
    }
}

impl From<Time> for When {
    fn from(time: Time) -> When {
        When::At(time)
    }
}

impl From<SystemTime> for When {
    fn from(date: SystemTime) -> When {
        When::Date(date)
    }
}
