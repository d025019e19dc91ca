// SPDX-License-Identifier: MIT
//! The declarations that the crate needs from `tickwheel.h` and `linux/tickwheel.h`.

use std::io;
use std::mem::size_of;
use std::os::raw::{c_char, c_int, c_uint};

use crate::{jobs::Counts, Ticket};

pub const NEVER: u64 = i64::MAX as u64;
pub const NAME_SIZE: usize = 32;

pub const CLOCK_BOOTTIME: u32 = 0x1;
pub const CLOCK_REALTIME: u32 = 0x2;
pub const CLOCK_MANUAL: u32 = 0x4;
pub const KEYED: u32 = 0x8;
pub const JOBS: u32 = 0x10;
#[cfg(feature = "tokio")]
pub const DRIVEN: u32 = 0x20;
pub const LOCAL: u32 = 0x400;
pub const FALLBACK: u32 = 0x800;
pub const ANY_CLOCK: u32 = 0x1000;
pub const FOLLOW: u32 = 0x2000;
#[cfg(feature = "tokio")]
pub const FOLLOW_NS: u64 = 100_000_000;
pub const ABSOLUTE: c_uint = 0x1;
pub const IF_NEW: c_uint = 0x4;
pub const ANY_DAY: c_uint = 0x8;
pub const IF_PARKED: c_uint = 0x10;
pub const NO_SYNC: c_uint = 0x4000;
pub const FEATURE_FILE: u32 = 0x20;
pub const FEATURE_SERVED: u32 = 0x200;

pub const JOB_NAME_MAX: usize = 255;
pub const JOB_DATA_MAX: usize = 4096;
pub const JOB_REASON_MAX: usize = 255;
pub const ADDED_NAME_SIZE: usize = 33;
pub const WHY_SIZE: usize = 256;
pub const JOB_DUE: u32 = 2;
pub const JOB_RUNNING: u32 = 3;
pub const JOB_PARKED: u32 = 4;
pub const JOB_OLDER: u32 = 0x4;
pub const JOB_NEWER: u32 = 0x8;
pub const JOB_FAILED: u32 = 0x10;
pub const CAUSE_DEATH: u32 = 1;
pub const CAUSE_CLOSE: u32 = 2;
pub const CAUSE_LEASE: u32 = 3;
pub const DEFAULT_BACKOFF_NS: u64 = 1_000_000_000;
pub const DEFAULT_ATTEMPTS: u32 = 10;
pub const NO_BACKOFF: u64 = NEVER - 1;
pub const JOURNAL_NONE: u32 = 0;
pub const JOURNAL_OK: u32 = 1;
pub const JOURNAL_NO_WRITER: u32 = 2;

#[repr(C)]
pub struct Handle {
    opaque: [u8; 0],
}

#[derive(Default)]
#[repr(C)]
pub struct Config {
    pub size: u32,
    pub flags: u32,
    pub tick_ns: u64,
    pub max_timers: u64,
    pub slots: u32,
    pub levels: u32,
    pub name: [u8; NAME_SIZE],
}

#[derive(Clone, Default)]
#[repr(C, align(8))]
pub struct Info {
    pub tick_ns: u64,
    pub max_timers: u64,
    pub slots: u32,
    pub levels: u32,
    pub flags: u32,
    pub features: u32,
    pub serial: u64,
    now_ns: u64,
    offset_ns: i64,
    map_size: u64,
    pub memory_bytes: u64,
    live: u64,
    due: u64,
    pub lag_ns: u64,
    ops: u64,
    pub events: u64,
    pub wakeups: u64,
    expiries: u64,
    visits: u64,
    max_slice: u64,
    lateness: [[u64; 25]; 2],
    late_sum_ns: [u64; 2],
    kicks: u64,
    pub name: [u8; NAME_SIZE],
    reserved: [u64; 5],
}

#[repr(C)]
pub struct Put {
    pub name: *const c_char,
    pub data: *const u8,
    pub data_size: usize,
    pub when_ns: u64,
    pub interval_ns: u64,
    pub max_delay_ns: u64,
    pub flags: u32,
    pub attempts: u32,
    pub count: u64,
    pub next_ns: u64,
    pub schedule: *const c_char,
    pub zone: *const c_char,
    pub reserved: [u64; if size_of::<usize>() == 8 { 4 } else { 5 }],
}

impl Put {
    pub fn empty() -> Put {
        // SAFETY: it holds only integers, and pointers that may be null.
        unsafe { std::mem::zeroed() }
    }
}

#[repr(C, align(8))]
pub struct Job {
    pub token: u64,
    pub deadline_ns: u64,
    pub interval_ns: u64,
    pub count: u64,
    next_ns: u64,
    pub lease_ns: u64,
    pub attempts: u32,
    pub state: u32,
    pub flags: u32,
    pub pid: i32,
    pub name_size: u32,
    pub data_size: u32,
    since_ns: u64,
    pub rule_size: u32,
    pub stamp: u32,
    reserved: u64,
    pub name: [u8; JOB_NAME_MAX + 1],
    pub data: [u8; JOB_DATA_MAX],
}

impl Job {
    pub fn empty() -> Job {
        // SAFETY: it holds only integers.
        unsafe { std::mem::zeroed() }
    }
}

#[repr(C, align(8))]
pub struct Failure {
    pub time_ns: u64,
    pub cause: u32,
    flags: u32,
    reserved: [u64; 2],
    pub reason: [u8; JOB_REASON_MAX + 1],
}

impl Failure {
    pub fn empty() -> Failure {
        // SAFETY: it holds only integers.
        unsafe { std::mem::zeroed() }
    }
}

#[repr(C)]
pub struct Policy {
    pub backoff_ns: u64,
    pub max_attempts: u32,
    pub reserved: [u32; 5],
}

#[derive(Default)]
#[repr(C, align(8))]
pub struct JournalInfo {
    pub state: u32,
    flags: u32,
    pub error: u32,
    padding: u32,
    pub lag_ns: u64,
    pub commits: u64,
    pub store_bytes: u64,
    reserved: [u64; 3],
}

const _: () = assert!(size_of::<JournalInfo>() == 64);
const _: () = assert!(size_of::<Put>() == 120 || size_of::<usize>() != 8);
const _: () = assert!(size_of::<Job>() == 4448);
const _: () = assert!(size_of::<Failure>() == 288);
const _: () = assert!(size_of::<Policy>() == 32);
const _: () = assert!(size_of::<Counts>() == 192);
const _: () = assert!(size_of::<Config>() == 64);
const _: () = assert!(size_of::<Info>() == 640);
const _: () = assert!(size_of::<Ticket>() == 16);

extern "C" {
    pub fn tickwheel_open(config: *const Config, tw: *mut *mut Handle) -> c_int;
    pub fn tickwheel_open_path(
        path: *const c_char,
        oflag: c_int,
        mode: libc::mode_t,
        config: *const Config,
        tw: *mut *mut Handle,
    ) -> c_int;
    pub fn tickwheel_directory() -> *const c_char;
    pub fn tickwheel_default_mode() -> libc::mode_t;
    pub fn tickwheel_adopt(fd: c_int, flags: c_uint, tw: *mut *mut Handle) -> c_int;
    pub fn tickwheel_close(tw: *mut Handle);
    pub fn tickwheel_fd(tw: *const Handle) -> c_int;
    pub fn tickwheel_is_local(tw: *const Handle) -> c_int;
    pub fn tickwheel_trim(tw: *mut Handle) -> c_int;
    pub fn tickwheel_get_info(tw: *mut Handle, info: *mut Info) -> c_int;
    pub fn tickwheel_now(tw: *mut Handle) -> u64;
    pub fn tickwheel_advance(tw: *mut Handle, ns: u64, flags: c_uint) -> c_int;
    pub fn tickwheel_interrupt(tw: *mut Handle) -> c_int;
    pub fn tickwheel_key_set(tw: *mut Handle, key: u32, deadline_ns: u64) -> c_int;
    pub fn tickwheel_key_clear(tw: *mut Handle, key: u32) -> c_int;
    pub fn tickwheel_key_get(tw: *mut Handle, key: u32, deadline_ns: *mut u64) -> c_int;
    pub fn tickwheel_key_prefetch(tw: *mut Handle, keys: *const u32, count: usize);
    pub fn tickwheel_key_wait(
        tw: *mut Handle,
        tickets: *mut Ticket,
        count: usize,
        timeout_ns: i64,
    ) -> c_int;
    pub fn tickwheel_key_claim(tw: *mut Handle, ticket: *const Ticket, next_ns: u64) -> c_int;
    pub fn tickwheel_key_rescan(tw: *mut Handle) -> c_int;
    #[cfg(feature = "tokio")]
    pub fn tickwheel_key_next(tw: *mut Handle) -> u64;
    #[cfg(feature = "tokio")]
    pub fn tickwheel_key_take_at(
        tw: *mut Handle,
        now_ns: u64,
        tickets: *mut Ticket,
        count: usize,
    ) -> c_int;
    pub fn tickwheel_job_put(tw: *mut Handle, put: *const Put) -> c_int;
    pub fn tickwheel_job_add(tw: *mut Handle, put: *const Put, name: *mut u8) -> c_int;
    pub fn tickwheel_job_take(
        tw: *mut Handle,
        job: *mut Job,
        lease_ns: u64,
        timeout_ns: i64,
    ) -> c_int;
    pub fn tickwheel_job_done(tw: *mut Handle, job: *const Job) -> c_int;
    pub fn tickwheel_job_fail(
        tw: *mut Handle,
        job: *const Job,
        reason: *const c_char,
        policy: *const Policy,
        wait_ns: *mut u64,
    ) -> c_int;
    pub fn tickwheel_job_park_if_spent(
        tw: *mut Handle,
        job: *const Job,
        policy: *const Policy,
    ) -> c_int;
    pub fn tickwheel_job_snooze(tw: *mut Handle, job: *const Job, ns: u64, flags: c_uint) -> c_int;
    pub fn tickwheel_job_retry_for(
        tw: *mut Handle,
        job: *const Job,
        reason: *const c_char,
        ns: u64,
        flags: c_uint,
    ) -> c_int;
    pub fn tickwheel_job_renew(tw: *mut Handle, job: *const Job, lease_ns: u64) -> c_int;
    pub fn tickwheel_job_cancel_with(tw: *mut Handle, name: *const c_char, flags: c_uint) -> c_int;
    pub fn tickwheel_job_move(
        tw: *mut Handle,
        name: *const c_char,
        ns: u64,
        flags: c_uint,
    ) -> c_int;
    pub fn tickwheel_job_rerun(
        tw: *mut Handle,
        name: *const c_char,
        ns: u64,
        flags: c_uint,
    ) -> c_int;
    pub fn tickwheel_job_cancel_listed(tw: *mut Handle, job: *const Job, flags: c_uint) -> c_int;
    pub fn tickwheel_job_rerun_listed(
        tw: *mut Handle,
        job: *const Job,
        ns: u64,
        flags: c_uint,
    ) -> c_int;
    pub fn tickwheel_job_pause(tw: *mut Handle, paused: c_int, flags: c_uint) -> c_int;
    pub fn tickwheel_schedule_next(
        rule: *const c_char,
        zone: *const c_char,
        after_ns: u64,
        next_ns: *mut u64,
        why: *mut u8,
    ) -> c_int;
    pub fn tickwheel_job_get_failure(
        tw: *mut Handle,
        name: *const c_char,
        failure: *mut Failure,
    ) -> c_int;
    pub fn tickwheel_job_get(tw: *mut Handle, name: *const c_char, job: *mut Job) -> c_int;
    pub fn tickwheel_job_list(
        tw: *mut Handle,
        cursor: *mut u64,
        jobs: *mut Job,
        count: usize,
    ) -> c_int;
    pub fn tickwheel_job_get_info(tw: *mut Handle, info: *mut Counts) -> c_int;
    pub fn tickwheel_job_sync(tw: *mut Handle) -> c_int;
    pub fn tickwheel_job_get_journal(tw: *mut Handle, info: *mut JournalInfo) -> c_int;
}

/// The library returns a count, or a negative errno.
#[inline]
pub fn check(result: c_int) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result))
}

pub fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}
