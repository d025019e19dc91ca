// SPDX-License-Identifier: MIT
//! When a job is due.

use std::ffi::CStr;
use std::io;
use std::time::Duration;

use crate::clock::nanos;
use crate::{sys, Time};

/// When a job is due, for [`JobWheel::put`](super::JobWheel::put). A `Duration` or a [`Time`] will
/// do for a plain one-shot.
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
    when_ns: u64,
    period: Option<Duration>,
    max_delay: Option<Duration>,
    flags: u32,
}

impl Schedule {
    /// Due once `delay` has passed. `Duration::MAX` parks the job.
    pub fn after(delay: Duration) -> Schedule {
        Schedule::new(nanos(delay), 0)
    }

    /// Due at `time` on the wheel's clock. [`Time::NEVER`] parks the job.
    pub fn at(time: Time) -> Schedule {
        Schedule::new(time.as_nanos(), sys::ABSOLUTE)
    }

    fn new(when_ns: u64, flags: u32) -> Schedule {
        Schedule {
            when_ns,
            period: None,
            max_delay: None,
            flags,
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

    /// Leave a waiting or parked job of the same name alone.
    pub fn if_new(mut self) -> Schedule {
        self.flags |= sys::IF_NEW;
        self
    }

    /// The result points into `name` and `data`.
    pub(super) fn to_put(self, name: &CStr, data: &[u8]) -> io::Result<sys::Put> {
        if self.period == Some(Duration::ZERO) {
            return Err(sys::invalid("a job's period cannot be zero"));
        }
        Ok(sys::Put {
            name: name.as_ptr(),
            data: data.as_ptr(),
            data_size: data.len(),
            when_ns: self.when_ns,
            interval_ns: self.period.map_or(0, nanos),
            // To the library zero means no limit.
            max_delay_ns: self.max_delay.map_or(0, |limit| nanos(limit).max(1)),
            flags: self.flags,
            attempts: 0,
            rest: Default::default(),
        })
    }
}

impl From<Duration> for Schedule {
    fn from(delay: Duration) -> Schedule {
        Schedule::after(delay)
    }
}

impl From<Time> for Schedule {
    fn from(time: Time) -> Schedule {
        Schedule::at(time)
    }
}
