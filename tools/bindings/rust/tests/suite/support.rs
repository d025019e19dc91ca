// SPDX-License-Identifier: MIT
//! What the tests share.

use std::future::Future;
use std::pin::Pin;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};
use std::{env, fs, process};

use tickwheel::time::{EnterGuard, Timer};
use tickwheel::{Builder, Clock, Home, Wheel};

/// A time limit that only a hang reaches.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "a wait never ended");
        thread::sleep(ms(5));
    }
}

/// The backend that a wheel gets if it insists on none.
pub fn default_home() -> Home {
    let mut options = fs::OpenOptions::new();
    match options.read(true).write(true).open("/dev/tickwheel") {
        Ok(_) => Home::Kernel,
        Err(_) => Home::Local,
    }
}

/// The backend under test.
pub fn home() -> Home {
    match env::var("TW_HOME").as_deref() {
        Ok("local") => Home::Local,
        Ok("served") => Home::Served,
        Ok(_) => Home::Kernel,
        Err(_) => default_home(),
    }
}

/// A served wheel is always a file, so each of those builders gets a new name.
pub fn real() -> Builder {
    static FILES: AtomicUsize = AtomicUsize::new(0);

    let builder = Wheel::builder().home(home());
    if home() != Home::Served {
        return builder;
    }
    let number = FILES.fetch_add(1, Ordering::Relaxed);
    builder.file(format!("rust-{}-{number}", process::id()))
}

pub fn manual() -> Builder {
    real().clock(Clock::Manual)
}

/// A timer on a wheel from `builder`, current on this thread.
pub fn enter(builder: Builder) -> (Timer, EnterGuard) {
    let timer = Timer::new(builder.open().unwrap()).unwrap();
    let guard = timer.enter();
    (timer, guard)
}

/// Stands in for a task, and counts how often it is woken.
pub struct Task {
    owner: ThreadId,
    wakers: Mutex<Vec<ThreadId>>,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wakers.lock().unwrap().push(thread::current().id());
    }
}

impl Task {
    pub fn new() -> Arc<Task> {
        Arc::new(Task {
            owner: thread::current().id(),
            wakers: Mutex::default(),
        })
    }

    pub fn wakes(&self) -> usize {
        self.wakers.lock().unwrap().len()
    }

    pub fn wakes_by_owner(&self) -> usize {
        let wakers = self.wakers.lock().unwrap();
        wakers.iter().filter(|&&id| id == self.owner).count()
    }

    pub fn run<T>(self: &Arc<Self>, f: impl FnOnce(&mut Context<'_>) -> T) -> T {
        f(&mut Context::from_waker(&Waker::from(self.clone())))
    }

    pub fn poll<F: Future + Unpin>(self: &Arc<Self>, future: &mut F) -> Poll<F::Output> {
        self.run(|cx| Pin::new(future).poll(cx))
    }
}

/// Await `$wait`, which is always ready, many times, and assert that another task gets to run.
macro_rules! assert_yields {
    ($wait:expr) => {
        let other = tokio::spawn(async {});
        for _ in 0..300 {
            let _ = $wait.await;
        }
        assert!(other.is_finished(), "{} starves", stringify!($wait));
    };
}
pub(crate) use assert_yields;

/// Await `future`, and fail if it hangs. Tokio's timer is polled first, so that its wake-up cannot
/// hide a lost one.
#[allow(unknown_lints, clippy::incompatible_msrv)] // for what tokio's own macro expands to
pub async fn patiently<F: Future>(future: F) -> F::Output {
    tokio::select! {
        biased;
        () = tokio::time::sleep(PATIENCE) => panic!("a wait never ended"),
        output = future => output,
    }
}

/// Awaits a `poll` function.
pub struct PollFn<F>(pub F);

impl<T, F: FnMut(&mut Context<'_>) -> Poll<T> + Unpin> Future for PollFn<F> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        (self.0)(cx)
    }
}

/// Run the test called `name` in a process of its own, with `body` as its body.
pub fn alone(name: &str, body: impl FnOnce()) {
    if env::var_os("TW_ALONE").is_some() {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command
        .args(["--include-ignored", "--exact", name])
        .env("TW_ALONE", "1");
    let output = output.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
