# SPDX-License-Identifier: MIT
"""The values that wheels take and give."""
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

Clock = Literal["monotonic", "boottime", "realtime", "manual"]
Home = Literal["kernel", "local", "served"]


class Options(TypedDict, total=False):
    """The keyword arguments that make a wheel. None takes the default.

    name     what operators see in "tickwheel list"
    home     the backend. "kernel" needs the module, and "local" runs inside the process.
             The default is the kernel if the module can be used, and otherwise local.
             A file is "kernel" on a mount, and "served" in a directory of "tickwheel serve".
    clock    by default "monotonic", but "realtime" for a new file of jobs
    keys     how many keys there are. It caps a loop's timers, and the names of jobs.
    tick_ns  the resolution
    slots    the slots in each level
    levels   1 for a hashed wheel, more for a hierarchical one
    """

    name: str | bytes
    home: Home | None
    clock: Clock
    keys: int | None
    tick_ns: int | None
    slots: int | None
    levels: int | None


class Ticket(NamedTuple):
    """An offer of a key that was found due. Build one to renew or end a lease."""

    key: int
    deadline_ns: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Info:
    """A wheel's set-up and counters, as in struct tickwheel_info. Later releases may add more."""

    name: str
    clock: Clock
    tick_ns: int
    keys: int
    slots: int
    levels: int
    serial: int
    memory_bytes: int
    due: int
    lag_ns: int
    events: int
    wakeups: int
    rings: int


@dataclass(frozen=True, kw_only=True, slots=True)
class JobCounts:
    """A job wheel's counters, as in struct tickwheel_job_info. Later releases may add more."""

    waiting: int
    due: int
    running: int
    parked: int
    bytes: int
    oldest_due_ns: int
    puts: int
    takes: int
    done: int
    retries_asked: int
    retries_death: int
    retries_close: int
    retries_lease: int
    snoozes: int = 0
    superseded: int = 0
    skipped: int = 0
    failing: int = 0
    oldest_run_ns: int = 0
    paused: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Journal:
    """The journal of a wheel's mount or server. Later releases may add fields.

    state        "none" if the jobs are only in memory. Otherwise "ok", "failing" while the
                 disk is full or failing, or "no-writer" while its writer or server is away.
    error        while it is failing, the writer's errno, which is ENOSPC for a full disk; else 0
    lag_ns       the age of the oldest change that is not on the disk, or 0
    commits      how many rounds of changes have been written
    store_bytes  the size of the store
    """

    state: Literal["none", "ok", "no-writer", "failing"]
    error: int
    lag_ns: int
    commits: int
    store_bytes: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Failure:
    """The last failure under a job's name. Later releases may add fields.

    time_ns  when it happened, on the wheel's clock
    cause    the worker "asked" to fail, or else the run was lost: by the worker's "death", by
             the "close" of its wheel, or at the end of its "lease"
    reason   the worker's text, or else the cause in words
    """

    time_ns: int
    cause: Literal["asked", "death", "close", "lease"]
    reason: str
