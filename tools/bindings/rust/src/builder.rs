// SPDX-License-Identifier: MIT
//! Choosing what wheel to open.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io, mem};

use crate::clock::nanos;
use crate::handle::Handle;
use crate::jobs::JobWheel;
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

/// What a wheel file is opened for. The file's mode must allow it.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Access {
    /// Everything.
    #[default]
    ReadWrite,
    /// Looking at the wheel and listing its jobs. It never makes a missing file.
    ReadOnly,
    /// Putting and cancelling jobs, with no sight of their data.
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
    clock: Clock,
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
    /// forbidden or too old.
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
    /// `/run/tickwheel`. This needs the module, and never falls back to a local wheel.
    ///
    /// A missing file is made with these settings. One that exists must agree with those that were
    /// chosen, and keeps its own for the rest.
    pub fn file(mut self, path: impl AsRef<Path>) -> Builder {
        self.path = Some(path.as_ref().into());
        self
    }

    /// Whether to make a wheel file that is missing, as is the default.
    pub fn create(mut self, create: bool) -> Builder {
        self.must_exist = !create;
        self
    }

    /// The permissions of a new wheel file, less the umask. The default is `0o660`.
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
    /// - With [`Home::Kernel`] or a file: `NotFound` if the module, the mount or the file is
    ///   missing, `PermissionDenied` if that is forbidden, and `Unsupported` if the module is too old.
    /// - `AlreadyExists` if a file is another kind of wheel, or has other settings.
    pub fn open(&self) -> io::Result<Wheel> {
        self.open_kind(sys::KEYED).map(Wheel)
    }

    /// Open a wheel of jobs with these settings, failing as [`open`](Builder::open) does.
    pub fn open_jobs(&self) -> io::Result<JobWheel> {
        self.open_kind(sys::JOBS).map(JobWheel::new)
    }

    pub(crate) fn open_kind(&self, kind: u32) -> io::Result<Handle> {
        let mut config = sys::Config {
            size: mem::size_of::<sys::Config>() as u32,
            flags: kind | self.clock.flag(),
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
        let mode = self.mode.unwrap_or(0o660);
        // SAFETY: the path ends in a NUL, `config.size` is right, and the call stores a handle.
        let handle = unsafe {
            Handle::new(|tw| sys::tickwheel_open_path(c_path.as_ptr(), flags, mode, config, tw))
        };
        handle.map_err(|error| explain(error, Some(path)))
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
fn explain(error: io::Error, file: Option<&Path>) -> io::Error {
    use io::ErrorKind::{NotFound, Unsupported};

    let kind = error.kind();
    let (kind, cause) = match (error.raw_os_error().unwrap_or(0), file) {
        (libc::ENOENT | libc::ENODEV | libc::ENXIO, None) => (NotFound, "the module is not loaded"),
        (libc::ENODEV, Some(_)) => (NotFound, "it is not in a mounted tickwheel file system"),
        (libc::EACCES, None) => (kind, "no permission for /dev/tickwheel"),
        (libc::EPERM, _) => (kind, "the device or these settings are barred"),
        (libc::EOPNOTSUPP, _) => (Unsupported, "the module is too old for this kind of wheel"),
        (libc::EINVAL, _) => (kind, "tick, keys, slots or levels out of range"),
        (libc::EEXIST, _) => (kind, "it is another kind of wheel, or has other settings"),
        (_, Some(_)) => (kind, ""),
        (_, None) => return error,
    };
    let cause: &dyn fmt::Display = if cause.is_empty() { &error } else { &cause };
    let message = match file {
        Some(path) => format!("cannot open the wheel file {path:?}: {cause}"),
        None => format!("cannot open a tickwheel: {cause}"),
    };
    io::Error::new(kind, message)
}
