// SPDX-License-Identifier: MIT
//! The timing and the options of a put.

use std::io;
use std::os::raw::{c_char, c_int};
use std::time::Duration;

use super::{JobWheel, When};
use crate::clock::nanos;
use crate::sys;

/// When a job is due, for [`JobWheel::put`]. Anything that converts to a [`When`] will do for a
/// plain one-shot. For the times of a crontab rule, see [`JobWheel::schedule`].
///
/// ```
/// use std::time::Duration;
/// use tickwheel::jobs::{JobWheel, Schedule};
///
/// let (jobs, second) = (JobWheel::manual()?, Duration::from_secs(1));
/// // After five seconds of quiet, but within a minute of the first change.
/// jobs.put("reindex", Schedule::after(5 * second).max_delay(60 * second), "")?;
/// // Every worker may declare it, and one of them runs each period.
/// jobs.put("sweep", Schedule::after(second).every(60 * second).if_new(), "")?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a schedule does nothing until it is put"]
pub struct Schedule {
    when: When,
    period: Option<Duration>,
    max_delay: Option<Duration>,
    flags: u32,
}

impl Schedule {
    /// Due once `delay` has passed. `Duration::MAX` parks the job.
    pub fn after(delay: Duration) -> Schedule {
        Schedule::at(delay)
    }

    /// Due at a `SystemTime`, or at a [`Time`](crate::Time) on the wheel's clock.
    pub fn at(time: impl Into<When>) -> Schedule {
        Schedule {
            when: time.into(),
            period: None,
            max_delay: None,
            flags: 0,
        }
    }

    /// And then due every `period`, in phase, and never overlapping itself.
    pub fn every(mut self, period: Duration) -> Schedule {
        self.period = Some(period);
        self
    }

    /// If this replaces a waiting job, be due no later than `limit` after that began to wait.
    pub fn max_delay(mut self, limit: Duration) -> Schedule {
        self.max_delay = Some(limit);
        self
    }

    /// Leave a waiting job of the same name alone, but replace a parked one. A periodic put changes
    /// only the data if the period is the same, and any time that it gives is in phase and does not
    /// move the job's start.
    pub fn if_new(mut self) -> Schedule {
        self.flags |= sys::IF_NEW;
        self
    }

    /// The time stands for a time of day, so [`if_new`](Schedule::if_new) ignores its date.
    pub fn any_day(mut self) -> Schedule {
        self.flags |= sys::ANY_DAY;
        self
    }

    /// Make a put, by a `call` that takes the library's struct. `name` is null for an add.
    pub(super) fn put_by(
        self,
        wheel: &JobWheel,
        name: *const c_char,
        data: &[u8],
        mut call: impl FnMut(&sys::Put) -> c_int,
    ) -> io::Result<usize> {
        if self.period == Some(Duration::ZERO) {
            return Err(sys::invalid("a job's period cannot be zero"));
        }
        let interval_ns = self.period.map_or(0, nanos);
        wheel.check(self.when.call(wheel, interval_ns, |when_ns, absolute| {
            call(&sys::Put {
                name,
                data: data.as_ptr(),
                data_size: data.len(),
                when_ns,
                interval_ns,
                // The library reads zero as no limit.
                max_delay_ns: self.max_delay.map_or(0, |limit| nanos(limit).max(1)),
                flags: self.flags | absolute | wheel.sync_flag,
                ..sys::Put::empty()
            })
        })?)
    }
}

impl<T: Into<When>> From<T> for Schedule {
    fn from(when: T) -> Schedule {
        Schedule::at(when)
    }
}
