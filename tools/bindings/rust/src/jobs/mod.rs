// SPDX-License-Identifier: MIT
//! Jobs: timers with a name and data, which any process puts and one takes.
//!
//! ```
//! use std::time::Duration;
//! use tickwheel::jobs::JobWheel;
//!
//! let mail = JobWheel::manual()?; // in production, JobWheel::open("mail")
//! mail.put("basket-42", Duration::from_secs(30), "your basket is waiting")?;
//! mail.advance(Duration::from_secs(30))?;
//!
//! for job in mail.try_iter() {
//!     let job = job?;
//!     let sent = std::str::from_utf8(&job.data).map(|text| println!("{text}"));
//!     job.report(&sent)?;
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A name has at most one run at a time. A job runs at least once: it is retried if its [`Job`] is
//! dropped, if its process dies, if its lease ends, or if its server restarts.

mod bulk;
#[cfg(feature = "tokio")]
mod changes;
mod iter;
mod job;
mod journal;
mod record;
mod rule;
#[cfg(feature = "tokio")]
mod run;
mod schedule;
#[cfg(feature = "tokio")]
mod server_queue;
#[cfg(feature = "tokio")]
mod shared_sync;
#[cfg(feature = "tokio")]
mod stream;
mod wheel;
mod when;

pub use iter::{Iter, List};
pub use job::Job;
pub use journal::{Journal, JournalError, JournalErrorKind, JournalState};
pub use record::{Cause, Counts, Failure, Record, State};
pub use rule::Rule;
pub use schedule::Schedule;
#[cfg(feature = "tokio")]
pub use stream::JobStream;
pub use wheel::{Cancelled, JobWheel};
pub use when::When;
