// SPDX-License-Identifier: MIT
//! A server that restarts, crashes or refuses. These tests need the command on the `PATH`.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, process, thread};

use libc::{SIGKILL, SIGSTOP, SIGTERM};
use tickwheel::jobs::{JobWheel, JournalError, JournalErrorKind};
use tickwheel::Wheel;
use tokio::time::timeout;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

struct Server {
    directory: PathBuf,
    process: Option<Child>,
}

impl Server {
    fn new(test: &str) -> (Server, JobWheel) {
        let directory = env::temp_dir().join(format!("rust-{test}-{}", process::id()));
        let process = None;
        let mut server = Server { directory, process };
        let jobs = server.start();
        (server, jobs)
    }

    /// Start the server, and open its wheel anew.
    fn start(&mut self) -> JobWheel {
        let mut command = Command::new("tickwheel");
        self.process = Some(command.arg("serve").arg(&self.directory).spawn().unwrap());
        let open = || JobWheel::open(self.directory.join("jobs"));
        until(|| open().is_ok());
        open().unwrap()
    }

    /// Send a signal, and wait until the server has ended or is suspended.
    fn signal(&mut self, signal: i32) {
        let process = self.process.as_mut().unwrap();
        // SAFETY: the call takes only numbers.
        assert_eq!(unsafe { libc::kill(process.id() as i32, signal) }, 0);
        if signal == SIGSTOP {
            let stat = format!("/proc/{}/stat", process.id());
            until(|| fs::read_to_string(&stat).unwrap().contains(") T "));
        } else {
            process.wait().unwrap();
        }
    }

    fn restart(&mut self, signal: i32) -> JobWheel {
        self.signal(signal);
        self.start()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            let _ = (process.kill(), process.wait());
        }
        let _ = fs::remove_dir_all(&self.directory);
    }
}

fn assert_unknown(error: &io::Error) -> Option<&str> {
    let error = JournalError::of(error).unwrap();
    assert_eq!(error.kind(), JournalErrorKind::OutcomeUnknown);
    assert!(error.to_string().contains("may or may not"), "{error}");
    error.added_name()
}

#[test]
#[ignore = "needs the command"]
fn a_worker_outlasts_a_restart_and_the_run_that_it_ended_uses_no_attempt() {
    let (mut server, jobs) = Server::new("worker");
    for signal in [SIGTERM, SIGKILL] {
        let clone = jobs.clone();
        let worker = thread::spawn(move || clone.take(Some(PATIENCE)).unwrap().unwrap());
        thread::sleep(ms(10));
        server.restart(signal);
        jobs.put("job", Duration::ZERO, "").unwrap();
        let job = worker.join().unwrap();

        server.restart(signal);
        assert!(!job.done().unwrap());
        let job = jobs.take(Some(PATIENCE)).unwrap().unwrap();
        assert_eq!((job.attempts, job.done().unwrap()), (1, true));
    }
}

#[tokio::test]
#[ignore = "needs the command"]
async fn a_stream_waits_through_a_restart_without_spinning() {
    let (mut server, jobs) = Server::new("stream");
    let mut stream = jobs.stream().unwrap();
    for signal in [SIGTERM, SIGKILL] {
        server.signal(signal);
        let mut polls = 0;
        let counted = PollFn(|cx: &mut std::task::Context| {
            polls += 1;
            stream.poll_recv(cx)
        });
        assert!(timeout(ms(250), counted).await.is_err());
        assert!(polls < 20, "{polls} polls");

        server.start().put("job", ms(150), "").unwrap();
        assert!(patiently(stream.recv()).await.unwrap().done().unwrap());
    }
}

#[tokio::test]
#[ignore = "needs the command"]
async fn tasks_wait_for_the_server_in_order_while_the_runtime_goes_on() {
    let (mut server, jobs) = Server::new("queue");
    server.signal(SIGTERM);
    let put = |data: &'static str| {
        let jobs = jobs.clone();
        tokio::spawn(async move { jobs.put_async("job", HOUR, data).await.unwrap() })
    };
    let [mut first, cancelled, last] = ["a", "b", "c"].map(put);
    assert!(timeout(ms(50), &mut first).await.is_err());
    cancelled.abort();
    server.start();
    assert!(patiently(put("d")).await.unwrap());
    assert_eq!((first.await.unwrap(), last.await.unwrap()), (false, true));
    let data = jobs.get("job").unwrap().unwrap().data;
    assert_eq!((&data[..], jobs.counts().unwrap().puts), (&b"d"[..], 3));
}

#[test]
#[ignore = "needs the command"]
fn an_add_whose_reply_is_lost_gives_its_name() {
    let (mut server, jobs) = Server::new("add");
    jobs.sync().unwrap();
    server.signal(SIGSTOP);
    let builder = thread::Builder::new().name("adder".into());
    let adder = builder.spawn(move || jobs.add(HOUR, "")).unwrap();
    until(|| {
        let mut tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
        tasks.any(|task| {
            let stat = fs::read_to_string(task.path().join("stat"));
            stat.unwrap_or_default().contains("(adder) S ")
        })
    });
    server.signal(SIGKILL);
    let error = adder.join().unwrap().unwrap_err();
    assert_eq!(assert_unknown(&error).map(str::len), Some(32));
}

#[tokio::test]
#[ignore = "needs the command"]
async fn a_sync_reports_a_crash_but_not_a_clean_stop() {
    let (mut server, jobs) = Server::new("sync");
    jobs.no_sync().put("job", HOUR, "").unwrap();
    server.restart(SIGTERM);
    jobs.sync_async().await.unwrap();
    jobs.no_sync().cancel("job").unwrap();
    server.restart(SIGKILL);
    assert_eq!(assert_unknown(&jobs.sync_async().await.unwrap_err()), None);
    jobs.add_async(HOUR, "").await.unwrap();
}

#[test]
#[ignore = "needs the command"]
fn refusals_and_a_listing_that_was_cut_name_their_causes() {
    let (mut server, jobs) = Server::new("refusals");
    jobs.add(HOUR, "").unwrap();
    jobs.add(HOUR, "").unwrap();
    let mut listing = jobs.list();
    listing.next().unwrap().unwrap();
    server.restart(SIGTERM);
    let cut = listing.next().unwrap().unwrap_err();

    let file = |name| Wheel::builder().file(server.directory.join(name));
    fs::write(server.directory.join("notes"), "text").unwrap();
    let notes = file("notes").open_jobs().unwrap_err();
    let keys = file("keys").open().unwrap_err();
    for (error, kind, cause) in [
        (cut, ErrorKind::ConnectionReset, "begin it again"),
        (notes, ErrorKind::AlreadyExists, "is no wheel"),
        (keys, ErrorKind::Unsupported, "has only jobs"),
    ] {
        assert_eq!(error.kind(), kind);
        assert!(error.to_string().contains(cause), "{error}");
    }
}
