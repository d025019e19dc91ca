# SPDX-License-Identifier: MIT
"""Lets the tasks of an event loop wait for the disk together, while the loop goes on."""
import asyncio
import contextlib
import threading
from collections.abc import Callable

_Waiters = list[asyncio.Future[Exception | None]]


class SharedSync:
    """The syncs of one wheel for one loop. Only that loop's thread touches the fields.

    One sync runs at a time. It serves the tasks that asked before it began, and those that ask
    meanwhile share the next. It runs in a daemon thread and not in the loop's executor, which
    may be full, and whose shutdown would wait for a disk that has stopped answering.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop, sync: Callable[[], None]) -> None:
        self._loop = loop
        self._sync = sync
        self._waiters: _Waiters = []
        self._busy = False

    async def wait(self) -> Exception | None:
        """Wait for a sync that begins after this call, and return its error."""
        # Each task has its own future, so that cancelling it leaves the others alone.
        waiter = self._loop.create_future()
        self._waiters.append(waiter)
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._begin)
        error: Exception | None = await waiter
        return error

    def _begin(self) -> None:
        waiters = [waiter for waiter in self._waiters if not waiter.cancelled()]
        self._waiters, self._busy = [], bool(waiters)
        if not waiters:
            return
        try:
            threading.Thread(target=self._run, args=[waiters], name="tickwheel-sync",
                             daemon=True).start()
        except RuntimeError as error:
            self._finish(waiters, error)

    def _run(self, waiters: _Waiters) -> None:
        failure = None
        try:
            self._sync()
        except Exception as error:
            failure = error
        # The loop may have been closed meanwhile.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._finish, waiters, failure)

    def _finish(self, waiters: _Waiters, error: Exception | None) -> None:
        for waiter in waiters:
            if not waiter.cancelled():
                waiter.set_result(error)
        # The woken tasks run first, so that their next calls are in time for the next sync.
        self._loop.call_soon(self._begin)
