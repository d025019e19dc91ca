# SPDX-License-Identifier: GPL-2.0
"""Checks the Python example's classes against the kernel's own counters."""
import asyncio
import time

from aiowheel import Timer, Wheel

TIMERS = 900


def counter(wheel: Wheel, key: str) -> int:
    with open(f"/proc/self/fdinfo/{wheel.fd}", encoding="ascii") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(f"tickwheel-{key}:"))


async def sleep(timer: Timer, earliest: float) -> None:
    await timer
    assert time.monotonic() >= earliest


async def check() -> None:
    wheel = Wheel()
    tasks = []
    for i in range(TIMERS):
        earliest = time.monotonic() + i % 50 / 1000
        timer = Timer(wheel, float("inf") if i % 3 else i % 50 / 1000)
        if i % 3 == 1:
            timer.reset(i % 50 / 1000)
        tasks.append(asyncio.create_task(sleep(timer, earliest)))
    await asyncio.gather(*tasks[0::3], *tasks[1::3])
    assert counter(wheel, "events") == 2 * TIMERS // 3
    assert counter(wheel, "live") == TIMERS // 3

    for task in tasks[2::3]:
        assert task.cancel()
    assert counter(wheel, "live") == 0
    wheel.close()


if __name__ == "__main__":
    asyncio.run(check())
    print("checked")
