// SPDX-License-Identifier: MIT
//! Which timer is current: the thread's if it has one, or else the process's.

use std::borrow::Cow;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::sync::Mutex;
use std::{io, ptr};

use super::instant::monotonic;
use super::{lock, Timer};
use crate::{Time, Wheel};

/// The process's timer is borrowed, so that threads do not contend for its reference count.
pub(super) type Current = Cow<'static, Timer>;

/// The process's timer, as a leaked box, or null.
static GLOBAL: AtomicPtr<Timer> = AtomicPtr::new(ptr::null_mut());
/// This lock is held while `GLOBAL` is being filled in.
static INSTALLING: Mutex<()> = Mutex::new(());
static FORKS: AtomicU32 = AtomicU32::new(0);
/// Set once a thread has had its own timer, or the process a manual one. Few programs do either,
/// and the rest can skip the thread-local variable.
static OVERRIDDEN: AtomicBool = AtomicBool::new(false);

thread_local!(static THREAD: RefCell<Option<Timer>> = const { RefCell::new(None) });

#[inline]
fn global() -> Option<&'static Timer> {
    // SAFETY: a pointer that is not null is to a timer that is never freed or borrowed mutably, and
    // the load pairs with the store in `install`.
    unsafe { GLOBAL.load(Ordering::Acquire).as_ref() }
}

/// Return the process's timer, first making it with `make` if there is none.
#[cold]
fn install(make: impl FnOnce() -> io::Result<Timer>) -> io::Result<&'static Timer> {
    let _installing = lock(&INSTALLING);
    if let Some(timer) = global() {
        return Ok(timer);
    }
    let timer: &Timer = Box::leak(Box::new(make()?));
    OVERRIDDEN.fetch_or(timer.0.manual, Ordering::Relaxed);
    GLOBAL.store(timer as *const Timer as *mut Timer, Ordering::Release);
    Ok(timer)
}

#[inline]
fn with_thread_timer<T>(f: impl FnOnce(&Timer) -> T) -> Option<T> {
    if !OVERRIDDEN.load(Ordering::Relaxed) {
        return None;
    }
    THREAD
        .try_with(|timer| timer.borrow().as_ref().map(f))
        .unwrap_or(None)
}

fn replace_thread_timer(timer: &Timer) -> Option<Timer> {
    // Every sleep reads this cache line, so write it only once.
    if !OVERRIDDEN.load(Ordering::Relaxed) {
        OVERRIDDEN.store(true, Ordering::Relaxed);
    }
    THREAD.with(|own| own.replace(Some(timer.clone())))
}

#[inline]
fn try_current() -> io::Result<Current> {
    if let Some(timer) = with_thread_timer(Timer::clone) {
        return Ok(Cow::Owned(timer));
    }
    Ok(Cow::Borrowed(match global() {
        Some(timer) => timer,
        None => install(|| Timer::new(Wheel::builder().name("tokio").open()?))?,
    }))
}

#[inline]
#[track_caller]
pub(super) fn current() -> Current {
    try_current().expect("cannot start the default tickwheel timer")
}

/// The current timer's time. Asking for it opens no wheel.
#[inline]
pub(super) fn now() -> Time {
    if OVERRIDDEN.load(Ordering::Relaxed) {
        overridden_now()
    } else {
        monotonic()
    }
}

fn overridden_now() -> Time {
    with_thread_timer(Timer::time).unwrap_or_else(|| global().map_or_else(monotonic, Timer::time))
}

/// How many times this process and its ancestors have been forked since `watch_forks`.
#[inline]
pub(super) fn forks() -> u32 {
    FORKS.load(Ordering::Relaxed)
}

/// Have each forked child start with no timer. It would otherwise hand out the same keys of a
/// shared wheel as its parent.
pub(super) fn watch_forks() -> io::Result<()> {
    static WATCHING: Mutex<bool> = Mutex::new(false);

    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
        GLOBAL.store(ptr::null_mut(), Ordering::Relaxed);
    }

    let mut watching = lock(&WATCHING);
    if !*watching {
        // SAFETY: the handler only writes atomics, which is allowed in a forked child.
        crate::sys::check(-unsafe { libc::pthread_atfork(None, None, Some(in_child)) })?;
        *watching = true;
    }
    Ok(())
}

/// Keeps a timer current on this thread until it is dropped. From [`Timer::enter`].
#[derive(Debug)]
#[must_use = "the timer is current only while the guard lives"]
pub struct EnterGuard {
    previous: Option<Timer>,
    same_thread: PhantomData<*const ()>,
}

impl Drop for EnterGuard {
    fn drop(&mut self) {
        let _ = THREAD.try_with(|timer| timer.replace(self.previous.take()));
    }
}

impl Timer {
    /// The timer that a sleep made here would use. This starts the default timer if need be.
    ///
    /// ```
    /// println!("the timers are {}", tickwheel::time::Timer::current()?.home());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn current() -> io::Result<Timer> {
        try_current().map(Cow::into_owned)
    }

    /// Make this the timer of every thread that has none of its own, for the life of the process.
    ///
    /// # Errors
    ///
    /// `AlreadyExists` if the process has a timer. Call this before the first sleep or timeout.
    pub fn set_global_default(&self) -> io::Result<()> {
        let mut own = Some(self.clone());
        install(|| Ok(own.take().expect("it is taken only here")))?;
        match own {
            None => Ok(()),
            Some(_) => Err(io::Error::new(
                io::ErrorKind::AlreadyExists,
                "the process already has a default tickwheel timer",
            )),
        }
    }

    /// Make this the calling thread's timer. To give a runtime a timer of its own, call it from
    /// the runtime's `on_thread_start`, and on the thread that calls `block_on`.
    pub fn set_thread_default(&self) {
        replace_thread_timer(self);
    }

    /// Make this the calling thread's timer until the guard is dropped. Drop guards in the reverse
    /// order of their making.
    pub fn enter(&self) -> EnterGuard {
        EnterGuard {
            previous: replace_thread_timer(self),
            same_thread: PhantomData,
        }
    }
}
