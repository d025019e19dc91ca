# SPDX-License-Identifier: GPL-2.0
"""What the tests share: the backend under test, and ways to run things beside them."""
import asyncio
import functools
import itertools
import os
import re
import signal
import subprocess
import sys
import threading
import time
import traceback
import unittest
import warnings
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar, cast

import tickwheel

_Result = TypeVar("_Result")

HOME = cast(tickwheel.Home, os.environ.get("TW_HOME") or "kernel")
MS = 1_000_000
SECOND = 1000 * MS
# A time limit, in seconds, that only a hang reaches.
PATIENCE = 120

_file_numbers = itertools.count()


def in_loop(test: Callable[[Any], Coroutine[Any, Any, None]]) -> Callable[[Any], None]:
    @functools.wraps(test)
    def run(self: Any) -> None:
        asyncio.run(asyncio.wait_for(test(self), PATIENCE))

    return run


def await_sleep(thread_id: int) -> None:
    """Return once a thread sleeps in a poll, on a socket or in the module, and not for the GIL."""
    end = time.monotonic() + PATIENCE
    while time.monotonic() < end:
        with open(f"/proc/{thread_id}/wchan", encoding="ascii") as wchan:
            if re.search("poll|^tw_|skb|unix", wchan.read()):
                return
        time.sleep(0.005)
    raise TimeoutError("the thread never slept")


def asleep_in_thread(function: Callable[[], _Result]) -> Future[_Result]:
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    await_sleep(thread.native_id or 0)
    return future


class TestCase(unittest.TestCase):
    def wheel(self, **options: Any) -> tickwheel.Wheel:
        return self.enterContext(tickwheel.Wheel(home=HOME, **options))

    def loop(self, **options: Any) -> tickwheel.EventLoop:
        loop = tickwheel.EventLoop(home=HOME, **options)
        self.addCleanup(loop.close)
        return loop

    def in_child(self, function: Callable[[], object]) -> None:
        """Run function in a forked child, and fail if it raises."""
        # Python warns of any other thread, and tap.py's watchdog is one.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if not pid:
            try:
                function()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        self.assertEqual(os.waitpid(pid, 0)[1], 0)

    def assert_ctrl_c_ends(self, statement: str) -> None:
        program = ("import asyncio, signal, tickwheel\n"
                   "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
                   f"print(flush=True)\n{statement}")
        with subprocess.Popen([sys.executable, "-Sc", program], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            try:
                assert child.stdout
                child.stdout.readline()
                await_sleep(child.pid)
                child.send_signal(signal.SIGINT)
                errors = child.communicate(timeout=PATIENCE)[1]
            finally:
                child.kill()
        self.assertEqual(errors.splitlines()[-1], "KeyboardInterrupt")
        self.assertEqual(child.returncode, -signal.SIGINT)


class JobCase(TestCase):
    """A test with a job wheel on the manual clock."""

    def setUp(self) -> None:
        self.jobs = self.job_wheel(clock="manual")

    def job_wheel(self, **options: Any) -> tickwheel.JobWheel:
        if HOME != "served":
            return self.enterContext(tickwheel.JobWheel(home=HOME, **options))
        # A served wheel is always a file, and has the file's name.
        name = options.pop("name", f"python-{next(_file_numbers)}")
        jobs = tickwheel.JobWheel.open(name, home=HOME, **options)
        self.addCleanup(os.unlink, os.path.join(tickwheel.directory(), name))
        return self.enterContext(jobs)

    def take(self, **terms: Any) -> tickwheel.Job:
        return self.jobs.take(0, **terms) or self.fail("no job is due")

    def get(self, name: str) -> tickwheel.JobInfo:
        return self.jobs.get(name) or self.fail("there is no such job")

    def failure(self, name: str) -> tickwheel.Failure:
        return self.get(name).failure or self.fail("the job has no failure")

    def work(self, seconds: float) -> list[str]:
        """Move the clock, finish what is due, and return its names."""
        self.jobs.advance_ns(round(seconds * SECOND))
        names = []
        for job in self.jobs.due(0):
            with job:
                names.append(job.name)
        return names


def turn(loop: tickwheel.EventLoop) -> None:
    """Run one turn of the loop, without sleeping."""
    loop.stop()
    loop.run_forever()
