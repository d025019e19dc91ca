// SPDX-License-Identifier: MIT
//! A copy of a wheel's settings and counters.

use std::time::Duration;

use crate::{sys, Clock};

/// A wheel's settings and counters, from [`Wheel::info`](crate::Wheel::info).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The name, which need not be UTF-8. It is empty if the wheel has none.
    pub name: Vec<u8>,
    /// The number under which `tickwheel list` shows a wheel in the kernel.
    pub serial: u64,
    /// Whether it is a wheel file.
    pub is_file: bool,
    /// The clock that deadlines are on.
    pub clock: Clock,
    /// The resolution.
    pub tick: Duration,
    /// The number of keys, or the cap on the names of jobs.
    pub keys: u32,
    /// The slots in each level, after rounding.
    pub slots: u32,
    /// The number of levels.
    pub levels: u32,
    /// The memory that the wheel holds.
    pub memory_bytes: u64,
    /// The age of the oldest tick with work outstanding. It grows while the reader is behind.
    pub lag: Duration,
    /// How many tickets have been read.
    pub tickets: u64,
    /// How often the descriptor has turned readable.
    pub wakeups: u64,
}

impl Info {
    pub(crate) fn new(raw: &sys::Info) -> Info {
        Info {
            name: raw.name.into_iter().take_while(|&byte| byte != 0).collect(),
            serial: raw.serial,
            is_file: raw.features & sys::FEATURE_FILE != 0,
            clock: Clock::from_flags(raw.flags),
            tick: Duration::from_nanos(raw.tick_ns),
            keys: raw.max_timers as u32,
            slots: raw.slots,
            levels: raw.levels,
            memory_bytes: raw.memory_bytes,
            lag: Duration::from_nanos(raw.lag_ns),
            tickets: raw.events,
            wakeups: raw.wakeups,
        }
    }
}
