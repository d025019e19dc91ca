# SPDX-License-Identifier: MIT
"""Job wheels: putting jobs, and taking them in a thread or in a task."""
import asyncio
import contextlib
import errno
import itertools
import operator
import os
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, NoReturn, Self, TypedDict, TypeVar, Unpack
from weakref import WeakValueDictionary

from . import _core
from ._base import BaseWheel
from ._errors import (LOST_CHANGES, LOST_LISTING, JournalRefusedError, OutcomeUnknownError,
                      journal_error, unknown_outcome)
from ._job import Job, JobInfo, Policy, TaskWatch
from ._schedule import Zone, check_schedule, zone_name
from ._sync import SharedSync
from ._times import Duration, When, checked_time_ns, date_ns, delay_ns, optional_ns, to_seconds
from ._types import Failure, JobCounts, Journal, Options

_Result = TypeVar("_Result")
_Data = str | bytes | bytearray | memoryview
# A call on a listed job takes its name, its stamp and flags.
_ListedCall = Callable[[bytes, int, int], bool]
# The results of a take. A "spent" job is not to be run: it had no attempts left and is now
# parked, or its server has gone.
_Outcome = Literal["taken", "spent", "nothing", "removed", "interrupted"]

_NO_JOB_YET = "nothing", "removed"
_NO_ATTEMPT_LIMIT = 2**32 - 1
_JOURNAL_ERRNOS = errno.EREMOTEIO, errno.EIO, errno.ENOTCONN, errno.ECONNRESET
# A task waits for a server for as many seconds as the library does in a thread.
_SERVER_PATIENCE = 10.0
# A task changes this many listed jobs in each turn of its loop.
_JOBS_PER_TURN = 64


class Terms(TypedDict, total=False):
    """The keyword arguments that take a job.

    lease         how long a run may last before the job is offered again; by default for ever
    backoff       the wait after a first failure; by default 1 s. It doubles with each attempt,
                  up to an hour, and up to half as much again is added at random.
    max_attempts  park a job that has failed this often, counting the deaths of its workers; by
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


def _encode_data(data: _Data, scheduled: bool = False) -> bytes:
    try:
        view = memoryview(data.encode() if isinstance(data, str) else data)
    except TypeError:
        raise TypeError(f"a job's data is str or bytes, not {type(data).__name__}; "
                        "encode it, as with json.dumps()") from None
    what, limit = (("schedule", _core.TICKWHEEL_SCHEDULE_DATA_MAX) if scheduled
                   else ("job", _core.TICKWHEEL_JOB_DATA_MAX))
    if view.nbytes > limit:
        raise ValueError(f"a {what}'s data has at most {limit} bytes, not {view.nbytes}")
    return view.tobytes()


def _change_each(call: _ListedCall, jobs: Iterable[JobInfo]) -> int:
    """Make the call on each job, with no wait for the disk. Returns how many it changed."""
    changed = 0
    for job in jobs:
        if not isinstance(job, JobInfo):
            raise TypeError(f"a listed job comes from pending() or get(), and {job!r} does not")
        flags = _core.TICKWHEEL_IF_PARKED if job.state == "parked" else 0
        changed += call(_encode_name(job.name), job._stamp, flags)
    return changed


class JobWheel(BaseWheel, _core.JobWheel):
    """Named timers with data, which one process puts and another takes.

    JobWheel.open() gives a wheel file, whose jobs outlive their processes. If the file is
    removed, a put makes it again, and takes wait for that. JobWheel() gives a wheel with no
    file, as for tests.

    A duration is seconds or a timedelta. A datetime can stand in place of any job's delay, except
    on the manual clock. A naive one is in local time.

    With a server or a journal, put(), cancel() and the other calls that make a change return once
    the change is on the disk, unless they have sync=False. Other threads run meanwhile, but as
    in os.fsync(), Ctrl-C has to wait. They can raise NotDurableError, JournalRefusedError and
    OutcomeUnknownError. Each has a form for tasks, such as put_async(). Takes and the ends of
    runs never wait for the disk.

    While a server is away, takes go on waiting, and other calls wait for it for up to 10 s.
    """

    _KIND = _core.TICKWHEEL_JOBS

    # A loop can watch a descriptor for one task only, so its other tasks queue for a lock.
    _watch_locks: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]
    _watchers: dict[asyncio.AbstractEventLoop, asyncio.Event]
    _shared_syncs: WeakValueDictionary[asyncio.AbstractEventLoop, SharedSync]
    _server_queues: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]
    _sync_by_default = True
    # The library tells only one sync of a crash, though it concerns every task that had a change
    # outstanding. So each task compares this count before its change and after its sync.
    _crashes = 0

    def __new__(cls, *args: object, **options: object) -> Self:
        wheel = super().__new__(cls)
        wheel._watch_locks, wheel._watchers = WeakValueDictionary(), {}
        wheel._shared_syncs, wheel._server_queues = WeakValueDictionary(), WeakValueDictionary()
        return wheel

    def __init__(self, **options: Unpack[Options]) -> None:
        if (name := options.get("name")) and options.get("home") is None:
            raise ValueError(f"JobWheel({name=}) would be a private wheel that no worker can "
                             f"reach; use JobWheel.open({name!r}), or give home= if you mean that")
        super().__init__(**options)

    @classmethod
    def open(
        cls,
        path: str | bytes | os.PathLike[str] | os.PathLike[bytes],
        flags: int = os.O_RDWR | os.O_CREAT,
        mode: int | None = None,
        *,
        sync: bool = True,
        **options: Unpack[Options],
    ) -> Self:
        """Open a wheel file, by default making it if it is missing.

        It must be in a directory of "tickwheel serve", or on a mount of the module.
        A path with no slash is a name in directory(). flags and mode are os.open()'s.
        Options that contradict an existing wheel's raise FileExistsError. On a fresh mount
        with a journal, it waits for the replay.

        By default it is made on the real-time clock, with mode 660 if the umask lets the group
        write, and otherwise 600. With sync=False, only sync() and calls that have sync=True
        wait for the disk.
        """
        wheel = super().open(path, flags, mode, **options)
        wheel._sync_by_default = sync
        return wheel

    @classmethod
    def _file_flags(cls, options: Options) -> int:
        if "clock" in options:
            return _core.TICKWHEEL_JOBS | _core.TICKWHEEL_FOLLOW
        return _core.TICKWHEEL_JOB_FILE

    @staticmethod
    def _default_mode() -> int:
        return _core.default_mode()

    def put(
        self,
        name: str | bytes,
        delay: When = 0,
        data: _Data = b"",
        *,
        at_ns: int | datetime | None = None,
        every: Duration | None = None,
        max_delay: Duration | None = None,
        if_new: bool = False,
        any_day: bool = False,
        sync: bool | None = None,
    ) -> bool:
        """Make a job, in place of any that wait under its name. Returns whether one did.

        It is due after delay, or else at_ns on the wheel's clock, and then with the period
        every. Data that is text is stored as UTF-8. If the name has a run, the new job waits
        for that to end, and keeps its own time and data whatever becomes of the run.

        max_delay  a job that is replaced is due no later than this after it began to wait
        if_new     leave a waiting job alone, but replace a parked one. With every, change only
                   the data if the period is the same, and any time given is in phase and does
                   not move the job's start.
        any_day    the time stands for a time of day, so if_new ignores its date
        sync       whether to wait for the disk; by default as open() was told
        """
        fields = (_encode_name(name), _encode_data(data), optional_ns("every", every),
                  optional_ns("max_delay", max_delay))
        flags = ((_core.TICKWHEEL_IF_NEW if if_new else 0)
                 | (_core.TICKWHEEL_ANY_DAY if any_day else 0) | self._sync_flag(sync))
        return self._call_at(lambda ns, absolute: self._put(*fields, ns, flags | absolute),
                             delay, at_ns, period_ns=fields[2])

    def add(
        self,
        delay: When = 0,
        data: _Data = b"",
        *,
        at_ns: int | datetime | None = None,
        every: Duration | None = None,
        sync: bool | None = None,
    ) -> str:
        """As put(), under a new and unique name, which it returns. It never replaces a job."""
        encoded, period_ns = _encode_data(data), optional_ns("every", every)
        return self._call_at(lambda ns, absolute: self._add(
            encoded, period_ns, ns, absolute | self._sync_flag(sync)), delay, at_ns, period_ns)

    def schedule(
        self, name: str | bytes, rule: str, data: _Data = b"", *, zone: Zone | None = None,
        sync: bool | None = None,
    ) -> bool:
        """Have a job run at each time of a crontab rule. Returns whether the name had a job.

        It is safe to repeat: with the same rule and zone only the data changes. Otherwise, or if
        the job is parked, it is replaced. The zone is a name or a ZoneInfo, and by default the
        local one. A bad rule or zone raises ValueError. The wheel must be on the real-time
        clock, or on the manual one, which starts at 1970-01-01T00:00Z.
        """
        fields = _encode_name(name), _encode_data(data, scheduled=True), rule, zone_name(zone)
        check_schedule(rule, fields[3], time.time_ns())
        return self._schedule(*fields, _core.TICKWHEEL_IF_NEW | self._sync_flag(sync))

    def move(
        self, name: str | bytes, delay: When = 0, *, at_ns: int | datetime | None = None,
        sync: bool | None = None,
    ) -> bool:
        """Change only the next time of the name's newest job. False if none waits or is parked.

        A periodic job goes back to its phase after that run.
        """
        return self._call_at(lambda ns, absolute: self._move(
            _encode_name(name), ns, absolute | self._sync_flag(sync)), delay, at_ns)

    def retry(self, name: str | bytes, delay: When = 0, *, sync: bool | None = None) -> bool:
        """Run a parked or backing-off job within delay, with no attempts used.

        Any other periodic job gets an extra run. Returns False, and changes nothing, if the job
        is missing, is running or has yet to run. Of two jobs under the name it means the older.
        """
        return self._call_at(lambda ns, absolute: self._rerun(
            _encode_name(name), ns, absolute | self._sync_flag(sync)), delay)

    def unpark(self, name: str | bytes, delay: When = 0, *, sync: bool | None = None) -> bool:
        """As retry(), but only for a parked job. False if the name has none."""
        flags = _core.TICKWHEEL_IF_PARKED | self._sync_flag(sync)
        return self._call_at(lambda ns, absolute: self._rerun(
            _encode_name(name), ns, absolute | flags), delay)

    def cancel(self, name: str | bytes, *, sync: bool | None = None) -> bool:
        """Remove the name's jobs, and keep a run from being retried. False if there is neither."""
        return self._cancel(_encode_name(name), self._sync_flag(sync))

    def cancel_listed(self, jobs: Iterable[JobInfo], *, sync: bool | None = None) -> int:
        """Cancel jobs from pending() or get(), with one sync at the end. Returns how many.

        A job that was put under the same name since is left alone. So is one that was listed as
        parked, and no longer is. A run goes on, but is not retried. If this raises, the jobs
        that it had reached stay cancelled, and it is safe to repeat. A listing from before a
        restart of the server matches no job.
        """
        return self._change_listed(self._cancel_listed, jobs, sync)

    def retry_listed(self, jobs: Iterable[JobInfo], *, sync: bool | None = None) -> int:
        """Make the parked and backing-off jobs among these due, with no attempts used.

        It gives no periodic job an extra run. In all else it is like cancel_listed().
        """
        return self._change_listed(self._rerun_listed, jobs, sync)

    def _change_listed(self, call: _ListedCall, jobs: Iterable[JobInfo], sync: bool | None) -> int:
        self._check_open()
        changed = _change_each(call, jobs)
        if self._waits(sync):
            self.sync()
        return changed

    def pause(self, *, sync: bool | None = None) -> bool:
        """Have every worker's takes find no job, until resume(). False if it was paused already.

        Puts and runs go on, and jobs still come due. counts().paused tells the state.
        """
        return not self._pause(True, self._sync_flag(sync))

    def resume(self, *, sync: bool | None = None) -> bool:
        """End a pause, and wake the workers that wait. False if the wheel was not paused."""
        return self._pause(False, self._sync_flag(sync))

    def sync(self) -> None:
        """Wait until all that has happened in the wheel's directory is on the disk.

        It returns at once if there is no journal, and raises NotDurableError if that fails.
        If a server crashed with such changes from this object, the next sync raises
        OutcomeUnknownError.
        """
        self._check_open()
        self._sync_and_count()

    def _sync_and_count(self) -> None:
        try:
            self._sync()
        except OutcomeUnknownError:
            self._crashes += 1
            raise unknown_outcome(self._path, LOST_CHANGES) from None

    def journal(self) -> Journal:
        """The state of the journal, which is "none" if the jobs are only in memory."""
        self._check_open()
        return Journal(**self._journal())

    async def put_async(
        self,
        name: str | bytes,
        delay: When = 0,
        data: _Data = b"",
        *,
        at_ns: int | datetime | None = None,
        every: Duration | None = None,
        max_delay: Duration | None = None,
        if_new: bool = False,
        any_day: bool = False,
    ) -> bool:
        """As put(), but the loop runs while it waits for the disk, and its tasks share syncs.

        The change is made before the coroutine first suspends, so calls take effect in the
        order in which they start. Cancelling it ends only the wait, and close() does not end it.
        With no journal it does not suspend at all. While a server is away, the calls wait for it
        first, in order, and one that is cancelled then changes nothing.
        """
        return await self._change_async(lambda: self.put(
            name, delay, data, at_ns=at_ns, every=every, max_delay=max_delay, if_new=if_new,
            any_day=any_day, sync=False))

    async def add_async(
        self,
        delay: When = 0,
        data: _Data = b"",
        *,
        at_ns: int | datetime | None = None,
        every: Duration | None = None,
    ) -> str:
        """As add(), in the way of put_async().

        Cancelling it leaves the job, and loses its name. If that matters, call add(sync=False)
        and then await sync_async().
        """
        return await self._change_async(lambda: self.add(
            delay, data, at_ns=at_ns, every=every, sync=False))

    async def schedule_async(
        self, name: str | bytes, rule: str, data: _Data = b"", *, zone: Zone | None = None
    ) -> bool:
        """As schedule(), in the way of put_async()."""
        return await self._change_async(lambda: self.schedule(
            name, rule, data, zone=zone, sync=False))

    async def move_async(
        self, name: str | bytes, delay: When = 0, *, at_ns: int | datetime | None = None
    ) -> bool:
        """As move(), in the way of put_async()."""
        return await self._change_async(lambda: self.move(name, delay, at_ns=at_ns, sync=False))

    async def retry_async(self, name: str | bytes, delay: When = 0) -> bool:
        """As retry(), in the way of put_async()."""
        return await self._change_async(lambda: self.retry(name, delay, sync=False))

    async def unpark_async(self, name: str | bytes, delay: When = 0) -> bool:
        """As unpark(), in the way of put_async()."""
        return await self._change_async(lambda: self.unpark(name, delay, sync=False))

    async def cancel_async(self, name: str | bytes) -> bool:
        """As cancel(), in the way of put_async()."""
        return await self._change_async(lambda: self.cancel(name, sync=False))

    async def cancel_listed_async(self, jobs: Iterable[JobInfo]) -> int:
        """As cancel_listed(), but the loop runs between batches of jobs, and during the sync.

        Cancelling the task leaves the changes that it has made so far.
        """
        return await self._change_listed_async(self._cancel_listed, jobs)

    async def retry_listed_async(self, jobs: Iterable[JobInfo]) -> int:
        """As retry_listed(), in the way of cancel_listed_async()."""
        return await self._change_listed_async(self._rerun_listed, jobs)

    async def _change_listed_async(self, call: _ListedCall, jobs: Iterable[JobInfo]) -> int:
        self._check_open()
        crashes, changed, rest = self._crashes, 0, iter(jobs)
        while True:
            if self.home == "served":
                await self._await_server()
            batch = list(itertools.islice(rest, _JOBS_PER_TURN))
            changed += _change_each(call, batch)
            if len(batch) < _JOBS_PER_TURN:
                break
            await asyncio.sleep(0)
        if self._sync_by_default:
            await self._sync_since(crashes)
        return changed

    async def pause_async(self) -> bool:
        """As pause(), in the way of put_async()."""
        return await self._change_async(lambda: self.pause(sync=False))

    async def resume_async(self) -> bool:
        """As resume(), in the way of put_async()."""
        return await self._change_async(lambda: self.resume(sync=False))

    async def sync_async(self) -> None:
        """As sync(), in the way of put_async()."""
        await self._sync_since(self._crashes)

    async def _sync_since(self, crashes: int) -> None:
        self._hold()
        try:
            if code := await self._await_sync(crashes):
                raise (unknown_outcome(self._path, LOST_CHANGES) if code == errno.ECONNRESET
                       else self._journal_error(code))
        finally:
            self._release()

    async def _change_async(self, change: Callable[[], _Result]) -> _Result:
        """Make a change that does not wait for the disk, and then wait for a sync if asked to."""
        if self.home == "served":
            await self._await_server()
        crashes = self._crashes
        self._hold()
        try:
            result = change()
            if self._sync_by_default and (code := await self._await_sync(crashes)):
                # Only an add gives a string.
                self._raise_unconfirmed(code, result if isinstance(result, str) else None)
            return result
        finally:
            self._release()

    async def _await_server(self) -> None:
        """Wait here for a server that is away, because the library would block the loop."""
        give_up = time.monotonic() + _SERVER_PATIENCE
        async with self._server_queues.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            while self.journal().state == "no-writer":
                if time.monotonic() >= give_up:
                    raise self._journal_error(errno.ENOTCONN)
                await asyncio.sleep(_core.TICKWHEEL_FOLLOW_NS / 1e9)

    async def _await_sync(self, crashes: int) -> int:
        """Return 0 once earlier changes are on the disk, or else EREMOTEIO or ECONNRESET."""
        if self.home != "served" and self._journal()["state"] == "none":
            return 0
        loop = asyncio.get_running_loop()
        shared = self._shared_syncs.setdefault(loop, SharedSync(loop, self._sync_and_count))
        error = await shared.wait()
        return errno.ECONNRESET if self._crashes != crashes else errno.EREMOTEIO if error else 0

    def _waits(self, sync: bool | None) -> bool:
        return self._sync_by_default if sync is None else sync

    def _sync_flag(self, sync: bool | None) -> int:
        return 0 if self._waits(sync) else _core.TICKWHEEL_NO_SYNC

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("the wheel is closed")

    def _call_at(
        self,
        call: Callable[[int, int], _Result],
        delay: When,
        at_ns: int | datetime | None = None,
        period_ns: int = 0,
    ) -> _Result:
        """Make a call that takes a time, as nanoseconds and either TICKWHEEL_ABSOLUTE or 0."""
        if at_ns is not None and delay:
            raise TypeError("give a delay or at_ns, not both")
        when = delay if at_ns is None else at_ns
        if isinstance(when, datetime):
            # The call may follow the path to a new wheel on another clock, which refuses the
            # time. The date is then converted again, for that clock.
            with contextlib.suppress(ValueError):
                return call(date_ns(self, when, period_ns), _core.TICKWHEEL_ABSOLUTE)
            return call(date_ns(self, when, period_ns), _core.TICKWHEEL_ABSOLUTE)
        if at_ns is None:
            return call(delay_ns(when), 0)
        return call(checked_time_ns(when), _core.TICKWHEEL_ABSOLUTE)

    def _journal_error(self, code: int, added: str | None = None) -> OSError:
        # Another thread may have closed the wheel, and that must not hide the call's own error.
        journal = None
        with contextlib.suppress(OSError, ValueError):
            journal = Journal(**self._journal())
        return journal_error(code, self._path, journal, added, self.home == "served")

    def _raise_unconfirmed(self, code: int, added: str | None) -> NoReturn:
        """The extension calls this too, with the name of a job that it may have added."""
        raise self._journal_error(code, added)

    def _explain(self, code: int) -> Exception | None:
        if code in _JOURNAL_ERRNOS:
            return self._journal_error(code)
        if code == errno.EDOM:
            return ValueError(f"the wheel is on the {self.info().clock} clock, and a schedule "
                              'needs clock="realtime"; use another wheel, or convert this one '
                              'with "tickwheel save" and "tickwheel restore --clock realtime"')
        if code != errno.ERANGE:
            return super()._explain(code)
        clock = self.info().clock
        fault = "before the year 2000" if clock == "realtime" else "over 30 years ahead"
        return ValueError(f"on the wheel's {clock} clock that time is {fault}, so it must be of "
                          "another clock; give a delay or a datetime, or count from now_ns()")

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

    def get(self, name: str | bytes) -> JobInfo | None:
        """The name's newest job, or else its run, or None."""
        fields = self._get(_encode_name(name))
        return JobInfo(**self._add_failure(fields)) if fields else None

    def pending(self) -> Iterator[JobInfo]:
        """Every job and run, in no order. It takes none of them.

        If the server restarts meanwhile, it raises OutcomeUnknownError, and must be begun again.
        """
        try:
            # Counting makes the wheel find its due jobs, so that the listed states are current.
            self._counts()
            for fields in self._listing(self._list):
                yield JobInfo(**self._add_failure(fields))
        except OutcomeUnknownError:
            raise unknown_outcome(self._path, LOST_LISTING) from None

    def _add_failure(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Replace the "_failed" flag in a job's fields with the failure, which takes a call."""
        if fields.pop("_failed") and (failure := self._get_failure(os.fsencode(fields["name"]))):
            fields["failure"] = Failure(**failure)
        return fields

    def counts(self) -> JobCounts:
        """How many jobs are in each state, and what has become of earlier ones."""
        return JobCounts(**self._counts())

    def interrupt(self) -> None:
        """End one due() or take that waits in a thread or a task, or else the next one."""
        super().interrupt()
        self._wake_watchers()

    def close(self) -> None:
        """Close the wheel. Unfinished runs fail, and takes that wait end with ValueError.

        Calls that are waiting for the disk go on, and the descriptor is closed after the last.
        """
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
        """Give an event that is set when the wheel is closed or interrupted."""
        self._watchers[loop] = asyncio.Event()
        try:
            yield self._watchers[loop]
        finally:
            del self._watchers[loop]

    async def _wait_readable(self, loop: asyncio.AbstractEventLoop, event: asyncio.Event) -> None:
        """Wait until a job may be due, the wheel's file is removed, or the event is set."""
        # The loop watches a copy, because close() may be called meanwhile. Each wait makes a
        # new copy, because on a mount an old one would stay with a removed wheel.
        with open(os.dup(self.fileno()), "rb", buffering=0) as copy:
            try:
                loop.add_reader(copy, event.set)
                await event.wait()
            finally:
                loop.remove_reader(copy)


class DueJobs:
    """What JobWheel.due() returns: an iterator of jobs, both blocking and asynchronous."""

    def __init__(
        self,
        wheel: JobWheel,
        timeout: Duration | None,
        *,
        lease: Duration | None = None,
        backoff: Duration = _core.TICKWHEEL_DEFAULT_BACKOFF_NS / 1e9,
        max_attempts: int | None = _core.TICKWHEEL_DEFAULT_ATTEMPTS,
    ) -> None:
        self._wheel = wheel
        self._timeout = None if timeout is None else to_seconds(timeout)
        self._lease_ns = optional_ns("lease", lease)
        attempts = _NO_ATTEMPT_LIMIT if max_attempts is None else operator.index(max_attempts)
        if to_seconds(backoff) < 0 or attempts < 1:
            raise ValueError("backoff must be at least 0, and max_attempts at least 1")
        self._policy = Policy(delay_ns(backoff), min(attempts, _NO_ATTEMPT_LIMIT))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Job:
        while True:
            job = Job(self._wheel, self._policy, None)
            outcome = self._take(job, self._timeout)
            if outcome == "taken":
                return job
            if outcome != "spent":
                raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Job:
        while True:
            job = Job(self._wheel, self._policy, TaskWatch.current())
            outcome = await self._take_async(job)
            if outcome == "taken":
                return job
            if outcome != "spent":
                raise StopAsyncIteration

    def _take(self, job: Job, timeout: float | None) -> _Outcome:
        """Take a run, and store it in job."""
        try:
            outcome = self._wheel._take(vars(job), self._lease_ns, timeout)
            if outcome == "taken":
                if job._park_if_spent():
                    return "spent"
                try:
                    self._wheel._add_failure(vars(job))
                except (JournalRefusedError, OutcomeUnknownError):
                    job._abandon(None)
                    return "spent"
            return outcome
        except BaseException:
            # The work has not begun, so Ctrl-C or a lack of memory here is not the job's fault.
            job._abandon(None)
            raise

    async def _take_async(self, job: Job) -> _Outcome:
        """Nothing is awaited between a take and the return, so no cancel can lose the job."""
        # A backlog must not keep the loop's other tasks from running.
        await asyncio.sleep(0)
        outcome = self._take(job, 0)
        if outcome not in _NO_JOB_YET or (self._timeout is not None and self._timeout <= 0):
            return outcome

        loop = asyncio.get_running_loop()
        lock = self._wheel._watch_locks.setdefault(loop, asyncio.Lock())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._timeout), lock:
                with self._wheel._watch(loop) as event:
                    while (outcome := self._take(job, 0)) in _NO_JOB_YET:
                        if outcome == "removed":
                            await _wait_for_path(loop, event)
                        else:
                            await self._wheel._wait_readable(loop, event)
                        event.clear()
                    return outcome
        return self._take(job, 0)


async def _wait_for_path(loop: asyncio.AbstractEventLoop, event: asyncio.Event) -> None:
    """Wait a short while. A removed wheel's descriptor is always ready, so polling would spin."""
    timer = loop.call_later(_core.TICKWHEEL_FOLLOW_NS / 1e9, event.set)
    try:
        await event.wait()
    finally:
        timer.cancel()
