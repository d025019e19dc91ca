// SPDX-License-Identifier: MIT
//! A wheel's clock, and times on it.

use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::time::Duration;

use crate::sys;

/// The clock that a wheel follows.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Clock {
    /// `CLOCK_MONOTONIC`, which stands still while the machine is suspended.
    #[default]
    Monotonic,
    /// `CLOCK_BOOTTIME`, which also counts the time spent suspended.
    Boottime,
    /// `CLOCK_REALTIME`, for calendar times. If it steps back an hour, every deadline is an hour
    /// further off, including those that were given as delays.
    Realtime,
    /// A clock for tests. It starts at zero, and only [`Wheel::advance`](crate::Wheel::advance)
    /// and [`Wheel::advance_to`](crate::Wheel::advance_to) move it.
    Manual,
}

impl Clock {
    pub(crate) fn flag(self) -> u32 {
        match self {
            Clock::Monotonic => 0,
            Clock::Boottime => sys::CLOCK_BOOTTIME,
            Clock::Realtime => sys::CLOCK_REALTIME,
            Clock::Manual => sys::CLOCK_MANUAL,
        }
    }

    pub(crate) fn from_flags(flags: u32) -> Clock {
        [Clock::Boottime, Clock::Realtime, Clock::Manual]
            .into_iter()
            .find(|clock| flags & clock.flag() != 0)
            .unwrap_or_default()
    }
}

/// A time on a wheel's [`Clock`], in nanoseconds since that clock's zero.
///
/// Arithmetic saturates at [`Time::ZERO`] and [`Time::NEVER`], and never panics.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Time(u64);

impl Time {
    /// The clock's zero.
    pub const ZERO: Time = Time(0);

    /// The time that never comes. Setting a key to it clears the key.
    pub const NEVER: Time = Time(sys::NEVER);

    /// The time at which `clock_gettime()` shows `nanos` for the wheel's clock.
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Time {
        if nanos < sys::NEVER {
            Time(nanos)
        } else {
            Time::NEVER
        }
    }

    /// The nanoseconds since the clock's zero.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0
    }
}

/// `duration` in nanoseconds, up to `NEVER`. Two such values add without overflow.
#[inline]
pub(crate) fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().min(sys::NEVER.into()) as u64
}

impl Add<Duration> for Time {
    type Output = Time;

    #[inline]
    fn add(self, duration: Duration) -> Time {
        Time::from_nanos(self.0 + nanos(duration))
    }
}

impl AddAssign<Duration> for Time {
    #[inline]
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    #[inline]
    fn sub(self, duration: Duration) -> Time {
        Time(self.0.saturating_sub(nanos(duration)))
    }
}

impl SubAssign<Duration> for Time {
    #[inline]
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

impl Sub for Time {
    type Output = Duration;

    /// The time since `earlier`, or zero if that is the later one.
    #[inline]
    fn sub(self, earlier: Time) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}
