// SPDX-License-Identifier: MIT
//! A wheel that wakes tasks.
//!
//! Each sleep holds a key. Only the timer claims tickets, so a held key that has no deadline has
//! fired. A reset therefore only has to set the key.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;
use std::{fmt, io, mem};

use tokio::task::{self, JoinHandle};

use super::alarm::{Alarm, SCAN_INTERVAL};
use super::instant::{monotonic, FAR};
use super::relay::Relay;
use super::table::{self, Slot, Table, Waiter, SHARDS};
use super::{context, driver, lock, Instant};
use crate::handle::not_manual;
use crate::{sys, Clock, Home, Info, Ticket, Time, Wheel};

/// The value of `Shared::owner` once the wheel can no longer be read.
const FAILED: u32 = u32::MAX;
const HELD: &str = "a key that is held is in range";

/// A [`Wheel`] that wakes tasks. Clones share it, and it lives while a clone or a sleep does.
///
/// The first sleep or timeout starts a default timer, whose wheel is named `tokio`. Make your own
/// to choose the name, the tick or the backend:
///
/// ```no_run
/// use tickwheel::{time::Timer, Home, Wheel};
///
/// let wheel = Wheel::builder().name("proxy").home(Home::Kernel).open()?;
/// Timer::new(wheel)?.set_global_default()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct Timer(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub wheel: Arc<Wheel>,
    /// The thread's alarm, if the wheel is driven.
    pub alarm: Option<Arc<Alarm>>,
    table: Table,
    pub relays: [Relay; SHARDS as usize],
    /// A time that the clock has reached. On the manual clock it is the time.
    reached: AtomicU64,
    /// `context::forks()` in the process that made the timer, or `FAILED`.
    owner: AtomicU32,
    pub tick: Duration,
    pub manual: bool,
    /// This lock is held while the manual clock moves.
    advancing: Mutex<()>,
    task: Mutex<Option<JoinHandle<io::Result<()>>>>,
    failure: Mutex<Option<io::Error>>,
}

impl Timer {
    /// Serve sleeps from `wheel`, with a thread that reads it. Such a timer works for any number of
    /// runtimes. On the manual clock it needs no thread.
    ///
    /// Of many sleeps that one thread made and that fire together, the timer wakes the first, and
    /// that one's task wakes the rest. If it does not get to run, they are woken 1 ms later.
    ///
    /// The timer uses all the wheel's keys, and must be its only user.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if the wheel is a file, or its clock is neither monotonic nor manual.
    pub fn new(wheel: Wheel) -> io::Result<Timer> {
        let info = wheel.info()?;
        if wheel.home() == Home::Kernel || info.clock != Clock::Monotonic {
            return Timer::start(wheel, None, driver::start_thread);
        }
        drop(wheel);
        let alarm = Some(Arc::new(Alarm::new()?));
        Timer::start(Wheel::driven_like(&info)?, alarm, driver::start_thread)
    }

    /// Like [`new`](Timer::new), but a task on the current runtime reads the wheel. That makes
    /// sleeps cheaper to fire, but they fire only while that runtime runs. If it shuts down, a
    /// thread takes over.
    ///
    /// # Panics
    ///
    /// Outside a runtime, or on one without `enable_io`.
    pub fn on_runtime(wheel: Wheel) -> io::Result<Timer> {
        Timer::start(wheel, None, |shared| {
            *lock(&shared.task) = Some(driver::start_task(shared)?);
            Ok(())
        })
    }

    /// A timer for tests. Its clock starts at the present, and then moves only when told to.
    ///
    /// ```
    /// use tickwheel::time::{advance, sleep, Duration, Timer};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let _clock = Timer::manual()?.enter();
    /// let hour = sleep(Duration::from_secs(3600));
    /// advance(Duration::from_secs(3600)).await;
    /// hour.await;
    /// # Ok(())
    /// # }
    /// ```
    pub fn manual() -> io::Result<Timer> {
        Timer::new(Wheel::builder().clock(Clock::Manual).open()?)
    }

    fn start(
        wheel: Wheel,
        alarm: Option<Arc<Alarm>>,
        drive: fn(&Arc<Shared>) -> io::Result<()>,
    ) -> io::Result<Timer> {
        let info = wheel.info()?;
        if !matches!(info.clock, Clock::Monotonic | Clock::Manual) {
            return Err(sys::invalid("a timer's clock is monotonic or manual"));
        }
        if info.is_file {
            return Err(sys::invalid("a timer cannot share a wheel file"));
        }
        context::watch_forks()?;
        let shared = Arc::new(Shared {
            reached: AtomicU64::new(wheel.now().as_nanos()),
            wheel: Arc::new(wheel),
            alarm,
            table: Table::new(info.keys),
            relays: Default::default(),
            owner: AtomicU32::new(context::forks()),
            tick: info.tick,
            manual: info.clock == Clock::Manual,
            advancing: Mutex::default(),
            task: Mutex::default(),
            failure: Mutex::default(),
        });
        if shared.manual {
            // Start the clock at the present, so that earlier instants still make sense.
            shared.move_clock(|now| shared.tick_of(now.max(monotonic())))?;
        } else {
            drive(&shared)?;
        }
        Ok(Timer(shared))
    }

    /// The backend of the timer's wheel.
    pub fn home(&self) -> Home {
        self.0.wheel.home()
    }

    /// The settings and counters of the timer's wheel.
    pub fn info(&self) -> io::Result<Info> {
        self.0.wheel.info()
    }

    /// The time on the timer's clock.
    #[inline]
    pub fn now(&self) -> Instant {
        Instant::from_time(self.time())
    }

    #[inline]
    pub(super) fn time(&self) -> Time {
        if self.0.manual {
            self.0.reached()
        } else {
            monotonic()
        }
    }

    /// Move the manual clock on by `duration`, and wake all that is then due.
    ///
    /// # Errors
    ///
    /// `Unsupported` on any other clock, and `InvalidInput` if the clock would pass 146 years.
    pub fn advance(&self, duration: Duration) -> io::Result<()> {
        self.0.move_clock(|now| now + duration)
    }

    /// Move the manual clock to the next tick at which something is due, and wake that. Returns
    /// `false` if nothing is waiting. It examines every sleep, and fails as
    /// [`advance`](Timer::advance) does.
    ///
    /// Call it whenever the runtime is idle, and time skips ahead as tokio's paused clock does:
    ///
    /// ```
    /// use tickwheel::time::{sleep, Duration, Timer};
    ///
    /// let timer = Timer::manual()?;
    /// let _clock = timer.enter();
    /// let runtime = tokio::runtime::Builder::new_current_thread()
    ///     .on_thread_park(move || {
    ///         timer.advance_to_next().unwrap();
    ///     })
    ///     .build()?;
    /// runtime.block_on(sleep(Duration::from_secs(3600)));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn advance_to_next(&self) -> io::Result<bool> {
        let shared = &self.0;
        let mut next = None;
        shared.move_clock(|now| {
            let slots = shared.table.used().into_iter();
            let deadlines = slots.filter_map(|slot| shared.deadline(slot));
            next = deadlines.filter(|&deadline| deadline < FAR).min();
            next.map_or(now, |deadline| shared.tick_of(deadline).max(now))
        })?;
        Ok(next.is_some())
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Timer").field(&self.0.wheel).finish()
    }
}

/// Move the current timer's manual clock on by `duration`, then yield so that woken tasks can run.
///
/// # Panics
///
/// If [`Timer::advance`] fails, as it does unless a [`Timer::manual`] is current.
pub async fn advance(duration: Duration) {
    let result = context::current().advance(duration);
    result.expect("cannot advance the current tickwheel timer");
    task::yield_now().await;
}

impl Shared {
    #[inline]
    fn reached(&self) -> Time {
        Time::from_nanos(self.reached.load(Ordering::SeqCst))
    }

    /// The first tick at or after `time`.
    fn tick_of(&self, time: Time) -> Time {
        let tick = self.tick.as_nanos() as u64;
        time + Duration::from_nanos((tick - time.as_nanos() % tick) % tick)
    }

    #[inline]
    fn usable(&self) -> bool {
        self.owner.load(Ordering::Relaxed) == context::forks()
    }

    #[inline]
    pub fn assert_usable(&self) {
        #[cold]
        fn refuse(failure: &Mutex<Option<io::Error>>) -> ! {
            match &*lock(failure) {
                Some(error) => panic!("cannot read the tickwheel timer's wheel: {error}"),
                None => panic!("a tickwheel timer cannot be used after fork()"),
            }
        }

        if !self.usable() {
            refuse(&self.failure);
        }
    }

    /// Take a key. It counts as fired until it is scheduled.
    #[inline]
    pub fn acquire(&self, waiter: Waiter) -> Slot {
        self.assert_usable();
        let slot = self.table.insert(waiter);
        slot.expect("the tickwheel timer has no key left; open its wheel with more")
    }

    #[inline]
    pub fn release(&self, slot: Slot) {
        // After a fork the key is still the parent's.
        if self.usable() {
            self.wheel.clear(slot.key).expect(HELD);
        }
        self.release_fired(slot);
    }

    #[inline]
    pub fn release_fired(&self, slot: Slot) {
        if self.usable() {
            if self.table.remove(slot) {
                self.wheel.trim_shared();
            }
            // The task that was woken to deliver its shard's tickets may drop its sleep unpolled.
            self.flush_relay(slot.shard);
        }
    }

    /// Give a key a deadline. If that is known to have passed, fire it now and return `false`.
    /// `now` is any time that the caller knows the clock to have reached.
    #[inline]
    pub fn schedule(&self, slot: Slot, deadline: Time, now: Time) -> bool {
        self.assert_usable();
        let reached = self.reached();
        if deadline > now.max(reached) {
            self.wheel.set(slot.key, deadline).expect(HELD);
            if let Some(alarm) = &self.alarm {
                self.wake_reader_by(alarm, deadline.min(reached + SCAN_INTERVAL));
            }
            // If a manual clock has just passed the deadline, it may never move again, so the key
            // has to fire now.
            if !self.manual || deadline > self.reached() {
                return true;
            }
        }
        self.wheel.clear(slot.key).expect(HELD);
        self.notify(slot, deadline);
        false
    }

    #[inline]
    fn wake_reader_by(&self, alarm: &Alarm, time: Time) {
        // An alarm within a tick of `time` is early enough. Testing that first saves most calls
        // the division in `tick_of`.
        if alarm.is_after(time + self.tick - Duration::from_nanos(1)) {
            let result = alarm.bring_forward(self.tick_of(time));
            result.expect("cannot set the tickwheel timer's timerfd");
        }
    }

    /// The key's deadline, or `None` once it has fired.
    #[inline]
    pub fn deadline(&self, slot: Slot) -> Option<Time> {
        self.wheel.get(slot.key).expect(HELD)
    }

    /// Tell whether the key has fired, and if not have `waker` woken when it does.
    #[inline]
    pub fn poll(&self, slot: Slot, waker: &Waker) -> Poll<()> {
        self.assert_usable();
        if self.deadline(slot).is_none() {
            self.flush_relay(slot.shard);
            return Poll::Ready(());
        }
        // Tickets are claimed under this lock, so either the claim finds the waker or this call
        // finds no deadline. A race with `fail` ends in the same two ways.
        let result = self.table.with(slot, |waiter| match waiter {
            Waiter::Task(old) if old.will_wake(waker) => (Poll::Pending, None),
            _ if !self.usable() || self.deadline(slot).is_none() => (Poll::Ready(()), None),
            _ => {
                let old = mem::replace(waiter, Waiter::Task(waker.clone()));
                (Poll::Pending, Some(old))
            }
        });
        self.assert_usable();
        result.expect("a key that is held has a slot").0
    }

    fn notify(&self, slot: Slot, deadline: Time) {
        if let Some(waiter) = self.table.with(slot, Waiter::take) {
            waiter.tell(deadline);
        }
    }

    /// Read the real clock, for the timer's reader.
    pub fn refresh(&self) -> Time {
        let now = monotonic();
        self.reached.store(now.as_nanos(), Ordering::Release);
        now
    }

    pub fn wakes_a_task(&self, ticket: &Ticket) -> bool {
        let slot = Slot::of(ticket.key());
        let is_task = |waiter: &mut Waiter| matches!(waiter, Waiter::Task(_));
        self.deadline(slot) == Some(ticket.deadline())
            && self.table.with(slot, is_task) == Some(true)
    }

    /// Claim the tickets, and tell their waiters.
    pub fn deliver(&self, tickets: &[Ticket]) {
        let mut fired = Vec::new();
        for (shard, run) in table::runs(tickets) {
            fired.reserve(run.len());
            self.table.with_run(shard, run, |ticket, waiter| {
                if matches!(self.wheel.claim(ticket, None), Ok(true)) {
                    fired.push((waiter.take(), ticket.deadline()));
                }
            });
            for (waiter, deadline) in fired.drain(..) {
                // One waker that panics must not stop everyone else's timers.
                let _ = panic::catch_unwind(AssertUnwindSafe(|| waiter.tell(deadline)));
            }
        }
    }

    /// Record that nothing will fire again. Wake every waiter, so that it panics with the cause
    /// and does not hang.
    pub fn fail(&self, error: io::Error) {
        *lock(&self.failure) = Some(error);
        self.owner.store(FAILED, Ordering::SeqCst);
        for slot in self.table.used() {
            self.notify(slot, Time::NEVER);
        }
    }

    fn move_clock(&self, target: impl FnOnce(Time) -> Time) -> io::Result<()> {
        if !self.manual {
            return Err(not_manual());
        }
        self.assert_usable();
        let _advancing = lock(&self.advancing);
        let target = target(self.reached());
        if target >= FAR {
            return Err(sys::invalid("the manual clock cannot go that far"));
        }
        // Store the time first, so that a racing `schedule` either sees it or has set its key
        // before the advance.
        self.reached.store(target.as_nanos(), Ordering::SeqCst);
        self.wheel.advance_to(target)?;

        let mut buffer = [Ticket::default(); driver::BATCH];
        loop {
            match self.wheel.wait(&mut buffer, Some(Duration::ZERO))? {
                [] => return Ok(()),
                tickets => self.deliver(tickets),
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.usable() && !self.manual {
            // A thread may have taken over from the task, so stop both.
            let _ = match &self.alarm {
                Some(alarm) => alarm.stop(),
                None => self.wheel.interrupt(),
            };
            if let Some(task) = lock(&self.task).take() {
                task.abort();
            }
        }
    }
}
