// SPDX-License-Identifier: MIT
//! A queue that gives values back at their deadlines, like `tokio_util::time::delay_queue`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{fmt, mem};

use futures_core::ready;
use slab::Slab;

use super::context::{self, Current};
use super::earliest::{Earliest, VACANT};
use super::table::{Slot, Waiter};
use super::{lock, Instant};
use crate::task::Budget;
use crate::Time;

const INVALID: &str = "invalid key: its value is not in the delay queue";

/// Values that come back when their deadlines pass, earlier ticks first. It is a `Stream`.
///
/// ```
/// use tickwheel::time::{DelayQueue, Duration};
///
/// let mut cache = DelayQueue::new();
/// let key = cache.insert("page", Duration::from_secs(60));
/// cache.reset(&key, Duration::from_secs(90));
/// assert_eq!(cache.remove(&key).into_inner(), "page");
/// ```
///
/// Each value holds one key of the timer that was current when the queue was made.
pub struct DelayQueue<T> {
    timer: Current,
    entries: Slab<Entry<T>>,
    /// Each leaf stands for two entries, which halves its memory.
    earliest: Earliest,
    inbox: Arc<Inbox>,
    budget: Budget,
    inserted: u64,
    /// Whether the last poll left a waker in the inbox.
    polled: bool,
}

/// Names a value in the [`DelayQueue`] that gave it out. It never names a later value.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Key {
    index: u32,
    serial: u64,
}

/// A value that has left a [`DelayQueue`].
#[derive(Debug)]
pub struct Expired<T> {
    value: T,
    deadline: Instant,
    key: Key,
}

struct Entry<T> {
    value: T,
    deadline: Instant,
    serial: u64,
    slot: Slot,
}

/// Where the timer posts a queue's entries as they fall due.
#[derive(Default)]
pub(super) struct Inbox(Mutex<Posts>);

#[derive(Default)]
struct Posts {
    /// A post is stale unless its entry still has that deadline.
    due: BinaryHeap<Reverse<(Time, u32)>>,
    waker: Option<Waker>,
}

impl Inbox {
    pub(super) fn post(&self, entry: u32, deadline: Time) {
        lock(&self.0).due.push(Reverse((deadline, entry)));
        self.wake();
    }

    fn wake(&self) {
        let waker = lock(&self.0).waker.take();
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    /// Take the earliest post, or else store `waker` for the next one.
    fn take(&self, waker: &Waker) -> Option<(Time, u32)> {
        let mut posts = lock(&self.0);
        let post = posts.due.pop().map(|Reverse(post)| post);
        if post.is_none() && !matches!(&posts.waker, Some(old) if old.will_wake(waker)) {
            let _old = posts.waker.replace(waker.clone());
            drop(posts);
        }
        post
    }
}

impl<T> DelayQueue<T> {
    /// An empty queue.
    #[track_caller]
    pub fn new() -> DelayQueue<T> {
        DelayQueue::with_capacity(0)
    }

    /// An empty queue with room for `capacity` values.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> DelayQueue<T> {
        DelayQueue {
            timer: context::current(),
            entries: Slab::with_capacity(capacity),
            earliest: Earliest::default(),
            inbox: Arc::default(),
            budget: Budget::default(),
            inserted: 0,
            polled: false,
        }
    }

    /// Hold `value` until `timeout` has passed.
    pub fn insert(&mut self, value: T, timeout: Duration) -> Key {
        let now = self.timer.now();
        self.add(value, now.saturating_add(timeout), now)
    }

    /// Hold `value` until `when`.
    pub fn insert_at(&mut self, value: T, when: Instant) -> Key {
        self.add(value, when, self.timer.now())
    }

    fn add(&mut self, value: T, deadline: Instant, now: Instant) -> Key {
        let vacant = self.entries.vacant_entry();
        // Each entry holds a key of the wheel, so there are fewer than 2^32.
        let index = vacant.key() as u32;
        let timer = &self.timer.0;
        let slot = timer.acquire(Waiter::Queue(self.inbox.clone(), index));

        self.inserted += 1;
        let serial = self.inserted;
        vacant.insert(Entry {
            value,
            deadline,
            serial,
            slot,
        });
        timer.schedule(slot, deadline.to_time(), now.to_time());
        self.rank(index);
        Key { index, serial }
    }

    /// Take the next value that is due. Gives `Ready(None)` while the queue is empty.
    pub fn poll_expired(&mut self, cx: &mut Context<'_>) -> Poll<Option<Expired<T>>> {
        self.polled = false;
        while let Some((deadline, index)) = self.inbox.take(cx.waker()) {
            let entry = self.entries.get(index as usize);
            if matches!(entry, Some(entry) if entry.deadline.to_time() == deadline) {
                if self.budget.poll_spend(cx).is_ready() {
                    return Poll::Ready(Some(self.take(index)));
                }
                self.inbox.post(index, deadline);
                return Poll::Pending;
            }
        }
        if self.is_empty() {
            ready!(self.budget.poll_spend(cx));
            return Poll::Ready(None);
        }
        self.timer.0.assert_usable();
        self.polled = true;
        Poll::Pending
    }

    /// Take a value out, due or not.
    ///
    /// # Panics
    ///
    /// If the value has left the queue.
    #[track_caller]
    pub fn remove(&mut self, key: &Key) -> Expired<T> {
        self.try_remove(key).expect(INVALID)
    }

    /// Take a value out, or return `None` if it has left the queue.
    pub fn try_remove(&mut self, key: &Key) -> Option<Expired<T>> {
        self.entry(key)?;
        Some(self.take(key.index))
    }

    /// Hold a value until `timeout` from now, even if it is due.
    ///
    /// # Panics
    ///
    /// If the value has left the queue.
    #[track_caller]
    pub fn reset(&mut self, key: &Key, timeout: Duration) {
        self.reset_at(key, self.timer.now().saturating_add(timeout));
    }

    /// Like [`reset`](DelayQueue::reset), but until `when`.
    #[track_caller]
    pub fn reset_at(&mut self, key: &Key, when: Instant) {
        let slot = self.entry(key).expect(INVALID).slot;
        self.entries[key.index as usize].deadline = when;
        self.rank(key.index);
        self.timer.0.schedule(slot, when.to_time(), Time::ZERO);
    }

    /// A value's deadline.
    ///
    /// # Panics
    ///
    /// If the value has left the queue.
    #[track_caller]
    pub fn deadline(&self, key: &Key) -> Instant {
        self.entry(key).expect(INVALID).deadline
    }

    /// The key of a value with the earliest deadline, in constant time.
    pub fn peek(&self) -> Option<Key> {
        let index = self.earliest.index()?;
        let serial = self.entries[index as usize].serial;
        Some(Key { index, serial })
    }

    /// Drop every value.
    pub fn clear(&mut self) {
        for (_, entry) in &self.entries {
            self.timer.0.release(entry.slot);
        }
        self.entries.clear();
        self.earliest = Earliest::default();
        self.wake_if_empty();
    }

    /// How many values it holds, due or not.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it holds no value.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// How many values it has room for.
    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    /// Make room for `additional` more values.
    pub fn reserve(&mut self, additional: usize) {
        self.entries.reserve(additional);
    }

    /// Free the room beyond the last value.
    pub fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        self.earliest.resize((self.capacity() + 1) / 2);
        lock(&self.inbox.0).due.shrink_to_fit();
    }

    /// The same as [`shrink_to_fit`](DelayQueue::shrink_to_fit). Unlike tokio's it moves no value,
    /// so the gaps between values stay.
    pub fn compact(&mut self) {
        self.shrink_to_fit();
    }

    fn entry(&self, key: &Key) -> Option<&Entry<T>> {
        let entry = self.entries.get(key.index as usize)?;
        (entry.serial == key.serial).then_some(entry)
    }

    /// Update the tree of deadlines, after the entry at `index` was inserted, removed or reset.
    #[inline]
    fn rank(&mut self, index: u32) {
        let rank = |index: u32| match self.entries.get(index as usize) {
            Some(entry) => (entry.deadline.rank(), index),
            None => VACANT,
        };
        let winner = rank(index).min(rank(index ^ 1));
        self.earliest.set(index as usize / 2, winner);
    }

    fn take(&mut self, index: u32) -> Expired<T> {
        let entry = self.entries.remove(index as usize);
        self.rank(index);
        self.timer.0.release(entry.slot);
        self.wake_if_empty();
        Expired {
            value: entry.value,
            deadline: entry.deadline,
            key: Key {
                index,
                serial: entry.serial,
            },
        }
    }

    /// Wake a waiting task if the queue is now empty, so that it sees the end of the stream.
    fn wake_if_empty(&mut self) {
        if self.is_empty() && mem::take(&mut self.polled) {
            self.inbox.wake();
        }
    }
}

impl<T> Default for DelayQueue<T> {
    #[track_caller]
    fn default() -> DelayQueue<T> {
        DelayQueue::new()
    }
}

impl<T> Drop for DelayQueue<T> {
    fn drop(&mut self) {
        self.polled = false;
        self.clear();
    }
}

// Values are never pinned.
impl<T> Unpin for DelayQueue<T> {}

impl<T> futures_core::Stream for DelayQueue<T> {
    type Item = Expired<T>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Expired<T>>> {
        self.get_mut().poll_expired(cx)
    }
}

impl<T> fmt::Debug for DelayQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DelayQueue")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

impl<T> Expired<T> {
    /// The value.
    pub fn get_ref(&self) -> &T {
        &self.value
    }

    /// The value.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.value
    }

    /// Give up the wrapper and return the value.
    pub fn into_inner(self) -> T {
        self.value
    }

    /// The deadline that it had.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The key that it had.
    pub fn key(&self) -> Key {
        self.key
    }
}
