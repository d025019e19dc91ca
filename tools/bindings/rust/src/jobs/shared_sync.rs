// SPDX-License-Identifier: MIT
//! The thread that syncs a wheel for all the tasks that wait for the disk.
//!
//! It is not one of tokio's blocking threads. Those may all be busy, belong to one runtime, and
//! would hold up its shutdown while the disk does not answer.

use std::os::raw::c_int;
use std::sync::{mpsc, Arc, Mutex, PoisonError};
use std::{io, iter, mem, process, thread};

use tokio::sync::oneshot;

use crate::handle::Handle;

/// A task's request. Only requests keep the handle open, so an idle thread does not.
type Request = (Arc<Handle>, oneshot::Sender<c_int>);

/// The thread starts at the first request, and ends when this is dropped.
#[derive(Debug, Default)]
pub(super) struct SharedSync(Mutex<Option<Queue>>);

#[derive(Debug)]
struct Queue {
    /// The process that has the thread. A forked child needs a thread of its own.
    pid: u32,
    requests: mem::ManuallyDrop<mpsc::Sender<Request>>,
}

impl SharedSync {
    /// Wait for a sync that begins after this call, and return the library's result. It is `None`
    /// if there is no thread to make the sync.
    pub(super) async fn wait(&self, handle: &Arc<Handle>) -> Option<c_int> {
        let (reply, result) = oneshot::channel();
        self.send((handle.clone(), reply))?;
        result.await.ok()
    }

    fn send(&self, request: Request) -> Option<()> {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if queue.as_ref().map(|queue| queue.pid) != Some(process::id()) {
            *queue = Queue::start().ok();
        }
        queue.as_ref()?.requests.send(request).ok()
    }
}

impl Queue {
    fn start() -> io::Result<Queue> {
        let (requests, receiver) = mpsc::channel();
        let builder = thread::Builder::new().name("tickwheel-sync".into());
        builder.spawn(move || serve(&receiver))?;
        Ok(Queue {
            pid: process::id(),
            requests: mem::ManuallyDrop::new(requests),
        })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // In a forked child, the channel may be as the parent's thread left it in mid-call.
        if self.pid == process::id() {
            // SAFETY: nothing uses the field after this.
            unsafe { mem::ManuallyDrop::drop(&mut self.requests) }
        }
    }
}

/// Each sync serves the requests that came before it began. Those that come meanwhile share the
/// next.
fn serve(requests: &mpsc::Receiver<Request>) {
    while let Ok((handle, first)) = requests.recv() {
        let others = requests.try_iter().map(|(_, reply)| reply);
        let replies: Vec<_> = iter::once(first).chain(others).collect();
        let result = handle.sync();
        // A task that drops the wheel after its reply expects the descriptor to be closed.
        drop(handle);
        for reply in replies {
            // The task may have been cancelled.
            let _ = reply.send(result);
        }
    }
}
