// SPDX-License-Identifier: MIT
//! Crontab rules, and the jobs that are on them.

use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, fs, process};

use tickwheel::jobs::{Record, Rule};
use tickwheel::Clock;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

fn utc(text: &str) -> Rule {
    Rule::new(text).in_zone("UTC")
}

fn assert_refused<T: std::fmt::Debug>(result: io::Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    assert!(!error.to_string().contains('\0'), "{error}");
}

/// Run a test in a process whose only zone is "Berlin", since a guest may have no tzdata.
fn with_berlin(test: &str, body: impl FnOnce()) {
    // A TZif file has two blocks. These have one local time type, and leave the rest to the footer.
    let block = [
        &b"TZif2"[..],
        &[0; 31],
        b"\0\0\0\x01\0\0\0\x04\0\0\x0e\x10\0\0CET\0",
    ]
    .concat();
    let file = [&block[..], &block, b"\nCET-1CEST,M3.5.0,M10.5.0/3\n"].concat();
    alone(&format!("scheduled_jobs::{test}"), || {
        let directory = env::temp_dir().join(format!("rust-zones-{}", process::id()));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("Berlin"), file).unwrap();
        env::set_var("TZDIR", &directory);
        body();
        fs::remove_dir_all(directory).unwrap();
    });
}

#[test]
fn a_job_shows_its_rule_apart_from_its_data() {
    let jobs = manual().open_jobs().unwrap();
    let (rule, data) = (utc("0 3 * * *"), [b' '; 3840]);
    let check = |job: &Record| {
        assert_eq!((job.rule.as_ref(), job.period), (Some(&rule), None));
        assert_eq!(job.data, data);
    };
    assert!(!jobs.schedule("job", &rule, data).unwrap());
    check(&jobs.get("job").unwrap().unwrap());
    check(&jobs.list().next().unwrap().unwrap());
    jobs.advance(3 * HOUR).unwrap();
    check(&jobs.try_iter().next().unwrap().unwrap());

    jobs.put("plain", HOUR, "0 3 * * * UTC").unwrap();
    assert_eq!(jobs.get("plain").unwrap().unwrap().rule, None);
}

#[tokio::test]
async fn declaring_again_keeps_the_missed_times_unless_the_rule_differs() {
    let jobs = manual().open_jobs().unwrap();
    let declare = |text, data| jobs.schedule_async("job", utc(text), data);
    assert!(!declare("@hourly", "old").await.unwrap());
    jobs.advance(3 * HOUR).unwrap();
    assert!(declare("@hourly", "new").await.unwrap());
    let job = jobs.try_iter().next().unwrap().unwrap();
    assert_eq!((job.count, &*job.data), (3, &b"new"[..]));
    job.done().unwrap();

    let time_left = || jobs.get("job").unwrap().unwrap().deadline - jobs.now();
    assert_eq!(time_left(), HOUR);
    declare("@daily", "").await.unwrap();
    assert_eq!(time_left(), 21 * HOUR);
}

#[test]
fn a_rule_with_no_zone_gets_the_name_of_the_local_one() {
    let test = "a_rule_with_no_zone_gets_the_name_of_the_local_one";
    with_berlin(test, || {
        env::set_var("TZ", "Berlin");
        let jobs = manual().open_jobs().unwrap();
        jobs.schedule("job", "0 2 * * *", "").unwrap();
        let job = jobs.get("job").unwrap().unwrap();
        assert_eq!(job.deadline - jobs.now(), HOUR);
        assert_eq!(job.rule.unwrap().zone(), Some("Berlin"));
    });
}

#[test]
fn the_times_of_a_rule_follow_summer_time() {
    with_berlin("the_times_of_a_rule_follow_summer_time", || {
        // This is 2031-03-29T00:00Z. On the next day, Berlin has no 02:30.
        let start = UNIX_EPOCH + Duration::from_secs(1_932_508_800);
        let rule = Rule::new("30 2 * * *").in_zone("Berlin");
        let times: io::Result<Vec<_>> = rule.times_after(start).take(3).collect();
        let expected = [3, 50, 97].map(|halves| start + halves * HOUR / 2);
        assert_eq!(times.unwrap(), expected);

        assert_refused(rule.next_after(UNIX_EPOCH - HOUR), "1970");
        let mut too_late = rule.times_after(start + 10_000_000 * HOUR);
        assert_refused(too_late.next().unwrap(), "2262");
        assert!(too_late.next().is_none());
    });
}

#[test]
fn a_refusal_names_its_cause_and_puts_nothing() {
    let jobs = manual().open_jobs().unwrap();
    for (rule, words) in [
        (utc("60 3 * * *"), "minute"),
        (utc("0 24 * * *"), "hour"),
        (utc("0 3 * * *\0"), "NUL"),
        (Rule::new("@daily").in_zone("Mars/Olympus"), "Mars/Olympus"),
    ] {
        assert_refused(rule.next_after(SystemTime::now()), words);
        assert_refused(jobs.schedule("job", rule, ""), words);
    }
    assert_refused(jobs.schedule("job", utc("@daily"), [0; 3841]), "3,840");
    assert_eq!(jobs.list().count(), 0);

    let jobs = real().clock(Clock::Monotonic).open_jobs().unwrap();
    assert_refused(jobs.schedule("job", utc("@daily"), ""), "real-time");
}
