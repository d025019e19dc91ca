// SPDX-License-Identifier: MIT
//! Wheel files. The ignored tests need the module, and the right to write in `/run/tickwheel`.

use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, process};

use tickwheel::jobs::{Cancelled, JobWheel, State};
use tickwheel::{time::Timer, Access, Builder, Clock, Home, Time, Wheel};

use crate::support::*;

/// A name for a wheel file, which is removed afterwards.
struct Name(String);

impl Name {
    fn new(test: &str) -> Name {
        Name(format!("rust-{test}-{}", process::id()))
    }

    fn path(&self) -> PathBuf {
        Path::new("/run/tickwheel").join(&self.0)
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
        message.contains("rust-stray") && message.contains("mounted"),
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
#[ignore = "needs the module"]
fn a_file_keeps_its_jobs_and_its_settings_with_nobody_holding_it() {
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
fn a_file_keeps_its_keys_and_cannot_be_a_timers() {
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
#[ignore = "needs the module"]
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
#[ignore = "needs the module"]
async fn a_killed_workers_job_comes_back_and_a_child_leaves_its_parents_alone() {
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
    assert_eq!(jobs.counts().unwrap().retries_death, 1);
}
