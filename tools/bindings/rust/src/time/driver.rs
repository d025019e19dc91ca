// SPDX-License-Identifier: MIT
//! The reader of a timer's wheel: a thread, or a task. Neither keeps the timer alive.

use std::io::ErrorKind::Interrupted;
use std::os::unix::io::{AsRawFd, RawFd};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{io, thread};

use tokio::io::unix::AsyncFd;
use tokio::task::{self, JoinHandle};

use super::alarm::Alarm;
use super::relay::GRACE;
use super::timer::Shared;
use crate::task::{poll_fn, register};
use crate::{Ticket, Time, Wheel};

/// How many tickets are read at once, which bounds the tasks that are woken between two yields.
pub(super) const BATCH: usize = 256;

pub(super) fn start_thread(shared: &Arc<Shared>) -> io::Result<()> {
    let (wheel, timer) = (shared.wheel.clone(), Arc::downgrade(shared));
    let alarm = shared.alarm.clone();
    let builder = thread::Builder::new().name("tickwheel".into());
    builder.spawn(move || read_blocking(&wheel, alarm.as_deref(), &timer))?;
    Ok(())
}

/// The body of a timer's thread. Dropping the timer interrupts its wait, and so ends it.
fn read_blocking(wheel: &Wheel, alarm: Option<&Alarm>, timer: &Weak<Shared>) {
    let mut buffer = [Ticket::default(); BATCH];
    let (mut flush_at, mut timeout) = (Time::NEVER, None);
    loop {
        let result = match alarm {
            Some(alarm) => alarm.wait(wheel, &mut buffer, timeout),
            None => wheel.wait(&mut buffer, timeout),
        };
        let (shared, tickets) = match (timer.upgrade(), result) {
            (None, _) => return,
            (Some(shared), Ok(tickets)) => (shared, tickets),
            (Some(shared), Err(error)) if error.kind() == Interrupted => (shared, &[][..]),
            (Some(shared), Err(error)) => return shared.fail(error),
        };
        let now = shared.refresh();
        if now >= flush_at {
            shared.flush_relays();
        }
        if !shared.is_relaying() {
            flush_at = now + GRACE;
        }
        shared.relay(tickets);
        timeout = shared.is_relaying().then(|| flush_at - now);
    }
}

/// A guard that starts a thread when the timer's task ends, as when its runtime shuts down.
struct Handover(Weak<Shared>);

impl Drop for Handover {
    fn drop(&mut self) {
        if let Some(shared) = self.0.upgrade() {
            start_thread(&shared).unwrap_or_else(|error| shared.fail(error));
        }
    }
}

struct Descriptor(Arc<Wheel>);

impl AsRawFd for Descriptor {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

pub(super) fn start_task(shared: &Arc<Shared>) -> io::Result<JoinHandle<io::Result<()>>> {
    let wheel = register(Descriptor(shared.wheel.clone()))?;
    Ok(task::spawn(read(wheel, Handover(Arc::downgrade(shared)))))
}

async fn read(wheel: AsyncFd<Descriptor>, timer: Handover) -> io::Result<()> {
    let mut buffer = [Ticket::default(); BATCH];
    loop {
        // Unlike `readable()` this spends budget, so a flow of tickets cannot starve other tasks.
        let mut readable = poll_fn(|cx| wheel.poll_read_ready(cx)).await?;
        let tickets = wheel.get_ref().0.wait(&mut buffer, Some(Duration::ZERO))?;
        if tickets.is_empty() {
            readable.clear_ready();
            continue;
        }
        let shared = match timer.0.upgrade() {
            Some(shared) => shared,
            None => return Ok(()),
        };
        shared.refresh();
        shared.deliver(tickets);
        drop(shared);
        if tickets.len() == BATCH {
            task::yield_now().await;
        }
    }
}
