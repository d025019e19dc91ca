// SPDX-License-Identifier: MIT
//! A time limit on a future.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{error, fmt, io};

use super::{sleep, sleep_until, Instant, Sleep};

#[cfg(has_into_future)]
use std::future::IntoFuture;

/// A stand-in for `IntoFuture` on Rust 1.63, where only futures can be awaited.
#[cfg(not(has_into_future))]
pub trait IntoFuture {
    type IntoFuture;

    fn into_future(self) -> Self::IntoFuture;
}

#[cfg(not(has_into_future))]
impl<F: Future> IntoFuture for F {
    type IntoFuture = F;

    fn into_future(self) -> F {
        self
    }
}

/// Give `future` until `duration` has passed, and then fail with [`Elapsed`].
///
/// The future is polled first, so one that is ready succeeds however late it is.
#[inline]
#[track_caller]
pub fn timeout<F: IntoFuture>(duration: Duration, future: F) -> Timeout<F::IntoFuture> {
    Timeout::new(sleep(duration), future)
}

/// Like [`timeout`], but until `deadline`.
#[inline]
#[track_caller]
pub fn timeout_at<F: IntoFuture>(deadline: Instant, future: F) -> Timeout<F::IntoFuture> {
    Timeout::new(sleep_until(deadline), future)
}

pin_project_lite::pin_project! {
    /// The future of [`timeout`] and [`timeout_at`]. Dropping it cancels it.
    #[derive(Debug)]
    #[must_use = "a timeout does nothing unless it is awaited or polled"]
    pub struct Timeout<F> {
        #[pin]
        future: F,
        limit: Sleep,
    }
}

impl<F> Timeout<F> {
    #[inline]
    #[allow(unknown_lints, clippy::incompatible_msrv)]
    fn new(limit: Sleep, future: impl IntoFuture<IntoFuture = F>) -> Timeout<F> {
        let future = future.into_future();
        Timeout { future, limit }
    }

    /// The future that is being timed.
    pub fn get_ref(&self) -> &F {
        &self.future
    }

    /// The future that is being timed.
    pub fn get_mut(&mut self) -> &mut F {
        &mut self.future
    }

    /// Cancel the time limit and return the future.
    pub fn into_inner(self) -> F {
        self.future
    }
}

impl<F: Future> Future for Timeout<F> {
    type Output = Result<F::Output, Elapsed>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        match this.future.poll(cx) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending => Pin::new(this.limit).poll(cx).map(|()| Err(Elapsed(()))),
        }
    }
}

/// The time ran out. As an [`io::Error`] its kind is `TimedOut`.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Elapsed(());

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("deadline has elapsed")
    }
}

impl error::Error for Elapsed {}

impl From<Elapsed> for io::Error {
    fn from(_: Elapsed) -> io::Error {
        io::ErrorKind::TimedOut.into()
    }
}
