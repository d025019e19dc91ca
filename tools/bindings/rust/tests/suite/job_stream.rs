// SPDX-License-Identifier: MIT
//! Jobs in tokio tasks.

use std::future::pending;
use std::num::ParseIntError;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::task::Context;

use futures_core::Stream;
use tickwheel::jobs::{Job, JobStream, JobWheel, State};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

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
async fn a_stream_sleeps_through_a_pause_and_wakes_at_its_end() {
    let jobs = manual().open_jobs().unwrap();
    let mut stream = jobs.stream().unwrap();
    jobs.put("job", ms(1), "").unwrap();
    jobs.advance(ms(1)).unwrap();
    assert!(jobs.pause_async().await.unwrap());

    let task = Task::new();
    for _ in 0..20 {
        assert!(task.run(|cx| stream.poll_recv(cx)).is_pending());
        sleep(ms(2)).await;
    }
    let wakes = task.wakes();
    assert!(wakes <= 3, "{wakes} wake-ups");
    assert!(task.run(|cx| stream.poll_recv(cx)).is_pending());

    assert!(jobs.resume_async().await.unwrap());
    patiently(async {
        while task.wakes() == wakes {
            sleep(ms(1)).await;
        }
    })
    .await;
    assert_eq!(next(&mut stream).await.name, "job");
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

/// A wheel that allows one attempt, with two due jobs of which "first" has been taken.
fn first_of_two() -> (JobWheel, Job) {
    let jobs = manual().open_jobs().unwrap().with_max_attempts(1);
    jobs.put("first", ms(1), "").unwrap();
    jobs.put("second", ms(2), "").unwrap();
    jobs.advance(ms(3)).unwrap();
    let job = jobs.take(None).unwrap().unwrap();
    (jobs, job)
}

async fn hang(_job: Job) -> Result<(), String> {
    pending().await
}

#[test]
fn cancelled_work_snoozes_its_job_and_keeps_its_place() {
    let cancellations: [fn(Runtime, Job); 4] = [
        |_runtime, job| drop(job.run(hang)),
        |runtime, job| {
            let limited = async { timeout(ms(1), job.run(hang)).await };
            assert!(runtime.block_on(limited).is_err());
        },
        |runtime, job| {
            let task = runtime.spawn(job.run(hang));
            runtime.block_on(async { sleep(ms(1)).await });
            task.abort();
            assert!(runtime.block_on(task).unwrap_err().is_cancelled());
        },
        |runtime, job| {
            runtime.spawn(job.run(hang));
            runtime.block_on(async { sleep(ms(1)).await });
            drop(runtime);
        },
    ];
    for cancel in cancellations {
        let (jobs, job) = first_of_two();
        cancel(
            Builder::new_current_thread().enable_all().build().unwrap(),
            job,
        );
        let job = jobs.try_iter().next().unwrap().unwrap();
        assert_eq!(
            (job.name == "first", job.attempts, &job.failure),
            (true, 1, &None)
        );
    }
}

#[tokio::test]
async fn work_that_returns_early_or_panics_fails_its_job_with_the_reason() {
    for (panics, expected) in [
        (false, "invalid digit found in string"),
        (true, "panic: oops"),
    ] {
        let (jobs, job) = first_of_two();
        let task = tokio::spawn(job.run(move |_job| async move {
            if panics {
                resume_unwind(Box::new("oops"));
            }
            "x".parse::<u8>()?;
            Ok::<(), ParseIntError>(())
        }));
        assert_eq!(task.await.is_err(), panics);
        let job = jobs.get("first").unwrap().unwrap();
        assert_eq!(
            (job.state, &*job.failure.unwrap().reason),
            (State::Parked, expected)
        );
    }
}

#[tokio::test]
async fn work_that_succeeds_finishes_its_job_unless_it_ended_the_run_itself() {
    let (jobs, job) = first_of_two();
    assert!(job
        .run(|job| async move { job.renew(ms(5)) })
        .await
        .unwrap());
    let job = next(&mut jobs.stream().unwrap()).await;
    assert!(!job.run(|job| async { job.snooze(ms(5)) }).await.unwrap());
    let counts = jobs.counts().unwrap();
    assert_eq!((counts.done, counts.snoozes, counts.waiting), (1, 1, 1));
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
