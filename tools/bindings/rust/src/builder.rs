// SPDX-License-Identifier: MIT
//! Choosing what wheel to open.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io, mem};

use crate::clock::nanos;
use crate::errors::{explain, keys_need_module};
use crate::handle::Handle;
use crate::jobs::JobWheel;
use crate::{sys, Clock, Wheel};

/// A wheel's backend: where it lives.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Home {
    /// In the tickwheel module. Processes can share the wheel, and operators can see it.
    Kernel,
    /// Inside this process, with no module or privilege. A forked child cannot use the wheel.
    Local,
    /// In `tickwheel serve`, which needs no module or privilege. Only a file of jobs can be there.
    Served,
}

/// Where a wheel file's bare name is looked up: `$TICKWHEEL_DIR`, or else `/run/tickwheel`.
pub fn directory() -> PathBuf {
    // SAFETY: the call gives a string that ends in a NUL, and that is copied at once.
    let directory = unsafe { CStr::from_ptr(sys::tickwheel_directory()) };
    OsStr::from_bytes(directory.to_bytes()).into()
}

impl fmt::Display for Home {
    /// Writes `kernel`, `local` or `served`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Home::Kernel => "kernel",
            Home::Local => "local",
            Home::Served => "served",
        })
    }
}

/// What a wheel file is opened for. The file's mode must allow it.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Access {
    /// Everything.
    #[default]
    ReadWrite,
    /// Reading the counters and listing the jobs. It never makes a missing file.
    ReadOnly,
    /// Putting, moving and cancelling jobs, but not reading their data.
    WriteOnly,
}

/// The settings of a wheel, from [`Wheel::builder`].
///
/// The defaults and ranges are in the project's `docs/limits.md`.
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `open` is called"]
pub struct Builder {
    name: Vec<u8>,
    home: Option<Home>,
    clock: Option<Clock>,
    tick_ns: Option<u64>,
    keys: Option<u32>,
    slots: Option<u32>,
    levels: Option<u32>,
    path: Option<PathBuf>,
    access: Access,
    must_exist: bool,
    mode: Option<u32>,
}

impl Builder {
    /// The name by which operators know the wheel: up to 31 bytes, with no NUL.
    pub fn name(mut self, name: impl AsRef<[u8]>) -> Builder {
        self.name = name.as_ref().to_vec();
        self
    }

    /// Insist on one backend. By default the wheel is in the kernel, unless the device is missing,
    /// forbidden or too old. A file is by default in whichever has its directory.
    pub fn home(mut self, home: Home) -> Builder {
        self.home = Some(home);
        self
    }

    /// The clock that deadlines are on. The default is [`Clock::Monotonic`], but a file of jobs is
    /// made on [`Clock::Realtime`], so that a date stays a date.
    pub fn clock(mut self, clock: Clock) -> Builder {
        self.clock = Some(clock);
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

    /// The cap on the names that a job wheel holds at once.
    pub fn max_jobs(self, jobs: u32) -> Builder {
        self.keys(jobs)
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

    /// Open a wheel file, whose timers outlive the process. A path with no slash is a name in
    /// [`directory`]. This needs the module, or for jobs `tickwheel serve`, and never falls back to
    /// a local wheel.
    ///
    /// A missing file is made with these settings. One that exists must agree with those that were
    /// chosen, and keeps its own for the rest. On a fresh mount with a journal, opening blocks until
    /// the replay has ended.
    pub fn file(mut self, path: impl AsRef<Path>) -> Builder {
        self.path = Some(path.as_ref().into());
        self
    }

    /// Whether to make a wheel file that is missing, as is the default.
    pub fn create(mut self, create: bool) -> Builder {
        self.must_exist = !create;
        self
    }

    /// The permissions of a new wheel file, less the umask. The default for keys is `0o660`. For
    /// jobs it is that if the umask lets the group write, and otherwise `0o600`.
    pub fn mode(mut self, mode: u32) -> Builder {
        self.mode = Some(mode);
        self
    }

    /// What to open a wheel file for.
    pub fn access(mut self, access: Access) -> Builder {
        self.access = access;
        self
    }

    /// Open a wheel of keys with these settings.
    ///
    /// # Errors
    ///
    /// - `InvalidInput` if a setting is out of range.
    /// - `PermissionDenied` if the tick or the number of keys is beyond the module's limits.
    /// - With [`Home::Kernel`] or a file: `NotFound` if the module, the mount, the server or the
    ///   file is missing, `PermissionDenied` if that is forbidden, and `Unsupported` if the module
    ///   is too old or the server is of another version.
    /// - `AlreadyExists` if a file is another kind of wheel, or has other settings.
    /// - `NotConnected` if a fresh mount's journal has had no writer for 10 s.
    pub fn open(&self) -> io::Result<Wheel> {
        self.open_kind(sys::KEYED).map(Wheel)
    }

    /// Open a wheel of jobs with these settings, failing as [`open`](Builder::open) does.
    ///
    /// A name with neither a [`file`](Builder::file) nor a [`home`](Builder::home) gives
    /// `InvalidInput`, since a name does not let other processes reach the wheel.
    pub fn open_jobs(&self) -> io::Result<JobWheel> {
        let flags = match (&self.path, self.clock) {
            (None, _) if !self.name.is_empty() && self.home.is_none() => {
                let name = String::from_utf8_lossy(&self.name);
                return Err(sys::invalid(format!(
                    "name({name:?}) would make a private wheel that no worker can reach; use \
                     JobWheel::open({name:?}) or file({name:?}), or give a home() if you mean that"
                )));
            }
            (None, _) => 0,
            (Some(_), Some(_)) => sys::FOLLOW,
            (Some(_), None) => sys::FOLLOW | sys::CLOCK_REALTIME | sys::ANY_CLOCK,
        };
        let handle = self.open_kind(sys::JOBS | flags)?;
        Ok(JobWheel::new(handle, self.path.as_deref()))
    }

    pub(crate) fn open_kind(&self, flags: u32) -> io::Result<Handle> {
        let mut config = sys::Config {
            size: mem::size_of::<sys::Config>() as u32,
            flags: flags | self.clock.unwrap_or_default().flag(),
            tick_ns: not_zero("tick", self.tick_ns)?,
            max_timers: not_zero("number of keys or jobs", self.keys)?.into(),
            slots: not_zero("number of slots", self.slots)?,
            levels: not_zero("number of levels", self.levels)?,
            ..sys::Config::default()
        };
        if let Some(path) = &self.path {
            return self.open_file(path, &config);
        }
        if self.name.len() >= sys::NAME_SIZE || self.name.contains(&0) {
            return Err(sys::invalid(
                "a wheel's name has at most 31 bytes, and no NUL",
            ));
        }
        config.name[..self.name.len()].copy_from_slice(&self.name);
        config.flags |= match self.home {
            Some(Home::Kernel) => 0,
            Some(Home::Local) => sys::LOCAL,
            Some(Home::Served) => return Err(sys::invalid("a served wheel needs a file()")),
            None => sys::FALLBACK,
        };
        // SAFETY: `config.size` is the size of `config`, and the call stores a handle.
        let handle = unsafe { Handle::new(|tw| sys::tickwheel_open(&config, tw)) };
        handle.map_err(|error| explain(error, None))
    }

    fn open_file(&self, path: &Path, config: &sys::Config) -> io::Result<Handle> {
        if self.home == Some(Home::Local) || !self.name.is_empty() {
            return Err(sys::invalid(
                "a wheel file is never local, and has the file's name",
            ));
        }
        let create = if self.must_exist { 0 } else { libc::O_CREAT };
        let flags = match self.access {
            Access::ReadWrite => libc::O_RDWR | create,
            Access::ReadOnly => libc::O_RDONLY,
            Access::WriteOnly => libc::O_WRONLY | create,
        };
        let c_path = CString::new(path.as_os_str().as_bytes())?;
        let mode = self.mode.unwrap_or_else(|| match config.flags & sys::JOBS {
            0 => 0o660,
            // SAFETY: the call takes no argument.
            _ => unsafe { sys::tickwheel_default_mode() },
        });
        // SAFETY: the path ends in a NUL, `config.size` is right, and the call stores a handle.
        let handle = unsafe {
            Handle::new(|tw| sys::tickwheel_open_path(c_path.as_ptr(), flags, mode, config, tw))
        };
        let mut handle = handle.map_err(|error| match error.raw_os_error() {
            Some(libc::EOPNOTSUPP) if config.flags & sys::JOBS == 0 => keys_need_module(path),
            _ => explain(error, Some(path)),
        })?;
        let info = handle.info()?;
        handle.is_served = info.features & sys::FEATURE_SERVED != 0;
        let home = handle.home();
        if self.home.unwrap_or(home) != home {
            let message =
                format!("the home of {path:?} is {home}; leave out home() to accept that");
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        }
        // The monotonic clock has no flag, so the library takes it to mean any clock.
        if self.clock == Some(Clock::Monotonic) && Clock::from_flags(info.flags) != Clock::Monotonic
        {
            return Err(explain(
                io::Error::from_raw_os_error(libc::EEXIST),
                Some(path),
            ));
        }
        Ok(handle)
    }
}

/// Refuse a setting of zero, which the library would read as its default.
fn not_zero<T: Default + PartialEq>(what: &str, setting: Option<T>) -> io::Result<T> {
    if setting == Some(T::default()) {
        return Err(sys::invalid(format!("a wheel's {what} cannot be zero")));
    }
    Ok(setting.unwrap_or_default())
}
