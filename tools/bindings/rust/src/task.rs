// SPDX-License-Identifier: MIT
//! Helpers that tie the crate's futures to tokio: its cooperative budget and its I/O driver.

use std::cell::RefCell;
use std::future::Future;
use std::io;
use std::os::unix::io::AsRawFd;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{unix::AsyncFd, Interest};
use tokio::sync::oneshot;

/// Charges completions to the task's cooperative budget, so that a loop over a future that is
/// always ready lets other tasks run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    refused: bool,
}

impl Budget {
    /// Return `Pending`, with the task woken, if the task must yield first. That never happens
    /// twice in a row, because a future that always spends the whole budget would never time out.
    #[inline]
    pub fn poll_spend(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.refused = !spend(cx) && !self.refused;
        if self.refused {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    }
}

/// Spend one unit of the budget, and tell whether there was one. In tokio 1.24 only tokio's own
/// resources can do that, and polling a closed channel is the cheapest way.
fn spend(cx: &mut Context<'_>) -> bool {
    thread_local!(static CLOSED: RefCell<oneshot::Sender<()>> = RefCell::new(oneshot::channel().0));

    let poll = CLOSED.try_with(|closed| Some(closed.try_borrow_mut().ok()?.poll_closed(cx)));
    !matches!(poll, Ok(Some(Poll::Pending)))
}

/// Have the current runtime poll a descriptor that `owner` keeps open for as long as it lives.
// Tokio 1.53.3 deprecates this call for an unsafe one, whose only condition is the one above.
#[allow(deprecated)]
#[track_caller]
pub fn register<T: AsRawFd>(owner: T) -> io::Result<AsyncFd<T>> {
    AsyncFd::with_interest(owner, Interest::READABLE)
}

/// The same as `std::future::poll_fn`, which needs Rust 1.64.
pub async fn poll_fn<T>(poll: impl FnMut(&mut Context<'_>) -> Poll<T> + Unpin) -> T {
    struct PollFn<F>(F);

    impl<T, F: FnMut(&mut Context<'_>) -> Poll<T> + Unpin> Future for PollFn<F> {
        type Output = T;

        fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
            (self.0)(cx)
        }
    }

    PollFn(poll).await
}
