// SPDX-License-Identifier: MIT
//! A run, and the ways to end it.

use std::collections::hash_map::RandomState;
use std::hash::{BuildHasher, Hasher};
use std::ops::Deref;
use std::time::Duration;
use std::{io, mem, process};

use super::wheel::check_run;
use super::{JobWheel, Record};
use crate::clock::nanos;
use crate::sys;

const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);

/// A job that has been taken. It dereferences to its [`Record`], and can move to another thread.
///
/// **Dropping it is a failure**, so an early return, a panic or a cancelled task retries the job.
///
/// Its calls return `false`, and change nothing, if the run had ended with its lease.
#[derive(Debug)]
#[must_use = "a job that is dropped is retried"]
pub struct Job {
    wheel: JobWheel,
    record: Record,
    /// Zero once the run has been ended.
    token: u64,
}

impl Job {
    pub(super) fn new(wheel: JobWheel, raw: &sys::Job) -> Job {
        Job {
            wheel,
            record: Record::new(raw),
            token: raw.token,
        }
    }

    /// [`done`](Job::done) if `result` is `Ok`, and otherwise [`fail`](Job::fail).
    pub fn finish<T, E>(self, result: &Result<T, E>) -> io::Result<bool> {
        match result {
            Ok(_) => self.done(),
            Err(_) => self.fail(),
        }
    }

    /// End the run as a success.
    pub fn done(mut self) -> io::Result<bool> {
        let run = sys::Job::with_token(mem::take(&mut self.token));
        // SAFETY: the handle is open, and the job is only read.
        check_run(unsafe { sys::tickwheel_job_done(self.wheel.raw(), &run) })
    }

    /// Retry after the [back-off](JobWheel::with_backoff), or park the job if that was its
    /// [last attempt](JobWheel::with_max_attempts).
    pub fn fail(self) -> io::Result<bool> {
        let delay = self.backoff();
        self.retry(delay)
    }

    /// Have the job run again after `delay`. If a newer one is waiting the two become one, with the
    /// newer data and the earlier deadline.
    pub fn retry(mut self, delay: Duration) -> io::Result<bool> {
        self.wheel.retry(mem::take(&mut self.token), delay)
    }

    /// Set the job aside for a person to look at. If a newer one is waiting, as a periodic job's
    /// next period is, this only ends the run.
    pub fn park(self) -> io::Result<bool> {
        self.retry(Duration::MAX)
    }

    /// Let the run last for `lease` from now, or with no limit if that is zero. The record keeps
    /// the first lease.
    pub fn renew(&self, lease: Duration) -> io::Result<bool> {
        let run = sys::Job::with_token(self.token);
        // SAFETY: the handle is open, and the job is only read.
        check_run(unsafe { sys::tickwheel_job_renew(self.wheel.raw(), &run, nanos(lease)) })
    }

    fn backoff(&self) -> Duration {
        if self.attempts >= self.wheel.max_attempts {
            return Duration::MAX;
        }
        let first = self.wheel.backoff;
        let factor = 2_u32.saturating_pow(self.attempts.saturating_sub(1));
        let delay = first.saturating_mul(factor).min(first.max(LONGEST_BACKOFF));
        let random = RandomState::new().build_hasher().finish();
        delay.saturating_add(Duration::from_nanos(random % (nanos(delay) / 2 + 1)))
    }
}

impl Deref for Job {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // A forked child's copy must leave the run to its parent.
        if self.token != 0 && self.pid == Some(process::id()) {
            // Should this fail, the run still ends when the wheel is closed.
            let _ = self.wheel.retry(self.token, self.backoff());
        }
    }
}
