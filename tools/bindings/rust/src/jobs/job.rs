// SPDX-License-Identifier: MIT
//! A run, and the ways to end it.

use std::any::type_name;
use std::ffi::CString;
use std::fmt::Display;
use std::ops::Deref;
use std::os::raw::c_int;
use std::time::Duration;
use std::{io, process, ptr, thread};

use super::{JobWheel, Record, When};
use crate::clock::nanos;
use crate::sys;

/// A job that has been taken. It dereferences to its [`Record`], and can move to another thread.
///
/// **Dropping it is a failure**, so an early return or a panic uses an attempt. A drop cannot tell
/// those from a cancelled task. In a task, do the work in `Job::run`, which can.
///
/// Its calls return `false`, and change nothing, if the run had already ended with its lease, or
/// with a restart of the wheel's server.
#[derive(Debug)]
#[must_use = "a job that is dropped has failed"]
pub struct Job {
    pub(super) wheel: JobWheel,
    pub(super) record: Record,
    pub(super) token: u64,
    pub(super) on_drop: OnDrop,
}

/// How dropping a [`Job`] ends its run.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum OnDrop {
    Fail,
    /// The job belongs to a future, which is dropped only when it is cancelled.
    #[cfg(feature = "tokio")]
    Snooze,
    /// The run has ended, or another `Job` is responsible for it.
    Nothing,
}

impl Job {
    pub(super) fn new(wheel: JobWheel, raw: &sys::Job) -> Job {
        Job {
            record: Record::new(raw, &wheel),
            wheel,
            token: raw.token,
            on_drop: OnDrop::Fail,
        }
    }

    /// End the run as a success if `result` is `Ok`. Otherwise fail, with the error's text as the
    /// reason.
    pub fn report<T, E: Display>(self, result: &Result<T, E>) -> io::Result<bool> {
        match result {
            Ok(_) => self.done(),
            Err(error) => self.fail_with(error),
        }
    }

    /// Like [`report`](Job::report), for an error with no text. The reason is only its type.
    pub fn finish<T, E>(self, result: &Result<T, E>) -> io::Result<bool> {
        match result {
            Ok(_) => self.done(),
            Err(_) => self.fail_with(format_args!("Err({})", type_name::<E>())),
        }
    }

    /// End the run as a success.
    pub fn done(mut self) -> io::Result<bool> {
        self.end(|tw, run| {
            // SAFETY: the handle is open, and the job is only read.
            unsafe { sys::tickwheel_job_done(tw, run) }
        })
    }

    /// End the run as a failure. The job waits for the [back-off](JobWheel::with_backoff), or is
    /// parked if that was its [last attempt](JobWheel::with_max_attempts).
    ///
    /// The first 255 bytes of `reason` are kept, and listings show them.
    pub fn fail_with(mut self, reason: impl Display) -> io::Result<bool> {
        self.end_by_policy(&reason)
    }

    /// Like [`fail_with`](Job::fail_with), with no reason.
    pub fn fail(self) -> io::Result<bool> {
        self.fail_with("")
    }

    /// End the run as a failure, and have the job wait until `when` in place of the back-off. This
    /// uses an attempt, unlike [`snooze`](Job::snooze).
    pub fn retry_with(mut self, when: impl Into<When>, reason: impl Display) -> io::Result<bool> {
        self.end_with_wait(when.into(), &reason)
    }

    /// Like [`retry_with`](Job::retry_with), with no reason.
    pub fn retry(self, delay: Duration) -> io::Result<bool> {
        self.retry_with(delay, "")
    }

    /// End the run as a failure, and keep the job until [`JobWheel::retry`]. A periodic job only
    /// skips this run.
    pub fn park_with(self, reason: impl Display) -> io::Result<bool> {
        self.retry_with(Duration::MAX, reason)
    }

    /// Like [`park_with`](Job::park_with), with no reason.
    pub fn park(self) -> io::Result<bool> {
        self.park_with("")
    }

    /// End the run with no failure. The job gets its attempt back, and waits until `when`. With its
    /// own deadline, it keeps its place among the due jobs.
    pub fn snooze(mut self, when: impl Into<When>) -> io::Result<bool> {
        self.end_as_snooze(when.into())
    }

    /// Let the run last for `lease` from now, or with no limit if that is zero. The record goes on
    /// showing the first lease.
    pub fn renew(&self, lease: Duration) -> io::Result<bool> {
        self.call(|tw, run| {
            // SAFETY: the handle is open, and the job is only read.
            unsafe { sys::tickwheel_job_renew(tw, run, nanos(lease)) }
        })
    }

    fn end_by_policy(&mut self, reason: &dyn Display) -> io::Result<bool> {
        let policy = self.wheel.policy();
        let reason = c_reason(reason)?;
        self.end(|tw, run| {
            // SAFETY: the handle is open, the reason ends in a NUL, and the wait may be null.
            unsafe { sys::tickwheel_job_fail(tw, run, reason.as_ptr(), &policy, ptr::null_mut()) }
        })
    }

    fn end_with_wait(&mut self, when: When, reason: &dyn Display) -> io::Result<bool> {
        let ((ns, flags), reason) = (when.resolve(&self.wheel, 0)?, c_reason(reason)?);
        self.end(|tw, run| {
            // SAFETY: the handle is open, the job is only read, and the reason ends in a NUL.
            unsafe { sys::tickwheel_job_retry_for(tw, run, reason.as_ptr(), ns, flags) }
        })
    }

    fn end_as_snooze(&mut self, when: When) -> io::Result<bool> {
        let (ns, flags) = when.resolve(&self.wheel, 0)?;
        self.end(|tw, run| {
            // SAFETY: the handle is open, and the job is only read.
            unsafe { sys::tickwheel_job_snooze(tw, run, ns, flags) }
        })
    }

    /// Make a call that ends the run. If the call is refused, the drop still has to end it.
    fn end(&mut self, call: impl FnOnce(*mut sys::Handle, &sys::Job) -> c_int) -> io::Result<bool> {
        let was_running = self.call(call)?;
        self.on_drop = OnDrop::Nothing;
        Ok(was_running)
    }

    /// Make a call on the run, and tell whether the run was still going on.
    fn call(&self, call: impl FnOnce(*mut sys::Handle, &sys::Job) -> c_int) -> io::Result<bool> {
        // The library reads only these two fields of a run.
        let mut run = sys::Job::empty();
        (run.token, run.attempts) = (self.token, self.attempts);
        match call(self.wheel.raw(), &run) {
            result if result == -libc::ESTALE => Ok(false),
            result => self.wheel.check(result).map(|_| true),
        }
    }
}

/// The alternate form makes error types such as anyhow's include their causes.
fn c_reason(reason: &dyn Display) -> io::Result<CString> {
    Ok(CString::new(format!("{reason:#}").replace('\0', r"\0"))?)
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
        if self.on_drop == OnDrop::Nothing || self.pid != Some(process::id()) {
            return;
        }
        // If this call fails, the run still ends when the wheel is closed.
        let _ = match self.on_drop {
            _ if thread::panicking() => self.end_by_policy(&"the worker panicked"),
            #[cfg(feature = "tokio")]
            OnDrop::Snooze => self.end_as_snooze(self.deadline.into()),
            _ => self.end_by_policy(&"the job was dropped unfinished"),
        };
    }
}
