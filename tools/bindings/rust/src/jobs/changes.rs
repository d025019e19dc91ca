// SPDX-License-Identifier: MIT
//! The forms for tasks of the calls that wait for the disk.

use std::ffi::OsStr;
use std::io;

use super::{Cancelled, JobWheel, JournalError, JournalErrorKind, JournalState, Schedule, When};
use crate::task::{poll_fn, Budget};

impl JobWheel {
    /// Like [`put`](JobWheel::put), but other tasks run while it waits for the disk.
    ///
    /// The first poll makes the change, so calls take effect in the order in which they start.
    /// Dropping the future after that ends only the wait. All the tasks that wait on this wheel and
    /// its clones share syncs, in one thread. With no journal there is no wait and no thread.
    pub async fn put_async(
        &self,
        name: impl AsRef<OsStr>,
        when: impl Into<Schedule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<bool> {
        let replaced = self.no_sync().put(name, when, data)?;
        self.finish_change().await.map(|()| replaced)
    }

    /// [`add`](JobWheel::add), in the way of [`put_async`](JobWheel::put_async).
    ///
    /// Cancelling it leaves the job, and loses its name. If that matters, add by
    /// [`no_sync`](JobWheel::no_sync), and then await [`sync_async`](JobWheel::sync_async).
    pub async fn add_async(
        &self,
        when: impl Into<Schedule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<String> {
        let name = self.no_sync().add(when, data)?;
        match self.finish_change().await {
            Ok(()) => Ok(name),
            Err(error) => Err(JournalError::with_added_name(error, &name)),
        }
    }

    /// [`cancel`](JobWheel::cancel), in the way of [`put_async`](JobWheel::put_async).
    pub async fn cancel_async(&self, name: impl AsRef<OsStr>) -> io::Result<Cancelled> {
        let found = self.no_sync().cancel(name)?;
        self.finish_change().await.map(|()| found)
    }

    /// [`move_to`](JobWheel::move_to), in the way of [`put_async`](JobWheel::put_async).
    pub async fn move_to_async(
        &self,
        name: impl AsRef<OsStr>,
        when: impl Into<When>,
    ) -> io::Result<bool> {
        let found = self.no_sync().move_to(name, when)?;
        self.finish_change().await.map(|()| found)
    }

    /// [`retry`](JobWheel::retry), in the way of [`put_async`](JobWheel::put_async).
    pub async fn retry_async(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        let found = self.no_sync().retry(name)?;
        self.finish_change().await.map(|()| found)
    }

    /// [`unpark`](JobWheel::unpark), in the way of [`put_async`](JobWheel::put_async).
    pub async fn unpark_async(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        let found = self.no_sync().unpark(name)?;
        self.finish_change().await.map(|()| found)
    }

    /// [`sync`](JobWheel::sync), in the way of [`put_async`](JobWheel::put_async).
    pub async fn sync_async(&self) -> io::Result<()> {
        if matches!(self.journal(), Ok(journal) if journal.state == JournalState::None) {
            spend_budget().await;
            return Ok(());
        }
        match self.shared_sync.wait(&self.handle).await {
            Some(0) => Ok(()),
            _ => Err(self.journal_error(JournalErrorKind::NotDurable)),
        }
    }

    async fn finish_change(&self) -> io::Result<()> {
        if self.sync_flag == 0 {
            return self.sync_async().await;
        }
        spend_budget().await;
        Ok(())
    }
}

/// A loop of calls that never wait must still let other tasks run.
async fn spend_budget() {
    let mut budget = Budget::default();
    poll_fn(move |cx| budget.poll_spend(cx)).await
}
