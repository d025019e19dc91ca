// SPDX-License-Identifier: MIT
//! The safe interface to keys.

use std::io::ErrorKind;
use std::os::unix::io::{AsFd, AsRawFd};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, thread};

use tickwheel::{Clock, Home, Ticket, Time, Wheel};

use crate::support::*;

fn at(millis: u64) -> Time {
    Time::ZERO + ms(millis)
}

/// The tickets on offer, unclaimed.
fn offers(wheel: &Wheel) -> Vec<Ticket> {
    let (mut buffer, mut all) = ([Ticket::default(); 7], Vec::new());
    loop {
        match wheel.wait(&mut buffer, Some(Duration::ZERO)).unwrap() {
            [] => return all,
            tickets => all.extend(tickets),
        }
    }
}

fn claim_all(wheel: &Wheel) -> Vec<u32> {
    let mut tickets = offers(wheel);
    tickets.retain(|ticket| wheel.claim(ticket, None).unwrap());
    tickets.iter().map(Ticket::key).collect()
}

#[test]
fn a_wheel_falls_back_and_names_its_backend() {
    assert_eq!(Wheel::new().unwrap().home(), default_home());
    assert_eq!(real().open().unwrap().home(), home());
    let local = Wheel::builder().home(Home::Local).open().unwrap();
    assert_eq!(local.home().to_string(), "local");
}

#[test]
fn insisting_on_the_module_never_falls_back() {
    match Wheel::builder().home(Home::Kernel).open() {
        Ok(wheel) => assert_eq!((wheel.home(), default_home()), (Home::Kernel, Home::Kernel)),
        Err(error) => {
            assert_eq!(default_home(), Home::Local);
            let kinds = [ErrorKind::NotFound, ErrorKind::PermissionDenied];
            assert!(kinds.contains(&error.kind()), "{error}");
            assert!(error.to_string().contains("tickwheel"), "{error}");
        }
    }
}

#[test]
fn settings_reach_the_wheel() {
    let builder = real().clock(Clock::Boottime).tick(ms(4));
    let info = builder.keys(99).slots(60).levels(3).open().unwrap().info();
    let info = info.unwrap();
    assert_eq!((info.clock, info.tick), (Clock::Boottime, ms(4)));
    assert_eq!((info.keys, info.slots, info.levels), (99, 64, 3));
    assert!(info.name.is_empty());
}

#[test]
fn a_name_is_any_bytes_and_operators_see_it() {
    for name in [&b"a b\n\xff"[..], &[b'x'; 31]] {
        let wheel = real().name(name).open().unwrap();
        assert_eq!(wheel.info().unwrap().name, name);
    }
    let wheel = real().name("proxy").open().unwrap();
    let fdinfo = fs::read_to_string(format!("/proc/self/fdinfo/{}", wheel.as_raw_fd())).unwrap();
    let shown = fdinfo.contains("tickwheel-name:\tproxy\n");
    assert_eq!(shown, home() == Home::Kernel);
}

#[test]
fn bad_settings_are_refused() {
    for builder in [
        real().name([b'x'; 32]),
        real().name("a\0b"),
        real().tick(Duration::ZERO),
        real().tick(Duration::from_nanos(1)),
        real().tick(Duration::MAX),
        real().keys(0),
        real().keys(u32::MAX),
        real().slots(0),
        real().levels(9),
    ] {
        let error = builder.open().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{builder:?}");
    }
}

#[test]
fn a_key_has_one_deadline() {
    let wheel = manual().open().unwrap();
    assert_eq!(wheel.get(3).unwrap(), None);
    assert!(!wheel.set(3, at(5)).unwrap());
    assert!(wheel.set(3, at(9)).unwrap());
    assert_eq!(wheel.get(3).unwrap(), Some(at(9)));
    assert!(wheel.clear(3).unwrap());
    assert!(!wheel.clear(3).unwrap());
    wheel.set(3, at(1) + Duration::MAX).unwrap();
    assert_eq!(wheel.get(3).unwrap(), None);
}

#[test]
fn a_key_out_of_range_is_an_error() {
    let wheel = manual().keys(10).open().unwrap();
    wheel.prefetch(&[9, 10, u32::MAX]);
    wheel.set(9, at(1)).unwrap();
    for error in [
        wheel.set(10, at(1)).unwrap_err(),
        wheel.clear(10).unwrap_err(),
        wheel.get(10).unwrap_err(),
        wheel.claim(&Ticket::new(10, at(1)), None).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert_eq!(error.to_string(), "the wheel has no key 10");
    }
}

#[test]
fn tickets_come_in_order_and_never_early() {
    let wheel = manual().open().unwrap();
    for (key, millis) in [(100, 30), (200, 10), (300, 20)] {
        wheel.set(key, at(millis)).unwrap();
    }
    wheel.advance(ms(9)).unwrap();
    assert_eq!(offers(&wheel), []);
    wheel.advance_to(at(30)).unwrap();
    assert_eq!(wheel.now(), at(30));
    assert_eq!(claim_all(&wheel), [200, 300, 100]);
    assert!(wheel.info().unwrap().tickets >= 3);
}

#[test]
fn only_a_claim_of_the_current_deadline_wins() {
    let wheel = manual().open().unwrap();
    wheel.set(1, at(10)).unwrap();
    wheel.advance(ms(10)).unwrap();
    let ticket = offers(&wheel)[0];
    assert_eq!(ticket, Ticket::new(1, at(10)));
    assert!(wheel.claim(&ticket, Some(at(20))).unwrap());
    assert!(!wheel.claim(&ticket, None).unwrap());
    assert_eq!(wheel.get(1).unwrap(), Some(at(20)));
    assert!(wheel.claim(&Ticket::new(1, at(20)), None).unwrap());
    assert_eq!(wheel.get(1).unwrap(), None);
}

#[test]
fn a_rescan_offers_unclaimed_keys_again() {
    let wheel = manual().open().unwrap();
    wheel.set(4, at(1)).unwrap();
    wheel.advance(ms(1)).unwrap();
    assert_eq!(offers(&wheel).len(), 1);
    wheel.rescan().unwrap();
    wheel.advance(ms(1)).unwrap();
    assert_eq!(claim_all(&wheel), [4]);
}

#[test]
fn only_a_manual_clock_moves_and_only_forwards() {
    let error = real().open().unwrap().advance(ms(1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    let wheel = manual().open().unwrap();
    wheel.advance(ms(2)).unwrap();
    for result in [wheel.advance_to(at(1)), wheel.advance(Duration::MAX)] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    assert_eq!(wheel.now(), at(2));
}

#[test]
fn the_real_time_clock_counts_from_the_epoch() {
    let wheel = real().clock(Clock::Realtime).open().unwrap();
    let before = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    let gap = wheel.now() - Time::ZERO - before;
    assert!(gap < PATIENCE);
}

#[test]
fn a_wait_ends_with_a_ticket_a_timeout_or_an_interrupt() {
    let wheel = real().open().unwrap();
    let mut buffer = [Ticket::default(); 4];
    let deadline = wheel.now() + ms(5);
    assert_eq!(wheel.wait(&mut buffer, Some(ms(5))).unwrap(), []);
    assert!(wheel.now() >= deadline);

    let deadline = wheel.now() + ms(5);
    wheel.set(2, deadline).unwrap();
    let tickets = wheel.wait(&mut buffer, Some(Duration::MAX)).unwrap();
    assert!(wheel.now() >= deadline && wheel.claim(&tickets[0], None).unwrap());

    offers(&wheel);
    thread::scope(|scope| {
        scope.spawn(|| wheel.interrupt().unwrap());
        assert_eq!(wheel.wait(&mut buffer, None).unwrap(), []);
    });
    let error = wheel.wait(&mut [], None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
}

#[test]
fn one_of_several_threads_wins_each_deadline() {
    const KEYS: u32 = 5000;
    let wheel = manual().open().unwrap();
    let wins = AtomicU32::new(0);
    let count = |won: bool| wins.fetch_add(won.into(), Ordering::Relaxed);
    for key in 0..KEYS {
        wheel.set(key, at(1)).unwrap();
    }
    wheel.advance(ms(1)).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..KEYS / 2)
                .map(|key| count(wheel.clear(key).unwrap()))
                .max()
        });
        for _ in 0..2 {
            scope.spawn(|| claim_all(&wheel).iter().map(|_| count(true)).max());
        }
    });
    assert_eq!(wins.into_inner(), KEYS);
}

#[test]
fn only_a_wheel_in_the_kernel_can_be_adopted() {
    let wheel = manual().open().unwrap();
    wheel.set(8, at(1)).unwrap();
    let fd = wheel.as_fd().try_clone_to_owned().unwrap();
    drop(wheel);
    match Wheel::adopt(fd) {
        Ok(wheel) => {
            wheel.advance(ms(1)).unwrap();
            assert_eq!((claim_all(&wheel), home()), (vec![8], Home::Kernel));
        }
        Err(_) => assert_eq!(home(), Home::Local),
    }
    assert!(Wheel::adopt(fs::File::open("/dev/null").unwrap().into()).is_err());
}

#[test]
fn a_trim_gives_memory_back_and_keeps_deadlines() {
    let mut wheel = manual().open().unwrap();
    for key in (0..500_000).step_by(100) {
        wheel.set(key, at(1)).unwrap();
    }
    wheel.advance(ms(1)).unwrap();
    wheel.set(0, at(9)).unwrap();
    let peak = wheel.info().unwrap().memory_bytes;
    claim_all(&wheel);
    wheel.trim().unwrap();
    assert!(wheel.info().unwrap().memory_bytes < peak / 2);
    assert_eq!(wheel.get(0).unwrap(), Some(at(9)));
}

#[test]
fn times_saturate() {
    assert_eq!(Time::NEVER + Duration::MAX, Time::NEVER);
    assert_eq!(Time::from_nanos(u64::MAX), Time::NEVER);
    assert_eq!(at(1) - ms(2), Time::ZERO);
    assert_eq!((at(1) - at(2), at(3) - at(1)), (ms(0), ms(2)));
}
