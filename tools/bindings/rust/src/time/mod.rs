// SPDX-License-Identifier: MIT
//! Sleeps, timeouts, intervals and a delay queue, shaped like `tokio::time` and `tokio_util::time`.
//!
//! ```
//! use tickwheel::time::{sleep, timeout, Duration}; // in place of tokio::time
//!
//! # #[tokio::main]
//! # async fn main() {
//! let slow = sleep(Duration::from_secs(60));
//! assert!(timeout(Duration::from_millis(5), slow).await.is_err());
//! # }
//! ```
//!
//! Nothing completes early, and dropping a future cancels it. Each belongs to the [`Timer`] that
//! was current when it was made. Unless you set one up, that is a default timer for the process.
//!
//! A wait that is already over spends some of the task's budget, as tokio's do. So a loop over one
//! lets other tasks run.
//!
//! `tokio::time::pause()` does not stop these timers. Use [`Timer::manual`] in its place.
//!
//! # Panics
//!
//! As with tokio's, these calls have no error to return. They panic if the default timer cannot be
//! opened, if their timer has no key left, or if it was inherited across `fork()`.

// Clippy 1.63 finds this in the expansion of `thread_local!`.
#![allow(clippy::declare_interior_mutable_const)]

mod alarm;
mod context;
pub mod delay_queue;
mod driver;
mod earliest;
mod instant;
mod interval;
mod relay;
mod sleep;
mod table;
mod timeout;
mod timer;

pub use context::EnterGuard;
pub use delay_queue::DelayQueue;
pub use instant::Instant;
pub use interval::{interval, interval_at, Interval, MissedTickBehavior};
pub use sleep::{sleep, sleep_until, Sleep};
#[doc(no_inline)]
pub use std::time::Duration;
pub use timeout::{timeout, timeout_at, Timeout};
pub use timer::{advance, Timer};

/// The error of a timeout.
pub mod error {
    pub use super::timeout::Elapsed;
}

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here guards a change that a panic could leave half made, so poison means nothing.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
