// SPDX-License-Identifier: MIT
//! Taking jobs in a tokio task.

use std::io;
use std::os::unix::io::{AsRawFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_core::{ready, Stream};
use tokio::io::unix::AsyncFd;
use tokio::runtime;

use super::wheel::Taken;
use super::{Job, JobWheel};
use crate::task::{poll_fn, register};
use crate::{sys, timerfd};

/// The jobs of a wheel as they fall due, from [`JobWheel::stream`]. It is a `Stream` with no end.
///
/// A job is taken only by the poll that returns it. So a wait that is cancelled, as in `select!`,
/// loses no job and uses none of its attempts.
#[derive(Debug)]
#[must_use = "a stream takes no job unless it is polled"]
pub struct JobStream {
    /// A copy of the wheel's descriptor, because a runtime can watch each number only once.
    readable: AsyncFd<OwnedFd>,
    /// The wheel's file is missing, so `readable` is a timer that says when to try again.
    awaiting_path: bool,
    runtime: runtime::Handle,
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
            readable: register(self.handle.try_fd()?.try_clone_to_owned()?)?,
            awaiting_path: false,
            runtime: runtime::Handle::current(),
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
            // This spends the task's budget, so a backlog does not starve other tasks.
            let mut readable = ready!(self.readable.poll_read_ready(cx))?;
            match self.wheel.take_once(Some(Duration::ZERO))? {
                Taken::Job(job) => return Poll::Ready(Ok(job)),
                Taken::Removed => {
                    let timer = timerfd::create()?;
                    timerfd::set(&timer, sys::FOLLOW_NS, 0)?;
                    self.watch(timer.into(), true)?;
                }
                Taken::Nothing if self.awaiting_path || is_ready(self.readable.get_ref()) => {
                    self.watch(self.wheel.handle.try_fd()?.try_clone_to_owned()?, false)?;
                }
                Taken::Nothing => readable.clear_ready(),
                Taken::Spent | Taken::Interrupt => {}
            }
        }
    }

    fn watch(&mut self, fd: OwnedFd, awaiting_path: bool) -> io::Result<()> {
        let _context = self.runtime.enter();
        self.readable = register(fd)?;
        self.awaiting_path = awaiting_path;
        Ok(())
    }
}

/// Whether `fd` is still ready after a take that found nothing. Then a job has just fallen due, or
/// this copy has stayed with a removed wheel. Tokio would wait for a change that never comes, or
/// report the copy as ready for ever, so it must be given a new one.
fn is_ready(fd: &OwnedFd) -> bool {
    let mut entry = libc::pollfd {
        fd: fd.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: `entry` is the array of one that the call is told of.
    unsafe { libc::poll(&mut entry, 1, 0) };
    entry.revents != 0
}

impl Stream for JobStream {
    type Item = io::Result<Job>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Job>>> {
        self.get_mut().poll_recv(cx).map(Some)
    }
}
