// SPDX-License-Identifier: MIT
//! A timeout takes whatever can be awaited. This needs Rust 1.64, so it is not in the suite.

use std::future::{ready, IntoFuture, Ready};

use tickwheel::time::{timeout, timeout_at, Duration, Instant, Timeout};

struct Request;

impl IntoFuture for Request {
    type Output = u32;
    type IntoFuture = Ready<u32>;

    fn into_future(self) -> Ready<u32> {
        ready(7)
    }
}

fn main() {
    let _: [Timeout<Ready<u32>>; 2] = [
        timeout(Duration::ZERO, Request),
        timeout_at(Instant::now(), Request),
    ];
}
