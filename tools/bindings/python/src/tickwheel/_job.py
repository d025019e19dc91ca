# SPDX-License-Identifier: MIT
"""One job: as a listing shows it, and as a run that its worker must end."""
import asyncio
import contextlib
import errno
import logging
import math
import os
import traceback
import warnings
import weakref
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Self

from . import _core
from ._times import Duration, When, date_ns, delay_ns, optional_ns
from ._types import Failure

if TYPE_CHECKING:
    from ._jobs import JobWheel

# These say that the worker was told to stop, and nothing about the job.
_STOPS = asyncio.CancelledError, KeyboardInterrupt, SystemExit, GeneratorExit

_logger = logging.getLogger("tickwheel")


def _is_stop(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_stop, error.exceptions))
    return isinstance(error, _STOPS)


def _encode_reason(reason: str | BaseException) -> bytes:
    if isinstance(reason, BaseException):
        reason = "".join(traceback.format_exception_only(type(reason), reason)).strip()
    return str.encode(reason, errors="backslashreplace").replace(b"\0", b"\\x00")


class Policy(NamedTuple):
    """How failed jobs are retried, as in struct tickwheel_policy."""

    backoff_ns: int
    max_attempts: int


class TaskWatch:
    """Tells whether a task was cancelled, even after it has been freed.

    A job cannot refer to its task directly. A cancelled task refers to its frames, and that
    cycle would keep the job running until the next garbage collection.
    """

    _watches: "weakref.WeakKeyDictionary[asyncio.Task[Any], TaskWatch]"
    _watches = weakref.WeakKeyDictionary()

    def __init__(self, task: asyncio.Task[Any]) -> None:
        self._task = weakref.ref(task)
        self._cancelled = False
        task.add_done_callback(self._record_end)

    @classmethod
    def current(cls) -> "TaskWatch | None":
        if (task := asyncio.current_task()) is None:
            return None
        return cls._watches.get(task) or cls._watches.setdefault(task, cls(task))

    def _record_end(self, task: asyncio.Task[Any]) -> None:
        self._cancelled = task.cancelled()

    def cancelled(self) -> bool:
        task = self._task()
        return task.cancelled() if task else self._cancelled


class StaleJobError(OSError):
    """The run has already ended. If its lease or a restart ended it, the job will run again."""


@dataclass(kw_only=True)
class JobInfo:
    """A copy of a job, or of a run. Later releases may add fields.

    deadline_ns  on the wheel's clock, or None for a parked job
    interval_ns  the period, or 0 for a one-shot or a schedule
    count        how many periods a run stands for; 1 for a one-shot
    attempts     how often it has failed since its put; a run counts itself too
    pid          the process that has the run, or 0
    failure      its name's last failure, which is kept until a run succeeds; or None
    older        its name also has a newer job, which supersedes this one when it is due
    newer        its name also has an older job, during whose run this one was put
    rule         the crontab rule of a job on a schedule, or None
    zone         the name of that rule's time zone, or None
    """

    name: str
    data: bytes
    state: Literal["waiting", "due", "running", "parked"]
    deadline_ns: int | None
    interval_ns: int
    count: int
    attempts: int
    pid: int
    failure: Failure | None = None
    older: bool = False
    newer: bool = False
    rule: str | None = None
    zone: str | None = None
    _token: int = field(default=0, repr=False, compare=False)
    _stamp: int = field(default=0, repr=False, compare=False)


class Job(JobInfo):
    """A job that was taken. Do its work in a with block, or end its run by a call.

    Leaving the block finishes the job. An exception fails it, and goes on to the caller.
    A cancelled task, Ctrl-C, sys.exit() and GeneratorExit only snooze it, which uses no attempt.
    So put a time limit inside the block, where it raises TimeoutError and counts as a failure.

    A job that is dropped unfinished fails, with a warning, unless the task that took it was
    cancelled.

    A restart of the wheel's server ends the run, and the job runs again. Ending such a run only
    logs a warning, but renew() raises StaleJobError.
    """

    # Runs compare by identity, so that workers can keep their jobs in a set.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, wheel: "JobWheel", policy: Policy, task: TaskWatch | None) -> None:
        self._wheel = wheel
        self._policy = policy
        self._task = task
        self._lease_end_ns: int | None = None
        # The process that must end the run. A forked child's copy of this object must not.
        self._owner: int | None = os.getpid()

    def done(self) -> None:
        """End the run as a success."""
        self._mark_ended(self._wheel._done(self._token))

    def fail(self, reason: str | BaseException = "") -> None:
        """End the run as a failure. The job backs off, or parks if that was its last attempt.

        The first 255 bytes of the reason are kept, and listings show them.
        """
        end = self._wheel._fail(self._token, self.attempts, _encode_reason(reason), *self._policy)
        self._mark_ended(end)
        self._log_if_given_up(end)

    def retry(self, delay: When | None = None, reason: str | BaseException = "") -> None:
        """As fail(), but wait for delay in place of the back-off. It still uses an attempt."""
        if delay is None:
            self.fail(reason)
        else:
            when = self._library_time(delay)
            self._mark_ended(self._wheel._retry(self._token, _encode_reason(reason), *when))

    def snooze(self, delay: When | None = None) -> None:
        """End the run with no failure. The job gets its attempt back, and waits for delay.

        With None it is due again at once, and keeps its place among the due jobs.
        """
        own_deadline = self.deadline_ns or 0, _core.TICKWHEEL_ABSOLUTE
        when = own_deadline if delay is None else self._library_time(delay)
        self._mark_ended(self._wheel._snooze(self._token, *when))

    def park(self, reason: str | BaseException = "") -> None:
        """Fail, and keep the job until JobWheel.retry(). A periodic job only skips this run."""
        self.retry(math.inf, reason)

    def renew(self, lease: Duration | None) -> None:
        """Replace the lease with one that counts from now, or with none."""
        lease_ns = optional_ns("lease", lease)
        end_ns = self._wheel.now_ns() + lease_ns if lease_ns else None
        if self._wheel._renew(self._token, lease_ns) is None:
            self._raise_stale()
        self._lease_end_ns = end_ns

    def _library_time(self, when: When) -> tuple[int, int]:
        if isinstance(when, datetime):
            return date_ns(self._wheel, when), _core.TICKWHEEL_ABSOLUTE
        return delay_ns(when), 0

    def _park_if_spent(self) -> bool:
        """Park the job and return True if it has no attempts left, as when its workers died."""
        end = self._wheel._park_if_spent(self._token, self.attempts, self._policy.max_attempts)
        if end != 0:
            self._owner = None
            self._log_if_given_up(end)
        return end != 0

    def _log_if_given_up(self, end: int | None) -> None:
        if end in (_core.TICKWHEEL_END_PARKED, _core.TICKWHEEL_END_SKIPPED):
            _logger.warning("gave up on job %r at attempt %d", self.name, self.attempts)

    def _mark_ended(self, result: int | None) -> None:
        """Record that the run is over. A result of None says that it was over before the call."""
        if result is None:
            if not self._was_lost_with_server():
                self._raise_stale()
            _logger.warning("a restart of the server ended the run of job %r, so it may run again",
                            self.name)
        self._owner = None

    def _was_lost_with_server(self) -> bool:
        """A run that neither we nor its lease have ended is one that no worker could expect."""
        return (self._owner is not None and self._wheel.home == "served"
                and (self._lease_end_ns is None or self._wheel.now_ns() < self._lease_end_ns))

    def _raise_stale(self) -> NoReturn:
        self._owner = None
        raise StaleJobError(errno.ESTALE, "the run has already ended", self.name)

    def _is_ours(self) -> bool:
        return self._token != 0 and self._owner == os.getpid()

    def _abandon(self, reason: str | BaseException | None) -> None:
        """Fail with the reason, or snooze if there is none."""
        # If the lease has ended or the wheel is closed, the job has gone back already.
        with contextlib.suppress(StaleJobError):
            if self._is_ours() and not self._wheel.closed:
                if reason is None:
                    self.snooze()
                else:
                    self.fail(reason)
        self._owner = None

    def __enter__(self) -> Self:
        if self._owner is None:
            self._raise_stale()
        self._owner = os.getpid()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._is_ours():
            return
        if error is None:
            self.done()
        else:
            self._abandon(None if _is_stop(error) else error)

    def __del__(self) -> None:
        if not self._is_ours() or self._wheel.closed:
            return
        if self._task and self._task.cancelled():
            self._abandon(None)
        else:
            self._abandon("the job was dropped unfinished")
            warnings.warn(f"job {self.name!r} was dropped unfinished, which counts as a failure; "
                          'use "with job:"', RuntimeWarning, stacklevel=2)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a taken job cannot be pickled or copied; pass its name and data")
