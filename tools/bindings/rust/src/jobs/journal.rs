// SPDX-License-Identifier: MIT
//! The journal of a wheel's mount or server: waiting for it, its state, and its errors.

use std::error::Error;
use std::fmt;
use std::io::{self, ErrorKind};
use std::time::Duration;

use self::JournalErrorKind::{NotDurable, OutcomeUnknown};
use super::JobWheel;
use crate::sys;

/// The journal of a wheel's mount or server, from [`JobWheel::journal`].
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Journal {
    /// Whether there is one, and whether it works.
    pub state: JournalState,
    /// While it is failing, the writer's errno. That is `ENOSPC` for a full disk.
    pub error: Option<i32>,
    /// The age of the oldest change that is not on the disk, or zero.
    pub lag: Duration,
    /// How many rounds of changes have been written.
    pub commits: u64,
    /// The size of the store.
    pub store_bytes: u64,
}

/// The state of a [`Journal`].
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum JournalState {
    /// There is no journal, so the jobs are only in memory.
    None,
    /// Changes are being written.
    Ok,
    /// `tickwheel journal` is not running, or for a served wheel `tickwheel serve`.
    NoWriter,
    /// The disk is full or failing.
    Failing,
}

/// What became of a call that met trouble in the journal.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum JournalErrorKind {
    /// The call has taken effect, but a power cut may undo it. This is `EREMOTEIO` in C. Once the
    /// journal has recovered, [`JobWheel::sync`] makes sure of the change.
    NotDurable,
    /// The call changed nothing, because the disk is full or failing. This is `EIO`.
    DiskFailing,
    /// The call changed nothing, because there has been no writer or no server for 10 s. This is
    /// `ENOTCONN`.
    NoWriter,
    /// The server died, so the change may or may not have happened. This is `ECONNRESET`. Any call
    /// but `add` can simply be repeated. After an `add`, a `put` under
    /// [`added_name`](JournalError::added_name) makes sure of one job.
    ///
    /// From a sync, it is about the earlier changes that did not wait for the disk.
    OutcomeUnknown,
}

/// Trouble in the journal. Calls return it inside an `io::Error`.
///
/// ```
/// use std::time::Duration;
/// use tickwheel::jobs::{JobWheel, JournalError};
///
/// # let hooks = JobWheel::manual()?;
/// let name = match hooks.add(Duration::ZERO, "paid") {
///     Ok(name) => name,
///     Err(error) => match JournalError::of(&error).and_then(JournalError::added_name) {
///         // The job may exist, so adding it again could make two.
///         Some(name) => hooks.put(name, Duration::ZERO, "paid").map(|_| name.to_owned())?,
///         None => return Err(error),
///     },
/// };
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct JournalError {
    kind: JournalErrorKind,
    /// This was read after the error, so the journal may have recovered in between.
    journal: Option<Journal>,
    added_name: Option<String>,
    is_served: bool,
}

impl JournalError {
    /// The journal's trouble, if that is what `error` reports.
    pub fn of(error: &io::Error) -> Option<&JournalError> {
        error.get_ref()?.downcast_ref()
    }

    /// What became of the call.
    pub fn kind(&self) -> JournalErrorKind {
        self.kind
    }

    /// The name of the job that an `add` has made, or may have made, in spite of this error.
    pub fn added_name(&self) -> Option<&str> {
        self.added_name.as_deref()
    }

    pub(crate) fn wrap(kind: JournalErrorKind, wheel: Option<&JobWheel>) -> io::Error {
        let io_kind = match kind {
            JournalErrorKind::NoWriter => ErrorKind::NotConnected,
            JournalErrorKind::OutcomeUnknown => ErrorKind::ConnectionReset,
            _ => ErrorKind::Other,
        };
        let error = JournalError {
            kind,
            journal: wheel.and_then(|wheel| wheel.journal().ok()),
            added_name: None,
            is_served: wheel.map_or(false, |wheel| wheel.handle.is_served),
        };
        io::Error::new(io_kind, error)
    }

    /// Put the name in the error of an `add`, if that may have taken effect.
    pub(super) fn with_added_name(mut error: io::Error, name: &str) -> io::Error {
        let ours = error.get_mut().and_then(|any| any.downcast_mut::<Self>());
        if let Some(ours) = ours.filter(|ours| matches!(ours.kind, NotDurable | OutcomeUnknown)) {
            ours.added_name = Some(name.into());
        }
        error
    }

    fn lacks_writer(&self) -> bool {
        let state = self.journal.map(|journal| journal.state);
        match self.kind {
            JournalErrorKind::NotDurable => state == Some(JournalState::NoWriter),
            kind => kind == JournalErrorKind::NoWriter,
        }
    }
}

impl fmt::Display for JournalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AT_RISK: &str = "but may not survive a power cut";
        const IN_DOUBT: &str = "the server died, so";

        match (self.kind, &self.added_name) {
            (OutcomeUnknown, Some(name)) => {
                let doubt = "may or may not have been added; put it under that name";
                return write!(f, "{IN_DOUBT} job {name} {doubt}");
            }
            (OutcomeUnknown, None) => {
                let doubt = "may or may not have happened; repeat them";
                return write!(
                    f,
                    "{IN_DOUBT} changes that were not yet on the disk {doubt}"
                );
            }
            (_, Some(name)) => write!(f, "job {name} was added, {AT_RISK}"),
            (JournalErrorKind::NotDurable, _) => {
                write!(f, "the change has taken effect, {AT_RISK}")
            }
            _ => f.write_str("nothing was changed"),
        }?;
        if self.is_served && self.lacks_writer() {
            return f.write_str(", because the directory has no server; start \"tickwheel serve\"");
        }
        let verb = if self.is_served { "serve" } else { "journal" };
        f.write_str(", because the journal")?;
        match self.journal.and_then(|journal| journal.error) {
            _ if self.lacks_writer() => {
                f.write_str(" has no writer; start \"tickwheel journal\", or its service")
            }
            Some(libc::ENOSPC) => f.write_str("'s disk is full; free some space on it"),
            Some(errno) => {
                let error = io::Error::from_raw_os_error(errno);
                write!(f, "'s disk is failing: {error}; repair it")
            }
            None => write!(
                f,
                " could not be written; see the log of \"tickwheel {verb}\""
            ),
        }
    }
}

impl Error for JournalError {}

impl JobWheel {
    /// Wait until all that has happened in the wheel's directory is on the disk. With no journal
    /// it returns at once.
    ///
    /// # Errors
    ///
    /// [`JournalErrorKind::NotDurable`]; or [`JournalErrorKind::OutcomeUnknown`], from the first
    /// sync after a server crashed with changes from this wheel or its clones.
    pub fn sync(&self) -> io::Result<()> {
        self.check(self.handle.sync()).map(drop)
    }

    /// The state of the journal, which is [`JournalState::None`] if the jobs are only in memory.
    pub fn journal(&self) -> io::Result<Journal> {
        let mut raw = sys::JournalInfo::default();
        // SAFETY: the handle is open, and `raw` has the layout that the ABI pins.
        sys::check(unsafe { sys::tickwheel_job_get_journal(self.raw(), &mut raw) })?;
        Ok(Journal {
            state: match raw.state {
                sys::JOURNAL_NONE => JournalState::None,
                sys::JOURNAL_OK => JournalState::Ok,
                sys::JOURNAL_NO_WRITER => JournalState::NoWriter,
                _ => JournalState::Failing,
            },
            error: (raw.error != 0).then_some(raw.error as i32),
            lag: Duration::from_nanos(raw.lag_ns),
            commits: raw.commits,
            store_bytes: raw.store_bytes,
        })
    }

    pub(super) fn journal_error(&self, kind: JournalErrorKind) -> io::Error {
        JournalError::wrap(kind, Some(self))
    }
}
