// SPDX-License-Identifier: MIT
//! The calls on a job wheel.

use std::ffi::{CString, OsStr};
use std::io::{self, ErrorKind};
use std::os::raw::c_int;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Counts, Iter, Job, List, Record, Schedule};
use crate::clock::nanos;
use crate::handle::{timeout_ns, Handle};
use crate::{sys, Builder, Clock, Home, Info, Time};

/// A wheel of jobs. Clones share it, and each has its own terms for the jobs that it takes.
///
/// A name is 1 to 255 bytes with no NUL, and data is up to 4,096 bytes. Others give `InvalidInput`.
/// A call that the file's [`Access`](crate::Access) does not allow gives `PermissionDenied`.
///
/// The descriptor ([`AsFd`]) polls readable while a job is due, and sometimes with none.
#[derive(Clone, Debug)]
pub struct JobWheel {
    handle: Arc<Handle>,
    lease: Duration,
    pub(super) backoff: Duration,
    pub(super) max_attempts: u32,
}

/// What [`JobWheel::cancel`] found.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Cancelled {
    /// The name had no job and no run.
    Nothing,
    /// Its job is gone.
    Removed,
    /// A run is going on. It will not be retried, and any waiting job is gone.
    StillRunning,
}

pub(super) enum Taken {
    Job(Job),
    /// The job had used up its attempts on workers that died or overran their leases.
    Parked,
    Nothing,
    Interrupt,
}

impl JobWheel {
    /// Open a wheel file, and make it if it is missing. [`Builder::file`] has the details.
    pub fn open(path: impl AsRef<Path>) -> io::Result<JobWheel> {
        Builder::default().file(path).open_jobs()
    }

    /// A wheel for tests, which needs no module. It is local, and on the manual clock.
    pub fn manual() -> io::Result<JobWheel> {
        let local = Builder::default().home(Home::Local);
        local.clock(Clock::Manual).open_jobs()
    }

    pub(crate) fn new(handle: Handle) -> JobWheel {
        JobWheel {
            handle: Arc::new(handle),
            lease: Duration::ZERO,
            backoff: Duration::from_secs(1),
            max_attempts: 10,
        }
    }

    /// Have a run retried once it has lasted for `lease`. Zero, the default, is no limit.
    #[must_use]
    pub fn with_lease(self, lease: Duration) -> JobWheel {
        JobWheel { lease, ..self }
    }

    /// The wait after a job's first failure, which is 1 s by default. It doubles with each attempt,
    /// up to an hour, and up to half as much again is added at random.
    #[must_use]
    pub fn with_backoff(self, backoff: Duration) -> JobWheel {
        JobWheel { backoff, ..self }
    }

    /// Park a job when this many attempts have failed, or their workers have died. The default is
    /// 10, and 0 is no limit.
    #[must_use]
    pub fn with_max_attempts(mut self, attempts: u32) -> JobWheel {
        self.max_attempts = if attempts == 0 { u32::MAX } else { attempts };
        self
    }

    /// Make the name's waiting job, or replace it, and tell whether there was one. During a run of
    /// that name, the new job waits for the run to end. A put that fails changes nothing.
    pub fn put(
        &self,
        name: impl AsRef<OsStr>,
        when: impl Into<Schedule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<bool> {
        let name = c_name(name.as_ref())?;
        let put = when.into().to_put(&name, data.as_ref())?;
        // SAFETY: the handle is open, and `name` and `data` outlive the call.
        Ok(check(unsafe { sys::tickwheel_job_put(self.raw(), &put) })? > 0)
    }

    /// Take the earliest due job, waiting for up to `timeout` of real time, or for ever with `None`.
    /// There is none after the timeout, or after [`interrupt`](JobWheel::interrupt).
    ///
    /// # Errors
    ///
    /// `Interrupted` if a signal handler ran.
    pub fn take(&self, timeout: Option<Duration>) -> io::Result<Option<Job>> {
        let (start, mut left) = (Instant::now(), timeout);
        loop {
            match self.take_once(left)? {
                Taken::Job(job) => return Ok(Some(job)),
                Taken::Nothing | Taken::Interrupt => return Ok(None),
                Taken::Parked => left = timeout.map(|all| all.saturating_sub(start.elapsed())),
            }
        }
    }

    pub(super) fn take_once(&self, timeout: Option<Duration>) -> io::Result<Taken> {
        let (mut raw, lease, timeout) = (sys::Job::empty(), nanos(self.lease), timeout_ns(timeout));
        // SAFETY: the handle is open, and `raw` has the layout that the ABI pins.
        let result = unsafe { sys::tickwheel_job_take(self.raw(), &mut raw, lease, timeout) };
        Ok(if result == -libc::ECANCELED {
            Taken::Interrupt
        } else if check(result)? == 0 {
            Taken::Nothing
        } else if raw.attempts > self.max_attempts {
            self.retry(raw.token, Duration::MAX)?;
            Taken::Parked
        } else {
            Taken::Job(Job::new(self.clone(), &raw))
        })
    }

    /// Take jobs as they fall due, until [`interrupt`](JobWheel::interrupt). Signals do not end it.
    pub fn iter(&self) -> Iter<'_> {
        let (wheel, timeout) = (self, None);
        Iter { wheel, timeout }
    }

    /// Take jobs until none is due. It never waits.
    pub fn try_iter(&self) -> Iter<'_> {
        let (wheel, timeout) = (self, Some(Duration::ZERO));
        Iter { wheel, timeout }
    }

    /// End one blocking take on this wheel or its clones, or the next if none is in progress. Calls
    /// do not add up. A stream is not ended, but may use the interrupt up.
    pub fn interrupt(&self) -> io::Result<()> {
        self.handle.interrupt()
    }

    /// Remove the name's waiting job, and keep its run from being retried.
    pub fn cancel(&self, name: impl AsRef<OsStr>) -> io::Result<Cancelled> {
        let name = c_name(name.as_ref())?;
        // SAFETY: the handle is open, and `name` ends in a NUL.
        match unsafe { sys::tickwheel_job_cancel(self.raw(), name.as_ptr()) } {
            0 => Ok(Cancelled::Removed),
            result if result == -libc::ENOENT => Ok(Cancelled::Nothing),
            result => check(result).map(|_| Cancelled::StillRunning),
        }
    }

    /// Make a parked job due now, with no attempts. Returns `false` if the name has no such job.
    pub fn unpark(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        match self.get_raw(name.as_ref())? {
            Some(raw) if raw.state == sys::JOB_PARKED => self.retry(raw.token, Duration::ZERO),
            _ => Ok(false),
        }
    }

    /// The name's waiting job, or else its run.
    pub fn get(&self, name: impl AsRef<OsStr>) -> io::Result<Option<Record>> {
        Ok(self.get_raw(name.as_ref())?.as_ref().map(Record::new))
    }

    fn get_raw(&self, name: &OsStr) -> io::Result<Option<sys::Job>> {
        let (name, mut raw) = (c_name(name)?, sys::Job::empty());
        // SAFETY: the handle is open, `name` ends in a NUL, and `raw` can be written.
        match unsafe { sys::tickwheel_job_get(self.raw(), name.as_ptr(), &mut raw) } {
            result if result == -libc::ENOENT => Ok(None),
            result => check(result).map(|_| Some(raw)),
        }
    }

    /// Every job and run, in no order. One that exists throughout is listed once.
    pub fn list(&self) -> List<'_> {
        let (wheel, cursor) = (self, Some(0));
        List { wheel, cursor }
    }

    /// How many jobs are in each state, and what has become of the runs so far.
    pub fn counts(&self) -> io::Result<Counts> {
        let mut counts = Counts::default();
        // SAFETY: the handle is open, and `Counts` has the layout that the ABI pins.
        check(unsafe { sys::tickwheel_job_get_info(self.raw(), &mut counts) })?;
        Ok(counts)
    }

    /// Where the wheel lives.
    pub fn home(&self) -> Home {
        self.handle.home()
    }

    /// The settings in force.
    pub fn info(&self) -> io::Result<Info> {
        self.handle.info().map(|raw| Info::new(&raw))
    }

    /// The time on the wheel's clock.
    pub fn now(&self) -> Time {
        self.handle.now()
    }

    /// Move the manual clock on, as [`Wheel::advance`](crate::Wheel::advance) does.
    pub fn advance(&self, duration: Duration) -> io::Result<()> {
        self.handle.move_clock(nanos(duration), 0)
    }

    pub(super) fn raw(&self) -> *mut sys::Handle {
        self.handle.raw()
    }

    pub(super) fn retry(&self, token: u64, delay: Duration) -> io::Result<bool> {
        let run = sys::Job::with_token(token);
        // SAFETY: the handle is open, and the job is only read.
        check_run(unsafe { sys::tickwheel_job_retry(self.raw(), &run, nanos(delay), 0) })
    }
}

fn c_name(name: &OsStr) -> io::Result<CString> {
    match CString::new(name.as_bytes()) {
        Ok(c_name) if (1..=sys::JOB_NAME_MAX).contains(&name.len()) => Ok(c_name),
        _ => Err(sys::invalid("a job's name has 1 to 255 bytes, and no NUL")),
    }
}

/// Whether a call on a run found it still going on.
pub(super) fn check_run(result: c_int) -> io::Result<bool> {
    Ok(result != -libc::ESTALE && check(result)? == 0)
}

/// "Bad file descriptor" and "No space left on device" would send people the wrong way.
pub(super) fn check(result: c_int) -> io::Result<usize> {
    sys::check(result).map_err(|error| {
        let (kind, cause) = match -result {
            libc::EMSGSIZE => return sys::invalid("a job's data has at most 4,096 bytes"),
            libc::EBADF => (ErrorKind::PermissionDenied, "is not open for that"),
            libc::ENOSPC => (error.kind(), "is at its cap, or its mount is full"),
            libc::ECHILD => (ErrorKind::Other, "is local to the parent of this process"),
            _ => return error,
        };
        io::Error::new(kind, format!("the job wheel {cause}"))
    })
}

impl AsRawFd for JobWheel {
    fn as_raw_fd(&self) -> RawFd {
        self.handle.as_raw_fd()
    }
}

impl AsFd for JobWheel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.handle.fd()
    }
}
