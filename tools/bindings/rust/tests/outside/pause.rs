// SPDX-License-Identifier: MIT
//! What the README says of `tokio::time::pause()`. That needs a feature which slows tokio's clock,
//! so it is kept out of the crate's own builds and its benchmark.

use tickwheel::time::{advance, sleep, Duration, Timer};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    tokio::time::pause();

    // Tokio's clock skips ahead while ours keeps real time.
    let ours = sleep(HOUR / 60);
    assert!(tokio::time::timeout(HOUR, ours).await.is_err());

    let _clock = Timer::manual().unwrap().enter();
    let (ours, theirs) = (sleep(HOUR), tokio::time::sleep(HOUR));
    advance(HOUR).await;
    tokio::time::advance(HOUR).await;
    tokio::join!(ours, theirs);
}
