// SPDX-License-Identifier: MIT
//! Where tasks wait for a server that is away, since the library would block their thread.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use tokio::sync::{oneshot, Mutex as Turns, OwnedMutexGuard};
use tokio::task::unconstrained;

use super::{JobWheel, JournalErrorKind, JournalState};
use crate::sys;

/// A task waits for as long as the library does in a thread.
const PATIENCE: Duration = Duration::from_secs(10);

/// The queue is a fair lock, which exists only while a task waits. It is kept with the id of its
/// process, because a forked child must not wait behind its parent's tasks.
#[derive(Debug, Default)]
pub(super) struct ServerQueue(Mutex<(u32, Weak<Turns<()>>)>);

impl ServerQueue {
    /// Return once the wheel's server is there. Later callers wait until the result is dropped.
    pub(super) async fn wait(&self, wheel: &JobWheel) -> io::Result<Option<OwnedMutexGuard<()>>> {
        if !wheel.handle.is_served {
            return Ok(None);
        }
        let is_away = || wheel.journal_is(JournalState::NoWriter);
        let start = Instant::now();
        let turn = match self.turns(is_away()) {
            // A task that yielded for its budget would lose its place.
            Some(turns) => unconstrained(turns.lock_owned()).await,
            None => return Ok(None),
        };
        while is_away() {
            if start.elapsed() >= PATIENCE {
                return Err(wheel.journal_error(JournalErrorKind::NoWriter));
            }
            pause().await?;
        }
        Ok(Some(turn))
    }

    /// The lock that tasks are waiting for, or else a new one if `create` is set.
    fn turns(&self, create: bool) -> Option<Arc<Turns<()>>> {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let ours = queue.1.upgrade().filter(|_| queue.0 == process::id());
        if ours.is_some() || !create {
            return ours;
        }
        let turns = Arc::default();
        *queue = (process::id(), Arc::downgrade(&turns));
        Some(turns)
    }
}

/// This uses a thread, because the runtime need not have timers or I/O.
async fn pause() -> io::Result<()> {
    let (sender, ended) = oneshot::channel::<()>();
    thread::Builder::new().spawn(move || {
        thread::sleep(Duration::from_nanos(sys::FOLLOW_NS));
        drop(sender);
    })?;
    let _ = ended.await;
    Ok(())
}
