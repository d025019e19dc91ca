// SPDX-License-Identifier: MIT
//! The delay queue, on the manual clock.

use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use futures_core::Stream;
use tickwheel::time::{DelayQueue, Duration, Instant};

use crate::support::*;

/// The values that are due, as the stream gives them.
fn due<T>(task: &Arc<Task>, queue: &mut DelayQueue<T>) -> Vec<T> {
    let mut values = Vec::new();
    while let Poll::Ready(Some(expired)) = task.run(|cx| Pin::new(&mut *queue).poll_next(cx)) {
        assert!(expired.deadline() <= Instant::now());
        values.push(expired.into_inner());
    }
    values
}

#[test]
fn values_come_back_by_deadline() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut queue = DelayQueue::new();
    for millis in (0..1000).map(|step| step * 7 % 1000) {
        queue.insert(millis, ms(millis));
    }
    assert_eq!(due(&task, &mut queue), [0]);
    timer.advance(ms(499)).unwrap();
    assert_eq!(task.wakes(), 1);
    assert_eq!(due(&task, &mut queue), Vec::from_iter(1..500));
    assert_eq!(queue.len(), 500);
}

#[test]
fn remove_and_reset_are_final_for_a_value_that_is_due() {
    let ((timer, _guard), task) = (enter(manual()), Task::new());
    let mut queue = DelayQueue::new();
    let [removed, postponed] = ["removed", "postponed"].map(|value| queue.insert(value, ms(1)));
    timer.advance(ms(1)).unwrap();
    assert_eq!(queue.remove(&removed).key(), removed);
    queue.insert("successor", ms(9));
    queue.reset(&postponed, ms(5));
    assert!(due(&task, &mut queue).is_empty());
    timer.advance(ms(9)).unwrap();
    assert_eq!(due(&task, &mut queue), ["postponed", "successor"]);
}

#[test]
fn a_value_that_is_due_at_once_wakes_the_reader() {
    let (_clock, task) = (enter(manual()), Task::new());
    let mut queue = DelayQueue::new();
    let key = queue.insert("reset", Duration::MAX);
    assert!(due(&task, &mut queue).is_empty());
    queue.insert_at("inserted", Instant::now() - ms(1));
    assert_eq!(
        (task.wakes(), due(&task, &mut queue)),
        (1, vec!["inserted"])
    );
    queue.reset(&key, Duration::ZERO);
    queue.reset(&key, Duration::ZERO);
    assert_eq!((task.wakes(), due(&task, &mut queue)), (2, vec!["reset"]));
}

#[test]
fn a_waiting_reader_is_woken_when_the_queue_empties() {
    let (_clock, task) = (enter(manual()), Task::new());
    let mut queue = DelayQueue::new();
    let key = queue.insert((), ms(1));
    assert!(task.run(|cx| queue.poll_expired(cx)).is_pending());
    queue.remove(&key);
    assert_eq!(task.wakes(), 1);
    let end = task.run(|cx| queue.poll_expired(cx));
    assert!(matches!(end, Poll::Ready(None)));
}

#[test]
fn an_old_key_never_names_a_new_value() {
    let _clock = enter(manual());
    let mut queue = DelayQueue::new();
    let old = queue.insert("old", ms(1));
    queue.clear();
    queue.compact();
    let new = queue.insert("new", ms(1));
    assert!(queue.try_remove(&old).is_none());
    assert_eq!(*queue.remove(&new).get_ref(), "new");
}

#[test]
#[should_panic(expected = "invalid key")]
fn resetting_a_value_that_has_left_panics() {
    let _clock = enter(manual());
    let mut queue = DelayQueue::new();
    let key = queue.insert((), ms(1));
    queue.remove(&key);
    queue.reset(&key, ms(1));
}

#[test]
fn peek_finds_the_earliest_after_any_change() {
    let _clock = enter(manual());
    let mut queue = DelayQueue::with_capacity(3);
    assert_eq!((queue.peek(), queue.capacity()), (None, 3));
    let (now, mut keys, mut seed) = (Instant::now(), Vec::new(), 1_u64);
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    for step in 0..3000 {
        // Half of these lie before the machine's boot.
        let when = now + ms(1 << 40) - ms(below(1 << 11) as u64) * (1 << 30);
        let growing = step % 1000 < 400;
        match below(4) {
            0 | 1 if growing || keys.is_empty() => keys.push(queue.insert_at((), when)),
            _ if keys.is_empty() => queue.shrink_to_fit(),
            2 => queue.reset_at(&keys[below(keys.len())], when),
            _ => queue
                .remove(&keys.swap_remove(below(keys.len())))
                .into_inner(),
        }
        if step % 50 == 0 {
            queue.shrink_to_fit();
        }
        let earliest = keys.iter().map(|key| queue.deadline(key)).min();
        assert_eq!(queue.peek().map(|key| queue.deadline(&key)), earliest);
    }
    queue.insert((), ms(1));
    queue.clear();
    assert_eq!(queue.peek(), None);
}

/// This measures the thread's own CPU time, with a margin of about a hundred times either way.
#[test]
fn a_peek_does_not_examine_every_value() {
    let cpu_ns = || {
        // SAFETY: zeros are a valid `timespec`, and it can be written.
        let time = unsafe {
            let mut time = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
            time
        };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let _clock = enter(manual());
    let (mut queue, start) = (DelayQueue::new(), cpu_ns());
    let keys = Vec::from_iter((1..20_000).map(|millis| queue.insert((), ms(millis))));
    let filled = cpu_ns();
    for _ in 0..2000 {
        assert_eq!(queue.peek(), Some(keys[0]));
    }
    assert!(cpu_ns() - filled < filled - start);
}

#[test]
fn dropping_a_queue_frees_its_keys() {
    let ((timer, _guard), task) = (enter(manual().keys(2)), Task::new());
    for _ in 0..3 {
        let mut queue = DelayQueue::new();
        queue.insert((), ms(1));
        queue.insert((), ms(2));
        assert!(due(&task, &mut queue).is_empty());
    }
    timer.advance(ms(2)).unwrap();
    assert_eq!((task.wakes(), Arc::strong_count(&task)), (0, 1));
}
