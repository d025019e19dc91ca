// SPDX-License-Identifier: MIT
//! Wheel files. The ignored tests need a mount or a server, and the right to write there.

use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{env, fs, process, thread};

use tickwheel::jobs::{Cancelled, Cause, JobWheel, State};
use tickwheel::{directory, time::Timer, Access, Builder, Clock, Home, Time, Wheel};
use tokio::time::timeout;

use crate::support::*;

/// A name for a wheel file, which is removed afterwards.
struct Name(String);

impl Name {
    fn new(test: &str) -> Name {
        Name(format!("rust-{test}-{}", process::id()))
    }

    fn path(&self) -> PathBuf {
        directory().join(&self.0)
    }

    fn builder(&self) -> Builder {
        Wheel::builder().file(&self.0).clock(Clock::Manual)
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path());
    }
}

#[test]
fn a_wheel_file_never_falls_back_or_lands_on_another_file_system() {
    let path = env::temp_dir().join(&Name::new("stray").0);
    let error = JobWheel::open(&path).unwrap_err();
    assert_eq!((error.kind(), path.exists()), (ErrorKind::NotFound, false));
    let message = error.to_string();
    assert!(
        message.contains("rust-stray")
            && message.contains("\"tickwheel serve /")
            && !message.contains("TICKWHEEL_DIR")
            && message.contains("module"),
        "{message}"
    );

    let file = || Wheel::builder().file(&path);
    for builder in [
        file().home(Home::Local),
        file().name("x"),
        file().file("a\0b"),
    ] {
        assert_eq!(builder.open().unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}

#[test]
#[ignore = "needs a mount or a server"]
fn a_file_keeps_its_jobs_and_its_settings_while_it_is_closed() {
    let name = Name::new("jobs");
    let missing = name.builder().create(false).open_jobs().unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
    let jobs = name.builder().tick(ms(2)).mode(0o600).open_jobs().unwrap();
    jobs.put("job", ms(2), "data").unwrap();
    drop(jobs);
    let mode = fs::metadata(name.path()).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    let jobs = JobWheel::open(name.path()).unwrap();
    let info = jobs.info().unwrap();
    assert_eq!(
        (info.is_file, info.tick, info.clock),
        (true, ms(2), Clock::Manual)
    );
    let other = if home() == Home::Kernel {
        Home::Served
    } else {
        Home::Kernel
    };
    let error = name.builder().home(other).open_jobs().unwrap_err();
    assert_eq!((jobs.home(), error.kind()), (home(), ErrorKind::NotFound));
    jobs.advance(ms(2)).unwrap();
    assert_eq!(jobs.try_iter().next().unwrap().unwrap().data, b"data");
    for error in [
        name.builder().tick(ms(3)).open_jobs().unwrap_err(),
        name.builder().open().unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::AlreadyExists);
    }
}

#[test]
#[ignore = "needs the module"]
fn a_file_keeps_its_keys_and_a_timer_refuses_it() {
    let name = Name::new("keys");
    let open = |access| name.builder().keys(100).access(access).open().unwrap();
    let deadline = Time::ZERO + ms(5);
    open(Access::ReadWrite).set(7, deadline).unwrap();
    assert!(open(Access::ReadOnly).clear(7).is_err());
    assert_eq!(open(Access::ReadWrite).get(7).unwrap(), Some(deadline));
    let error = Timer::new(open(Access::ReadWrite)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
}

#[test]
#[ignore = "needs a mount or a server"]
fn a_file_allows_only_what_it_was_opened_for() {
    let name = Name::new("access");
    let open = |access| name.builder().access(access).open_jobs();
    assert!(open(Access::ReadOnly).is_err() && !name.path().exists());
    let writer = open(Access::WriteOnly).unwrap();
    let reader = open(Access::ReadOnly).unwrap();
    writer.put("job", Duration::ZERO, "data").unwrap();
    assert_eq!(reader.get("job").unwrap().unwrap().data, b"data");
    for error in [
        writer.get("job").unwrap_err(),
        writer.list().last().unwrap().unwrap_err(),
        reader.put("job", ms(1), "").unwrap_err(),
        reader.take(None).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::PermissionDenied, "{error}");
    }
    assert_eq!(writer.cancel("job").unwrap(), Cancelled::Removed);
}

#[tokio::test]
#[ignore = "needs a mount or a server"]
async fn a_killed_workers_job_comes_back_and_a_child_leaves_its_parents_run_alone() {
    let name = Name::new("death");
    let jobs = name.builder().open_jobs().unwrap();
    jobs.put("parent's", ms(1), "").unwrap();
    jobs.put("child's", ms(2), "").unwrap();
    jobs.advance(ms(2)).unwrap();
    let own = jobs.take(None).unwrap().unwrap();
    // SAFETY: the child takes no lock but the allocator's, and never returns from here.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            drop(own);
            let _job = jobs.take(None);
            libc::raise(libc::SIGKILL);
            unreachable!();
        }
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    let mut stream = jobs.stream().unwrap();
    let job = patiently(stream.recv()).await.unwrap();
    assert_eq!((job.name == "child's", job.attempts), (true, 2));
    assert_eq!(jobs.get(&own.name).unwrap().unwrap().state, State::Running);
    assert_eq!(job.failure.as_ref().unwrap().cause, Cause::Death);
}

#[test]
#[ignore = "needs a mount or a server"]
fn a_file_of_jobs_is_on_the_real_time_clock_unless_another_is_chosen() {
    let (default, chosen) = (Name::new("default"), Name::new("chosen"));
    let monotonic = |name: &Name| name.builder().clock(Clock::Monotonic).open_jobs();
    let clock = |name: &Name| JobWheel::open(&name.0).unwrap().info().unwrap().clock;
    monotonic(&chosen).unwrap();
    assert_eq!(
        [clock(&default), clock(&chosen)],
        [Clock::Realtime, Clock::Monotonic]
    );
    assert_eq!(
        monotonic(&default).unwrap_err().kind(),
        ErrorKind::AlreadyExists
    );
}

#[test]
#[ignore = "needs a mount or a server"]
fn a_file_of_jobs_is_private_unless_the_umask_lets_its_group_write() {
    alone(
        "files::a_file_of_jobs_is_private_unless_the_umask_lets_its_group_write",
        || {
            for (umask, expected) in [(0o022, 0o600), (0o002, 0o660)] {
                let name = Name::new("mode");
                // SAFETY: the call takes no pointer.
                unsafe { libc::umask(umask) };
                JobWheel::open(&name.0).unwrap();
                assert_eq!(
                    fs::metadata(name.path()).unwrap().permissions().mode() & 0o777,
                    expected
                );
            }
        },
    );
}

#[test]
#[ignore = "needs a mount or a server, and root"]
fn a_refusal_gives_the_command_that_shares_the_wheel() {
    let top = directory().display().to_string();
    for (file, quoted) in [
        ("rust-it's", format!(r"'{top}/rust-it'\''s'")),
        ("rust-\x1b'", format!(r"$'{top}/rust-\x1b\''")),
    ] {
        let name = Name(file.into());
        name.builder().mode(0o000).open_jobs().unwrap();
        let group = fs::metadata(name.path()).unwrap().gid();
        let opener = thread::spawn(move || {
            // SAFETY: the calls take no pointer. They make this thread another member of the group.
            unsafe { (libc::setfsgid(group), libc::setfsuid(65534)) };
            JobWheel::open(file).unwrap_err().to_string()
        });
        let message = opener.join().unwrap();
        assert!(
            message.ends_with(&format!("(chmod g+rw {quoted})")),
            "{message}"
        );
    }
}

#[test]
#[ignore = "needs a mount or a server"]
fn a_put_makes_a_removed_wheel_again_and_a_blocking_worker_follows() {
    let name = Name::new("removed");
    name.builder().clock(Clock::Monotonic).open_jobs().unwrap();
    let [producer, worker] = [(); 2].map(|()| JobWheel::open(&name.0).unwrap());
    fs::remove_file(name.path()).unwrap();
    assert!(worker.try_iter().next().is_none());
    let worker = thread::spawn(move || worker.take(Some(PATIENCE)).unwrap().unwrap());
    producer.put("job", SystemTime::now(), "").unwrap();
    assert_eq!(worker.join().unwrap().name, "job");
    assert_eq!(JobWheel::open(&name.0).unwrap().counts().unwrap().takes, 1);
}

#[tokio::test]
#[ignore = "needs a mount or a server"]
async fn a_stream_follows_a_removed_wheel_without_spinning() {
    let name = Name::new("stream");
    let mut stream = JobWheel::open(&name.0).unwrap().stream().unwrap();
    // The stream finds the path missing, then on an empty wheel, and then replaced while it waits.
    for (remove, remake) in [(true, false), (false, true), (true, true)] {
        if remove {
            fs::remove_file(name.path()).unwrap();
        }
        if remake {
            JobWheel::open(&name.0).unwrap();
        }
        assert!(timeout(ms(250), stream.recv()).await.is_err());
        // A stream that spun would use up the task's budget, and so wake the task at once.
        let task = Task::new();
        assert!(task.run(|cx| stream.poll_recv(cx)).is_pending());
        assert_eq!(task.wakes(), 0);
    }
    let producer = JobWheel::open(&name.0).unwrap();
    producer.put("job", ms(20), "").unwrap();
    assert_eq!(patiently(stream.recv()).await.unwrap().name, "job");
}
