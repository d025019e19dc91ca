// SPDX-License-Identifier: MIT
//! Jobs through the blocking calls, on the manual clock.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::thread::JoinHandleExt;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tickwheel::jobs::{Cancelled, Cause, Job, JobWheel, Schedule, State};
use tickwheel::{Clock, Home, Time, Wheel};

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

fn reason(jobs: &JobWheel) -> String {
    jobs.get("job").unwrap().unwrap().failure.unwrap().reason
}

fn assert_refused<T: std::fmt::Debug>(result: io::Result<T>, cause: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn a_wheel_for_tests_needs_no_module() {
    let jobs = JobWheel::manual().unwrap();
    assert_eq!((jobs.home(), jobs.now()), (Home::Local, Time::ZERO));
    assert_eq!(wheel().home(), home());
}

#[test]
fn a_job_is_taken_with_its_name_and_data_at_its_deadline_and_success_ends_it() {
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
    let parked = jobs.get("job").unwrap().unwrap();
    assert_eq!(
        (parked.state, parked.failure.unwrap().cause),
        (State::Parked, Cause::Lease)
    );
}

#[test]
fn a_failure_keeps_its_reason_until_a_run_succeeds() {
    let jobs = wheel();
    type Ending = fn(Job);
    let failures: [(Ending, &str); 7] = [
        (
            |job| drop(job.report(&Err::<(), _>("no\0 thé"))),
            r"no\0 thé",
        ),
        (|job| drop(job.finish(&Err::<(), _>(7_u8))), "Err(u8)"),
        (|job| drop(job.fail_with(42)), "42"),
        (|job| drop(job.retry_with(ms(1), "busy")), "busy"),
        (drop, "the job was dropped unfinished"),
        (|_job| resume_unwind(Box::new(())), "the worker panicked"),
        (|job| drop(job.park_with("bad address")), "bad address"),
    ];
    let mut job = running(&jobs);
    for (failure, expected) in failures {
        let _ = catch_unwind(AssertUnwindSafe(|| failure(job)));
        assert_eq!(reason(&jobs), expected);
        assert!(jobs.retry("job").unwrap());
        job = after(&jobs, 1).unwrap();
    }
    let failure = job.failure.clone().unwrap();
    assert_eq!(
        (failure.cause, failure.time + ms(1)),
        (Cause::Asked, jobs.now())
    );
    assert_eq!(jobs.counts().unwrap().failing, 1);
    job.done().unwrap();
    assert_eq!(running(&jobs).failure, None);
}

#[test]
fn a_back_off_of_zero_retries_at_once_and_still_parks() {
    let jobs = wheel().with_backoff(Duration::ZERO).with_max_attempts(50);
    drop(running(&jobs));
    assert_eq!(
        (jobs.try_iter().count(), state(&jobs)),
        (49, Some(State::Parked))
    );
}

#[test]
fn a_snooze_waits_and_uses_no_attempt() {
    let jobs = wheel().with_max_attempts(1);
    assert!(running(&jobs).snooze(ms(5)).unwrap());
    assert!(after(&jobs, 4).is_none());
    let job = after(&jobs, 1).unwrap();
    assert_eq!((job.attempts, &job.failure), (1, &None));
    assert_eq!(jobs.counts().unwrap().snoozes, 1);
}

#[test]
fn a_job_that_is_put_during_a_failing_run_keeps_its_time_and_data() {
    let jobs = wheel();
    let job = running(&jobs);
    jobs.put("job", ms(30_000), "newer").unwrap();
    drop(job);
    let ages = jobs
        .list()
        .map(|job| job.map(|job| (job.older, job.newer)).unwrap());
    assert_eq!(Vec::from_iter(ages), [(false, true), (true, false)]);
    assert!(after(&jobs, 1500).unwrap().data.is_empty());
    assert_eq!(time_left(&jobs), ms(28_500));
    let job = after(&jobs, 28_500).unwrap();
    assert_eq!((&job.data[..], job.attempts), (&b"newer"[..], 1));
    assert_eq!(jobs.counts().unwrap().superseded, 1);
}

#[test]
fn each_added_job_gets_a_name_of_its_own() {
    let jobs = wheel();
    let names = ["a", "b"].map(|data| jobs.add(ms(1), data).unwrap());
    assert_eq!(
        names.map(|name| jobs.get(name).unwrap().unwrap().data),
        [b"a", b"b"]
    );
}

#[test]
fn moving_or_retrying_a_periodic_job_keeps_its_data_and_phase() {
    let jobs = wheel();
    assert!(!jobs.move_to("job", ms(1)).unwrap() && !jobs.retry("job").unwrap());
    jobs.put("job", Schedule::after(ms(100)).every(ms(100)), "data")
        .unwrap();
    assert!(jobs.move_to("job", ms(7)).unwrap());
    assert!(after(&jobs, 7).unwrap().done().unwrap());
    assert!(!jobs.unpark("job").unwrap() && jobs.retry("job").unwrap());
    let extra = after(&jobs, 1).unwrap();
    assert!(extra.data == b"data" && extra.done().unwrap());
    assert_eq!(time_left(&jobs), ms(192));
}

#[test]
fn retry_by_name_never_hurries_a_job_that_has_yet_to_run() {
    let jobs = wheel();
    jobs.put("job", ms(5), "").unwrap();
    assert!(!jobs.retry("job").unwrap());
    assert_eq!(time_left(&jobs), ms(5));
}

#[test]
fn any_day_lets_a_declaration_ignore_its_date() {
    let (jobs, day) = (wheel(), ms(86_400_000));
    let weekly = |time| Schedule::at(Time::ZERO + time).every(7 * day).if_new();
    jobs.put("job", weekly(day), "").unwrap();
    jobs.put("job", weekly(2 * day).any_day(), "").unwrap();
    assert_eq!(time_left(&jobs), day);
    jobs.put("job", weekly(2 * day), "").unwrap();
    assert_eq!(time_left(&jobs), 2 * day);
}

#[test]
fn a_system_time_works_on_every_real_clock() {
    let hour = ms(3_600_000);
    for clock in [Clock::Realtime, Clock::Monotonic, Clock::Boottime] {
        let jobs = real().clock(clock).open_jobs().unwrap();
        let before = jobs.now();
        jobs.put("job", SystemTime::now() + hour, "").unwrap();
        let deadline = jobs.get("job").unwrap().unwrap().deadline;
        assert!(
            (before + hour..jobs.now() + hour).contains(&deadline),
            "{clock:?}"
        );
    }
    assert_refused(wheel().put("job", SystemTime::now(), ""), "manual clock");
}

#[test]
fn a_time_that_is_meant_as_another_kind_is_refused() {
    let unix = UNIX_EPOCH.elapsed().unwrap();
    let jobs = wheel();
    for delay in [unix, Duration::from_secs(unix.as_nanos() as u64)] {
        assert_refused(jobs.put("job", delay, ""), "SystemTime");
        assert_refused(running(&jobs).snooze(delay), "SystemTime");
    }
    let on = |clock| real().clock(clock).open_jobs().unwrap();
    assert_refused(
        on(Clock::Monotonic).put("job", Time::ZERO + unix, ""),
        "30 years",
    );
    assert_refused(
        on(Clock::Realtime).put("job", Time::ZERO + ms(5), ""),
        "2000",
    );
}

#[test]
fn a_name_alone_does_not_make_a_private_job_wheel() {
    assert_refused(
        Wheel::builder().name("mail").open_jobs(),
        r#"JobWheel::open("mail")"#,
    );
    let local = Wheel::builder().home(Home::Local);
    assert!(local.name("mail").open_jobs().is_ok());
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
    assert_eq!(counts.oldest_run(), ms(4));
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
        assert_refused(result, cause);
    }
    let full = jobs.put("second", ms(1), "").unwrap_err();
    assert!(full.to_string().contains("at its cap"), "{full}");
    assert_eq!((time_left(&jobs), jobs.list().count()), (ms(5), 1));
}

#[test]
fn an_iterator_takes_only_the_job_that_it_returns() {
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
