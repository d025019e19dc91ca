// SPDX-License-Identifier: MIT
//! Points in time, on the monotonic clock or a manual one.

use std::mem::MaybeUninit;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::sync::Mutex;
use std::time::{Duration, Instant as StdInstant};

use super::{context, lock};
use crate::Time;

const NANOS_PER_SEC: i128 = 1_000_000_000;

/// Instants stay this close to zero, so that the standard library can hold each of them.
const RANGE: i128 = NANOS_PER_SEC << 62;

/// The latest deadline that a key is given, 146 years on. A key with no deadline counts as fired,
/// so an endless sleep needs this one. It stays below `NEVER` whatever a time namespace adds.
pub(super) const FAR: Time = Time::from_nanos(1 << 62);

/// A point in time, like `tokio::time::Instant`. It converts to and from that and the standard
/// library's.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Instant {
    nanos: i128,
}

impl Instant {
    /// The time on the current [`Timer`](super::Timer)'s clock.
    #[inline]
    pub fn now() -> Instant {
        Instant::from_time(context::now())
    }

    /// The same point in time as `instant`.
    pub fn from_std(instant: StdInstant) -> Instant {
        let (std, own) = anchor();
        own.saturating_add(instant.saturating_duration_since(std))
            - std.saturating_duration_since(instant)
    }

    /// The same point in time, as the standard library has it.
    pub fn into_std(self) -> StdInstant {
        let (std, own) = anchor();
        std + (self - own) - (own - self)
    }

    /// The time since `earlier`, or zero if that is the later one.
    pub fn duration_since(&self, earlier: Instant) -> Duration {
        self.saturating_duration_since(earlier)
    }

    /// The time since `earlier`, or `None` if that is the later one.
    pub fn checked_duration_since(&self, earlier: Instant) -> Option<Duration> {
        let nanos = self.nanos - earlier.nanos;
        match u64::try_from(nanos) {
            Ok(nanos) => Some(Duration::from_nanos(nanos)),
            Err(_) if nanos < 0 => None,
            Err(_) => Some(Duration::new(
                (nanos / NANOS_PER_SEC) as u64,
                (nanos % NANOS_PER_SEC) as u32,
            )),
        }
    }

    /// The time since `earlier`, or zero if that is the later one.
    pub fn saturating_duration_since(&self, earlier: Instant) -> Duration {
        self.checked_duration_since(earlier).unwrap_or_default()
    }

    /// The time since this instant, or zero if it lies ahead.
    pub fn elapsed(&self) -> Duration {
        Instant::now() - *self
    }

    /// The instant `duration` later, or `None` if that is out of range.
    #[inline]
    pub fn checked_add(&self, duration: Duration) -> Option<Instant> {
        let nanos = self.nanos + duration.as_nanos() as i128;
        (nanos <= RANGE).then_some(Instant { nanos })
    }

    /// The instant `duration` earlier, or `None` if that is out of range.
    #[inline]
    pub fn checked_sub(&self, duration: Duration) -> Option<Instant> {
        let nanos = self.nanos - duration.as_nanos() as i128;
        (nanos >= -RANGE).then_some(Instant { nanos })
    }

    /// Overflow gives an instant that never comes, but that callers can still add to.
    #[inline]
    pub(super) fn saturating_add(self, duration: Duration) -> Instant {
        self.checked_add(duration)
            .unwrap_or(Instant { nanos: RANGE / 2 })
    }

    #[inline]
    pub(super) fn from_time(time: Time) -> Instant {
        Instant {
            nanos: time.as_nanos().into(),
        }
    }

    /// A number in the same order as instants, within 292 years of the clock's zero.
    #[inline]
    pub(super) fn rank(self) -> i64 {
        self.nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// The deadline that stands for this instant in a wheel.
    #[inline]
    pub(super) fn to_time(self) -> Time {
        Time::from_nanos(self.nanos.clamp(0, FAR.as_nanos().into()) as u64)
    }
}

/// Read `CLOCK_MONOTONIC`.
#[inline]
pub(super) fn monotonic() -> Time {
    let mut now = MaybeUninit::uninit();
    // SAFETY: Linux always has this clock, so the call succeeds and fills in `now`.
    let now = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, now.as_mut_ptr());
        now.assume_init()
    };
    Time::from_nanos(now.tv_sec as u64 * NANOS_PER_SEC as u64 + now.tv_nsec as u64)
}

/// One moment as both types of instant. Conversions need it, because the standard type hides its
/// value. Ours is read second, so a converted deadline is nanoseconds late and never early.
fn anchor() -> (StdInstant, Instant) {
    static SHARED: Mutex<Option<(StdInstant, Instant)>> = Mutex::new(None);
    thread_local!(static COPY: (StdInstant, Instant) = *lock(&SHARED).get_or_insert_with(measure));

    // Keep the closest of several readings, in case the thread is preempted during one.
    fn measure() -> (StdInstant, Instant) {
        let readings = [(); 8].map(|()| (StdInstant::now(), monotonic(), StdInstant::now()));
        let closest = readings.iter().min_by_key(|(from, _, to)| *to - *from);
        let (std, own, _) = *closest.expect("there are readings");
        (std, Instant::from_time(own))
    }

    COPY.with(|pair| *pair)
}

impl From<StdInstant> for Instant {
    fn from(instant: StdInstant) -> Instant {
        Instant::from_std(instant)
    }
}

impl From<Instant> for StdInstant {
    fn from(instant: Instant) -> StdInstant {
        instant.into_std()
    }
}

impl From<tokio::time::Instant> for Instant {
    fn from(instant: tokio::time::Instant) -> Instant {
        Instant::from_std(instant.into_std())
    }
}

impl From<Instant> for tokio::time::Instant {
    fn from(instant: Instant) -> tokio::time::Instant {
        instant.into_std().into()
    }
}

impl Add<Duration> for Instant {
    type Output = Instant;

    #[inline]
    fn add(self, duration: Duration) -> Instant {
        self.checked_add(duration)
            .expect("the instant is too far ahead")
    }
}

impl AddAssign<Duration> for Instant {
    #[inline]
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl Sub<Duration> for Instant {
    type Output = Instant;

    #[inline]
    fn sub(self, duration: Duration) -> Instant {
        self.checked_sub(duration)
            .expect("the instant is too far back")
    }
}

impl SubAssign<Duration> for Instant {
    #[inline]
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Instant) -> Duration {
        self.saturating_duration_since(earlier)
    }
}
