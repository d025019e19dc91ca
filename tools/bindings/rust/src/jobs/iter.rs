// SPDX-License-Identifier: MIT
//! Iterating over the jobs that are due, and over all of them.

use std::io;
use std::time::Duration;

use super::{Job, JobWheel, Record};
use crate::sys;

/// An iterator that takes one job at each step. It comes from
/// [`JobWheel::iter`] and [`JobWheel::try_iter`].
#[derive(Debug)]
#[must_use = "an iterator takes no job until it is asked"]
pub struct Iter<'a> {
    pub(super) wheel: &'a JobWheel,
    pub(super) timeout: Option<Duration>,
}

impl Iterator for Iter<'_> {
    type Item = io::Result<Job>;

    fn next(&mut self) -> Option<io::Result<Job>> {
        loop {
            match self.wheel.take(self.timeout) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.transpose(),
            }
        }
    }
}

impl<'a> IntoIterator for &'a JobWheel {
    type Item = io::Result<Job>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

/// Copies of a wheel's jobs and runs, from [`JobWheel::list`]. It ends after an error.
#[derive(Debug)]
#[must_use = "an iterator lists nothing until it is asked"]
pub struct List<'a> {
    pub(super) wheel: &'a JobWheel,
    pub(super) cursor: Option<u64>,
}

impl Iterator for List<'_> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<io::Result<Record>> {
        let (mut cursor, mut raw) = (self.cursor.take()?, sys::Job::empty());
        // SAFETY: the handle is open, and there is room for the one job that is asked for.
        let result = unsafe { sys::tickwheel_job_list(self.wheel.raw(), &mut cursor, &mut raw, 1) };
        if result == 0 {
            return None;
        }
        if result == -libc::ECONNRESET {
            let message = "the server restarted during the listing; begin it again";
            return Some(Err(io::Error::new(io::ErrorKind::ConnectionReset, message)));
        }
        self.cursor = (result > 0).then_some(cursor);
        Some(
            self.wheel
                .check(result)
                .map(|_| Record::new(&raw, self.wheel)),
        )
    }
}
