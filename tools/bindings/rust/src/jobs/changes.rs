// SPDX-License-Identifier: MIT
//! The forms for tasks of the calls that wait for the disk.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::io;

use super::bulk::Change;
use super::{Cancelled, JobWheel, JournalError, JournalErrorKind, JournalState};
use super::{Record, Rule, Schedule, When};
use crate::task::{poll_fn, Budget};

/// A bulk change lets other tasks run after each batch of this many jobs.
const BATCH: usize = 64;

impl JobWheel {
    /// Like [`put`](JobWheel::put), but other tasks run while it waits for the disk.
    ///
    /// The first poll makes the change, so calls take effect in the order in which they start.
    /// Dropping the future after that ends only the wait. All the tasks that wait on this wheel and
    /// its clones share syncs, in one thread. With no journal there is no wait and no thread.
    ///
    /// While a server is away, the calls wait for it first, in order, and one that is dropped then
    /// changes nothing.
    pub async fn put_async(
        &self,
        name: impl AsRef<OsStr>,
        when: impl Into<Schedule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<bool> {
        self.change(|quick| quick.put(name, when, data)).await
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
        let (name, crashes) = self.begin_change(|quick| quick.add(when, data)).await?;
        match self.finish_change(crashes).await {
            Ok(()) => Ok(name),
            Err(error) => Err(JournalError::with_added_name(error, &name)),
        }
    }

    /// [`cancel`](JobWheel::cancel), in the way of [`put_async`](JobWheel::put_async).
    pub async fn cancel_async(&self, name: impl AsRef<OsStr>) -> io::Result<Cancelled> {
        self.change(|quick| quick.cancel(name)).await
    }

    /// [`move_to`](JobWheel::move_to), in the way of [`put_async`](JobWheel::put_async).
    pub async fn move_to_async(
        &self,
        name: impl AsRef<OsStr>,
        when: impl Into<When>,
    ) -> io::Result<bool> {
        self.change(|quick| quick.move_to(name, when)).await
    }

    /// [`retry`](JobWheel::retry), in the way of [`put_async`](JobWheel::put_async).
    pub async fn retry_async(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        self.change(|quick| quick.retry(name)).await
    }

    /// [`unpark`](JobWheel::unpark), in the way of [`put_async`](JobWheel::put_async).
    pub async fn unpark_async(&self, name: impl AsRef<OsStr>) -> io::Result<bool> {
        self.change(|quick| quick.unpark(name)).await
    }

    /// [`schedule`](JobWheel::schedule), in the way of [`put_async`](JobWheel::put_async).
    pub async fn schedule_async(
        &self,
        name: impl AsRef<OsStr>,
        rule: impl Into<Rule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<bool> {
        self.change(|quick| quick.schedule(name, rule, data)).await
    }

    /// [`pause`](JobWheel::pause), in the way of [`put_async`](JobWheel::put_async).
    pub async fn pause_async(&self) -> io::Result<bool> {
        self.change(JobWheel::pause).await
    }

    /// [`resume`](JobWheel::resume), in the way of [`put_async`](JobWheel::put_async).
    pub async fn resume_async(&self) -> io::Result<bool> {
        self.change(JobWheel::resume).await
    }

    /// [`cancel_listed`](JobWheel::cancel_listed) for a task. Other tasks run between batches of
    /// jobs, and during the sync. Dropping the future leaves the batches that it has done.
    pub async fn cancel_listed_async(
        &self,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        self.change_in_batches(Change::Cancel, jobs).await
    }

    /// [`retry_listed`](JobWheel::retry_listed), in the way of
    /// [`cancel_listed_async`](JobWheel::cancel_listed_async).
    pub async fn retry_listed_async(
        &self,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        self.change_in_batches(Change::Retry, jobs).await
    }

    /// [`sync`](JobWheel::sync), in the way of [`put_async`](JobWheel::put_async).
    pub async fn sync_async(&self) -> io::Result<()> {
        self.await_sync(self.handle.crashes()).await
    }

    /// `crashes` is the handle's count from before the changes that the sync is for.
    async fn await_sync(&self, crashes: usize) -> io::Result<()> {
        if !self.handle.is_served && self.journal_is(JournalState::None) {
            spend_budget().await;
            return Ok(());
        }
        match self.shared_sync.wait(&self.handle).await {
            _ if self.handle.crashes() != crashes => {
                Err(self.journal_error(JournalErrorKind::OutcomeUnknown))
            }
            Some(0) => Ok(()),
            _ => Err(self.journal_error(JournalErrorKind::NotDurable)),
        }
    }

    pub(super) fn journal_is(&self, state: JournalState) -> bool {
        matches!(self.journal(), Ok(journal) if journal.state == state)
    }

    async fn change<T>(&self, call: impl FnOnce(&JobWheel) -> io::Result<T>) -> io::Result<T> {
        let (result, crashes) = self.begin_change(call).await?;
        self.finish_change(crashes).await.map(|()| result)
    }

    async fn change_in_batches(
        &self,
        change: Change,
        jobs: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> io::Result<usize> {
        let (mut jobs, mut changed) = (jobs.into_iter().peekable(), 0);
        let crashes = self.handle.crashes();
        while jobs.peek().is_some() {
            let turn = self.server_queue.wait(self).await?;
            changed += self.change_each(change, jobs.by_ref().take(BATCH))?;
            drop(turn);
            tokio::task::yield_now().await;
        }
        self.finish_change(crashes).await.map(|()| changed)
    }

    /// Make a change without waiting for the disk, and also return the earlier count of crashes.
    async fn begin_change<T>(
        &self,
        call: impl FnOnce(&JobWheel) -> io::Result<T>,
    ) -> io::Result<(T, usize)> {
        let _turn = self.server_queue.wait(self).await?;
        let crashes = self.handle.crashes();
        Ok((call(&self.no_sync())?, crashes))
    }

    async fn finish_change(&self, crashes: usize) -> io::Result<()> {
        if self.sync_flag == 0 {
            return self.await_sync(crashes).await;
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
