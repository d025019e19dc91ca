// SPDX-License-Identifier: MIT
//! Jobs in tokio tasks.

use std::future::pending;
use std::pin::Pin;
use std::task::Context;

use futures_core::Stream;
use tickwheel::jobs::{Job, JobStream, State};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::support::*;

async fn next(stream: &mut JobStream) -> Job {
    let next = PollFn(|cx: &mut Context| Pin::new(&mut *stream).poll_next(cx));
    patiently(next).await.unwrap().unwrap()
}

#[tokio::test]
async fn the_manual_clock_wakes_a_stream_each_time() {
    let jobs = manual().open_jobs().unwrap();
    let mut stream = jobs.stream().unwrap();
    for name in ["first", "second"] {
        jobs.put(name, ms(5), "").unwrap();
        assert!(timeout(ms(3), stream.recv()).await.is_err());
        jobs.advance(ms(5)).unwrap();
        jobs.interrupt().unwrap();
        assert_eq!(next(&mut stream).await.name, name);
    }
}

#[tokio::test]
async fn cancelling_a_waiting_task_loses_no_job() {
    let jobs = manual().open_jobs().unwrap();
    let mut stream = jobs.stream().unwrap();
    jobs.put("job", ms(1), "").unwrap();
    let waiter = tokio::spawn(async move { stream.recv().await });
    tokio::time::sleep(ms(3)).await;
    jobs.advance(ms(1)).unwrap();
    waiter.abort();
    assert!(waiter.await.unwrap_err().is_cancelled());
    assert_eq!(next(&mut jobs.stream().unwrap()).await.attempts, 1);
}

#[tokio::test]
async fn a_run_outlives_its_stream_and_is_retried_when_its_task_is_cancelled() {
    let jobs = manual().open_jobs().unwrap();
    jobs.put("job", ms(1), "").unwrap();
    jobs.advance(ms(1)).unwrap();
    let job = next(&mut jobs.stream().unwrap()).await;
    let (started, start) = oneshot::channel();
    let worker = tokio::spawn(async move {
        started.send(()).unwrap();
        job.finish(&pending::<Result<(), ()>>().await)
    });
    start.await.unwrap();
    assert_eq!(jobs.get("job").unwrap().unwrap().state, State::Running);
    worker.abort();
    assert!(worker.await.is_err());
    jobs.advance(ms(1500)).unwrap();
    assert_eq!(next(&mut jobs.stream().unwrap()).await.attempts, 2);
}

#[tokio::test]
async fn a_backlog_lets_other_tasks_run() {
    let jobs = manual().open_jobs().unwrap();
    let mut stream = jobs.stream().unwrap();
    for number in 0..=300 {
        jobs.put(number.to_string(), ms(1), "").unwrap();
    }
    jobs.advance(ms(1)).unwrap();
    drop(next(&mut stream).await);
    assert_yields!(stream.recv());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn streams_whose_waits_keep_being_cancelled_run_each_job_once() {
    let jobs = real().open_jobs().unwrap();
    let (sender, mut receiver) = mpsc::unbounded_channel();
    for _ in 0..4 {
        let (mut stream, sender) = (jobs.stream().unwrap(), sender.clone());
        tokio::spawn(async move {
            loop {
                if let Ok(job) = timeout(ms(1), stream.recv()).await {
                    let job = job.unwrap();
                    let run = (job.data[0], job.attempts);
                    assert!(job.done().unwrap());
                    sender.send(run).unwrap();
                }
            }
        });
    }
    let mut runs = Vec::new();
    for number in 0..200_u8 {
        jobs.put(number.to_string(), ms(number.into()) / 4, [number])
            .unwrap();
    }
    while runs.len() < 200 {
        runs.push(patiently(receiver.recv()).await.unwrap());
    }
    runs.sort_unstable();
    assert_eq!(runs, Vec::from_iter((0..200).map(|number| (number, 1))));
}
