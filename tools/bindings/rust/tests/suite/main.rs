// SPDX-License-Identifier: MIT
//! The crate's tests, as one program. `TW_HOME=local` or `TW_HOME=kernel` insists on that backend.
//! With `TW_HOME=served` only the tests of jobs apply, and they run in `$TICKWHEEL_DIR`.

mod bulk_jobs;
mod fairness;
mod files;
mod job_stream;
mod jobs;
mod journal;
mod keys;
mod manual;
mod queue;
mod runtimes;
mod scheduled_jobs;
mod server;
mod support;

/// One source is compiled against tokio's timers and ours, so a port changes only imports.
mod on_tokio {
    use tokio::time;
    use tokio_util::time::DelayQueue;
    include!("ported.rs");
}

mod on_tickwheel {
    use tickwheel::time::{self, DelayQueue};
    include!("ported.rs");
}
