// SPDX-License-Identifier: MIT
//! The timerfd on which a timer's thread sleeps when its wheel is local.
//!
//! A local wheel's own descriptor would wake the thread for each new earliest deadline, only for it
//! to sleep again. So the timer uses a driven wheel, which has no descriptor, and the code that
//! sets such a deadline moves this alarm instead.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::Mutex;
use std::time::Duration;

use super::instant::monotonic;
use super::lock;
use crate::{timerfd, Ticket, Time, Wheel};

/// While keys are being set, the thread scans the wheel this often, so that no backlog of new
/// deadlines builds up.
pub(super) const SCAN_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Alarm {
    timerfd: File,
    /// The time by which the thread will next scan the wheel, or zero while it is awake.
    at: AtomicU64,
    /// This lock keeps `at` and the timerfd in step.
    setting: Mutex<()>,
    stopped: AtomicBool,
}

impl Alarm {
    pub fn new() -> io::Result<Alarm> {
        Ok(Alarm {
            timerfd: timerfd::create()?,
            at: AtomicU64::new(0),
            setting: Mutex::default(),
            stopped: AtomicBool::new(false),
        })
    }

    /// Whether the thread would sleep beyond `time`. Call this after setting a key: then either it
    /// sees the thread's latest alarm, or the thread's next scan sees the key.
    #[inline]
    pub fn is_after(&self, time: Time) -> bool {
        self.at.load(SeqCst) > time.as_nanos()
    }

    #[cold]
    pub fn bring_forward(&self, time: Time) -> io::Result<()> {
        let _setting = lock(&self.setting);
        if !self.is_after(time) {
            return Ok(());
        }
        timerfd::set(&self.timerfd, time.as_nanos(), libc::TFD_TIMER_ABSTIME)?;
        self.at.store(time.as_nanos(), SeqCst);
        Ok(())
    }

    /// End the wait that is in progress, and all later ones.
    pub fn stop(&self) -> io::Result<()> {
        self.stopped.store(true, SeqCst);
        self.bring_forward(Time::ZERO)
    }

    /// Like [`Wheel::wait`], but it may give no ticket before the timeout.
    pub fn wait<'a>(
        &self,
        wheel: &Wheel,
        buffer: &'a mut [Ticket],
        timeout: Option<Duration>,
    ) -> io::Result<&'a [Ticket]> {
        self.record_wake_time(Time::NEVER);
        let mut now = monotonic();
        let next = wheel
            .next_take()
            .min(timeout.map_or(Time::NEVER, |left| now + left));
        if next > now && !self.stopped.load(SeqCst) {
            self.bring_forward(next)?;
            (&self.timerfd).read_exact(&mut [0; 8])?;
            now = monotonic();
        }
        self.record_wake_time(Time::ZERO);
        wheel.take_at(now, buffer)
    }

    /// Change `at` alone. The timerfd may stay set, which at worst wakes the thread for nothing.
    fn record_wake_time(&self, at: Time) {
        let _setting = lock(&self.setting);
        self.at.store(at.as_nanos(), SeqCst);
    }
}
