# SPDX-License-Identifier: MIT
"""Job wheels: putting jobs, and taking them in a thread or in a task."""
import asyncio
import contextlib
import math
import operator
import os
from collections.abc import Iterator
from typing import Self, TypedDict, Unpack
from weakref import WeakValueDictionary

from . import _core
from ._base import BaseWheel
from ._job import Duration, Job, JobInfo, optional_ns, to_ns, to_seconds
from ._types import JobCounts


class Terms(TypedDict, total=False):
    """The keyword arguments that take a job.

    lease         how long a run may last before the job is offered again; by default for ever
    backoff       the wait after a first failure; by default 1 s. It doubles with each attempt,
                  up to an hour, and up to half as much again is added at random.
    max_attempts  park a job that has been taken this often, even if its workers died; by
                  default 10, and None for no limit
    """

    lease: Duration | None
    backoff: Duration
    max_attempts: int | None


def _encode_name(name: str | bytes) -> bytes:
    encoded = os.fsencode(name)
    if not 0 < len(encoded) <= _core.TICKWHEEL_JOB_NAME_MAX:
        raise ValueError(f"a job's name has 1 to {_core.TICKWHEEL_JOB_NAME_MAX} bytes, "
                         f"not {len(encoded)}")
    return encoded


def _encode_data(data: str | bytes | bytearray | memoryview) -> bytes:
    view = memoryview(data.encode() if isinstance(data, str) else data)
    if view.nbytes > _core.TICKWHEEL_JOB_DATA_MAX:
        raise ValueError(f"a job's data has at most {_core.TICKWHEEL_JOB_DATA_MAX} bytes, "
                         f"not {view.nbytes}")
    return view.tobytes()


class JobWheel(BaseWheel, _core.JobWheel):
    """Named timers with data, which one process puts and another takes.

    JobWheel.open() gives a wheel file, whose jobs outlive their processes. JobWheel() gives
    one with no file, as for tests. A duration is seconds or a timedelta.
    """

    _KIND = _core.TICKWHEEL_JOBS

    # A loop can watch a descriptor for one task only. The others queue for its lock.
    _watch_locks: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]
    _watchers: dict[asyncio.AbstractEventLoop, asyncio.Event]

    def __new__(cls, *args: object, **options: object) -> Self:
        wheel = super().__new__(cls)
        wheel._watch_locks, wheel._watchers = WeakValueDictionary(), {}
        return wheel

    def put(
        self,
        name: str | bytes,
        delay: Duration = 0,
        data: str | bytes | bytearray | memoryview = b"",
        *,
        at_ns: int | None = None,
        every: Duration | None = None,
        max_delay: Duration | None = None,
        if_new: bool = False,
    ) -> bool:
        """Make the name's waiting job, or replace it. Returns whether there was one.

        It is due after delay, or else at_ns on the wheel's clock, and then with the period
        every. Replacing never moves it later than max_delay after the put that made it.
        if_new leaves a waiting job alone. Data that is text is stored as UTF-8.
        """
        if at_ns is not None and delay:
            raise TypeError("give a delay or at_ns, not both")
        return self._put(_encode_name(name), _encode_data(data),
                         to_ns(delay) if at_ns is None else at_ns, optional_ns("every", every),
                         optional_ns("max_delay", max_delay), at_ns is not None, if_new)

    def due(self, timeout: Duration | None = None, **terms: Unpack[Terms]) -> "DueJobs":
        """Take each job as it falls due, by "for" or "async for".

        It ends when none has come for timeout, or after interrupt(). A timeout of 0 takes
        only what is due now. Terms describes the keyword arguments.
        """
        return DueJobs(self, timeout, **terms)

    def take(self, timeout: Duration | None = None, **terms: Unpack[Terms]) -> Job | None:
        """The first job of due(), or None."""
        return next(self.due(timeout, **terms), None)

    async def take_async(
        self, timeout: Duration | None = None, **terms: Unpack[Terms]
    ) -> Job | None:
        """As take(), on any asyncio loop. Cancelling it loses no job."""
        return await anext(self.due(timeout, **terms), None)

    def cancel(self, name: str | bytes) -> bool:
        """Remove the waiting job, and keep a run from being retried. False if there is neither."""
        return self._cancel(_encode_name(name))

    def unpark(self, name: str | bytes, delay: Duration = 0) -> bool:
        """Make a parked job wait again, with no attempts. False if the name has none."""
        job = self.get(name)
        return job is not None and job.state == "parked" and self._retry(job._token, to_ns(delay))

    def get(self, name: str | bytes) -> JobInfo | None:
        """The name's waiting job, or else its run, or None."""
        fields = self._get(_encode_name(name))
        return JobInfo(**fields) if fields else None

    def pending(self) -> Iterator[JobInfo]:
        """Every job and run, in no order. It takes none of them."""
        return (JobInfo(**fields) for fields in self._listing(self._list))

    def counts(self) -> JobCounts:
        """How many jobs are in each state, and what has become of earlier ones."""
        return JobCounts(**self._counts())

    def interrupt(self) -> None:
        """End one due() or take, in a thread or a task: the next, if none is waiting."""
        super().interrupt()
        self._wake_watchers()

    def close(self) -> None:
        """Close the wheel, which gives its runs back. Takes that wait end with ValueError."""
        super().close()
        self._wake_watchers()

    def detach(self) -> int:
        fd = super().detach()
        self._wake_watchers()
        return fd

    def _wake_watchers(self) -> None:
        for loop, event in self._watchers.copy().items():
            # The loop may have been closed with its task still waiting.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(event.set)

    @contextlib.contextmanager
    def _watch(self, loop: asyncio.AbstractEventLoop) -> Iterator[asyncio.Event]:
        """An event that is set when a take may not have to wait."""
        # A copy, since close() must not take a descriptor from under the loop.
        with open(os.dup(self.fileno()), "rb", buffering=0) as copy:
            event = self._watchers[loop] = asyncio.Event()
            try:
                loop.add_reader(copy, event.set)
                yield event
            finally:
                del self._watchers[loop]
                loop.remove_reader(copy)


class DueJobs:
    """What JobWheel.due() returns: an iterator of jobs, both blocking and asynchronous."""

    def __init__(
        self,
        wheel: JobWheel,
        timeout: Duration | None,
        *,
        lease: Duration | None = None,
        backoff: Duration = 1,
        max_attempts: int | None = 10,
    ) -> None:
        self._wheel = wheel
        self._timeout = None if timeout is None else to_seconds(timeout)
        self._lease_ns = optional_ns("lease", lease)
        self._backoff = to_seconds(backoff)
        self._max_attempts = math.inf if max_attempts is None else operator.index(max_attempts)
        if self._backoff < 0 or self._max_attempts < 1:
            raise ValueError("backoff must be at least 0, and max_attempts at least 1")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Job:
        while self._take(job := self._blank(), self._timeout):
            if job.attempts <= self._max_attempts:
                return job
            # Its workers died, or lost their leases. This parks it.
            job._abandon(None)
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Job:
        while await self._take_async(job := self._blank()):
            if job.attempts <= self._max_attempts:
                return job
            job._abandon(None)
        raise StopAsyncIteration

    def _blank(self) -> Job:
        return Job(self._wheel, self._backoff, self._max_attempts)

    def _take(self, job: Job, timeout: float | None) -> bool | None:
        return self._wheel._take(vars(job), self._lease_ns, timeout)

    async def _take_async(self, job: Job) -> bool | None:
        """Nothing is awaited between a take and its return, so a cancel cannot come there."""
        # A backlog must not keep the loop's other tasks from running.
        await asyncio.sleep(0)
        taken = self._take(job, 0)
        if taken is not False or (self._timeout is not None and self._timeout <= 0):
            return taken

        loop = asyncio.get_running_loop()
        lock = self._wheel._watch_locks.setdefault(loop, asyncio.Lock())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._timeout), lock:
                with self._wheel._watch(loop) as readable:
                    while (taken := self._take(job, 0)) is False:
                        await readable.wait()
                        readable.clear()
                    return taken
        return self._take(job, 0)
