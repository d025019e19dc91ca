// SPDX-License-Identifier: MIT
//! A timerfd on the monotonic clock.

use std::fs::File;
use std::os::raw::c_int;
use std::os::unix::io::{AsRawFd, FromRawFd};
use std::time::Duration;
use std::{io, mem, ptr};

pub fn create() -> io::Result<File> {
    // SAFETY: the call takes no pointer.
    let fd = unsafe { libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_CLOEXEC) };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// Have `timerfd` fire once: after `ns`, or at that time if `flags` has `TFD_TIMER_ABSTIME`.
pub fn set(timerfd: &File, ns: u64, flags: c_int) -> io::Result<()> {
    // Zero would disarm the timer, and a 32-bit `time_t` cannot hold every value.
    let value = Duration::from_nanos(ns.max(1));
    // SAFETY: zeros are a valid `itimerspec`.
    let mut when: libc::itimerspec = unsafe { mem::zeroed() };
    when.it_value.tv_sec = value.as_secs().min(i32::MAX as u64) as _;
    when.it_value.tv_nsec = value.subsec_nanos() as _;
    // SAFETY: `when` is only read, and the old value may be null.
    if unsafe { libc::timerfd_settime(timerfd.as_raw_fd(), flags, &when, ptr::null_mut()) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
