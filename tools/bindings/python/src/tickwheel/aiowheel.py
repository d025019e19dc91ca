# SPDX-License-Identifier: MIT
"""Timers as asyncio futures that can be reset, on any event loop.

This is the interface of the aiowheel.py example of release 1.0.0, so its wheel is an id wheel.
New programs want tickwheel.run() or tickwheel.Wheel.
"""
import asyncio
import contextlib
import errno
import math
import struct
import sys

from . import _core
from ._base import BaseWheel
from ._types import Home

__all__ = [
    "EVENT", "IOC_OP", "IOC_SETUP", "NEVER", "OP", "OP_ADD", "OP_CANCEL", "OP_RESET", "SETUP",
    "Timer", "Wheel", "demonstrate", "main", "nanoseconds",
]

_USAGE = """usage: aiowheel.py SECONDS...

Sleeps for each duration at once, under a watchdog that every wake-up postpones.
"""

SETUP = struct.Struct("=QQIII36x")  # tick, max_timers, slots, levels, flags
OP = struct.Struct("=IIQQQQ4xi16x")  # opcode, flags, id, deadline, interval, user_data, result
EVENT = struct.Struct("=QQQQI12x")  # id, user_data, deadline, count, flags

OP_ADD, OP_RESET, OP_CANCEL = 1, 2, 3
NEVER = 2**63 - 1

# For programs that make their own ioctls on Wheel.fd; as x86, Arm and RISC-V encode them.
IOC_SETUP = 1 << 30 | SETUP.size << 16 | 0xD7 << 8 | 0x00
IOC_OP = 3 << 30 | OP.size << 16 | 0xD7 << 8 | 0x02


def nanoseconds(seconds: float) -> int:
    """Rounds up, so as never to be early."""
    return math.ceil(min(max(seconds * 1e9, 0), NEVER))


class _IdWheel(BaseWheel, _core.IdWheel):
    _KIND = 0


class Timer(asyncio.Future[None]):
    """Done when its timer fires. Cancelling it, or a task that awaits it, ends the timer."""

    def __init__(self, wheel: "Wheel", seconds: float) -> None:
        super().__init__()
        self._wheel = wheel
        self._id = wheel.operate(OP_ADD, 0, seconds)
        wheel.timers[self._id] = self

    def reset(self, seconds: float) -> None:
        """Raises FileNotFoundError (ENOENT) once the timer is done."""
        self._wheel.operate(OP_RESET, self._id, seconds)

    def cancel(self, msg: object = None) -> bool:
        if self._wheel.timers.pop(self._id, None) is not None:
            # operate() may have cancelled it already.
            with contextlib.suppress(FileNotFoundError):
                self._wheel.operate(OP_CANCEL, self._id)
        return super().cancel(msg)


class Wheel:
    """One descriptor in the running event loop, for any number of timers.

    home is as in tickwheel.Options, and the attribute of that name says which it got.
    """

    def __init__(self, *, home: Home | None = None) -> None:
        self.timers: dict[int, Timer] = {}
        self._loop = asyncio.get_running_loop()
        self._wheel = _IdWheel(home=home)
        self.home = self._wheel.home
        self.fd = self._wheel.fileno()
        self._loop.add_reader(self.fd, self._read)

    def close(self) -> None:
        if self._wheel.closed:
            return
        for timer in list(self.timers.values()):
            timer.cancel()
        self._loop.remove_reader(self.fd)
        self._wheel.close()

    def operate(self, opcode: int, timer_id: int, seconds: float = 0) -> int:
        """Runs one operation and returns the timer's id."""
        try:
            return self._wheel.operate(opcode, timer_id, nanoseconds(seconds))
        except ValueError:
            if self._wheel.closed:
                raise OSError(errno.EBADF, "the wheel is closed") from None
            raise

    def _read(self) -> None:
        # A future's callbacks run later, so nothing can cancel a timer halfway through.
        for timer_id, *_ in EVENT.iter_unpack(self._wheel.read()):
            # operate() can add a timer that has no future, and anyone can finish a future.
            timer = self.timers.pop(timer_id, None)
            if timer is not None and not timer.done():
                timer.set_result(None)


async def demonstrate(durations: list[float]) -> None:
    wheel = Wheel()
    patience = max(durations) + 0.1
    watchdog = Timer(wheel, patience)

    async def sleep(seconds: float) -> None:
        await Timer(wheel, seconds)
        print(f"slept {seconds:g} s")
        if not watchdog.done():
            watchdog.reset(patience)

    try:
        await asyncio.gather(*map(sleep, durations))
        await watchdog
        print(f"quiet for {patience:g} s")
    finally:
        wheel.close()


def main() -> int:
    try:
        durations = [float(word) for word in sys.argv[1:]]
    except ValueError:
        durations = []
    if not durations or not all(seconds >= 0 for seconds in durations):
        print(_USAGE, end="", file=sys.stderr)
        return 2
    try:
        asyncio.run(demonstrate(durations))
    except OSError as error:
        print(f"aiowheel.py: {error}", file=sys.stderr)
        return 1
    return 0
