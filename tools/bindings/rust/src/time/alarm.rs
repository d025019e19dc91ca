// SPDX-License-Identifier: MIT
//! The sleep of a thread that drives a local wheel.
//!
//! A local wheel's own descriptor wakes its reader for each new earliest deadline, only for it to
//! sleep again. A driven wheel has none, and whoever sets such a deadline moves this alarm instead.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::io::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::Mutex;
use std::time::Duration;
use std::{mem, ptr};

use super::instant::monotonic;
use super::lock;
use crate::{Ticket, Time, Wheel};

/// While keys are being set the reader looks this often, so that filing them does not pile up.
pub(super) const LOOK: Duration = Duration::from_millis(100);

pub(super) struct Alarm {
    timerfd: File,
    /// The time by which the reader will next ask the wheel. Zero while it is awake.
    at: AtomicU64,
    /// Keeps `at` and the timerfd in step.
    setting: Mutex<()>,
    stopped: AtomicBool,
}

impl Alarm {
    pub fn new() -> io::Result<Alarm> {
        // SAFETY: it takes no pointer.
        let fd = unsafe { libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_CLOEXEC) };
        if fd < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Alarm {
            // SAFETY: the descriptor is new, and nothing else owns it.
            timerfd: unsafe { File::from_raw_fd(fd) },
            at: AtomicU64::new(0),
            setting: Mutex::default(),
            stopped: AtomicBool::new(false),
        })
    }

    /// Ask after setting a key. Either this sees the reader's last alarm, or its next sees the key.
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
        // Zero would disarm it, and a 32-bit `time_t` ends early.
        let value = Duration::from_nanos(time.as_nanos().max(1));
        // SAFETY: zeros are a valid `itimerspec`.
        let mut when: libc::itimerspec = unsafe { mem::zeroed() };
        when.it_value.tv_sec = value.as_secs().min(i32::MAX as u64) as _;
        when.it_value.tv_nsec = value.subsec_nanos() as _;
        let fd = self.timerfd.as_raw_fd();
        // SAFETY: `when` is only read, and the old value may be null.
        if unsafe { libc::timerfd_settime(fd, libc::TFD_TIMER_ABSTIME, &when, ptr::null_mut()) } < 0
        {
            return Err(io::Error::last_os_error());
        }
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
        self.forget(Time::NEVER);
        let mut now = monotonic();
        let next = wheel
            .next_take()
            .min(timeout.map_or(Time::NEVER, |left| now + left));
        if next > now && !self.stopped.load(SeqCst) {
            self.bring_forward(next)?;
            (&self.timerfd).read_exact(&mut [0; 8])?;
            now = monotonic();
        }
        self.forget(Time::ZERO);
        wheel.take_at(now, buffer)
    }

    /// The timerfd may stay set, which at worst wakes the reader for nothing.
    fn forget(&self, at: Time) {
        let _setting = lock(&self.setting);
        self.at.store(at.as_nanos(), SeqCst);
    }
}
