// SPDX-License-Identifier: MIT
//! The copies of jobs, failures and counters that a wheel gives out.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use super::{JobWheel, Rule};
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
    /// It does not run until it is retried, moved or put again.
    Parked,
}

/// A copy of a waiting job, or of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// The name, which need not be UTF-8.
    pub name: OsString,
    /// The data that was put.
    pub data: Vec<u8>,
    /// Its state when the copy was made.
    pub state: State,
    /// When it is due, or for a run when it was.
    pub deadline: Time,
    /// The period, unless it is a one-shot or has a rule.
    pub period: Option<Duration>,
    /// The rule and its zone, if it is on a [schedule](JobWheel::schedule).
    pub rule: Option<Rule>,
    /// How many periods, or times of its rule, a run stands for. It is 1 for a one-shot.
    pub count: u64,
    /// How often it has failed since its put. A run counts itself too.
    pub attempts: u32,
    /// When a run's lease ends, if it has one.
    pub lease_end: Option<Time>,
    /// The process that has the run, if this one can see it.
    pub pid: Option<u32>,
    /// The last failure under its name, which is kept until a run succeeds.
    pub failure: Option<Failure>,
    /// Its name also has a newer job, which supersedes this one when it is due.
    pub older: bool,
    /// Its name also has an older job, during whose run this one was put.
    pub newer: bool,
    /// This tells its put from others of the same name.
    pub(super) stamp: u32,
}

impl Record {
    pub(super) fn new(raw: &sys::Job, wheel: &JobWheel) -> Record {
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
            rule: Rule::of(raw),
            count: raw.count,
            attempts: raw.attempts,
            lease_end: (raw.lease_ns < sys::NEVER).then(|| Time::from_nanos(raw.lease_ns)),
            pid: (raw.pid > 0).then_some(raw.pid as u32),
            failure: Failure::of(raw, wheel),
            older: raw.flags & sys::JOB_OLDER != 0,
            newer: raw.flags & sys::JOB_NEWER != 0,
            stamp: raw.stamp,
        }
    }
}

/// What ended a run that failed.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// Its worker reported the failure, by a call or by dropping the job.
    Asked,
    /// Its worker died.
    Death,
    /// Its worker's descriptor was closed.
    Close,
    /// Its lease ended.
    Lease,
}

/// The last failure under a job's name.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// When it happened, on the wheel's clock.
    pub time: Time,
    /// What ended the run.
    pub cause: Cause,
    /// The worker's text, or else the cause in words.
    pub reason: String,
}

impl Failure {
    /// Fetch the failure of a job's name. It may have gone since `job` was copied.
    fn of(job: &sys::Job, wheel: &JobWheel) -> Option<Failure> {
        if job.flags & sys::JOB_FAILED == 0 {
            return None;
        }
        let (name, mut raw) = (job.name.as_ptr().cast(), sys::Failure::empty());
        // SAFETY: the handle is open, a job's name ends in a NUL, and `raw` can be written.
        if unsafe { sys::tickwheel_job_get_failure(wheel.raw(), name, &mut raw) } <= 0 {
            return None;
        }
        Some(Failure {
            time: Time::from_nanos(raw.time_ns),
            cause: match raw.cause {
                sys::CAUSE_DEATH => Cause::Death,
                sys::CAUSE_CLOSE => Cause::Close,
                sys::CAUSE_LEASE => Cause::Lease,
                _ => Cause::Asked,
            },
            reason: String::from_utf8_lossy(raw.reason.split(|&byte| byte == 0).next()?).into(),
        })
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
    /// The bytes of their names, data and reasons.
    pub bytes: u64,
    oldest_due_ns: u64,
    /// Puts that made or replaced a job.
    pub puts: u64,
    /// Runs that began.
    pub takes: u64,
    /// Runs that were finished.
    pub done: u64,
    /// Runs that failed by a call, or by a drop.
    pub retries_asked: u64,
    /// Runs that failed because their process died.
    pub retries_death: u64,
    /// Runs that failed because their descriptor was closed.
    pub retries_close: u64,
    /// Runs that failed because their lease ended.
    pub retries_lease: u64,
    /// Runs that were snoozed.
    pub snoozes: u64,
    /// Older jobs that were dropped because a newer one of their name was due.
    pub superseded: u64,
    /// Runs of periodic jobs whose period was given up.
    pub skipped: u64,
    /// Names that have a last failure.
    pub failing: u64,
    oldest_run_ns: u64,
    paused: u64,
    reserved: [u64; 5],
}

impl Counts {
    /// Whether the wheel is [paused](JobWheel::pause).
    pub fn paused(&self) -> bool {
        self.paused != 0
    }

    /// How long the oldest due job has waited.
    pub fn oldest_due(&self) -> Duration {
        Duration::from_nanos(self.oldest_due_ns)
    }

    /// How long the oldest run has lasted.
    pub fn oldest_run(&self) -> Duration {
        Duration::from_nanos(self.oldest_run_ns)
    }
}
