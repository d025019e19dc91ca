// SPDX-License-Identifier: MIT
//! Ticks at a fixed period.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_core::ready;

use super::{sleep_until, Instant, Sleep};
use crate::task::poll_fn;

/// A tick is missed when it is later than this plus the wheel's resolution.
const SLACK: Duration = Duration::from_millis(4);

/// Tick at once, and then every `period`.
///
/// # Panics
///
/// If `period` is zero.
#[track_caller]
pub fn interval(period: Duration) -> Interval {
    interval_at(Instant::now(), period)
}

/// Tick at `start`, and then every `period`.
///
/// # Panics
///
/// If `period` is zero.
#[track_caller]
pub fn interval_at(start: Instant, period: Duration) -> Interval {
    assert!(!period.is_zero(), "an interval's period must be non-zero");
    Interval {
        next: sleep_until(start),
        period,
        missed: MissedTickBehavior::default(),
    }
}

/// What an [`Interval`] does after a tick that was taken late.
///
/// Say that the period is 10 s, and the tick for second 10 is taken at second 35.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum MissedTickBehavior {
    /// Catch up: the ticks for 20 and 30 come at once, and the next at 40.
    #[default]
    Burst,
    /// Start afresh: the next tick is at 45.
    Delay,
    /// Keep the phase: the next tick is at 40.
    Skip,
}

/// The ticks of [`interval`] and [`interval_at`]. Their times do not drift.
#[derive(Debug)]
pub struct Interval {
    next: Sleep,
    period: Duration,
    missed: MissedTickBehavior,
}

impl Interval {
    /// Wait for the next tick, and return the instant that it was due. Dropping the future loses
    /// no tick.
    pub async fn tick(&mut self) -> Instant {
        poll_fn(|cx| self.poll_tick(cx)).await
    }

    /// Like [`tick`](Interval::tick), for a `poll` function.
    pub fn poll_tick(&mut self, cx: &mut Context<'_>) -> Poll<Instant> {
        ready!(Pin::new(&mut self.next).poll(cx));

        let (due, now) = (self.next.deadline(), self.now());
        let late = now - due;
        let from = match self.missed {
            _ if late <= SLACK + self.next.timer().0.tick => due,
            MissedTickBehavior::Burst => due,
            MissedTickBehavior::Delay => now,
            MissedTickBehavior::Skip => {
                now - Duration::from_nanos((late.as_nanos() % self.period.as_nanos()) as u64)
            }
        };
        let next = from.saturating_add(self.period);
        self.next.reset_from(next, now.to_time());
        Poll::Ready(due)
    }

    /// Put the next tick one period from now.
    pub fn reset(&mut self) {
        self.reset_after(self.period);
    }

    /// Make the next tick due now.
    pub fn reset_immediately(&mut self) {
        self.reset_after(Duration::ZERO);
    }

    /// Put the next tick `after` from now.
    pub fn reset_after(&mut self, after: Duration) {
        let now = self.now();
        self.next
            .reset_from(now.saturating_add(after), now.to_time());
    }

    /// Put the next tick at `deadline`.
    pub fn reset_at(&mut self, deadline: Instant) {
        self.next.reset_from(deadline, self.now().to_time());
    }

    /// The time between ticks.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// What happens after a late tick.
    pub fn missed_tick_behavior(&self) -> MissedTickBehavior {
        self.missed
    }

    /// Choose what happens after a late tick.
    pub fn set_missed_tick_behavior(&mut self, behavior: MissedTickBehavior) {
        self.missed = behavior;
    }

    fn now(&self) -> Instant {
        self.next.timer().now()
    }
}
