// SPDX-License-Identifier: MIT
//! Lets a runtime's own thread wake the tasks that a timer's thread has found due.
//!
//! Waking a task from outside its runtime takes a lock and a system call. So the timer's thread
//! wakes only the first task of each shard, and leaves the other tickets here. When that task sees
//! its sleep fire, it delivers them. If it does not, the thread does so after `GRACE`.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Mutex;
use std::time::Duration;

use super::lock;
use super::table::{self, SHARDS};
use super::timer::Shared;
use crate::Ticket;

/// How long the timer's thread leaves tickets for a task to deliver.
pub(super) const GRACE: Duration = Duration::from_millis(1);

/// Delivering fewer tickets than this directly costs less than waking again after `GRACE`.
const FEW: usize = 16;

/// The tickets that wait for one shard's thread.
#[derive(Default)]
pub(super) struct Relay {
    /// Whether `tickets` has any. It changes only under that lock.
    loaded: AtomicBool,
    tickets: Mutex<Vec<Ticket>>,
}

impl Relay {
    #[inline]
    fn is_loaded(&self) -> bool {
        self.loaded.load(Ordering::Relaxed)
    }
}

impl Shared {
    pub fn is_relaying(&self) -> bool {
        self.relays.iter().any(Relay::is_loaded)
    }

    /// Like `deliver`, but `flush_relays` must follow within `GRACE` if `is_relaying`.
    pub fn relay(&self, tickets: &[Ticket]) {
        if tickets.len() < FEW && !self.is_relaying() {
            return self.deliver(tickets);
        }
        for (shard, run) in table::runs(tickets) {
            let relay = &self.relays[shard as usize];
            let mut waiting = lock(&relay.tickets);
            let (now, later) = run.split_at(if waiting.is_empty() {
                let first = run.iter().position(|ticket| self.wakes_a_task(ticket));
                first.map_or(run.len(), |index| index + 1)
            } else {
                0
            });
            waiting.extend_from_slice(later);
            relay.loaded.store(!waiting.is_empty(), Ordering::Relaxed);
            drop(waiting);
            self.deliver(now);
        }
    }

    #[inline]
    pub fn flush_relay(&self, shard: u32) {
        let relay = &self.relays[shard as usize];
        if relay.is_loaded() {
            self.unload(relay);
        }
    }

    pub fn flush_relays(&self) {
        (0..SHARDS).for_each(|shard| self.flush_relay(shard));
    }

    #[cold]
    fn unload(&self, relay: &Relay) {
        let mut waiting = lock(&relay.tickets);
        relay.loaded.store(false, Ordering::Relaxed);
        let tickets = mem::take(&mut *waiting);
        drop(waiting);
        self.deliver(&tickets);
    }
}
