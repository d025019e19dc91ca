// SPDX-License-Identifier: MIT
//! Doing a job's work in a future, where a cancellation can be told from a failure.

use std::any::Any;
use std::fmt::Display;
use std::future::Future;
use std::io;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::task::Poll;

use super::job::OnDrop;
use super::Job;
use crate::task::poll_fn;

impl Job {
    /// Do the job's work in a future, and end the run by what becomes of that.
    ///
    /// | the work | the job |
    /// |---|---|
    /// | gives `Ok` | is done |
    /// | gives `Err`, as by `?` | fails, with the error's text |
    /// | panics | fails, with the panic's message; the panic goes on |
    /// | is cancelled, as by `abort`, `select!` or a shutdown | snoozes, and keeps its place |
    ///
    /// A snooze uses no attempt, and a `timeout` around this future cancels it too. So put a time
    /// limit *inside* the work, where it is an `Err`, or a job that always hangs is never parked.
    ///
    /// The work is given the job, and may renew its lease or end the run itself. The result is
    /// `false` if it did end the run, or if the lease did.
    ///
    /// ```
    /// use std::{error::Error, time::Duration};
    /// use tickwheel::{jobs::JobWheel, time::timeout};
    /// # async fn send(_: &[u8]) -> std::io::Result<()> { Ok(()) }
    ///
    /// # #[tokio::main]
    /// # async fn main() -> std::io::Result<()> {
    /// # let mail = JobWheel::manual()?;
    /// # mail.add_async(Duration::ZERO, "").await?;
    /// let job = mail.stream()?.recv().await?;
    /// tokio::spawn(job.run(|job| async move {
    ///     timeout(Duration::from_secs(30), send(&job.data)).await??;
    ///     Ok::<(), Box<dyn Error + Send + Sync>>(())
    /// }));
    /// # Ok(())
    /// # }
    /// ```
    pub fn run<T, E: Display, Work: Future<Output = Result<T, E>>>(
        mut self,
        work: impl FnOnce(Job) -> Work,
    ) -> impl Future<Output = io::Result<bool>> {
        // This is no `async fn`, so that a future that is cancelled before its first poll snoozes.
        self.on_drop = OnDrop::Snooze;
        let lent = Job {
            wheel: self.wheel.clone(),
            record: self.record.clone(),
            token: self.token,
            on_drop: OnDrop::Nothing,
        };
        async move {
            // On a cancellation this local is dropped before `self`, so the work has stopped by the
            // time that another worker can take the job.
            let mut work = Box::pin(async move { work(lent).await });
            let outcome =
                poll_fn(
                    |cx| match catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(cx))) {
                        Ok(poll) => poll.map(Ok),
                        Err(panic) => Poll::Ready(Err(panic)),
                    },
                );
            match outcome.await {
                Ok(result) => self.report(&result),
                Err(panic) => {
                    let _ = self.fail_with(format_args!("panic: {}", message(&*panic)));
                    resume_unwind(panic)
                }
            }
        }
    }
}

fn message(panic: &dyn Any) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let literal = panic.downcast_ref::<&str>().copied();
    formatted.or(literal).unwrap_or("no message")
}
