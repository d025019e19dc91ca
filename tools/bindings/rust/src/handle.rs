// SPDX-License-Identifier: MIT
//! The library's handle, and the calls that every kind of wheel has.

use std::os::raw::c_int;
use std::os::unix::io::{AsRawFd, BorrowedFd, RawFd};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fmt, io, ptr};

use crate::clock::nanos;
use crate::sys::{self, check};
use crate::{Home, Time};

/// The library's handle, which stays open until this is dropped.
pub struct Handle {
    raw: *mut sys::Handle,
    pub is_served: bool,
    crashes: AtomicUsize,
}

// SAFETY: the library ties a handle to no thread.
unsafe impl Send for Handle {}
// SAFETY: the library lets threads share a handle for all calls but closing it and trimming a local
// wheel. Those two need `&mut` here.
unsafe impl Sync for Handle {}

impl Handle {
    /// # Safety
    ///
    /// If `open` succeeds, it must have stored a new handle.
    pub unsafe fn new(open: impl FnOnce(&mut *mut sys::Handle) -> c_int) -> io::Result<Handle> {
        let mut raw = ptr::null_mut();
        check(open(&mut raw))?;
        Ok(Handle {
            raw,
            is_served: false,
            crashes: AtomicUsize::new(0),
        })
    }

    #[inline]
    pub fn raw(&self) -> *mut sys::Handle {
        self.raw
    }

    pub fn home(&self) -> Home {
        // SAFETY: the handle is open.
        match unsafe { sys::tickwheel_is_local(self.raw) } {
            0 if self.is_served => Home::Served,
            0 => Home::Kernel,
            _ => Home::Local,
        }
    }

    pub fn info(&self) -> io::Result<sys::Info> {
        let mut raw = sys::Info::default();
        // SAFETY: the handle is open, and `raw` has the layout that the ABI pins.
        check(unsafe { sys::tickwheel_get_info(self.raw, &mut raw) })?;
        Ok(raw)
    }

    #[inline]
    pub fn now(&self) -> Time {
        // SAFETY: the handle is open.
        Time::from_nanos(unsafe { sys::tickwheel_now(self.raw) })
    }

    pub fn interrupt(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { sys::tickwheel_interrupt(self.raw) }).map(drop)
    }

    pub fn move_clock(&self, ns: u64, flags: u32) -> io::Result<()> {
        // SAFETY: the handle is open.
        let result = unsafe { sys::tickwheel_advance(self.raw, ns, flags) };
        match -result {
            libc::EOPNOTSUPP => Err(not_manual()),
            libc::EINVAL => Err(sys::invalid("the manual clock cannot go back")),
            libc::EOVERFLOW => Err(sys::invalid("the manual clock cannot go that far")),
            _ => check(result).map(drop),
        }
    }

    /// Sync a job wheel, and return the library's result.
    pub fn sync(&self) -> c_int {
        // SAFETY: the handle is open.
        let result = unsafe { sys::tickwheel_job_sync(self.raw) };
        if result == -libc::ECONNRESET {
            self.crashes.fetch_add(1, Ordering::SeqCst);
        }
        result
    }

    /// How many syncs have reported a server's crash. The library tells only one sync of each,
    /// though it concerns every task that had a change outstanding. So a task compares this count
    /// before its change and after its sync.
    pub fn crashes(&self) -> usize {
        self.crashes.load(Ordering::SeqCst)
    }

    /// The descriptor to poll. A served wheel makes it at the first call, and that can fail.
    pub fn try_fd(&self) -> io::Result<BorrowedFd<'_>> {
        let fd = check(self.as_raw_fd())? as RawFd;
        // SAFETY: the handle keeps its descriptor open until `drop`, which the borrow holds off.
        Ok(unsafe { BorrowedFd::borrow_raw(fd) })
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.try_fd().expect("cannot make the wheel's descriptor")
    }
}

pub fn not_manual() -> io::Error {
    io::Error::new(
        io::ErrorKind::Unsupported,
        "only a manual clock can be moved",
    )
}

/// A wait's timeout as the library takes it.
pub fn timeout_ns(timeout: Option<Duration>) -> i64 {
    timeout.map_or(-1, |timeout| nanos(timeout) as i64)
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and nothing can use it after this.
        unsafe { sys::tickwheel_close(self.raw) }
    }
}

impl AsRawFd for Handle {
    fn as_raw_fd(&self) -> RawFd {
        // SAFETY: the handle is open.
        unsafe { sys::tickwheel_fd(self.raw) }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Asking a served wheel for its descriptor would make one.
        if self.is_served {
            return write!(f, "{}", self.home());
        }
        write!(f, "{}, fd {}", self.home(), self.as_raw_fd())
    }
}
