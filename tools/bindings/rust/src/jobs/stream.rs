// SPDX-License-Identifier: MIT
//! Taking jobs in a tokio task.

use std::io;
use std::os::unix::io::{AsFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_core::{ready, Stream};
use tokio::io::unix::AsyncFd;

use super::wheel::Taken;
use super::{Job, JobWheel};
use crate::task::{poll_fn, register};

/// The jobs of a wheel as they fall due, from [`JobWheel::stream`]. It is a `Stream` with no end.
///
/// A job is taken only by the poll that returns it. So a wait that is cancelled, as in `select!`,
/// loses no job and uses none of its attempts.
#[derive(Debug)]
#[must_use = "a stream takes no job unless it is polled"]
pub struct JobStream {
    /// A copy of the descriptor, because a runtime can watch each number only once.
    readable: AsyncFd<OwnedFd>,
    wheel: JobWheel,
}

impl JobWheel {
    /// Take jobs in a task. A wheel can have any number of streams, and one of them gets each job.
    ///
    /// # Panics
    ///
    /// Outside a runtime, or on one without `enable_io`.
    #[track_caller]
    pub fn stream(&self) -> io::Result<JobStream> {
        Ok(JobStream {
            readable: register(self.as_fd().try_clone_to_owned()?)?,
            wheel: self.clone(),
        })
    }
}

impl JobStream {
    /// Wait for a job to be due, and take it.
    pub async fn recv(&mut self) -> io::Result<Job> {
        poll_fn(|cx| self.poll_recv(cx)).await
    }

    /// Like [`recv`](JobStream::recv), for a `poll` function.
    pub fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Job>> {
        loop {
            // This spends budget, so a backlog starves no other task.
            let mut readable = ready!(self.readable.poll_read_ready(cx))?;
            match self.wheel.take_once(Some(Duration::ZERO))? {
                Taken::Job(job) => return Poll::Ready(Ok(job)),
                Taken::Nothing => readable.clear_ready(),
                Taken::Parked | Taken::Interrupt => {}
            }
        }
    }
}

impl Stream for JobStream {
    type Item = io::Result<Job>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Job>>> {
        self.get_mut().poll_recv(cx).map(Some)
    }
}
