# SPDX-License-Identifier: MIT
"""Millions of timers on one file descriptor.

run() and EventLoop put asyncio's timers on a timing wheel. Wheel is a table of deadlines for
threads and processes to share. JobWheel holds named jobs, which in a file outlive their processes.
Each uses the kernel module if it can, and otherwise runs inside the process. A file needs the
module, or for jobs "tickwheel serve". tickwheel.testing starts that server for a program's tests.
"""
from typing import TYPE_CHECKING

from ._core import VERSION as _VERSION, directory
from ._errors import JournalRefusedError, NotDurableError, OutcomeUnknownError
from ._job import Job, JobInfo, StaleJobError
from ._jobs import DueJobs, JobWheel, Terms
from ._loop import EventLoop, new_event_loop, run
from ._schedule import next_times
from ._types import Clock, Failure, Home, Info, JobCounts, Journal, Options, Ticket
from ._wheel import Wheel

__all__ = [
    "Clock", "DueJobs", "EventLoop", "Failure", "Home", "Info", "Job", "JobCounts", "JobInfo",
    "JobWheel", "Journal", "JournalRefusedError", "NotDurableError", "Options",
    "OutcomeUnknownError", "StaleJobError", "Terms", "Ticket", "Wheel", "directory",
    "new_event_loop", "next_times", "run",
]
__version__ = _VERSION

# Pickles and tracebacks name a class by its module, so give them the public one.
for _class in (DueJobs, EventLoop, Failure, Info, Job, JobCounts, JobInfo, JobWheel, Journal,
               JournalRefusedError, NotDurableError, OutcomeUnknownError, StaleJobError, Ticket,
               Wheel):
    _class.__module__ = __name__

if TYPE_CHECKING:
    from ._policy import EventLoopPolicy as EventLoopPolicy  # noqa: F401
else:
    def __getattr__(name: str) -> object:
        # Python is retiring policies, and warns whoever touches one.
        if name == "EventLoopPolicy":
            from . import _policy
            return _policy.EventLoopPolicy
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
