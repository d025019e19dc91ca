// SPDX-License-Identifier: MIT
//! The journal. The ignored tests need the module, the command, and the right to mount. They
//! count the process's threads, so run them with `--test-threads 1`.

use std::future::Future;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, panic, process, thread};

use tickwheel::jobs::{Cancelled, JobWheel, JournalError, JournalErrorKind, JournalState};

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// A mount with a journal, whose store has a small file system to itself.
struct Mount {
    root: PathBuf,
    writer: Child,
}

impl Mount {
    fn new() -> Mount {
        let root = env::temp_dir().join(format!("rust-journal-{}", process::id()));
        let (wheels, store) = (root.join("wheels"), root.join("store"));
        for (path, kind, option) in [
            (&wheels, "tickwheel", "journal"),
            (&store, "tmpfs", "size=16m"),
        ] {
            fs::create_dir_all(path).unwrap();
            let arguments = ["-t", kind, "-o", option, "none"];
            run(Command::new("mount").args(arguments).arg(path));
        }
        let mut command = Command::new("tickwheel");
        let writer = command.arg("journal").args([wheels, store]);
        let writer = writer.stderr(Stdio::null()).spawn().unwrap();
        Mount { root, writer }
    }

    fn open(&self) -> JobWheel {
        let jobs = JobWheel::open(self.root.join("wheels/jobs")).unwrap();
        jobs.sync().unwrap();
        jobs
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the call takes only numbers.
        assert_eq!(unsafe { libc::kill(self.writer.id() as i32, signal) }, 0);
    }

    fn stop_writer(&self) {
        self.signal(libc::SIGSTOP);
        let stat = format!("/proc/{}/stat", self.writer.id());
        until(|| fs::read_to_string(&stat).unwrap().contains(") T "));
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = (self.writer.kill(), self.writer.wait());
        for name in ["wheels", "store"] {
            let path = self.root.join(name);
            let _ = Command::new("umount").arg("-l").arg(path).status();
        }
        let _ = fs::remove_dir_all(&self.root);
    }
}

fn sync_threads() -> usize {
    let tasks = fs::read_dir("/proc/self/task").unwrap();
    let names = tasks.filter_map(|task| fs::read(task.ok()?.path().join("comm")).ok());
    names.filter(|name| name == b"tickwheel-sync\n").count()
}

async fn assert_waits(future: impl Future) {
    assert!(tokio::time::timeout(ms(20), future).await.is_err());
}

#[tokio::test]
async fn with_no_journal_nothing_waits() {
    let (jobs, task) = (manual().open_jobs().unwrap(), Task::new());
    assert_eq!(jobs.journal().unwrap().state, JournalState::None);
    jobs.sync().unwrap();
    let mut calls = Box::pin(async {
        assert!(!jobs.put_async("a", Duration::MAX, "").await.unwrap());
        assert!(jobs.unpark_async("a").await.unwrap());
        assert!(!jobs.retry_async("a").await.unwrap());
        assert!(jobs.move_to_async("a", HOUR).await.unwrap());
        let name = jobs.add_async(HOUR, "").await.unwrap();
        assert_eq!(jobs.cancel_async(name).await.unwrap(), Cancelled::Removed);
    });
    assert!(task.poll(&mut calls).is_ready());
    assert_eq!(jobs.counts().unwrap().waiting, 1);
    assert_yields!(jobs.put_async("a", HOUR, ""));
}

#[tokio::test]
#[ignore = "needs the module"]
async fn tasks_share_syncs_and_one_thread_while_the_runtime_goes_on() {
    let mount = Mount::new();
    let jobs = mount.open();
    let before = jobs.journal().unwrap().commits;
    mount.stop_writer();
    let put = |number: u32| {
        let jobs = jobs.clone();
        tokio::spawn(async move { jobs.put_async(number.to_string(), HOUR, "").await })
    };
    let mut puts: Vec<_> = (0..200).map(put).collect();
    while jobs.counts().unwrap().waiting < 200 {
        tokio::task::yield_now().await;
    }
    assert_waits(&mut puts[0]).await;
    assert!(!puts.iter().any(|put| put.is_finished()));
    until(|| sync_threads() == 1);
    puts.remove(0).abort();

    mount.signal(libc::SIGCONT);
    for put in puts {
        assert!(!patiently(put).await.unwrap().unwrap());
    }
    let journal = jobs.journal().unwrap();
    assert_eq!((journal.commits - before, journal.lag), (1, Duration::ZERO));
    assert_eq!(jobs.counts().unwrap().waiting, 200);
    drop(jobs);
    until(|| sync_threads() == 0);
}

#[tokio::test]
#[ignore = "needs the module"]
async fn each_change_waits_for_the_disk_unless_told_not_to_and_runs_never_do() {
    let mount = Mount::new();
    let jobs = mount.open();
    mount.stop_writer();
    assert_waits(jobs.put_async("a", Duration::MAX, "")).await;
    assert_waits(jobs.unpark_async("a")).await;
    assert_waits(jobs.retry_async("a")).await;
    assert_waits(jobs.move_to_async("a", HOUR)).await;
    assert_waits(jobs.cancel_async("a")).await;
    assert_waits(jobs.add_async(Duration::ZERO, "")).await;
    assert_waits(jobs.no_sync().sync_async()).await;
    assert!(jobs.get("a").unwrap().is_none());
    assert!(jobs.take(Some(PATIENCE)).unwrap().unwrap().done().unwrap());
    let quick = jobs.no_sync();
    patiently(quick.put_async("b", HOUR, "")).await.unwrap();

    let blocking = thread::spawn(move || quick.sync());
    let cancel = thread::spawn(move || jobs.cancel("b"));
    thread::sleep(ms(50));
    assert!(!blocking.is_finished() && !cancel.is_finished());
    mount.signal(libc::SIGCONT);
    blocking.join().unwrap().unwrap();
    assert_eq!(cancel.join().unwrap().unwrap(), Cancelled::Removed);
}

#[test]
#[ignore = "needs the module"]
fn a_forked_child_syncs_in_a_thread_of_its_own() {
    let mount = Mount::new();
    let jobs = mount.open();
    let put = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_time().build().unwrap();
        let put = patiently(jobs.put_async("job", HOUR, ""));
        runtime.block_on(put).unwrap();
    };
    put();
    let mut status = -1;
    // SAFETY: the other threads are asleep, and the child leaves by `_exit`.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(panic::catch_unwind(put).is_err().into()),
            child => libc::waitpid(child, &mut status, 0),
        }
    };
    assert_eq!((status, jobs.counts().unwrap().puts), (0, 2));
}

#[tokio::test]
#[ignore = "needs the module"]
async fn a_full_disk_tells_a_change_that_was_made_from_one_that_was_refused() {
    let mount = Mount::new();
    let jobs = mount.open();
    mount.stop_writer();
    fs::write(mount.root.join("store/filler"), vec![0; 16 << 20]).unwrap_err();
    // The next commit must be larger than the room that the log has already.
    let ballast = JobWheel::open(mount.root.join("wheels/ballast")).unwrap();
    for _ in 0..600 {
        ballast.no_sync().add(HOUR, [0; 4096]).unwrap();
    }
    let mut added = Box::pin(jobs.add_async(HOUR, ""));
    assert_waits(&mut added).await;
    let clone = jobs.clone();
    let blocking = thread::spawn(move || clone.add(HOUR, ""));
    until(|| jobs.counts().unwrap().waiting == 2);
    mount.signal(libc::SIGCONT);

    for result in [patiently(added).await, blocking.join().unwrap()] {
        let error = result.unwrap_err();
        let error = JournalError::of(&error).unwrap();
        assert_eq!(error.kind(), JournalErrorKind::NotDurable);
        assert!(jobs.get(error.added_name().unwrap()).unwrap().is_some());
        assert!(error.to_string().contains("power cut"), "{error}");
    }
    for result in [jobs.add(HOUR, ""), jobs.add_async(HOUR, "").await] {
        let error = result.unwrap_err();
        let error = JournalError::of(&error).unwrap();
        assert_eq!(error.kind(), JournalErrorKind::DiskFailing);
        assert_eq!(error.added_name(), None);
        assert!(error.to_string().contains("is full; free"), "{error}");
    }
    assert_eq!(jobs.journal().unwrap().error, Some(libc::ENOSPC));
    assert_eq!(jobs.counts().unwrap().waiting, 2);
}
