// SPDX-License-Identifier: MIT
//! Changing many listed jobs, with one wait for the disk at the end.

use std::borrow::Borrow;
use std::io;

use super::wheel::c_name;
use super::{JobWheel, JournalErrorKind, Record, State};
use crate::sys;

#[derive(Clone, Copy)]
pub(super) enum Change {
    Cancel,
    Retry,
}

impl JobWheel {
    /// Cancel jobs from [`list`](JobWheel::list) or [`get`](JobWheel::get), with one sync, and tell
    /// how many there were. A run goes on, but is not retried.
    ///
    /// It never touches a job that was put under the same name since. A job that was listed as
    /// parked is also spared if someone has retried it.
    ///
    /// ```
    /// use std::{io, time::Duration};
    /// use tickwheel::jobs::JobWheel;
    ///
    /// let mail = JobWheel::manual()?;
    /// mail.put("stale", Duration::MAX, "")?;
    /// mail.put("renewed", Duration::MAX, "")?;
    /// let all = mail.list().collect::<io::Result<Vec<_>>>()?;
    /// mail.put("renewed", Duration::MAX, "")?;
    /// assert_eq!(mail.cancel_listed(&all)?, 1);
    /// # Ok::<(), io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It stops at the first error, and the jobs before that stay changed. It is safe to repeat.
    pub fn cancel_listed(
        &self,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        self.change_all(Change::Cancel, jobs)
    }

    /// [`retry`](JobWheel::retry) jobs, in the way of [`cancel_listed`](JobWheel::cancel_listed).
    /// It changes and counts only those that are parked or backing off, and adds no extra run.
    pub fn retry_listed(
        &self,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        self.change_all(Change::Retry, jobs)
    }

    fn change_all(
        &self,
        change: Change,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        let crashes = self.handle.crashes();
        let changed = self.change_each(change, jobs)?;
        if self.sync_flag == 0 {
            self.sync()?;
            if self.handle.crashes() != crashes {
                return Err(self.journal_error(JournalErrorKind::OutcomeUnknown));
            }
        }
        Ok(changed)
    }

    /// Change the jobs without waiting for the disk, and count them.
    pub(super) fn change_each(
        &self,
        change: Change,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        let (mut raw, mut changed) = (sys::Job::empty(), 0);
        for job in jobs {
            let job = job.borrow();
            let flags = match (job.state, change) {
                (State::Parked, _) => sys::NO_SYNC | sys::IF_PARKED,
                // The wheel would refuse these too. On a healthy one this saves nearly every call.
                (_, Change::Retry) if job.attempts == 0 => continue,
                _ => sys::NO_SYNC,
            };
            // The library reads only the name and the stamp.
            let name = c_name(&job.name)?;
            raw.name[..=job.name.len()].copy_from_slice(name.as_bytes_with_nul());
            raw.stamp = job.stamp;
            // SAFETY: the handle is open, and the job is only read.
            let result = unsafe {
                match change {
                    Change::Cancel => sys::tickwheel_job_cancel_listed(self.raw(), &raw, flags),
                    Change::Retry => sys::tickwheel_job_rerun_listed(self.raw(), &raw, 0, flags),
                }
            };
            match -result {
                libc::ENOENT | libc::EBUSY | libc::EALREADY => {}
                // The change has taken effect, and the sync will tell of the disk's trouble.
                libc::EREMOTEIO => changed += 1,
                _ => changed += self.check(result).map(|_| 1)?,
            }
        }
        Ok(changed)
    }
}
