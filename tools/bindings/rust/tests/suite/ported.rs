// SPDX-License-Identifier: MIT
// Written for tokio's timers on the real clock. The module that includes it picks the imports.

use std::future::{pending, ready};
use std::io;

use time::error::Elapsed;
use time::{interval, interval_at, sleep, sleep_until, timeout, timeout_at};
use time::{Duration, Instant, Interval, MissedTickBehavior, Sleep, Timeout};
use tokio::task::yield_now;

use crate::support::{assert_yields, ms, PollFn, PATIENCE};

#[tokio::test]
async fn sleeps_are_never_early() {
    let start = std::time::Instant::now();
    sleep(ms(3)).await;
    assert!(start.elapsed() >= ms(3));
    sleep_until((start + ms(9)).into()).await;
    assert!(start.elapsed() >= ms(9));
    sleep(Duration::ZERO).await;
}

#[tokio::test]
async fn a_timeout_gives_the_value_or_elapsed() {
    assert_eq!(timeout(PATIENCE, yield_now()).await, Ok(()));
    assert_eq!(timeout(Duration::MAX, sleep(ms(2))).await, Ok(()));
    assert_eq!(timeout(Duration::ZERO, ready(7)).await, Ok(7));
    assert_eq!(timeout(ms(1), ready(7)).into_inner().await, 7);

    let error: Elapsed = timeout(ms(2), sleep(Duration::MAX)).await.unwrap_err();
    assert_eq!(error.to_string(), "deadline has elapsed");
    assert_eq!(io::Error::from(error).kind(), io::ErrorKind::TimedOut);
}

#[tokio::test]
async fn a_loop_of_quick_calls_meets_its_deadline() {
    let deadline = Instant::now() + ms(5);
    while timeout_at(deadline, yield_now()).await.is_ok() {
        assert!(deadline.elapsed() < PATIENCE);
    }
    assert!(Instant::now() >= deadline);
}

#[tokio::test]
async fn a_future_that_spends_its_whole_budget_times_out() {
    let semaphore = tokio::sync::Semaphore::new(1);
    let deadline = Instant::now();
    let greedy = async {
        while deadline.elapsed() < PATIENCE {
            drop(semaphore.acquire().await);
        }
    };
    assert!(timeout_at(deadline, greedy).await.is_err());
}

#[tokio::test]
async fn waits_that_are_over_let_other_tasks_run() {
    let past = Instant::now();
    let fired = sleep(ms(3));
    tokio::pin!(fired);
    fired.as_mut().await;
    let mut behind = interval_at(past, Duration::from_nanos(1));

    assert_yields!(sleep_until(past));
    assert_yields!(timeout_at(past, pending::<()>()));
    assert_yields!(behind.tick());
    assert_yields!(fired.as_mut());
    assert_yields!(timeout(PATIENCE, fired.as_mut()));
}

#[tokio::test]
async fn a_sleep_is_reset_before_and_after_it_fires() {
    let nap = sleep(PATIENCE * 10);
    tokio::pin!(nap);
    assert!(timeout(ms(1), &mut nap).await.is_err());
    assert!(!nap.is_elapsed());
    for _ in 0..3 {
        let deadline = Instant::now() + ms(2);
        nap.as_mut().reset(deadline);
        timeout(PATIENCE, &mut nap).await.unwrap();
        assert!(nap.is_elapsed() && Instant::now() >= deadline);
        assert_eq!(nap.deadline(), deadline);
    }
}

#[tokio::test]
async fn an_interval_keeps_its_phase_even_below_the_tick() {
    let start = Instant::now() + ms(1);
    let mut ticks = interval_at(start, Duration::from_micros(100));
    assert_eq!(ticks.missed_tick_behavior(), MissedTickBehavior::Burst);
    for count in 0..100 {
        let due = ticks.tick().await;
        assert_eq!(due, start + ticks.period() * count);
        assert!(Instant::now() >= due);
    }
    let mut slow = interval(PATIENCE * 10);
    timeout(PATIENCE, slow.tick()).await.unwrap();
}

#[tokio::test]
async fn a_delay_queue_gives_each_value_back_once() {
    let mut queue = DelayQueue::new();
    let start = Instant::now();
    queue.insert_at("third", start + ms(30));
    let first = queue.insert("first", PATIENCE);
    let never = queue.insert("never", ms(1));
    queue.insert_at("second", start + ms(20));
    queue.reset_at(&first, start + ms(10));
    assert_eq!(queue.remove(&never).into_inner(), "never");

    let mut order = Vec::new();
    while let Some(expired) = PollFn(|cx: &mut std::task::Context| queue.poll_expired(cx)).await {
        order.push(expired.into_inner());
        assert!(start.elapsed() >= ms(10) * order.len() as u32);
    }
    order.sort_unstable();
    assert_eq!(order, ["first", "second", "third"]);
}

#[test]
fn instants_reach_far_into_the_past_and_the_future() {
    let now = Instant::now();
    let ages = Duration::new(86_400 * 365 * 1000, 7);
    assert_eq!((now + ages) - now, ages);
    assert_eq!(now - (now - ages), ages);
    assert_eq!(now - (now + ages), Duration::ZERO);
    assert_eq!(now.checked_duration_since(now + ms(1)), None);
    assert_eq!(now.checked_add(Duration::MAX), None);
    for instant in [now, now + ages, now - ages] {
        assert_eq!(Instant::from_std(instant.into_std()), instant);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_timer_type_can_move_to_another_thread() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Sleep, Timeout<()>, Interval, DelayQueue<u8>, Elapsed)>();

    let limit = tokio::spawn(timeout(ms(1), pending::<()>()));
    assert!(limit.await.unwrap().is_err());
}
