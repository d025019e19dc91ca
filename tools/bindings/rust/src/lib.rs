// SPDX-License-Identifier: MIT
//! Millions of timers on one file descriptor, on Linux.
//!
//! A [`Wheel`] is a table of deadlines. You index it by a *key*: a small number of your choice,
//! such as a descriptor. When a key falls due the wheel offers a [`Ticket`], and whoever claims the
//! ticket acts on it.
//!
//! ```
//! use std::time::Duration;
//! use tickwheel::{Ticket, Wheel};
//!
//! let wheel = Wheel::builder().name("leases").open()?;
//! wheel.set(7, wheel.now() + Duration::from_millis(5))?;
//!
//! let mut buffer = [Ticket::default(); 64];
//! for ticket in wheel.wait(&mut buffer, None)? {
//!     if wheel.claim(ticket, None)? {
//!         println!("key {} is due", ticket.key());
//!     }
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A wheel lives in the kernel if the tickwheel module is there, and otherwise inside the process.
//! [`Wheel::home`] tells which, and [`Builder::home`] insists on one.
//!
//! The module [`jobs`] has timers with a name and data, which can outlive the process.
//!
//! The `tokio` feature adds the module `time`, which stands in for `tokio::time`.

#![warn(missing_docs, missing_debug_implementations)]
#![deny(unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

#[cfg(not(target_os = "linux"))]
compile_error!("tickwheel runs on Linux only");

mod builder;
mod clock;
mod errors;
mod handle;
mod info;
pub mod jobs;
mod sys;
#[cfg(feature = "tokio")]
mod task;
#[cfg(feature = "tokio")]
pub mod time;
#[cfg(feature = "tokio")]
mod timerfd;
mod wheel;

pub use builder::{directory, Access, Builder, Home};
pub use clock::{Clock, Time};
pub use info::Info;
pub use wheel::{Ticket, Wheel};

#[cfg(all(doctest, feature = "tokio"))]
#[doc = include_str!("../README.md")]
struct Readme;
