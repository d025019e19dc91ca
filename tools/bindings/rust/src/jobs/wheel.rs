// SPDX-License-Identifier: MIT
//! The calls on a job wheel.

use std::ffi::{CString, OsStr};
use std::io::{self, ErrorKind};
use std::os::raw::{c_char, c_int, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::path::Path;
use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::JournalErrorKind::{DiskFailing, NoWriter, NotDurable, OutcomeUnknown};
#[cfg(feature = "tokio")]
use super::{server_queue::ServerQueue, shared_sync::SharedSync};
use super::{Counts, Iter, Job, JournalError, List, Record, Schedule, When};
use crate::clock::nanos;
use crate::errors::explain;
use crate::handle::{timeout_ns, Handle};
use crate::{sys, Builder, Clock, Home, Info, Time};

/// A wheel of jobs. Clones share it, and each has its own terms for the jobs that it takes.
///
/// A name is 1 to 255 bytes with no NUL, and data is up to 4,096 bytes. Others give `InvalidInput`.
/// A call that the file's [`Access`](crate::Access) does not allow gives `PermissionDenied`.
///
/// If the wheel's file is removed, a put makes it again, and takes wait for that.
///
/// With a server or a journal, `put`, `cancel` and the other calls that change the wheel block
/// until the change is on the disk, and can fail with a [`JournalError`]. In a task, use
/// `put_async` and its like. Takes and the ends of runs never wait for the disk.
///
/// While a server is away, takes go on waiting, and other calls wait for it for up to 10 s.
///
/// The descriptor ([`AsFd`]) polls readable while a job is due, and sometimes with none. On a
/// mount, a copy of it or an epoll set stays with a wheel that was removed, and polls as `POLLHUP`.
/// A served wheel makes its descriptor on demand, and `as_fd` panics if the process has no room.
#[derive(Clone, Debug)]
pub struct JobWheel {
    pub(super) handle: Arc<Handle>,
    #[cfg(feature = "tokio")]
    pub(super) shared_sync: Arc<SharedSync>,
    #[cfg(feature = "tokio")]
    pub(super) server_queue: Arc<ServerQueue>,
    /// `sys::NO_SYNC`, or 0.
    pub(super) sync_flag: c_uint,
    path: Option<Arc<Path>>,
    lease: Duration,
    pub(super) backoff: Duration,
    max_attempts: u32,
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

// Boxing the job would cost each take an allocation.
#[allow(clippy::large_enum_variant)]
pub(super) enum Taken {
    Job(Job),
    /// The job had no attempts left, as when its workers died, and is now parked.
    Spent,
    Nothing,
    /// The wheel's file was removed, and its path has no new one yet.
    Removed,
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

    pub(crate) fn new(handle: Handle, path: Option<&Path>) -> JobWheel {
        JobWheel {
            handle: Arc::new(handle),
            #[cfg(feature = "tokio")]
            shared_sync: Arc::default(),
            #[cfg(feature = "tokio")]
            server_queue: Arc::default(),
            sync_flag: 0,
            path: path.map(Arc::from),
            lease: Duration::ZERO,
            backoff: Duration::from_nanos(sys::DEFAULT_BACKOFF_NS),
            max_attempts: sys::DEFAULT_ATTEMPTS,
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

    /// A clone whose calls do not wait for the disk. Use it for one call, as in
    /// `mail.no_sync().put(..)`, or keep it. A later [`sync`](JobWheel::sync) covers its changes.
    #[must_use]
    pub fn no_sync(&self) -> JobWheel {
        JobWheel {
            sync_flag: sys::NO_SYNC,
            ..self.clone()
        }
    }

    /// Make a job, in place of any that wait under its name, and tell whether one did. A put that
    /// fails changes nothing, unless its error is [`NotDurable`] or [`OutcomeUnknown`].
    ///
    /// If the name has a run, the new job waits for that to end. It keeps its own time and data,
    /// whatever becomes of the run.
    pub fn put(
        &self,
        name: impl AsRef<OsStr>,
        when: impl Into<Schedule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<bool> {
        let name = c_name(name.as_ref())?;
        let call = |put: &sys::Put| {
            // SAFETY: the handle is open, and `name` and `data` outlive the call.
            unsafe { sys::tickwheel_job_put(self.raw(), put) }
        };
        Ok(when
            .into()
            .put_by(self, name.as_ptr(), data.as_ref(), call)?
            > 0)
    }

    /// Put a job under a new and unique name, and return that name. It never replaces a job.
    /// After [`NotDurable`] or [`OutcomeUnknown`], [`JournalError::added_name`] has the name.
    pub fn add(&self, when: impl Into<Schedule>, data: impl AsRef<[u8]>) -> io::Result<String> {
        let mut name = [0; sys::ADDED_NAME_SIZE];
        let buffer = name.as_mut_ptr();
        let call = |put: &sys::Put| {
            // SAFETY: the handle is open, `data` outlives the call, and a name fits in `buffer`.
            unsafe { sys::tickwheel_job_add(self.raw(), put, buffer) }
        };
        let result = when.into().put_by(self, ptr::null(), data.as_ref(), call);
        let name = String::from_utf8_lossy(&name[..sys::ADDED_NAME_SIZE - 1]);
        result.map_err(|error| JournalError::with_added_name(error, &name))?;
        Ok(name.into())
    }

    /// Take the earliest due job, waiting for up to `timeout` of real time, or for ever with
    /// `None`. There is no job after the timeout, or after [`interrupt`](JobWheel::interrupt).
    ///
    /// # Errors
    ///
    /// `Interrupted` if a signal handler ran.
    pub fn take(&self, timeout: Option<Duration>) -> io::Result<Option<Job>> {
        let (start, mut left) = (Instant::now(), timeout);
        loop {
            match self.take_once(left)? {
                Taken::Job(job) => return Ok(Some(job)),
                Taken::Nothing | Taken::Removed | Taken::Interrupt => return Ok(None),
                Taken::Spent => left = timeout.map(|all| all.saturating_sub(start.elapsed())),
            }
        }
    }

    pub(super) fn take_once(&self, timeout: Option<Duration>) -> io::Result<Taken> {
        let (mut raw, lease, timeout) = (sys::Job::empty(), nanos(self.lease), timeout_ns(timeout));
        // SAFETY: the handle is open, and `raw` has the layout that the ABI pins.
        let result = unsafe { sys::tickwheel_job_take(self.raw(), &mut raw, lease, timeout) };
        match -result {
            libc::ECANCELED => return Ok(Taken::Interrupt),
            libc::ENOENT => return Ok(Taken::Removed),
            _ if self.check(result)? == 0 => return Ok(Taken::Nothing),
            _ => {}
        }
        // SAFETY: the handle is open, and the job and the policy are only read.
        match unsafe { sys::tickwheel_job_park_if_spent(self.raw(), &raw, &self.policy()) } {
            0 => Ok(Taken::Job(Job::new(self.clone(), &raw))),
            result if result == -libc::ESTALE => Ok(Taken::Spent),
            result => self.check(result).map(|_| Taken::Spent),
        }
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

    /// Remove the name's jobs, and keep its run from being retried.
    pub fn cancel(&self, name: impl AsRef<OsStr>) -> io::Result<Cancelled> {
        let name = c_name(name.as_ref())?;
        // SAFETY: the handle is open, and `name` ends in a NUL.
        match unsafe { sys::tickwheel_job_cancel_with(self.raw(), name.as_ptr(), self.sync_flag) } {
            0 => Ok(Cancelled::Removed),
            result if result == -libc::ENOENT => Ok(Cancelled::Nothing),
            result => self.check(result).map(|_| Cancelled::StillRunning),
        }
    }

    /// Change only the next time of the name's newest job. A periodic job goes back to its phase
    /// after that run. Returns `false` if the name has no job that waits or is parked.
    pub fn move_to(&self, name: impl AsRef<OsStr>, when: impl Into<When>) -> io::Result<bool> {
        self.reschedule(sys::tickwheel_job_move, name.as_ref(), when.into(), 0)
    }

    /// Make a parked or backing-off job due now, with no attempts used. Any other periodic job gets
    /// an extra run. Of two jobs under the name, this means the older.
    ///
    /// Returns `false`, and changes nothing, if the job is missing, is running or has yet to run.
    pub fn retry(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        let now = Duration::ZERO.into();
        self.reschedule(sys::tickwheel_job_rerun, name.as_ref(), now, 0)
    }

    /// Like [`retry`](JobWheel::retry), but only for a parked job.
    pub fn unpark(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        let now = Duration::ZERO.into();
        self.reschedule(sys::tickwheel_job_rerun, name.as_ref(), now, sys::IF_PARKED)
    }

    fn reschedule(
        &self,
        call: unsafe extern "C" fn(*mut sys::Handle, *const c_char, u64, c_uint) -> c_int,
        name: &OsStr,
        when: When,
        flags: c_uint,
    ) -> io::Result<bool> {
        let (name, flags) = (c_name(name)?, flags | self.sync_flag);
        let call = |ns, absolute| {
            // SAFETY: the handle is open, and `name` ends in a NUL.
            unsafe { call(self.raw(), name.as_ptr(), ns, flags | absolute) }
        };
        let result = when.call(self, 0, call)?;
        match -result {
            libc::ENOENT | libc::EBUSY | libc::EALREADY => Ok(false),
            _ => self.check(result).map(|_| true),
        }
    }

    /// Have every process's takes and streams find no job, until [`resume`](JobWheel::resume). Puts
    /// and runs go on, and jobs still fall due. Returns `false` if the wheel was already paused.
    pub fn pause(&self) -> io::Result<bool> {
        self.set_paused(true)
    }

    /// Let takes go on, and wake those that wait. Returns `false` if the wheel was not paused.
    pub fn resume(&self) -> io::Result<bool> {
        self.set_paused(false)
    }

    fn set_paused(&self, paused: bool) -> io::Result<bool> {
        // SAFETY: the handle is open.
        let result = unsafe { sys::tickwheel_job_pause(self.raw(), paused.into(), self.sync_flag) };
        Ok((self.check(result)? > 0) != paused)
    }

    /// The name's newest job, or else its run.
    pub fn get(&self, name: impl AsRef<OsStr>) -> io::Result<Option<Record>> {
        let (name, mut raw) = (c_name(name.as_ref())?, sys::Job::empty());
        // SAFETY: the handle is open, `name` ends in a NUL, and `raw` can be written.
        match unsafe { sys::tickwheel_job_get(self.raw(), name.as_ptr(), &mut raw) } {
            result if result == -libc::ENOENT => Ok(None),
            result => self.check(result).map(|_| Some(Record::new(&raw, self))),
        }
    }

    /// Every job and run, in no order. One that exists throughout is listed once. If the server
    /// restarts meanwhile, the listing ends with `ConnectionReset`, and must be begun again.
    pub fn list(&self) -> List<'_> {
        let (wheel, cursor) = (self, Some(0));
        List { wheel, cursor }
    }

    /// How many jobs are in each state, and what has become of the runs so far.
    pub fn counts(&self) -> io::Result<Counts> {
        let mut counts = Counts::default();
        // SAFETY: the handle is open, and `Counts` has the layout that the ABI pins.
        self.check(unsafe { sys::tickwheel_job_get_info(self.raw(), &mut counts) })?;
        Ok(counts)
    }

    /// The wheel's backend.
    pub fn home(&self) -> Home {
        self.handle.home()
    }

    /// The settings in force.
    pub fn info(&self) -> io::Result<Info> {
        match self.handle.info() {
            Err(error) if error.kind() == ErrorKind::NotConnected => {
                Err(self.journal_error(NoWriter))
            }
            result => result.map(|raw| Info::new(&raw)),
        }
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

    pub(super) fn policy(&self) -> sys::Policy {
        sys::Policy {
            backoff_ns: match nanos(self.backoff) {
                0 => sys::NO_BACKOFF,
                ns => ns,
            },
            max_attempts: self.max_attempts,
            reserved: [0; 5],
        }
    }

    /// Turn a call's result into a count, or into an error that names its cause. The system's own
    /// words, such as "Bad file descriptor", would mislead.
    pub(super) fn check(&self, result: c_int) -> io::Result<usize> {
        sys::check(result).map_err(|error| {
            let (kind, cause) = match -result {
                libc::EMSGSIZE => return sys::invalid("a job's data has at most 4,096 bytes"),
                libc::ERANGE => return self.wrong_clock(),
                libc::EREMOTEIO => return self.journal_error(NotDurable),
                libc::EIO => return self.journal_error(DiskFailing),
                libc::ENOTCONN => return self.journal_error(NoWriter),
                libc::ECONNRESET => return self.journal_error(OutcomeUnknown),
                libc::EACCES
                | libc::EEXIST
                | libc::EIDRM
                | libc::ENODEV
                | libc::EMEDIUMTYPE
                | libc::EPROTONOSUPPORT
                | libc::EUSERS => return explain(error, self.path.as_deref()),
                libc::EBADF => (ErrorKind::PermissionDenied, "is not open for that"),
                libc::ENOSPC => (error.kind(), "is at its cap, or its mount is full"),
                libc::ECHILD => (ErrorKind::Other, "is local to the parent of this process"),
                _ => return error,
            };
            io::Error::new(kind, format!("the job wheel {cause}"))
        })
    }

    fn wrong_clock(&self) -> io::Error {
        let fault = match self.info().map(|info| info.clock) {
            Ok(Clock::Realtime) => "real-time clock that time is before the year 2000",
            _ => "clock that time is over 30 years ahead",
        };
        sys::invalid(format!(
            "on the wheel's {fault}, so it must be of another clock; give a Duration or a \
             SystemTime, or count from now()"
        ))
    }
}

pub(super) fn c_name(name: &OsStr) -> io::Result<CString> {
    match CString::new(name.as_bytes()) {
        Ok(c_name) if (1..=sys::JOB_NAME_MAX).contains(&name.len()) => Ok(c_name),
        _ => Err(sys::invalid("a job's name has 1 to 255 bytes, and no NUL")),
    }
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
