// SPDX-License-Identifier: MIT
//! Acting on many jobs at once: a pause, and cancelling or retrying those of a listing.

use std::time::Duration;

use tickwheel::jobs::{JobWheel, Record, State};

use crate::support::*;

fn listing(jobs: &JobWheel) -> Vec<Record> {
    jobs.list().map(Result::unwrap).collect()
}

fn names(jobs: &JobWheel, state: State) -> Vec<String> {
    let chosen = listing(jobs).into_iter().filter(|job| job.state == state);
    let mut names = Vec::from_iter(chosen.map(|job| job.name.into_string().unwrap()));
    names.sort();
    names
}

fn parked(names: impl IntoIterator<Item = impl ToString>) -> JobWheel {
    let jobs = manual().open_jobs().unwrap();
    for name in names {
        let name = name.to_string();
        jobs.no_sync().put(name, Duration::MAX, "").unwrap();
    }
    jobs.sync().unwrap();
    jobs
}

#[test]
fn a_pause_stops_takes_and_not_puts() {
    let jobs = manual().open_jobs().unwrap();
    assert_eq!(
        [jobs.pause(), jobs.pause()].map(Result::unwrap),
        [true, false]
    );
    jobs.put("job", ms(1), "").unwrap();
    jobs.advance(ms(1)).unwrap();
    assert!(jobs.counts().unwrap().paused() && jobs.try_iter().next().is_none());
    assert_eq!(
        [jobs.resume(), jobs.resume()].map(Result::unwrap),
        [true, false]
    );
    assert!(!jobs.counts().unwrap().paused() && jobs.try_iter().next().is_some());
}

#[test]
fn a_cancel_spares_jobs_that_were_put_or_retried_since_the_listing() {
    let jobs = parked(["a", &"long".repeat(63), "put again", "retried"]);
    jobs.put("running", ms(1), "").unwrap();
    jobs.advance(ms(1)).unwrap();
    let run = jobs.take(None).unwrap().unwrap();
    let listed = listing(&jobs);
    jobs.put("put again", Duration::MAX, "").unwrap();
    jobs.retry("retried").unwrap();

    assert_eq!(jobs.cancel_listed(&listed).unwrap(), 3);
    run.fail().unwrap();
    assert_eq!(names(&jobs, State::Parked), ["put again"]);
    assert_eq!(listing(&jobs).len(), 2);
    assert_eq!(jobs.cancel_listed(listed).unwrap(), 0);
}

#[test]
fn a_retry_hurries_only_the_listed_jobs_that_are_parked_or_backing_off() {
    let jobs = parked(["parked", "put again"]);
    jobs.put("backing off", ms(1), "").unwrap();
    jobs.put("later", ms(1000), "").unwrap();
    jobs.advance(ms(1)).unwrap();
    jobs.take(None).unwrap().unwrap().fail().unwrap();
    let listed = listing(&jobs);
    jobs.put("put again", Duration::MAX, "").unwrap();

    assert_eq!(jobs.retry_listed(listed).unwrap(), 2);
    jobs.advance(ms(1)).unwrap();
    assert_eq!(jobs.counts().unwrap().due, 2);
    assert_eq!(names(&jobs, State::Due), ["backing off", "parked"]);
}

/// With no journal the commits and the lag are always zero.
#[test]
fn a_bulk_change_is_on_the_disk_after_few_commits() {
    let jobs = parked(0..300);
    let before = jobs.journal().unwrap().commits;
    assert_eq!(jobs.cancel_listed(listing(&jobs)).unwrap(), 300);
    let journal = jobs.journal().unwrap();
    assert!(journal.commits - before < 150, "{journal:?}");
    assert_eq!(journal.lag, Duration::ZERO);
}

#[tokio::test]
async fn a_bulk_change_in_a_task_lets_others_run_between_its_batches() {
    let jobs = parked(0..200);
    let (clone, listed) = (jobs.clone(), listing(&jobs));
    let retry = tokio::spawn(async move { clone.retry_listed_async(listed).await });
    let clone = jobs.clone();
    let other = tokio::spawn(async move { clone.counts().unwrap().parked });
    assert!((1..200).contains(&other.await.unwrap()));
    assert_eq!(retry.await.unwrap().unwrap(), 200);

    let listed = listing(&jobs);
    let cancel = tokio::spawn(async move {
        let cancelled = jobs.cancel_listed_async(&listed).await.unwrap();
        (cancelled, jobs.list().count())
    });
    assert_eq!(cancel.await.unwrap(), (200, 0));
}
