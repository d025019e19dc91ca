# SPDX-License-Identifier: GPL-2.0
"""Waiting for the disk, in threads and in tasks. Stopping the writer stands for a slow disk."""
import asyncio
import errno
import math
import os
import pathlib
import pickle
import signal
import subprocess
import threading
import unittest
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from unittest import mock

from support import HOME, PATIENCE, JobCase, TestCase, asleep_in_thread, in_loop
from tickwheel import JobWheel, JournalRefusedError, NotDurableError

_Result = TypeVar("_Result")

HOUR = 3600
ROOT = pathlib.Path("/tmp/python-journal")
WHEELS, STORE = ROOT / "wheels", ROOT / "store"


def sync_threads() -> int:
    return sum(thread.name == "tickwheel-sync" for thread in threading.enumerate())


class NoJournal(JobCase):
    def at_once(self, call: Coroutine[Any, Any, _Result]) -> _Result:
        with self.assertRaises(StopIteration) as caught:
            call.send(None)
        result: _Result = caught.exception.value
        return result

    def test_async_calls_never_suspend(self) -> None:
        self.assertEqual(self.jobs.journal().state, "none")
        self.jobs.sync()
        self.assertFalse(self.at_once(self.jobs.put_async("a", math.inf, "data")))
        self.assertTrue(self.at_once(self.jobs.unpark_async("a")))
        self.assertFalse(self.at_once(self.jobs.retry_async("a")))
        self.assertTrue(self.at_once(self.jobs.move_async("a", 2)))
        self.assertTrue(self.at_once(self.jobs.cancel_async(self.at_once(self.jobs.add_async()))))
        self.at_once(self.jobs.sync_async())
        self.assertEqual((self.get("a").data, self.work(1), self.work(1)), (b"data", [], ["a"]))

    def test_closed_wheel_refuses_them(self) -> None:
        self.jobs.close()
        for call in self.jobs.sync, self.jobs.journal, lambda: self.at_once(self.jobs.add_async()):
            self.assertRaisesRegex(ValueError, "closed", call)


class MountCase(TestCase):
    """A test with a fresh mount, whose store has a small file system to itself."""

    def setUp(self) -> None:
        for path, kind, option in (WHEELS, "tickwheel", "journal"), (STORE, "tmpfs", "size=16m"):
            path.mkdir(parents=True, exist_ok=True)
            subprocess.check_call(["mount", "-t", kind, "-o", option, "none", path])
            self.addCleanup(subprocess.check_call, ["umount", "-l", path])

    def start_writer(self) -> None:
        self.writer = self.enterContext(subprocess.Popen(["tickwheel", "journal", WHEELS, STORE],
                                                         stderr=subprocess.DEVNULL))
        self.addCleanup(self.writer.kill)


class FreshMount(MountCase):
    def test_other_threads_run_while_open_waits_for_the_replay(self) -> None:
        opening = asleep_in_thread(lambda: JobWheel.open(WHEELS / "jobs"))
        self.start_writer()
        with opening.result(PATIENCE) as jobs:
            self.assertEqual(jobs.journal().state, "ok")


class Journalled(MountCase):
    def setUp(self) -> None:
        super().setUp()
        self.start_writer()
        self.jobs = self.enterContext(JobWheel.open(WHEELS / "jobs"))
        self.jobs.sync()
        self.writer.send_signal(signal.SIGSTOP)
        os.waitpid(self.writer.pid, os.WUNTRACED)

    def resume_writer(self) -> None:
        os.kill(self.writer.pid, signal.SIGCONT)

    async def waiting(self, *calls: Coroutine[Any, Any, Any]) -> list[asyncio.Task[Any]]:
        """Start the calls, and see that none ends while the loop goes on."""
        tasks = [asyncio.create_task(call) for call in calls]
        await asyncio.sleep(0)
        self.assertEqual((await asyncio.wait(tasks, timeout=0.05))[0], set())
        return tasks

    def test_threads_share_a_sync_and_outlast_a_close(self) -> None:
        jobs, before = self.jobs, self.jobs.journal().commits
        calls: list[Callable[[], object]] = [
            lambda: jobs.put("a", math.inf), lambda: jobs.unpark("a"), lambda: jobs.retry("a"),
            lambda: jobs.move("a", HOUR), lambda: jobs.cancel("a"), lambda: len(jobs.add(HOUR)),
            jobs.sync]
        threads = [asleep_in_thread(call) for call in calls]
        jobs.close()
        self.assertFalse(any(thread.done() for thread in threads))
        self.resume_writer()
        self.assertEqual([thread.result(PATIENCE) for thread in threads],
                         [False, True, False, True, True, 32, None])
        with JobWheel.open(WHEELS / "jobs") as again:
            self.assertEqual(again.journal().commits - before, 1)

    @in_loop
    async def test_no_sync_does_not_wait_and_neither_does_a_worker(self) -> None:
        def change(jobs: JobWheel, **sync: Any) -> list[bool]:
            return [jobs.put("a", math.inf, **sync), jobs.unpark("a", **sync),
                    jobs.retry("a", **sync), jobs.move("a", HOUR, **sync), jobs.cancel("a", **sync),
                    jobs.cancel("a", **sync), bool(jobs.add(**sync))]

        quick = self.enterContext(JobWheel.open(WHEELS / "jobs", sync=False))
        for results in change(self.jobs, sync=False), change(quick):
            self.assertEqual(results, [False, True, False, True, True, False, True])
        await quick.add_async()
        for end in "done", "fail", "park":
            job = await self.jobs.take_async() or self.fail()
            job.renew(HOUR)
            getattr(job, end)()
        self.assertGreater(self.jobs.journal().lag_ns, 0)

        thread = asleep_in_thread(lambda: quick.put("b", HOUR, sync=True))
        [task] = await self.waiting(quick.sync_async())
        self.resume_writer()
        self.assertEqual((await task, thread.result(PATIENCE)), (None, False))

    def test_cancel_with_no_sync_follows_a_replaced_wheel(self) -> None:
        (WHEELS / "jobs").unlink()
        self.assertFalse(self.jobs.cancel("a", sync=False))
        with JobWheel.open(WHEELS / "jobs", sync=False) as remade:
            remade.put("a", HOUR)
        self.assertTrue(self.jobs.cancel("a", sync=False))

    @in_loop
    async def test_200_puts_share_one_sync_in_one_thread(self) -> None:
        before = self.jobs.journal().commits
        with mock.patch.object(self.jobs, "_sync", wraps=self.jobs._sync) as sync:
            puts = await self.waiting(*(self.jobs.put_async(str(n), HOUR) for n in range(200)))
            self.assertEqual((self.jobs.counts().waiting, sync_threads()), (200, 1))
            self.resume_writer()
            await asyncio.gather(*puts)
        journal = self.jobs.journal()
        self.assertEqual((sync.call_count, journal.commits - before, journal.lag_ns), (1, 1, 0))

    @in_loop
    async def test_put_is_not_served_by_a_sync_that_began_before_it(self) -> None:
        permits = threading.Semaphore(0)
        with mock.patch.object(self.jobs, "_sync", lambda: permits.acquire(timeout=PATIENCE)):
            [early] = await self.waiting(self.jobs.put_async("early", HOUR))
            [late] = await self.waiting(self.jobs.put_async("late", HOUR))
            permits.release()
            await early
            self.assertFalse((await asyncio.wait([late], timeout=0.05))[0])
            permits.release()
            await late

    @in_loop
    async def test_calls_keep_their_order_and_outlast_a_cancelled_task_and_a_close(self) -> None:
        jobs, descriptor = self.jobs, self.jobs.fileno()
        [cancelled] = await self.waiting(jobs.put_async("a", math.inf))
        tasks = await self.waiting(jobs.unpark_async("a"), jobs.retry_async("a"),
                                   jobs.move_async("a", HOUR), jobs.cancel_async("a"))
        cancelled.cancel()
        jobs.close()
        self.resume_writer()
        self.assertEqual(await asyncio.gather(*tasks), [True, False, True, True])
        self.assertTrue(cancelled.cancelled())
        self.assertRaises(OSError, os.fstat, descriptor)

    @in_loop
    async def test_forked_child_does_not_wait_for_its_parents_thread(self) -> None:
        def child() -> None:
            self.resume_writer()
            asyncio.run(asyncio.wait_for(self.jobs.put_async("child", HOUR), PATIENCE))

        [parent] = await self.waiting(self.jobs.put_async("parent", HOUR))
        self.in_child(child)
        await parent
        self.assertEqual(self.jobs.counts().waiting, 2)

    def test_loop_can_end_before_its_sync(self) -> None:
        with self.assertRaises(TimeoutError):
            asyncio.run(asyncio.wait_for(self.jobs.put_async("a", HOUR), 0.05))
        self.resume_writer()
        self.assertTrue(asyncio.run(self.jobs.put_async("a", HOUR)))

    @in_loop
    async def test_full_disk_tells_a_change_that_was_made_from_one_that_was_refused(self) -> None:
        self.assertRaises(OSError, (STORE / "filler").write_bytes, bytes(16 << 20))
        # The next commit must be larger than the room that the log has already.
        with JobWheel.open(WHEELS / "ballast", sync=False) as ballast:
            for _ in range(600):
                ballast.add(HOUR, bytes(4096))
        thread = asleep_in_thread(lambda: self.jobs.add(HOUR))
        [task] = await self.waiting(self.jobs.add_async(HOUR))
        self.resume_writer()
        for added in task, asyncio.wrap_future(thread):
            with self.assertRaisesRegex(NotDurableError, "was added.*is full; free") as caught:
                await added
            error = pickle.loads(pickle.dumps(caught.exception))
            self.assertEqual((error.errno, bool(self.jobs.get(error.name))),
                             (errno.EREMOTEIO, True))

        with self.assertRaisesRegex(JournalRefusedError, "nothing was.*is full; free") as refused:
            await self.jobs.put_async("a")
        self.assertEqual(refused.exception.errno, errno.EIO)
        self.assertRaisesRegex(NotDurableError, "taken effect", self.jobs.cancel, error.name)
        journal = self.jobs.journal()
        self.assertEqual((journal.state, journal.error), ("failing", errno.ENOSPC))
        self.assertEqual(self.jobs.counts().waiting, 1)

    def test_missing_writer_is_named_as_the_cause(self) -> None:
        self.writer.kill()
        self.writer.wait()
        self.assertEqual(self.jobs.journal().state, "no-writer")
        # A real call would fail only after 10 s, so ask for its errors as the extension does.
        for code, kind in (errno.ENOTCONN, JournalRefusedError), (errno.EREMOTEIO, NotDurableError):
            error = self.jobs._explain(code)
            self.assertIsInstance(error, kind)
            self.assertIn('no writer; start "tickwheel journal"', str(error))


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    cases = [NoJournal] + [FreshMount, Journalled] * (HOME == "kernel")
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, cases))
