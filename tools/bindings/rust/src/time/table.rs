// SPDX-License-Identifier: MIT
//! Hands out a wheel's keys, and records who waits for each.
//!
//! Keys are dealt to shards in blocks. A thread takes keys from its own shard, so threads seldom
//! share a lock or a cache line of deadlines.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Waker;
use std::{iter, mem};

use super::delay_queue::Inbox;
use super::driver::BATCH;
use super::lock;
use crate::{Ticket, Time};

pub(super) const SHARDS: u32 = 16;
/// How many keys have their deadlines in one 4 KB page. An unused shard then takes no memory.
const BLOCK: u32 = 480;
/// A shard with no more slots than this keeps them all.
const KEPT: usize = 8192;
/// The end of a free list.
const NONE: u32 = u32::MAX;

/// Who is told when a key falls due. Dropping or waking one can run any code, so neither is done
/// under a shard's lock.
pub(super) enum Waiter {
    /// The key is not in use. This holds the index of the shard's next free slot.
    Free(u32),
    /// A sleep that has not been polled since it was last woken.
    Nobody,
    Task(Waker),
    /// A delay queue, and the index of its entry.
    Queue(Arc<Inbox>, u32),
}

impl Waiter {
    fn is_used(&self) -> bool {
        !matches!(self, Waiter::Free(_))
    }

    /// Take out the waiter to tell that the key has fired. A task is told once for each poll.
    #[inline]
    pub fn take(&mut self) -> Waiter {
        match self {
            Waiter::Task(_) => mem::replace(self, Waiter::Nobody),
            Waiter::Queue(inbox, entry) => Waiter::Queue(inbox.clone(), *entry),
            _ => Waiter::Nobody,
        }
    }

    /// Tell the waiter that its key has fired. The key may have been reset or reused since `take`.
    /// That is harmless: a sleep checks its key when it is woken, and a queue compares deadlines.
    #[inline]
    pub fn tell(self, deadline: Time) {
        match self {
            Waiter::Task(waker) => waker.wake(),
            Waiter::Queue(inbox, entry) => inbox.post(entry, deadline),
            _ => {}
        }
    }
}

/// A key that is in use, with the place of its slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub key: u32,
    pub shard: u32,
    index: u32,
}

impl Slot {
    #[inline]
    pub fn of(key: u32) -> Slot {
        let shard = key / BLOCK % SHARDS;
        let index = key / (BLOCK * SHARDS) * BLOCK + key % BLOCK;
        Slot { key, shard, index }
    }

    #[inline]
    fn at(shard: u32, index: u32) -> Slot {
        let key = (index / BLOCK * SHARDS + shard) * BLOCK + index % BLOCK;
        Slot { key, shard, index }
    }
}

/// Split `tickets` into runs that each belong to one shard, and are short enough to lock it for.
pub(super) fn runs(mut tickets: &[Ticket]) -> impl Iterator<Item = (u32, &[Ticket])> {
    let shard_of = |ticket: &Ticket| Slot::of(ticket.key()).shard;
    iter::from_fn(move || {
        let shard = shard_of(tickets.first()?);
        let same = tickets.iter().take_while(|at| shard_of(at) == shard);
        let (run, rest) = tickets.split_at(same.take(BATCH).count());
        tickets = rest;
        Some((shard, run))
    })
}

struct Shard {
    slots: Vec<Waiter>,
    /// The slot that was freed last, whose cache line is likely to be warm.
    free: u32,
    used: usize,
    /// At least half of the slots lie below this index, which is `KEPT` times a power of two.
    half: usize,
    /// How many slots from `half` on are in use.
    used_above: usize,
}

impl Shard {
    /// Whether a burst is over. Waiting until few slots are used keeps shrinking rare.
    #[inline]
    fn is_oversized(&self) -> bool {
        self.slots.len() > self.half && self.used_above == 0 && self.used < self.half / 2
    }

    /// Drop the free slots at the end.
    #[cold]
    fn shrink(&mut self) {
        let last = self.slots.iter().rposition(Waiter::is_used);
        self.slots.truncate(last.map_or(0, |index| index + 1));
        self.slots.shrink_to(KEPT);
        self.half = KEPT.max(self.slots.len().next_power_of_two() / 2);
        let above = self.slots.iter().skip(self.half);
        self.used_above = above.filter(|waiter| waiter.is_used()).count();

        self.free = NONE;
        for (index, waiter) in self.slots.iter_mut().enumerate().rev() {
            if let Waiter::Free(next) = waiter {
                *next = mem::replace(&mut self.free, index as u32);
            }
        }
    }
}

#[repr(align(128))]
struct Padded(Mutex<Shard>);

pub(super) struct Table {
    shards: [Padded; SHARDS as usize],
    keys: u32,
}

#[inline]
fn own_shard() -> u32 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    thread_local!(static OWN: Cell<u32> = const { Cell::new(NONE) });

    OWN.with(|own| {
        if own.get() == NONE {
            own.set(THREADS.fetch_add(1, Ordering::Relaxed) % SHARDS);
        }
        own.get()
    })
}

impl Table {
    pub fn new(keys: u32) -> Table {
        let shards = [(); SHARDS as usize].map(|()| {
            Padded(Mutex::new(Shard {
                slots: Vec::new(),
                free: NONE,
                used: 0,
                half: KEPT,
                used_above: 0,
            }))
        });
        Table { shards, keys }
    }

    #[inline]
    fn lock(&self, shard: u32) -> MutexGuard<'_, Shard> {
        lock(&self.shards[(shard % SHARDS) as usize].0)
    }

    /// Take a key for `waiter`, from another thread's shard if this one's is full.
    #[inline]
    pub fn insert(&self, waiter: Waiter) -> Option<Slot> {
        let own = own_shard();
        for step in 0..SHARDS {
            let number = (own + step) % SHARDS;
            let shard = &mut *self.lock(number);
            let mut index = shard.free;
            if let Some(&Waiter::Free(next)) = shard.slots.get(index as usize) {
                // It was `Free`, so there is nothing to drop.
                mem::forget(mem::replace(&mut shard.slots[index as usize], waiter));
                shard.free = next;
            } else {
                index = shard.slots.len() as u32;
                if Slot::at(number, index).key >= self.keys {
                    continue;
                }
                if shard.slots.len() == 2 * shard.half {
                    (shard.half, shard.used_above) = (2 * shard.half, 0);
                }
                shard.slots.push(waiter);
            }
            shard.used += 1;
            shard.used_above += usize::from(index as usize >= shard.half);
            return Some(Slot::at(number, index));
        }
        None
    }

    /// Give a key back. Returns `true` if a burst has ended and its slots were freed.
    #[inline]
    pub fn remove(&self, slot: Slot) -> bool {
        let mut shard = self.lock(slot.shard);
        let next = mem::replace(&mut shard.free, slot.index);
        let _waiter = mem::replace(&mut shard.slots[slot.index as usize], Waiter::Free(next));
        shard.used -= 1;
        shard.used_above -= usize::from(slot.index as usize >= shard.half);
        let oversized = shard.is_oversized();
        if oversized {
            shard.shrink();
        }
        drop(shard);
        oversized
    }

    /// Call `f` under the slot's lock. The slot of a stale ticket may be gone, which gives `None`.
    #[inline]
    pub fn with<T>(&self, slot: Slot, f: impl FnOnce(&mut Waiter) -> T) -> Option<T> {
        let mut shard = self.lock(slot.shard);
        shard.slots.get_mut(slot.index as usize).map(f)
    }

    /// Like `with`, for each ticket of a slice that `runs` gave.
    #[inline]
    pub fn with_run(&self, shard: u32, run: &[Ticket], mut f: impl FnMut(&Ticket, &mut Waiter)) {
        let mut shard = self.lock(shard);
        for ticket in run {
            if let Some(waiter) = shard.slots.get_mut(Slot::of(ticket.key()).index as usize) {
                f(ticket, waiter);
            }
        }
    }

    /// The keys that are in use.
    pub fn used(&self) -> Vec<Slot> {
        let mut used = Vec::new();
        for (number, shard) in (0..).zip(&self.shards) {
            for (index, waiter) in (0..).zip(&lock(&shard.0).slots) {
                if waiter.is_used() {
                    used.push(Slot::at(number, index));
                }
            }
        }
        used
    }
}
