// SPDX-License-Identifier: MIT
//! Two clients talk to a server that hangs up on whoever is idle. One of them stalls.

use std::io;

use tickwheel::time::{interval, sleep, timeout, Duration, Instant, Timer};
use tickwheel::Wheel;
use tokio::sync::mpsc;

const IDLE: Duration = Duration::from_millis(500);

#[allow(unknown_lints, clippy::incompatible_msrv)] // for what tokio's own macro expands to
async fn serve(name: &str, mut requests: mpsc::Receiver<u32>) {
    let idle = sleep(IDLE);
    tokio::pin!(idle);
    loop {
        tokio::select! {
            biased;
            request = requests.recv() => match request {
                Some(_) => idle.as_mut().reset(Instant::now() + IDLE),
                None => return println!("{name} said goodbye"),
            },
            () = &mut idle => return println!("{name} was idle for {IDLE:?}"),
        }
    }
}

async fn client(server: mpsc::Sender<u32>, stall: bool) {
    let mut pace = interval(Duration::from_millis(10));
    for request in 0..5 {
        pace.tick().await;
        if server.send(request).await.is_err() {
            return;
        }
    }
    if stall {
        server.closed().await;
    }
}

#[tokio::main]
async fn main() -> io::Result<()> {
    // Optional: this gives the wheel a name, and has the runtime read it in place of a thread.
    let timer = Timer::on_runtime(Wheel::builder().name("sessions").open()?)?;
    timer.set_global_default()?;
    println!("backend: {}", timer.home());

    for (name, stall) in [("the brisk client", false), ("the stalled client", true)] {
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(client(sender, stall));
        timeout(Duration::from_secs(60), serve(name, receiver)).await?;
    }
    Ok(())
}
