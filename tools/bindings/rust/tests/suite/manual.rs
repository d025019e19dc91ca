// SPDX-License-Identifier: MIT
//! Sleeps, timeouts and intervals, exactly, on the manual clock.

use std::future::pending;
use std::io::ErrorKind;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use tickwheel::time::*;
use tickwheel::{Clock, Home};

use crate::support::*;

/// A sleep that `task` is waiting for.
fn waiting(task: &Arc<Task>, duration: Duration) -> Sleep {
    let mut nap = sleep(duration);
    assert!(task.poll(&mut nap).is_pending());
    nap
}

#[test]
fn a_sleep_fires_at_its_deadline_and_not_before() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let start = Instant::now();
    let mut nap = waiting(&task, ms(10));
    timer.advance(ms(10) - Duration::from_nanos(1)).unwrap();
    assert_eq!((task.wakes(), task.poll(&mut nap)), (0, Poll::Pending));
    timer.advance(Duration::from_nanos(1)).unwrap();
    assert_eq!((task.wakes(), task.poll(&mut nap)), (1, Poll::Ready(())));
    assert_eq!(start.elapsed(), ms(10));
}

#[test]
fn a_past_deadline_needs_no_advance() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut unpolled = sleep(ms(5));
    timer.advance(ms(5)).unwrap();
    assert!(task.poll(&mut unpolled).is_ready());
    assert!(task.poll(&mut sleep(Duration::ZERO)).is_ready());
    let before_boot = Instant::now() - Duration::from_secs(1 << 40);
    assert!(task.poll(&mut sleep_until(before_boot)).is_ready());
}

#[test]
fn a_sleep_for_ever_never_fires() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut nap = waiting(&task, Duration::MAX);
    assert!(!timer.advance_to_next().unwrap());
    timer.advance(Duration::from_secs(1 << 31)).unwrap();
    assert_eq!((task.wakes(), task.poll(&mut nap)), (0, Poll::Pending));
}

#[test]
fn dropping_cancels_and_frees_the_key_and_the_waker() {
    let ((timer, _guard), task) = (enter(manual().keys(1)), Task::new());
    for _ in 0..3 {
        drop(waiting(&task, ms(1)));
        assert!(task.poll(&mut timeout(ms(1), pending::<()>())).is_pending());
    }
    assert_eq!(Arc::strong_count(&task), 1);
    timer.advance(ms(5)).unwrap();
    assert_eq!((task.wakes(), timer.info().unwrap().tickets), (0, 0));
}

#[test]
fn a_reset_moves_the_wake_up_with_no_new_poll() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let [mut later, mut sooner, mut past] = [(); 3].map(|()| waiting(&task, ms(10)));
    Pin::new(&mut later).reset(Instant::now() + ms(20));
    Pin::new(&mut sooner).reset(Instant::now() + ms(5));
    Pin::new(&mut past).reset(Instant::now() - ms(1));
    for (wakes, advance) in [(1, 5), (2, 14), (2, 1), (3, 0)] {
        let fired = [&later, &sooner, &past].map(|nap| usize::from(nap.is_elapsed()));
        assert_eq!((task.wakes(), fired.iter().sum()), (wakes, wakes));
        timer.advance(ms(advance)).unwrap();
    }
}

#[test]
fn a_reset_undoes_a_firing_that_was_not_seen() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut nap = waiting(&task, ms(1));
    timer.advance(ms(1)).unwrap();
    Pin::new(&mut nap).reset(Instant::now() + ms(1));
    assert!(task.poll(&mut nap).is_pending());
    timer.advance(ms(1)).unwrap();
    assert_eq!((task.wakes(), task.poll(&mut nap)), (2, Poll::Ready(())));
}

#[test]
fn the_last_task_to_poll_is_woken() {
    let ((timer, _guard), first, second) = (enter(manual()), Task::new(), Task::new());
    let mut nap = waiting(&first, ms(1));
    assert!(second.poll(&mut nap).is_pending());
    timer.advance(ms(1)).unwrap();
    assert_eq!((first.wakes(), second.wakes()), (0, 1));
}

#[test]
fn a_waker_that_panics_stops_no_other() {
    struct Faulty;
    impl Wake for Faulty {
        fn wake(self: Arc<Self>) {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut faulty = sleep(ms(1));
    let waker = Arc::new(Faulty).into();
    let first = std::future::Future::poll(Pin::new(&mut faulty), &mut Context::from_waker(&waker));
    let _sound = waiting(&task, ms(2));
    timer.advance(ms(2)).unwrap();
    assert_eq!((first, task.wakes()), (Poll::Pending, 1));
}

#[test]
fn one_thread_can_use_every_key_and_one_more_sleep_panics() {
    let ((timer, _guard), task) = (enter(manual().keys(8000)), Task::new());
    let _naps: Vec<_> = (0..8000).map(|_| waiting(&task, ms(1))).collect();
    let panic = catch_unwind(AssertUnwindSafe(|| waiting(&task, ms(1)))).unwrap_err();
    assert!(panic.downcast::<String>().unwrap().contains("no key left"));
    timer.advance(ms(1)).unwrap();
    assert_eq!(task.wakes(), 8000);
}

#[test]
fn the_survivors_of_a_burst_still_fire() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut naps: Vec<_> = (0..20_000).map(|_| waiting(&task, ms(1))).collect();
    let peak = timer.info().unwrap().memory_bytes;
    let mut index = 0..;
    naps.retain(|_| matches!(index.next(), Some(at) if at < 1000 && at % 2 == 0));
    if home() == Home::Kernel {
        assert!(timer.info().unwrap().memory_bytes < peak - 100_000);
    }
    naps.extend((0..1000).map(|_| waiting(&task, ms(1))));
    timer.advance(ms(1)).unwrap();
    assert_eq!(task.wakes(), 1500);
}

#[test]
fn missed_ticks_follow_the_chosen_behavior() {
    for (behavior, expected) in [
        (MissedTickBehavior::Burst, [10, 20, 30]),
        (MissedTickBehavior::Delay, [10, 45, 55]),
        (MissedTickBehavior::Skip, [10, 40, 50]),
    ] {
        let ((timer, _guard), task) = (enter(manual()), Task::new());
        let start = Instant::now();
        let mut ticks = interval_at(start + ms(10), ms(10));
        ticks.set_missed_tick_behavior(behavior);
        timer.advance(ms(35)).unwrap();
        for millis in expected {
            let mut poll = || task.run(|cx| ticks.poll_tick(cx));
            if start + ms(millis) > Instant::now() {
                assert!(poll().is_pending());
                assert!(timer.advance_to_next().unwrap());
                assert_eq!(start.elapsed(), ms(millis));
            }
            assert_eq!(poll(), Poll::Ready(start + ms(millis)), "{behavior:?}");
        }
    }
}

#[test]
fn an_interval_can_be_reset() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut ticks = interval(ms(10));
    let expect = |ticks: &mut Interval, millis| {
        let due = Instant::now() + ms(millis);
        assert_eq!(timer.advance_to_next().unwrap(), millis > 0);
        assert_eq!(task.run(|cx| ticks.poll_tick(cx)), Poll::Ready(due));
    };
    ticks.reset();
    expect(&mut ticks, 10);
    ticks.reset_after(ms(3));
    expect(&mut ticks, 3);
    ticks.reset_at(Instant::now() + ms(70));
    expect(&mut ticks, 70);
    ticks.reset_immediately();
    expect(&mut ticks, 0);
}

#[test]
#[should_panic(expected = "must be non-zero")]
fn a_period_of_zero_is_refused() {
    interval(Duration::ZERO);
}

#[tokio::test]
async fn advance_lets_woken_tasks_run() {
    let _clock = enter(manual());
    let hour = Duration::from_secs(3600);
    let limit = tokio::spawn(timeout(hour, pending::<()>()));
    advance(hour - ms(1)).await;
    assert!(!limit.is_finished());
    advance(ms(1)).await;
    assert!(limit.await.unwrap().is_err());
}

#[test]
fn an_idle_runtime_can_skip_ahead() {
    let (timer, _guard) = enter(manual());
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.on_thread_park(move || drop(timer.advance_to_next()));
    let start = Instant::now();
    builder.build().unwrap().block_on(async {
        for _ in 0..24 {
            let work = sleep(Duration::from_secs(3600));
            timeout(Duration::from_secs(3601), work).await.unwrap();
        }
    });
    assert_eq!(start.elapsed(), Duration::from_secs(86_400));
}

#[test]
fn guards_nest_and_a_sleep_keeps_its_timer() {
    let ((outer, _guard), task) = (enter(manual()), Task::new());
    let (inner, guard) = enter(manual());
    let nap = waiting(&task, ms(1));
    drop(guard);
    outer.advance(ms(500)).unwrap();
    assert_eq!((Instant::now(), nap.is_elapsed()), (outer.now(), false));
    inner.advance(ms(1)).unwrap();
    assert!(nap.is_elapsed());
}

#[test]
fn a_timer_refuses_the_clocks_that_it_cannot_use() {
    let error = Timer::new(real().clock(Clock::Realtime).open().unwrap()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    let error = enter(real()).0.advance(ms(1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);

    let before = std::time::Instant::now();
    let timer = Timer::manual().unwrap();
    let start = timer.now();
    let error = timer.advance(Duration::MAX).unwrap_err();
    assert_eq!(
        (error.kind(), timer.now()),
        (ErrorKind::InvalidInput, start)
    );
    assert!(start.into_std() + ms(1) > before);
}
