// SPDX-License-Identifier: MIT
//! What a timer costs beside tokio's own, in one run.
//!
//! usage: timers [local|kernel] [thread|task] [medians] [WORKERS]
//!
//! The words choose the wheel's backend and its reader, and whether to take the medians of several
//! rounds. Without WORKERS the runtime has one thread. Each line has a job, whose timers it used,
//! the operations, and the process's CPU time in ns.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{env, io, mem, process};

use tickwheel::{time::Timer, Home, Wheel};
use tokio::runtime::{Builder, Runtime};

const TASKS: u64 = 1000;
const ROUNDS: u64 = 100;
const LONG: Duration = Duration::from_secs(3600);
const SHORT: Duration = Duration::from_millis(5);

/// Pending once, like a read whose data comes a moment later.
struct Reply(bool);

impl Future for Reply {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if mem::replace(&mut self.0, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}

/// Callgrind ends a part of its profile here, so that each job has a part of its own.
#[no_mangle]
#[inline(never)]
extern "C" fn bench_cpu_ns() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` can be written.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

/// Returns the operations, and their CPU time.
type Job = fn(&Runtime) -> (u64, f64);

/// Run `job` in each of the tasks: once to warm up, and then for its figure.
fn measure<F>(runtime: &Runtime, tasks: u64, job: fn(u64) -> F) -> (u64, f64)
where
    F: Future<Output = ()> + Send + 'static,
{
    let run = |rounds| {
        runtime.block_on(async {
            for task in Vec::from_iter((0..tasks).map(|_| tokio::spawn(job(rounds)))) {
                task.await.unwrap();
            }
        })
    };
    run(1);
    let start = bench_cpu_ns();
    run(ROUNDS);
    (ROUNDS * tasks, bench_cpu_ns() - start)
}

async fn replies(rounds: u64) {
    for _ in 0..rounds {
        Reply(false).await;
    }
}

macro_rules! jobs {
    ($name:ident, $time:path, $queue:path) => {
        mod $name {
            use super::*;
            use time::{sleep, timeout, Instant};
            use $queue;
            use $time;

            /// A time limit that is not reached.
            async fn limit(rounds: u64) {
                for _ in 0..rounds {
                    timeout(LONG, Reply(false)).await.unwrap();
                }
            }

            /// An idle timeout that each reply postpones.
            async fn reset(rounds: u64) {
                let idle = sleep(LONG);
                tokio::pin!(idle);
                for _ in 0..rounds {
                    idle.as_mut().reset(Instant::now() + LONG);
                    Reply(false).await;
                }
            }

            /// A value that is removed from a delay queue before it is due.
            async fn queue(rounds: u64) {
                let mut queue = DelayQueue::new();
                queue.insert(0, LONG);
                for round in 0..rounds {
                    let key = queue.insert(round, LONG);
                    Reply(false).await;
                    queue.remove(&key);
                }
            }

            async fn fire(rounds: u64) {
                for _ in 0..rounds {
                    sleep(SHORT).await;
                }
            }

            pub const JOBS: [(&str, Job); 5] = [
                ("timeout", |runtime| measure(runtime, TASKS, limit)),
                ("reset", |runtime| measure(runtime, TASKS, reset)),
                ("queue", |runtime| measure(runtime, TASKS, queue)),
                ("fire", |runtime| measure(runtime, TASKS, fire)),
                ("alone", |runtime| measure(runtime, 1, fire)),
            ];
        }
    };
}

jobs!(theirs, tokio::time, tokio_util::time::DelayQueue);
jobs!(ours, tickwheel::time, tickwheel::time::DelayQueue);

fn main() -> io::Result<()> {
    let (mut wheel, mut runtime) = (Wheel::builder(), Builder::new_current_thread());
    let mut start: fn(Wheel) -> io::Result<Timer> = Timer::new;
    let mut rounds = 1;
    for word in env::args().skip(1) {
        match (word.as_str(), word.parse()) {
            ("local", _) => wheel = wheel.home(Home::Local),
            ("kernel", _) => wheel = wheel.home(Home::Kernel),
            ("task", _) => start = Timer::on_runtime,
            ("medians", _) => rounds = 7,
            ("thread" | "--bench", _) => {}
            (_, Ok(workers @ 1..)) => {
                runtime = Builder::new_multi_thread();
                runtime.worker_threads(workers);
            }
            _ => {
                eprintln!("usage: timers [local|kernel] [thread|task] [medians] [WORKERS]");
                process::exit(2);
            }
        }
    }
    let runtime = runtime.enable_all().build()?;
    let timer = runtime.block_on(async { start(wheel.open()?) })?;
    timer.set_global_default()?;

    let backend = timer.home().to_string();
    let base: Job = |runtime| measure(runtime, TASKS, replies);
    let mut rows = vec![("replies", "none", base, Vec::new())];
    for ((name, theirs), (_, ours)) in theirs::JOBS.into_iter().zip(ours::JOBS) {
        rows.push((name, "tokio", theirs, Vec::new()));
        rows.push((name, &backend, ours, Vec::new()));
    }
    for _ in 0..rounds {
        for (_, _, job, results) in &mut rows {
            results.push(job(&runtime));
        }
    }
    for (name, whose, _, mut results) in rows {
        results.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (operations, spent) = results[rounds / 2];
        println!("{name} {whose} {operations} {spent}");
    }
    Ok(())
}
