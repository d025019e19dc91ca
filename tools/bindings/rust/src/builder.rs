// SPDX-License-Identifier: MIT
//! Choosing what wheel to open.

use std::time::Duration;
use std::{fmt, io, mem};

use crate::clock::nanos;
use crate::{sys, Clock, Wheel};

/// A wheel's backend: where it lives.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Home {
    /// In the tickwheel module. Processes can share the wheel, and operators can see it.
    Kernel,
    /// Inside this process, with no module or privilege. A forked child cannot use the wheel.
    Local,
}

impl fmt::Display for Home {
    /// Writes `kernel` or `local`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Home::Kernel => "kernel",
            Home::Local => "local",
        })
    }
}

/// The settings of a wheel, from [`Wheel::builder`].
///
/// The defaults and ranges are in the project's `docs/limits.md`.
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `open` is called"]
pub struct Builder {
    name: Vec<u8>,
    home: Option<Home>,
    clock: Clock,
    tick_ns: Option<u64>,
    keys: Option<u32>,
    slots: Option<u32>,
    levels: Option<u32>,
}

impl Builder {
    /// The name by which operators know the wheel: up to 31 bytes, with no NUL.
    pub fn name(mut self, name: impl AsRef<[u8]>) -> Builder {
        self.name = name.as_ref().to_vec();
        self
    }

    /// Insist on one backend. By default the wheel is in the kernel, unless the device is missing,
    /// forbidden or too old for keys.
    pub fn home(mut self, home: Home) -> Builder {
        self.home = Some(home);
        self
    }

    /// The clock that deadlines are on.
    pub fn clock(mut self, clock: Clock) -> Builder {
        self.clock = clock;
        self
    }

    /// The resolution. A key is due at the first tick at or after its deadline.
    pub fn tick(mut self, tick: Duration) -> Builder {
        self.tick_ns = Some(nanos(tick));
        self
    }

    /// The number of keys, which run from 0 to `keys - 1`. A key takes memory only once it is used.
    pub fn keys(mut self, keys: u32) -> Builder {
        self.keys = Some(keys);
        self
    }

    /// The slots in each level of the wheel, rounded up to a power of two.
    pub fn slots(mut self, slots: u32) -> Builder {
        self.slots = Some(slots);
        self
    }

    /// The levels: 1 for a hashed wheel, more for a hierarchical one.
    pub fn levels(mut self, levels: u32) -> Builder {
        self.levels = Some(levels);
        self
    }

    /// Open a wheel with these settings.
    ///
    /// # Errors
    ///
    /// - `InvalidInput` if a setting is out of range.
    /// - `PermissionDenied` if the tick or the number of keys is beyond the module's limits.
    /// - With [`Home::Kernel`]: `NotFound` if the module is not loaded, `PermissionDenied` if the
    ///   device is forbidden, and `Unsupported` if the module has no keyed wheels.
    pub fn open(&self) -> io::Result<Wheel> {
        let home = match self.home {
            Some(Home::Kernel) => 0,
            Some(Home::Local) => sys::LOCAL,
            None => sys::FALLBACK,
        };
        let mut config = sys::Config {
            size: mem::size_of::<sys::Config>() as u32,
            flags: sys::KEYED | home | self.clock.flag(),
            tick_ns: not_zero("tick", self.tick_ns)?,
            max_timers: not_zero("number of keys", self.keys)?.into(),
            slots: not_zero("number of slots", self.slots)?,
            levels: not_zero("number of levels", self.levels)?,
            ..sys::Config::default()
        };
        if self.name.len() >= sys::NAME_SIZE || self.name.contains(&0) {
            return Err(sys::invalid(
                "a wheel's name has at most 31 bytes, and no NUL",
            ));
        }
        config.name[..self.name.len()].copy_from_slice(&self.name);
        Wheel::open(&config).map_err(explain)
    }
}

/// To the library zero means the default, which is not what a caller who wrote it asked for.
fn not_zero<T: Default + PartialEq>(what: &str, setting: Option<T>) -> io::Result<T> {
    if setting == Some(T::default()) {
        return Err(sys::invalid(format!("a wheel's {what} cannot be zero")));
    }
    Ok(setting.unwrap_or_default())
}

/// A bare "No such file or directory" would not tell anyone to load the module.
fn explain(error: io::Error) -> io::Error {
    use io::ErrorKind::{InvalidInput, NotFound, PermissionDenied, Unsupported};

    let (kind, cause) = match error.raw_os_error() {
        Some(libc::ENOENT | libc::ENODEV | libc::ENXIO) => (NotFound, "the module is not loaded"),
        Some(libc::EACCES) => (PermissionDenied, "no permission for /dev/tickwheel"),
        Some(libc::EPERM) => (PermissionDenied, "the device or these settings are barred"),
        Some(libc::EOPNOTSUPP) => (Unsupported, "the module has no keyed wheels"),
        Some(libc::EINVAL) => (InvalidInput, "tick, keys, slots or levels out of range"),
        _ => return error,
    };
    io::Error::new(kind, format!("cannot open a tickwheel: {cause}"))
}
