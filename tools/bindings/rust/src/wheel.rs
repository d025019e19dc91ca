// SPDX-License-Identifier: MIT
//! The safe interface to keys.

use std::os::raw::c_int;
use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};
use std::time::Duration;
use std::{fmt, io};

use crate::clock::nanos;
use crate::handle::{timeout_ns, Handle};
use crate::sys::{self, check};
use crate::{Builder, Home, Info, Time};

/// An offer of a key that is due. It may be stale or repeated: act only if [`Wheel::claim`] agrees.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Ticket {
    deadline_ns: u64,
    key: u32,
    flags: u32,
}

impl Ticket {
    /// A ticket for a deadline that you know, with which to renew or end a lease.
    #[inline]
    pub const fn new(key: u32, deadline: Time) -> Ticket {
        Ticket {
            deadline_ns: deadline.as_nanos(),
            key,
            flags: 0,
        }
    }

    /// The key that was found due.
    #[inline]
    pub const fn key(&self) -> u32 {
        self.key
    }

    /// The deadline that the key had then.
    #[inline]
    pub const fn deadline(&self) -> Time {
        Time::from_nanos(self.deadline_ns)
    }
}

impl PartialEq for Ticket {
    fn eq(&self, other: &Ticket) -> bool {
        (self.key, self.deadline_ns) == (other.key, other.deadline_ns)
    }
}

impl Eq for Ticket {}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket")
            .field("key", &self.key)
            .field("deadline", &self.deadline())
            .finish()
    }
}

/// A table with one deadline for each key, at first none.
///
/// Threads may share a wheel. [`set`](Wheel::set), [`clear`](Wheel::clear), [`get`](Wheel::get) and
/// [`claim`](Wheel::claim) take no lock, and as a rule make no system call. Their writes have
/// release ordering, and `get` and `claim` have acquire ordering. A key out of range gives
/// `InvalidInput`.
///
/// The descriptor ([`AsFd`]) polls readable while a ticket is waiting, and sometimes with none.
/// When it does, call [`wait`](Wheel::wait) with a zero timeout until that gives no ticket.
#[derive(Debug)]
pub struct Wheel(pub(crate) Handle);

impl Wheel {
    /// Open a wheel with the default settings, failing as [`Builder::open`] does.
    pub fn new() -> io::Result<Wheel> {
        Wheel::builder().open()
    }

    /// Start from the default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Take over the descriptor of a wheel in the kernel, such as one that another process passed
    /// on. Due keys that its last holder left unclaimed are offered again.
    ///
    /// # Errors
    ///
    /// Fails, and closes `fd`, if that is not a keyed wheel in the kernel.
    pub fn adopt(fd: OwnedFd) -> io::Result<Wheel> {
        // SAFETY: `fd` is open and ours to give away, and the call stores a handle.
        let handle = unsafe { Handle::new(|tw| sys::tickwheel_adopt(fd.as_raw_fd(), 0, tw)) }?;
        // The handle owns the descriptor now.
        let _ = fd.into_raw_fd();
        if handle.info()?.flags & sys::KEYED == 0 {
            return Err(sys::invalid("the descriptor's wheel has no keys"));
        }
        Ok(Wheel(handle))
    }

    /// The wheel's backend.
    pub fn home(&self) -> Home {
        self.0.home()
    }

    /// The settings in force, and the counters.
    pub fn info(&self) -> io::Result<Info> {
        self.0.info().map(|raw| Info::new(&raw))
    }

    /// The time on the wheel's clock.
    #[inline]
    pub fn now(&self) -> Time {
        self.0.now()
    }

    /// Replace the key's deadline, and tell whether it had one. A deadline that has passed is due
    /// by the next tick.
    #[inline]
    pub fn set(&self, key: u32, deadline: Time) -> io::Result<bool> {
        // SAFETY: the handle is open, and the library checks the key.
        let result = unsafe { sys::tickwheel_key_set(self.0.raw(), key, deadline.as_nanos()) };
        check_key(key, result)
    }

    /// Remove the key's deadline, and tell whether it had one.
    #[inline]
    pub fn clear(&self, key: u32) -> io::Result<bool> {
        // SAFETY: the handle is open, and the library checks the key.
        let result = unsafe { sys::tickwheel_key_clear(self.0.raw(), key) };
        check_key(key, result)
    }

    /// The key's deadline. One that is due stays until it is claimed, set or cleared.
    #[inline]
    pub fn get(&self, key: u32) -> io::Result<Option<Time>> {
        let mut deadline = sys::NEVER;
        // SAFETY: the handle is open, the library checks the key, and `deadline` can be written.
        let result = unsafe { sys::tickwheel_key_get(self.0.raw(), key, &mut deadline) };
        check_key(key, result)?;
        Ok((deadline < sys::NEVER).then(|| Time::from_nanos(deadline)))
    }

    /// If the key still holds the ticket's deadline, replace it by `next` and return `true`. For
    /// each deadline exactly one claim, clear or set wins.
    ///
    /// `next` is `None` for a one-shot, and the ticket's deadline plus an interval for a period.
    /// For a lease it is the lease's end: the key falls due again unless its holder claims that.
    #[inline]
    pub fn claim(&self, ticket: &Ticket, next: Option<Time>) -> io::Result<bool> {
        let next = next.unwrap_or(Time::NEVER).as_nanos();
        // SAFETY: the handle is open, `Ticket` has the C layout, and the library checks its key.
        let result = unsafe { sys::tickwheel_key_claim(self.0.raw(), ticket, next) };
        check_key(ticket.key, result)
    }

    /// Start fetching keys that are about to be used, so that their cache misses overlap.
    #[inline]
    pub fn prefetch(&self, keys: &[u32]) {
        // SAFETY: the handle is open, the slice is only read, and a prefetch cannot fault.
        unsafe { sys::tickwheel_key_prefetch(self.0.raw(), keys.as_ptr(), keys.len()) }
    }

    /// Fill the start of `buffer` with tickets and return that part. No ticket comes early.
    ///
    /// Waits for the first ticket for up to `timeout` of real time, or for ever with `None`. The
    /// result is empty after the timeout, or after [`interrupt`](Wheel::interrupt).
    ///
    /// # Errors
    ///
    /// `Interrupted` if a signal handler ran, and `InvalidInput` if `buffer` is empty.
    pub fn wait<'a>(
        &self,
        buffer: &'a mut [Ticket],
        timeout: Option<Duration>,
    ) -> io::Result<&'a [Ticket]> {
        let timeout = timeout_ns(timeout);
        // SAFETY: the handle is open, the library writes only within `buffer`, and any bytes are a
        // valid `Ticket`.
        let result = unsafe {
            sys::tickwheel_key_wait(self.0.raw(), buffer.as_mut_ptr(), buffer.len(), timeout)
        };
        if result == -libc::ECANCELED {
            return Ok(&[]);
        }
        Ok(&buffer[..check(result)?])
    }

    /// End one [`wait`](Wheel::wait), or the next if none is in progress. Calls do not add up.
    pub fn interrupt(&self) -> io::Result<()> {
        self.0.interrupt()
    }

    /// Offer every due key again, as is needed after tickets were dropped unclaimed.
    pub fn rescan(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { sys::tickwheel_key_rescan(self.0.raw()) }).map(drop)
    }

    /// Give back the memory that holds no deadline.
    pub fn trim(&mut self) -> io::Result<()> {
        // SAFETY: the handle is open, and `&mut self` keeps other calls from overlapping.
        check(unsafe { sys::tickwheel_trim(self.0.raw()) }).map(drop)
    }

    /// Move the manual clock on by `duration`. All that is then due can be taken at once.
    ///
    /// # Errors
    ///
    /// `Unsupported` on any other clock, and `InvalidInput` if the clock would reach
    /// [`Time::NEVER`].
    pub fn advance(&self, duration: Duration) -> io::Result<()> {
        self.0.move_clock(nanos(duration), 0)
    }

    /// Move the manual clock to `time`, as [`advance`](Wheel::advance) does. It cannot go back.
    pub fn advance_to(&self, time: Time) -> io::Result<()> {
        self.0.move_clock(time.as_nanos(), sys::ABSOLUTE)
    }
}

/// The calls that only `time::Timer` needs.
#[cfg(feature = "tokio")]
impl Wheel {
    /// Open a local, driven wheel with the settings of `info`. It has no descriptor, so it must not
    /// reach the crate's user.
    pub(crate) fn driven_like(info: &Info) -> io::Result<Wheel> {
        let builder = Wheel::builder().home(Home::Local).name(&info.name);
        let builder = builder.tick(info.tick).keys(info.keys);
        let builder = builder.slots(info.slots).levels(info.levels);
        builder.open_kind(sys::KEYED | sys::DRIVEN).map(Wheel)
    }

    /// The time by which to call `take_at`.
    pub(crate) fn next_take(&self) -> Time {
        // SAFETY: the handle is open.
        Time::from_nanos(unsafe { sys::tickwheel_key_next(self.0.raw()) })
    }

    pub(crate) fn take_at<'a>(
        &self,
        now: Time,
        buffer: &'a mut [Ticket],
    ) -> io::Result<&'a [Ticket]> {
        let (now, tickets, room) = (now.as_nanos(), buffer.as_mut_ptr(), buffer.len());
        // SAFETY: the handle is open, and the library writes only within `buffer`.
        let count = check(unsafe { sys::tickwheel_key_take_at(self.0.raw(), now, tickets, room) })?;
        Ok(&buffer[..count])
    }

    /// Trim a wheel that other threads are using, where its backend allows that.
    pub(crate) fn trim_shared(&self) {
        if self.home() == Home::Kernel {
            // SAFETY: the handle is open, and in the kernel a trim may overlap other calls.
            unsafe { sys::tickwheel_trim(self.0.raw()) };
        }
    }
}

#[inline]
fn check_key(key: u32, result: c_int) -> io::Result<bool> {
    #[cold]
    fn error(key: u32, errno: c_int) -> io::Error {
        match errno {
            libc::ERANGE => sys::invalid(format!("the wheel has no key {key}")),
            _ => io::Error::from_raw_os_error(errno),
        }
    }

    if result < 0 {
        return Err(error(key, -result));
    }
    Ok(result > 0)
}

impl AsRawFd for Wheel {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

impl AsFd for Wheel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.fd()
    }
}
