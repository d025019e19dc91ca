// SPDX-License-Identifier: MIT
//! Jobs through the blocking calls, on the manual clock.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::thread::JoinHandleExt;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::thread;
use std::time::Duration;

use tickwheel::jobs::{Cancelled, Job, JobWheel, Schedule, State};
use tickwheel::{Home, Time};

use crate::support::*;

fn wheel() -> JobWheel {
    manual().open_jobs().unwrap()
}

/// Move the clock on, and take what is then due.
fn after(jobs: &JobWheel, millis: u64) -> Option<Job> {
    jobs.advance(ms(millis)).unwrap();
    jobs.take(Some(Duration::ZERO)).unwrap()
}

fn running(jobs: &JobWheel) -> Job {
    jobs.put("job", ms(1), "").unwrap();
    after(jobs, 1).unwrap()
}

fn time_left(jobs: &JobWheel) -> Duration {
    jobs.get("job").unwrap().unwrap().deadline - jobs.now()
}

fn state(jobs: &JobWheel) -> Option<State> {
    jobs.get("job").unwrap().map(|record| record.state)
}

#[test]
fn a_wheel_for_tests_needs_no_module() {
    let jobs = JobWheel::manual().unwrap();
    assert_eq!((jobs.home(), jobs.now()), (Home::Local, Time::ZERO));
    assert_eq!(wheel().home(), home());
}

#[test]
fn a_job_comes_whole_at_its_deadline_and_success_ends_it() {
    let jobs = wheel();
    let name = [&b"a b\n\xff"[..], &[b'x'; 250]].concat();
    let name = OsStr::from_bytes(&name);
    let data = Vec::from_iter((0..4096).map(|byte| byte as u8));
    assert!(!jobs.put(name, ms(10), &data).unwrap());
    assert!(after(&jobs, 9).is_none());

    let job = after(&jobs, 1).unwrap();
    assert_eq!(
        (&*job.name, &job.data, job.deadline),
        (name, &data, jobs.now())
    );
    assert_eq!((job.state, job.attempts, job.count), (State::Running, 1, 1));
    assert_eq!((job.period, job.lease_end), (None, None));
    assert_eq!(job.pid, Some(std::process::id()));
    assert!(job.finish(&io::Result::Ok(())).unwrap());
    assert!(jobs.get(name).unwrap().is_none());
}

#[test]
fn an_error_a_drop_and_a_panic_each_retry_with_a_growing_delay() {
    let jobs = wheel();
    let failures: [fn(Job); 3] = [
        |job| assert!(job.finish(&Err::<(), _>("no")).unwrap()),
        drop,
        |_job| resume_unwind(Box::new(())),
    ];
    let (mut job, mut jittered) = (running(&jobs), false);
    for (failure, least) in failures.into_iter().zip([1000, 2000, 4000]) {
        let _ = catch_unwind(AssertUnwindSafe(|| failure(job)));
        let left = time_left(&jobs);
        assert!((ms(least)..=ms(least * 3 / 2)).contains(&left), "{left:?}");
        jittered |= left > ms(least);
        job = after(&jobs, least * 2).unwrap();
    }
    assert_eq!((job.attempts, jittered), (4, true));
}

#[test]
fn with_no_limit_on_attempts_the_delay_stops_at_an_hour() {
    let jobs = wheel().with_max_attempts(0);
    drop(running(&jobs));
    for _ in 0..40 {
        drop(after(&jobs, 5_400_001).unwrap());
    }
    assert!(time_left(&jobs) >= ms(3_600_000));
}

#[test]
fn the_last_failure_parks_a_job_until_it_is_unparked() {
    let jobs = wheel().with_backoff(ms(2)).with_max_attempts(2);
    drop(running(&jobs));
    assert!(!jobs.unpark("job").unwrap());
    drop(after(&jobs, 3).unwrap());
    assert_eq!(state(&jobs), Some(State::Parked));
    assert!(jobs.unpark("job").unwrap());
    assert_eq!(after(&jobs, 1).unwrap().attempts, 1);
}

#[test]
fn a_job_that_keeps_losing_its_worker_is_parked_and_the_next_is_taken() {
    let jobs = wheel().with_lease(ms(5)).with_max_attempts(1);
    let _stuck = running(&jobs);
    jobs.put("next", ms(9), "").unwrap();
    jobs.advance(ms(6)).unwrap();
    assert_eq!(after(&jobs, 3).unwrap().name, "next");
    assert_eq!(state(&jobs), Some(State::Parked));
}

#[test]
fn a_run_can_choose_its_own_delay_or_park() {
    let jobs = wheel();
    assert!(running(&jobs).retry(ms(7)).unwrap());
    assert_eq!(time_left(&jobs), ms(7));
    assert!(after(&jobs, 7).unwrap().park().unwrap());
    assert_eq!(state(&jobs), Some(State::Parked));
}

#[test]
fn a_run_that_outlived_its_lease_changes_nothing() {
    let jobs = wheel().with_lease(ms(10));
    let first = running(&jobs);
    assert_eq!(first.lease_end, Some(jobs.now() + ms(10)));
    assert!(first.renew(ms(20)).unwrap());
    assert!(after(&jobs, 19).is_none());
    let second = after(&jobs, 2).unwrap();
    let _third = after(&jobs, 11).unwrap();
    assert!(!first.renew(ms(20)).unwrap() && !first.done().unwrap());
    drop(second);
    assert_eq!(state(&jobs), Some(State::Running));
    assert_eq!(jobs.counts().unwrap().retries_lease, 2);
}

#[test]
fn a_schedule_debounces_throttles_and_repeats() {
    let jobs = wheel();
    let put = |when: Schedule, data: &str| jobs.put("job", when, data).unwrap();
    assert!(!put(Schedule::after(ms(10)), "first"));
    assert!(put(Schedule::after(ms(50)).max_delay(ms(20)), "second"));
    assert!(put(Schedule::after(ms(1)).if_new(), "third"));
    assert_eq!(time_left(&jobs), ms(20));
    put(Schedule::after(ms(50)).max_delay(Duration::ZERO), "fourth");
    let job = after(&jobs, 1).unwrap();
    assert!(job.data == b"fourth" && job.done().unwrap());

    put(Schedule::at(Time::ZERO + ms(10)).every(ms(10)), "");
    let job = after(&jobs, 34).unwrap();
    assert_eq!((job.count, job.period), (3, Some(ms(10))));
    assert_eq!(time_left(&jobs), ms(5));
}

#[test]
fn a_cancel_says_what_it_found() {
    let jobs = wheel();
    assert_eq!(jobs.cancel("job").unwrap(), Cancelled::Nothing);
    jobs.put("job", Time::NEVER, "").unwrap();
    assert_eq!(jobs.cancel("job").unwrap(), Cancelled::Removed);
    let job = running(&jobs);
    assert_eq!(jobs.cancel("job").unwrap(), Cancelled::StillRunning);
    drop(job);
    assert_eq!(state(&jobs), None);
}

#[test]
fn a_list_and_the_counts_show_every_state() {
    let jobs = wheel();
    let _run = running(&jobs);
    for (name, delay) in [("due", ms(1)), ("job", ms(1)), ("parked", Duration::MAX)] {
        jobs.put(name, delay, "").unwrap();
    }
    jobs.advance(ms(4)).unwrap();
    let counts = jobs.counts().unwrap();
    assert_eq!(
        [counts.waiting, counts.due, counts.running, counts.parked],
        [1; 4]
    );
    assert_eq!(
        (counts.puts, counts.takes, counts.oldest_due()),
        (4, 1, ms(3))
    );

    let rows = jobs.list().map(Result::unwrap);
    let mut rows = Vec::from_iter(rows.map(|row| format!("{:?} {:?}", row.name, row.state)));
    rows.sort();
    let expected = r#""due" Due, "job" Running, "job" Waiting, "parked" Parked"#;
    assert_eq!(rows.join(", "), expected);
}

#[test]
fn a_bad_put_names_its_fault_and_changes_nothing() {
    let jobs = manual().max_jobs(1).open_jobs().unwrap();
    jobs.put("job", ms(5), "").unwrap();
    let never_again = Schedule::after(ms(1)).every(Duration::ZERO);
    for (result, cause) in [
        (jobs.put("", ms(1), ""), "1 to 255 bytes"),
        (jobs.put("x".repeat(256), ms(1), ""), "1 to 255 bytes"),
        (jobs.put("job\0more", ms(1), ""), "no NUL"),
        (jobs.put("job", ms(1), [0; 4097]), "4,096 bytes"),
        (jobs.put("job", never_again, ""), "period"),
    ] {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(cause), "{error}");
    }
    let full = jobs.put("second", ms(1), "").unwrap_err();
    assert!(full.to_string().contains("at its cap"), "{full}");
    assert_eq!((time_left(&jobs), jobs.list().count()), (ms(5), 1));
}

#[test]
fn an_iterator_takes_no_job_ahead() {
    let jobs = wheel();
    for (name, millis) in [("c", 3), ("a", 1), ("b", 2), ("later", 9)] {
        jobs.put(name, ms(millis), "").unwrap();
    }
    jobs.advance(ms(3)).unwrap();
    let first = jobs.iter().next().unwrap().unwrap();
    assert_eq!((first.name == "a", jobs.counts().unwrap().due), (true, 2));
    let rest = Vec::from_iter(jobs.try_iter().map(|job| job.unwrap().name.clone()));
    assert_eq!(rest, ["b", "c"]);
}

#[test]
fn a_worker_waits_through_signals_until_it_is_interrupted() {
    extern "C" fn ignore(_: libc::c_int) {}

    let jobs = real().open_jobs().unwrap();
    assert!(jobs.take(Some(ms(2))).unwrap().is_none());
    let own = jobs.clone();
    let worker = thread::spawn(move || {
        own.iter()
            .filter_map(|job| job.unwrap().done().ok())
            .count()
    });
    jobs.put("job", ms(50), "").unwrap();
    while jobs.counts().unwrap().done == 0 && !worker.is_finished() {
        // SAFETY: the handler does nothing, and the thread has not been joined.
        unsafe {
            libc::signal(libc::SIGUSR1, ignore as extern "C" fn(_) as usize);
            libc::pthread_kill(worker.as_pthread_t(), libc::SIGUSR1);
        }
        thread::sleep(ms(5));
    }
    jobs.interrupt().unwrap();
    assert_eq!(worker.join().unwrap(), 1);
}
