// SPDX-License-Identifier: MIT
//! Waiting until a deadline.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_core::ready;

use super::context::{self, Current};
use super::table::{Slot, Waiter};
use super::{Instant, Timer};
use crate::task::Budget;
use crate::Time;

/// Wait until `duration` has passed. `Duration::MAX` waits for ever.
#[inline]
#[track_caller]
pub fn sleep(duration: Duration) -> Sleep {
    let timer = context::current();
    let deadline = timer.now().saturating_add(duration);
    Sleep::new(timer, deadline, State::After)
}

/// Wait until `deadline`.
#[inline]
#[track_caller]
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep::new(context::current(), deadline, State::Until)
}

/// The future of [`sleep`] and [`sleep_until`]. Dropping it cancels it.
///
/// It takes a key when it is first polled or reset, and holds it until it is dropped.
#[must_use = "a sleep does nothing unless it is awaited or polled"]
pub struct Sleep {
    timer: Current,
    deadline: Instant,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    /// The sleep has no key yet, and its deadline lay ahead when it was made.
    After,
    /// The sleep has no key yet, and its deadline may be long past.
    Until,
    /// The key tells whether the deadline has come.
    Scheduled(Slot),
    /// The key is known to have fired.
    Fired(Slot, Budget),
}

impl Sleep {
    #[inline]
    fn new(timer: Current, deadline: Instant, state: State) -> Sleep {
        Sleep {
            timer,
            deadline,
            state,
        }
    }

    /// The instant that it waits for.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Whether it has fired. As with tokio's, that can happen only after a poll or a reset.
    pub fn is_elapsed(&self) -> bool {
        let fired = |slot| self.timer.0.deadline(slot).is_none();
        self.slot().map_or(false, fired)
    }

    /// Wait for `deadline` instead, whether or not it has fired. As a rule this takes no lock and
    /// makes no system call.
    #[inline]
    pub fn reset(self: Pin<&mut Self>, deadline: Instant) {
        self.get_mut().reset_from(deadline, Time::ZERO);
    }

    /// Like `reset`, for a caller that knows the clock to have reached `now`.
    #[inline]
    pub(super) fn reset_from(&mut self, deadline: Instant, now: Time) {
        let slot = match self.slot() {
            Some(slot) => slot,
            None => self.timer.0.acquire(Waiter::Nobody),
        };
        self.deadline = deadline;
        self.schedule(slot, now);
    }

    pub(super) fn timer(&self) -> &Timer {
        &self.timer
    }

    #[inline]
    fn slot(&self) -> Option<Slot> {
        match self.state {
            State::Scheduled(slot) | State::Fired(slot, _) => Some(slot),
            State::After | State::Until => None,
        }
    }

    #[inline]
    fn schedule(&mut self, slot: Slot, now: Time) -> bool {
        let ahead = self.timer.0.schedule(slot, self.deadline.to_time(), now);
        self.state = if ahead {
            State::Scheduled(slot)
        } else {
            State::Fired(slot, Budget::default())
        };
        ahead
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = self.get_mut();
        loop {
            let now = match &mut this.state {
                State::Fired(_, budget) => return budget.poll_spend(cx),
                &mut State::Scheduled(slot) => {
                    ready!(this.timer.0.poll(slot, cx.waker()));
                    this.state = State::Fired(slot, Budget::default());
                    continue;
                }
                State::After => Time::ZERO,
                // Left to the wheel, a past deadline waits for the next tick. A loop of quick
                // `timeout_at` calls would cancel it every time, and so never time out.
                State::Until => this.timer.time(),
            };
            let slot = this.timer.0.acquire(Waiter::Task(cx.waker().clone()));
            if this.schedule(slot, now) {
                return Poll::Pending;
            }
        }
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        match self.state {
            State::Scheduled(slot) => self.timer.0.release(slot),
            State::Fired(slot, _) => self.timer.0.release_fired(slot),
            State::After | State::Until => {}
        }
    }
}

impl fmt::Debug for Sleep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sleep")
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}
