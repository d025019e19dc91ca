// SPDX-License-Identifier: MIT
//! What a wheel says of its jobs.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use crate::{sys, Time};

/// Where a job is in its life.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum State {
    /// It waits for its deadline, or for its name's run to end.
    Waiting,
    /// It can be taken.
    Due,
    /// A process has taken it.
    Running,
    /// It waits for a person, until it is put again, unparked or cancelled.
    Parked,
}

/// A copy of a waiting job, or of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// The name, which need not be UTF-8.
    pub name: OsString,
    /// The data of the last put.
    pub data: Vec<u8>,
    /// Its state when the copy was made.
    pub state: State,
    /// When it is due, or for a run when it was.
    pub deadline: Time,
    /// The period, unless it is a one-shot.
    pub period: Option<Duration>,
    /// How many periods a run stands for. It is 1 for a one-shot.
    pub count: u64,
    /// How often it has been taken since its put. A run counts itself.
    pub attempts: u32,
    /// When a run's lease ends, if it has one.
    pub lease_end: Option<Time>,
    /// The process that has the run, if this one can see it.
    pub pid: Option<u32>,
}

impl Record {
    pub(super) fn new(raw: &sys::Job) -> Record {
        Record {
            name: OsStr::from_bytes(&raw.name[..raw.name_size as usize]).into(),
            data: raw.data[..raw.data_size as usize].into(),
            state: match raw.state {
                sys::JOB_DUE => State::Due,
                sys::JOB_RUNNING => State::Running,
                sys::JOB_PARKED => State::Parked,
                _ => State::Waiting,
            },
            deadline: Time::from_nanos(raw.deadline_ns),
            period: (raw.interval_ns > 0).then(|| Duration::from_nanos(raw.interval_ns)),
            count: raw.count,
            attempts: raw.attempts,
            lease_end: (raw.lease_ns < sys::NEVER).then(|| Time::from_nanos(raw.lease_ns)),
            pid: (raw.pid > 0).then_some(raw.pid as u32),
        }
    }
}

/// A job wheel's gauges and counters, from [`JobWheel::counts`](super::JobWheel::counts).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[repr(C, align(8))]
pub struct Counts {
    /// Jobs that wait for their deadline, or for a run to end.
    pub waiting: u64,
    /// Jobs that can be taken.
    pub due: u64,
    /// Runs that are going on.
    pub running: u64,
    /// Jobs that are parked.
    pub parked: u64,
    /// The bytes of their names and data.
    pub bytes: u64,
    oldest_due_ns: u64,
    /// Puts that made or replaced a job.
    pub puts: u64,
    /// Runs that began.
    pub takes: u64,
    /// Runs that were finished.
    pub done: u64,
    /// Runs that were retried by a call, or by a drop.
    pub retries_asked: u64,
    /// Runs that were retried because their process died.
    pub retries_death: u64,
    /// Runs that were retried because their descriptor was closed.
    pub retries_close: u64,
    /// Runs that were retried because their lease ended.
    pub retries_lease: u64,
    reserved: [u64; 11],
}

impl Counts {
    /// How long the oldest due job has waited.
    pub fn oldest_due(&self) -> Duration {
        Duration::from_nanos(self.oldest_due_ns)
    }
}
