# SPDX-License-Identifier: GPL-2.0
"""The speed that the project aims for, and whether a run reached it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from results import NotMeasured, Results, View, times

PEERS = ["userwheel", "libev", "libev-lazy", "libuv", "libevent", "timerfd", "posix", "io_uring"]
PASSES = ["add", "postpone", "cancel"]
SIZES = [10_000, 100_000, 1_000_000, 10_000_000]
TICK_US = 1000

# What was measured, and whether that meets the target.
Outcome = tuple[str, bool]
Check = Callable[[], Outcome]


def faster(view: View, workload: str, peer: str, least: float, ours: str = "tickwheel",
           **where: Any) -> Outcome:
    lead = view.lead(workload, ours, peer, **where)
    return times(lead), lead >= least


def cheapest(view: View) -> Outcome:
    lead, peer = min((view.lead("idle", "tickwheel", peer, timers=...), peer) for peer in PEERS)
    return f"{times(lead)} {peer}", lead > 1


def near_libev(view: View, variant: str) -> Outcome:
    cost = 1 / view.lead("purgatory", "tickwheel", "libev", variant=variant)
    return times(cost), cost <= 1.5


def flat(view: View, workload: str, field: str = "ns_per_op") -> Outcome:
    counts = [view.median(workload, "tickwheel", field, timers=size) for size in SIZES]
    growth = max(counts) / min(counts) - 1
    return f"{growth:.0%}", growth <= 0.2


def punctual(view: View, field: str, most: float) -> Outcome:
    late = max(view.median("lateness", "tickwheel", field, timers=SIZES[-1], variant=variant)
               for variant in ("probes", "all"))
    return f"{late:,.0f} µs", late <= most


def small(view: View) -> Outcome:
    size = view.median("add", "tickwheel", "kernel_bytes_per_timer", timers=SIZES[-1])
    return f"{size:.1f} bytes", size <= 48


def checks(run: Results) -> Iterator[tuple[str, str, Check]]:
    for workload, peer, least in [("add", "timerfd", 40), ("postpone", "timerfd", 40),
                                  ("postpone", "libev", 2.5), ("postpone", "userwheel", 1),
                                  ("cancel", "timerfd", 15), ("expire", "timerfd", 15)]:
        yield (workload, f"{least}x {peer}" if least > 1 else f"ahead of {peer}",
               partial(faster, run.wall, workload, peer, least))
    yield ("postpone by one ioctl", "1.5x timerfd",
           partial(faster, run.wall, "postpone", "timerfd", 1.5, "tickwheel-ioctl"))
    yield "idle, 1M connections", "ahead of every peer", partial(cheapest, run.wall)
    for variant in ("few", "half"):
        work = f"purgatory, {variant} time out"
        yield (work, "10x timerfd",
               partial(faster, run.wall, "purgatory", "timerfd", 10, variant=variant))
        yield work, "at most 1.5x libev's CPU", partial(near_libev, run.wall, variant)
    for workload in PASSES:
        yield (f"native {workload}, 10M", "3x libev",
               partial(faster, run.native, workload, "libev", 3, "userwheel", timers=SIZES[-1]))
    for workload in PASSES:
        yield (f"instructions to {workload}, 10k to 10M", "flat within 20%",
               partial(flat, run.instructions, workload))
    yield ("the same to postpone, mapping warm", "flat within 20%",
           partial(flat, run.instructions, "postpone", "warm_ns_per_op"))
    yield ("lateness p99, 10M", "a tick + 100 µs",
           partial(punctual, run.lateness, "p99_us", TICK_US + 100))
    yield "lateness max, 10M", "2 ticks", partial(punctual, run.lateness, "max_us", 2 * TICK_US)
    yield "kernel memory a timer, 10M", "48 bytes", partial(small, run.instructions)


def verdicts(run: Results) -> Iterator[list[str]]:
    for work, target, check in checks(run):
        try:
            measured, met = check()
            yield [work, target, measured, "met" if met else "MISSED"]
        except NotMeasured:
            yield [work, target, "", "not run"]
