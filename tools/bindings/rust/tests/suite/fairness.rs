// SPDX-License-Identifier: MIT
//! No wait starves the other tasks of its thread. `ported.rs` has the cases that tokio shares.

use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake};
use std::thread;

use tickwheel::time::*;

use crate::support::*;

#[tokio::test]
async fn a_select_over_fired_sleeps_can_be_aborted() {
    let _clock = enter(manual());
    let spinner = tokio::spawn(async {
        let mut naps = [(); 3].map(|()| sleep(Duration::ZERO));
        for _ in 0..1000 {
            let [first, second, third] = &mut naps;
            #[allow(unknown_lints, clippy::incompatible_msrv)] // for what the macro expands to
            {
                tokio::select! {
                    () = first => {}
                    () = second => {}
                    () = third => {}
                }
            }
        }
    });
    let other = tokio::spawn(async {
        spinner.abort();
        spinner.await
    });
    assert!(other.await.unwrap().unwrap_err().is_cancelled());
}

#[tokio::test]
async fn a_sleep_that_fires_while_its_task_works_yields() {
    let (timer, _guard) = enter(manual());
    let mut nap = sleep(ms(1));
    assert_yields!({
        Pin::new(&mut nap).reset(timer.now() + ms(1));
        timer.advance(ms(1)).unwrap();
        &mut nap
    });
}

#[tokio::test]
async fn a_delay_queue_yields_and_loses_nothing() {
    let _clock = enter(manual());
    let (mut queue, mut count) = (DelayQueue::new(), 0..);
    assert_yields!(async {
        let value = count.next();
        queue.insert(value, Duration::ZERO);
        let expired = PollFn(|cx: &mut Context| queue.poll_expired(cx)).await;
        assert_eq!(expired.unwrap().into_inner(), value);
    });
    assert_yields!(PollFn(|cx: &mut Context| queue.poll_expired(cx)));
}

#[tokio::test]
async fn a_timers_task_yields_while_tickets_keep_coming() {
    /// Each wake-up makes the sleep due again before the timer's task next reads.
    struct Again(Mutex<(Sleep, u32)>);

    impl Wake for Again {
        fn wake(self: Arc<Self>) {
            let (nap, wakes) = &mut *self.0.lock().unwrap();
            *wakes += 1;
            if *wakes < 400 {
                Pin::new(&mut *nap).reset(Instant::now() + PATIENCE);
                let _ = Pin::new(&mut *nap).poll(&mut Context::from_waker(&self.clone().into()));
                Pin::new(nap).reset(Instant::now() + Duration::from_nanos(1));
                thread::sleep(ms(2));
            }
        }
    }

    let _guard = Timer::on_runtime(real().open().unwrap()).unwrap().enter();
    let again = Arc::new(Again(Mutex::new((sleep(PATIENCE), 0))));
    again.clone().wake();
    let other = tokio::spawn(PollFn(move |cx: &mut Context| {
        cx.waker().wake_by_ref();
        match again.0.lock().unwrap().1 {
            1 => Poll::Pending,
            wakes => Poll::Ready(wakes),
        }
    }));
    assert!(other.await.unwrap() < 400);
}
