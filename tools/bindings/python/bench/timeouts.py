#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What a timer costs on asyncio's loop and on tickwheel's, with many pending.

Each figure comes from a process of its own. Time is CPU time, the least of several runs that
take turns. Instructions are callgrind's. Neither includes setting up the pending timers.
"""
import argparse
import asyncio
import gc
import os
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

import tickwheel

# This delay is so long that nothing fires, even under callgrind.
PATIENCE = 3600.0
# How many operations are done in one turn of the loop.
TURN = 100

Work = Callable[[int], Coroutine[Any, Any, None]]


def nothing() -> None:
    pass


def add_bystanders(pending: int) -> None:
    loop = asyncio.get_running_loop()
    for i in range(pending):
        loop.call_later(PATIENCE / 2 + i / pending, nothing)


async def timeout(pending: int) -> Work:
    """Enter and leave asyncio.timeout(), beside the pending timers."""
    async def work(count: int) -> None:
        for _ in range(count // TURN):
            for _ in range(TURN):
                async with asyncio.timeout(PATIENCE):
                    pass
            await asyncio.sleep(0)

    add_bystanders(pending)
    return work


async def request(pending: int) -> Work:
    """Each pending timer is a task that waits under asyncio.timeout(); wake them in turn."""
    loop = asyncio.get_running_loop()
    waiting: deque[asyncio.Future[None]] = deque()

    async def connection() -> None:
        while True:
            async with asyncio.timeout(PATIENCE):
                waiting.append(loop.create_future())
                await waiting[-1]

    async def work(count: int) -> None:
        for _ in range(count // TURN):
            for _ in range(TURN):
                waiting.popleft().set_result(None)
            await asyncio.sleep(0)
        assert not any(task.done() for task in tasks[:TURN])

    tasks = [loop.create_task(connection()) for _ in range(pending)]
    return work


async def call_later(pending: int) -> Work:
    """call_later() and cancel(), beside the pending timers."""
    loop = asyncio.get_running_loop()

    async def work(count: int) -> None:
        for _ in range(count // TURN):
            for _ in range(TURN):
                loop.call_later(PATIENCE, nothing).cancel()
            await asyncio.sleep(0)

    add_bystanders(pending)
    return work


async def sleep(pending: int) -> Work:
    """Timers that do fire: tasks that sleep again and again, beside the pending timers."""
    async def sleeper(times: int) -> None:
        for _ in range(times):
            await asyncio.sleep(0.001)

    async def work(count: int) -> None:
        await asyncio.gather(*(sleeper(count // TURN) for _ in range(TURN)))

    add_bystanders(pending)
    return work


async def nap(pending: int) -> Work:
    """One task that sleeps again and again, so that each timer also wakes the loop."""
    async def work(count: int) -> None:
        for _ in range(count):
            await asyncio.sleep(0.001)

    add_bystanders(pending)
    return work


WORKLOADS = {each.__name__: each for each in (timeout, request, call_later, sleep, nap)}


async def measure(workload: str, pending: int, count: int) -> None:
    work = await WORKLOADS[workload](pending)
    await asyncio.sleep(0)
    gc.collect()
    if "COUNT_INSTRUCTIONS" in os.environ:
        subprocess.run(["callgrind_control", "--instr=on", str(os.getpid())], check=True,
                       capture_output=True)
    start = time.process_time_ns()
    await work(count)
    print(time.process_time_ns() - start, flush=True)
    # Shutting down is no part of the work.
    os._exit(0)


def run_child(tool: list[str], loop: str, workload: str, pending: int, count: int) -> str:
    command = [sys.executable, __file__, "--child", loop, f"--pending={pending}",
               f"--count={count}", workload]
    return subprocess.run(tool + command, check=True, stdout=subprocess.PIPE, text=True,
                          env=os.environ | {"PYTHONHASHSEED": "0"}).stdout


def instructions(loop: str, workload: str, pending: int, count: int) -> float:
    tool = ["env", "COUNT_INSTRUCTIONS=1", "valgrind", "--tool=callgrind", "--instr-atstart=no",
            "--callgrind-out-file=/dev/null", "--log-fd=1"]
    output = run_child(tool, loop, workload, pending, count)
    return int(re.findall(r"Collected : (\d+)", output)[-1]) / count


def nanoseconds(loop: str, workload: str, pending: int, count: int) -> float:
    return int(run_child([], loop, workload, pending, count)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--instructions", action="store_true", help="count instead of timing")
    parser.add_argument("--home", choices=["kernel", "local"], default="local")
    parser.add_argument("--pending", type=int, default=100_000)
    parser.add_argument("--count", type=int, default=200_000, help="operations in a run")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    size = options.pending, options.count

    if options.child:
        loop = (asyncio.new_event_loop() if options.child == "stock"
                else tickwheel.EventLoop(home=options.child))
        loop.run_until_complete(measure(options.workloads[0], *size))
    if not set(options.workloads) <= set(WORKLOADS):
        parser.error(f"the workloads are {', '.join(WORKLOADS)}")
    if min(size) < TURN or options.count % TURN:
        parser.error(f"--pending and --count start at {TURN}, and --count is a multiple of it")

    meter, runs = (instructions, 1) if options.instructions else (nanoseconds, 5)
    print(f"{meter.__name__:14}{'stock':>8}{options.home:>8}{'ratio':>8}")
    for workload in options.workloads:
        pairs = [[meter(loop, workload, *size) for loop in ("stock", options.home)]
                 for _ in range(runs)]
        stock, ours = (min(figures) for figures in zip(*pairs))
        print(f"{workload:14}{stock:8.0f}{ours:8.0f}{ours / stock:8.2f}", flush=True)


if __name__ == "__main__":
    main()
