#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""usage: aiowheel.py SECONDS...

Sleeps for each duration at once, under a watchdog that every wake-up postpones.
The timers are asyncio futures on the raw ioctls of <linux/tickwheel.h>.
"""
import asyncio
import fcntl
import math
import os
import struct
import sys

SETUP = struct.Struct("=QQIII36x")  # tick, max_timers, slots, levels, flags
OP = struct.Struct("=IIQQQQ4xi16x")  # opcode, flags, id, deadline, interval, user_data, result
EVENT = struct.Struct("=QQQQI12x")  # id, user_data, deadline, count, flags

OP_ADD, OP_RESET, OP_CANCEL = 1, 2, 3
NEVER = 2**63 - 1

# As x86, Arm and RISC-V encode them: direction, size, magic, number.
IOC_SETUP = 1 << 30 | SETUP.size << 16 | 0xD7 << 8 | 0x00
IOC_OP = 3 << 30 | OP.size << 16 | 0xD7 << 8 | 0x02


def nanoseconds(seconds: float) -> int:
    """Rounds up, so as never to be early."""
    return math.ceil(min(max(seconds * 1e9, 0), NEVER))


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
            self._wheel.operate(OP_CANCEL, self._id)
        return super().cancel(msg)


class Wheel:
    """One descriptor in the running event loop, for any number of timers."""

    def __init__(self) -> None:
        self.timers: dict[int, Timer] = {}
        self._loop = asyncio.get_running_loop()
        self.fd = os.open("/dev/tickwheel", os.O_RDWR | os.O_NONBLOCK)
        try:
            fcntl.ioctl(self.fd, IOC_SETUP, SETUP.pack(0, 0, 0, 0, 0))
            self._loop.add_reader(self.fd, self._read)
        except OSError:
            os.close(self.fd)
            raise

    def close(self) -> None:
        for timer in list(self.timers.values()):
            timer.cancel()
        self._loop.remove_reader(self.fd)
        os.close(self.fd)

    def operate(self, opcode: int, timer_id: int, seconds: float = 0) -> int:
        """Runs one operation and returns the timer's id."""
        op = bytearray(OP.pack(opcode, 0, timer_id, nanoseconds(seconds), 0, 0, 0))
        fcntl.ioctl(self.fd, IOC_OP, op)
        return int(OP.unpack(op)[2])

    def _read(self) -> None:
        try:
            events = os.read(self.fd, 256 * EVENT.size)
        except BlockingIOError:  # a cancel or a reset came after the poll
            return
        # A future's callbacks run later, so nothing can cancel a timer halfway through.
        for timer_id, *_ in EVENT.iter_unpack(events):
            self.timers.pop(timer_id).set_result(None)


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
        print(__doc__, end="", file=sys.stderr)
        return 2
    try:
        asyncio.run(demonstrate(durations))
    except OSError as error:
        print(f"aiowheel.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
