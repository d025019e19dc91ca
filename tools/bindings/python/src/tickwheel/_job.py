# SPDX-License-Identifier: MIT
"""One job: as a listing shows it, and as a run that its taker must end."""
import contextlib
import errno
import logging
import math
import os
import random
import warnings
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, NoReturn, Self

from . import _core

Duration = float | timedelta

_NEVER_NS = 2**63 - 1
_MAX_BACKOFF = 3600

_logger = logging.getLogger("tickwheel")
# The program's own seeded sequence must not move, and forked workers must differ.
_jitter = random.SystemRandom()


def to_seconds(duration: Duration) -> float:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if math.isnan(seconds):
        raise ValueError("a time cannot be NaN")
    return seconds


def to_ns(duration: Duration) -> int:
    """It saturates, at 0 and at never."""
    return round(min(max(to_seconds(duration) * 1e9, 0), _NEVER_NS))


def optional_ns(what: str, duration: Duration | None) -> int:
    """To the library zero means none, which here only None does."""
    if duration is None:
        return 0
    if to_seconds(duration) <= 0:
        raise ValueError(f"{what} must be above 0, or None")
    return to_ns(duration) or 1


class StaleJobError(OSError):
    """The run has ended already. If its lease did that, the job will be run again."""


@dataclass(kw_only=True)
class JobInfo:
    """A job as it was when it was looked at. Later releases may add fields.

    deadline_ns  on the wheel's clock, or None for a parked job
    interval_ns  the period, or 0
    count        how many periods a run stands for; 1 for a one-shot
    attempts     how often it was taken since its put; a run counts itself
    pid          the process that has the run, or 0
    """

    name: str
    data: bytes
    state: Literal["waiting", "due", "running", "parked"]
    deadline_ns: int | None
    interval_ns: int
    count: int
    attempts: int
    pid: int
    _token: int = field(default=0, repr=False, compare=False)


class Job(JobInfo):
    """A job that was taken. Do its work in a with block, or call done(), retry() or park().

    Leaving the block finishes the job. An Exception retries it after the back-off, and is
    raised on. A cancelled task, Ctrl-C and sys.exit() give it back at once. A job that is
    dropped is retried after the back-off, with a warning.
    """

    # Each run is itself alone, so that workers can keep their jobs in a set.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, wheel: _core.JobWheel, backoff: float, max_attempts: float) -> None:
        self._wheel = wheel
        self._backoff = backoff
        self._max_attempts = max_attempts
        # Who must end the run. A forked child's copy of this object must not.
        self._owner: int | None = os.getpid()

    def done(self) -> None:
        """Finish the job."""
        self._end(self._wheel._done(self._token))

    def retry(self, delay: Duration | None = None) -> None:
        """Run it again after delay. With None, after the back-off, unless it is out of attempts."""
        if delay is None and self.attempts >= self._max_attempts:
            self.park()
            _logger.warning("gave up on job %r at attempt %d", self.name, self.attempts)
            return
        if delay is None:
            doubled = self._backoff * 2 ** min(self.attempts - 1, 64)
            delay = min(doubled, max(self._backoff, _MAX_BACKOFF)) * _jitter.uniform(1, 1.5)
        self._end(self._wheel._retry(self._token, to_ns(delay)))

    def park(self) -> None:
        """Keep it, but do not run it until JobWheel.unpark(). A periodic job only skips a run."""
        self.retry(math.inf)

    def renew(self, lease: Duration | None) -> None:
        """Replace the lease with one that counts from now, or with none."""
        if not self._wheel._renew(self._token, optional_ns("lease", lease)):
            self._end(False)

    def _end(self, was_running: bool) -> None:
        self._owner = None
        if not was_running:
            raise StaleJobError(errno.ESTALE, "the run has already ended", self.name)

    def _is_ours(self) -> bool:
        return self._token != 0 and self._owner == os.getpid()

    def _abandon(self, delay: Duration | None) -> None:
        # Both a lease's end and a close have given the job back already.
        with contextlib.suppress(StaleJobError):
            if not self._wheel.closed:
                self.retry(delay)
        self._owner = None

    def __enter__(self) -> Self:
        if self._owner is None:
            self._end(False)
        self._owner = os.getpid()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._is_ours():
            return
        if error is None:
            self.done()
        else:
            self._abandon(None if isinstance(error, Exception) else 0)

    def __del__(self) -> None:
        if self._is_ours() and not self._wheel.closed:
            self._abandon(None)
            warnings.warn(f"job {self.name!r} was dropped unfinished, and is retried; "
                          'use "with job:"', RuntimeWarning, stacklevel=2)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a taken job cannot be pickled or copied; pass its name and data")
