# SPDX-License-Identifier: GPL-2.0
"""What only a served wheel meets: a server that restarts, crashes, stalls or refuses."""
import asyncio
import errno
import os
import pickle
import signal
import tempfile
import threading
import unittest
from collections.abc import Callable
from unittest import mock

from support import HOME, PATIENCE, JobCase, asleep_in_thread, in_loop
from tickwheel import JobWheel, JournalRefusedError, OutcomeUnknownError, StaleJobError, Wheel
from tickwheel.testing import Server

HOUR = 3600


class ServerCase(JobCase):
    def setUp(self) -> None:
        self.server = self.enterContext(Server(self.enterContext(tempfile.TemporaryDirectory())))
        self.enterContext(mock.patch.dict(os.environ, TICKWHEEL_DIR=str(self.server.directory)))
        self.jobs = self.enterContext(JobWheel.open("jobs"))
        self.endings = self.server.stop, self.server.kill

    def restart(self, end: Callable[[], None]) -> None:
        end()
        self.server.start()

    def stall(self) -> int:
        """Suspend the server, and return its process id."""
        assert self.server.process
        pid = self.server.process.pid
        os.kill(pid, signal.SIGSTOP)
        os.waitpid(pid, os.WUNTRACED)
        self.addCleanup(self.server.kill)
        return pid


class Workers(ServerCase):
    def test_blocking_worker_waits_through_a_restart(self) -> None:
        for end in self.endings:
            worker = asleep_in_thread(self.jobs.take)
            self.restart(end)
            self.jobs.put("job")
            (worker.result(PATIENCE) or self.fail()).done()

    @in_loop
    async def test_task_waits_through_a_restart_without_spinning(self) -> None:
        for end in self.endings:
            worker = asyncio.create_task(self.jobs.take_async())
            await asyncio.sleep(0.01)
            with mock.patch.object(self.jobs, "_take", wraps=self.jobs._take) as take:
                end()
                await asyncio.sleep(0.15)
                self.server.start()
                await asyncio.sleep(0.15)
            self.assertLess(take.call_count, 20)
            with JobWheel.open("jobs") as producer:
                producer.put("job", 0.01)
            (await worker or self.fail()).done()

    def test_loop_outlasts_a_run_that_a_restart_ended(self) -> None:
        for end, lease in zip(self.endings, (HOUR, None)):
            self.jobs.put("job")
            attempts = []
            with self.assertLogs("tickwheel") as logs:
                for job in self.jobs.due(0, lease=lease):
                    with job:
                        attempts.append(job.attempts)
                        if len(attempts) == 1:
                            self.restart(end)
            self.assertEqual((attempts, len(logs.output), self.jobs.get("job")), ([1, 1], 1, None))

    def test_renewal_tells_of_a_restart(self) -> None:
        self.jobs.put("job")
        with self.assertRaises(StaleJobError), self.jobs.take() or self.fail() as job:
            self.server.kill()
            job.renew(HOUR)

    def test_take_outlasts_a_server_that_goes_before_it_gives_the_failure(self) -> None:
        self.jobs.put("job")
        (self.jobs.take(backoff=0) or self.fail()).fail("first")
        # A real call would fail only after 10 s.
        results = [self.jobs._explain(errno.ENOTCONN), None]
        with mock.patch.object(self.jobs, "_get_failure", side_effect=results):
            with self.jobs.take() or self.fail() as job:
                self.assertEqual(job.attempts, 2)

    def test_forked_child_waits_by_itself_through_a_restart(self) -> None:
        async def child() -> None:
            worker = asyncio.create_task(self.jobs.take_async(PATIENCE))
            await asyncio.sleep(0.01)
            await self.jobs.put_async("job", 0.01)
            (await worker or self.fail()).done()

        self.assertIsNone(asyncio.run(self.jobs.take_async(0.01)))
        self.in_child(lambda: asyncio.run(child()))
        self.restart(self.server.kill)
        self.in_child(lambda: asyncio.run(child()))
        asyncio.run(child())


class Producers(ServerCase):
    def test_no_round_trip_holds_the_gil(self) -> None:
        jobs = self.enterContext(JobWheel.open("manual", clock="manual"))
        jobs.put("job")
        job, descriptor = jobs.take() or self.fail(), JobWheel.open("manual").detach()
        calls: list[Callable[[], object]] = [
            jobs.now_ns, jobs.fileno, jobs.info, jobs.counts, jobs.journal, jobs.sync, job.done,
            lambda: jobs.add(HOUR), lambda: jobs.get("job"), lambda: jobs.advance_ns(1),
            lambda: JobWheel.open("manual"), lambda: JobWheel.adopt(descriptor)]
        for call in calls:
            pid = self.stall()
            thread = asleep_in_thread(call)
            os.kill(pid, signal.SIGCONT)
            thread.result(PATIENCE)

    def test_add_whose_reply_is_lost_gives_the_name(self) -> None:
        self.jobs.sync()
        self.stall()
        thread = asleep_in_thread(self.jobs.add)
        self.server.kill()
        with self.assertRaisesRegex(OutcomeUnknownError, "may or may not") as caught:
            thread.result(PATIENCE)
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.errno, len(error.name)), (errno.ECONNRESET, 32))
        self.assertIn(error.name, str(error))

    def test_sync_reports_a_crash_but_not_a_clean_stop(self) -> None:
        self.jobs.put("job", HOUR, sync=False)
        self.restart(self.server.stop)
        self.jobs.sync()
        for sync in self.jobs.sync, lambda: asyncio.run(self.jobs.sync_async()):
            self.jobs.cancel("job", sync=False)
            self.restart(self.server.kill)
            self.assertRaisesRegex(OutcomeUnknownError, "sync=False", sync)

    @in_loop
    async def test_crash_reaches_a_task_whose_change_an_earlier_sync_covered(self) -> None:
        permits, sync = threading.Semaphore(0), self.jobs._sync
        with mock.patch.object(self.jobs, "_sync", lambda: permits.acquire() and sync()):
            tasks = []
            for _ in range(2):
                tasks.append(asyncio.create_task(self.jobs.add_async(HOUR)))
                await asyncio.sleep(0.01)
            self.restart(self.server.kill)
            permits.release(3)
            for task in tasks:
                with self.assertRaisesRegex(OutcomeUnknownError, "job .{32} may or may not"):
                    await task
            await self.jobs.add_async(HOUR)

    @in_loop
    async def test_tasks_wait_for_the_server_in_order_while_the_loop_runs(self) -> None:
        self.server.stop()
        first, cancelled, last = (asyncio.create_task(self.jobs.put_async("job", HOUR, data))
                                  for data in "abc")
        self.assertFalse((await asyncio.wait([first, cancelled, last], timeout=0.05))[0])
        cancelled.cancel()
        self.server.start()
        self.assertTrue(await self.jobs.put_async("job", HOUR, "d"))
        self.assertEqual((await first, await last), (False, True))
        self.assertEqual((self.get("job").data, self.jobs.counts().puts), (b"d", 3))

    @in_loop
    async def test_missing_server_is_named_as_the_cause(self) -> None:
        self.server.stop()
        with mock.patch("tickwheel._jobs._SERVER_PATIENCE", 0.01):
            with self.assertRaisesRegex(JournalRefusedError, 'start "tickwheel serve"') as caught:
                await self.jobs.put_async("job")
        self.assertEqual(caught.exception.errno, errno.ENOTCONN)

    def test_listing_that_a_restart_cuts_says_to_begin_again(self) -> None:
        for _ in range(40):
            self.jobs.add(HOUR, sync=False)
        listing = self.jobs.pending()
        next(listing)
        self.restart(self.server.stop)
        self.assertRaisesRegex(OutcomeUnknownError, "listing; begin", list, listing)
        self.assertEqual(len(list(self.jobs.pending())), 40)

    def test_refusals_name_their_cause(self) -> None:
        (self.server.directory / "notes").write_text("text")
        self.assertRaisesRegex(OSError, "is no wheel", JobWheel.open, "notes")
        self.assertRaisesRegex(OSError, "has only jobs", Wheel.open, "keys")
        for code, cause in (errno.EUSERS, "no room"), (errno.EPROTONOSUPPORT, "another version"):
            self.assertIn(cause, str(self.jobs._explain(code)))


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    cases = [Workers, Producers] * (HOME == "served")
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, cases))
