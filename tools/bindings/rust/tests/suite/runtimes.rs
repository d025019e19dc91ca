// SPDX-License-Identifier: MIT
//! Timers on the real clock: threads, runtimes and processes.

use std::future::{pending, Future};
use std::io::ErrorKind;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::Arc;
use std::{fs, thread};

use tickwheel::time::*;
use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;

use crate::support::*;

fn one_thread() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn finish<F: Future>(runtime: &Runtime, future: F) -> F::Output {
    runtime.block_on(patiently(future))
}

/// Sleeps, cancels and resets that race with their own expiry.
async fn churn(timer: Timer, seed: u64) {
    for round in 0..20 {
        let delay = Duration::from_micros((seed * 37 + round * 311) % 2000);
        let (mut nap, limited) = {
            let _guard = timer.enter();
            (sleep(delay), timeout(delay, sleep(ms(1))))
        };
        let _ = Task::new().poll(&mut nap);
        yield_now().await;
        if round % 2 == 0 {
            let _ = limited.await;
        }
        let deadline = timer.now() + delay;
        Pin::new(&mut nap).reset(deadline);
        nap.await;
        assert!(timer.now() >= deadline);
    }
}

fn churn_on_four_workers(make: fn(tickwheel::Wheel) -> std::io::Result<Timer>) {
    let mut builder = Builder::new_multi_thread();
    let runtime = builder.worker_threads(4).enable_all().build().unwrap();
    finish(&runtime, async {
        let timer = make(real().open().unwrap()).unwrap();
        let tasks = (0..64).map(|seed| tokio::spawn(churn(timer.clone(), seed)));
        for task in Vec::from_iter(tasks) {
            task.await.unwrap();
        }
    });
}

#[test]
fn a_thread_serves_a_multi_threaded_runtime() {
    churn_on_four_workers(Timer::new);
}

#[test]
fn a_task_serves_a_multi_threaded_runtime() {
    churn_on_four_workers(Timer::on_runtime);
}

#[test]
fn a_task_delivers_many_batches_of_one_tick() {
    finish(&one_thread(), async {
        let _guard = Timer::on_runtime(real().open().unwrap()).unwrap().enter();
        let deadline = Instant::now() + ms(200);
        for nap in Vec::from_iter((0..1500).map(|_| tokio::spawn(sleep_until(deadline)))) {
            nap.await.unwrap();
        }
    });
}

#[test]
fn the_manual_clock_drives_a_multi_threaded_runtime() {
    let (timer, _guard) = enter(manual());
    let for_workers = timer.clone();
    let mut builder = Builder::new_multi_thread();
    builder.on_thread_start(move || for_workers.set_thread_default());
    let runtime = builder.worker_threads(2).enable_all().build().unwrap();
    for _ in 0..100 {
        // The first polls race with the advance.
        let deadline = Instant::now() + PATIENCE * 10;
        let naps = [(); 4].map(|()| runtime.spawn(async move { sleep_until(deadline).await }));
        timer.advance(PATIENCE * 10).unwrap();
        for nap in naps {
            finish(&runtime, nap).unwrap();
        }
    }
}

#[test]
fn an_idle_runtime_does_not_hold_up_another() {
    let _clock = enter(real());
    let runtimes = [one_thread(), one_thread()];
    for runtime in &runtimes {
        finish(runtime, sleep(ms(2)));
    }
}

#[test]
fn a_thread_that_sleeps_for_a_late_deadline_is_woken_for_an_earlier_one() {
    let (timer, _guard) = enter(real().name("proxy").tick(ms(2)).keys(9));
    let mut late = sleep(PATIENCE * 10);
    assert!(Task::new().poll(&mut late).is_pending());
    for pause in [0, 1, 150] {
        thread::sleep(ms(pause));
        finish(&one_thread(), sleep(ms(1)));
    }
    let info = timer.info().unwrap();
    assert_eq!(
        (&info.name[..], info.tick, info.keys),
        (&b"proxy"[..], ms(2), 9)
    );
}

/// Many sleeps that are due together, so that the thread leaves them to the first one's task.
fn crowd(task: &Arc<Task>, deadline: Instant) -> Vec<Sleep> {
    let mut naps = Vec::from_iter((0..200).map(|_| sleep_until(deadline)));
    naps.retain_mut(|nap| task.poll(nap).is_pending());
    naps
}

#[test]
fn a_task_that_never_runs_does_not_hold_up_those_due_with_it() {
    let (_clock, task) = (enter(real()), Task::new());
    let naps = crowd(&task, Instant::now() + ms(100));
    finish(&one_thread(), async {
        while task.wakes() < naps.len() {
            tokio::time::sleep(ms(1)).await;
        }
    });
}

#[test]
fn sleeps_that_are_due_together_are_woken_by_their_own_thread() {
    let _clock = enter(real());
    let start = Instant::now();
    // On a busy machine the timer's thread may deliver them first, so one success is enough.
    while start.elapsed() < PATIENCE {
        let task = Task::new();
        let mut naps = crowd(&task, Instant::now() + ms(10));
        while task.wakes() == 0 && !naps.is_empty() {
            thread::sleep(Duration::from_micros(100));
        }
        naps.retain_mut(|nap| task.poll(nap).is_pending());
        if task.wakes_by_owner() > 100 {
            return;
        }
    }
    panic!("every task was woken from the timer's thread");
}

#[test]
fn a_timer_outlives_its_runtime() {
    let first = one_thread();
    let timer = first.block_on(async { Timer::on_runtime(real().open().unwrap()) });
    let _guard = timer.unwrap().enter();
    let mut nap = sleep(ms(20));
    let _ = Task::new().poll(&mut nap);
    drop(first);
    finish(&one_thread(), nap);
}

#[test]
fn a_dropped_timer_leaves_no_thread_or_descriptor() {
    let name = "runtimes::a_dropped_timer_leaves_no_thread_or_descriptor";
    let count = |directory| fs::read_dir(directory).unwrap().count();
    alone(name, || {
        let held = || ["/proc/self/fd", "/proc/self/task"].map(count);
        let runtime = one_thread();
        let before = held();
        for make in [Timer::new, Timer::on_runtime] {
            finish(&runtime, async {
                let guard = make(real().open().unwrap()).unwrap().enter();
                sleep(ms(1)).await;
                assert_ne!(held(), before);
                drop(guard);
                while held() != before {
                    tokio::time::sleep(ms(1)).await;
                }
            });
        }
    });
}

#[test]
fn the_default_timer_falls_back_and_cannot_be_replaced() {
    let timer = Timer::current().unwrap();
    assert_eq!(timer.home(), default_home());
    assert_eq!(timer.info().unwrap().name, b"tokio");
    let error = Timer::manual().unwrap().set_global_default().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AlreadyExists);
}

#[test]
fn a_global_timer_serves_every_thread() {
    alone("runtimes::a_global_timer_serves_every_thread", || {
        let timer = Timer::new(manual().open().unwrap()).unwrap();
        timer.advance(PATIENCE).unwrap();
        assert!(Instant::now() < timer.now());
        timer.set_global_default().unwrap();
        let limit = thread::spawn(|| timeout(PATIENCE * 10, pending::<()>()));
        let limit = limit.join().unwrap();
        timer.advance(PATIENCE * 10).unwrap();
        assert!(finish(&one_thread(), limit).is_err());
        assert_eq!(thread::spawn(Instant::now).join().unwrap(), timer.now());
    });
}

#[test]
fn a_forked_child_starts_afresh_and_leaves_its_parent_alone() {
    let name = "runtimes::a_forked_child_starts_afresh_and_leaves_its_parent_alone";
    alone(name, || {
        let (mut nap, task) = (sleep(PATIENCE * 10), Task::new());
        assert!(task.poll(&mut nap).is_pending());
        // SAFETY: the other threads are idle, and the child ends without returning from here.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let result = catch_unwind(AssertUnwindSafe(|| {
                assert!(catch_unwind(AssertUnwindSafe(|| task.poll(&mut nap))).is_err());
                drop(nap);
                finish(&one_thread(), sleep(ms(1)));
            }));
            // SAFETY: it takes no pointer.
            unsafe { libc::_exit(result.is_err().into()) };
        }
        let mut status = -1;
        // SAFETY: `status` can be written.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!((status, task.poll(&mut nap).is_pending()), (0, true));
    });
}

#[test]
fn instants_convert_to_and_from_tokio() {
    let theirs = tokio::time::Instant::now() + ms(3);
    let ours = Instant::from(theirs);
    assert_eq!(tokio::time::Instant::from(ours), theirs);
    finish(&one_thread(), sleep_until(ours));
    assert!(tokio::time::Instant::now() >= theirs);
}
