# SPDX-License-Identifier: GPL-2.0
"""Pausing a wheel, and cancelling or retrying the jobs of a listing."""
import asyncio
import math
from unittest import mock

from support import PATIENCE, SECOND, JobCase, asleep_in_thread, in_loop


class Pause(JobCase):
    def test_pause_stops_only_takes(self) -> None:
        self.assertEqual((self.jobs.pause(), self.jobs.pause()), (True, False))
        self.jobs.put("job")
        self.assertEqual((self.work(1), self.jobs.counts().due), ([], 1))
        self.assertIs(self.jobs.counts().paused, True)
        self.assertEqual((self.jobs.resume(), self.jobs.resume()), (True, False))
        self.assertEqual((self.jobs.counts().paused, self.work(0)), (False, ["job"]))

    def test_resume_wakes_a_thread(self) -> None:
        self.jobs.put("job")
        self.jobs.pause()
        worker = asleep_in_thread(self.jobs.take)
        self.jobs.resume()
        (worker.result(PATIENCE) or self.fail()).done()

    @in_loop
    async def test_task_sleeps_until_the_resume(self) -> None:
        for jobs in self.jobs, self.job_wheel(clock="realtime"):
            jobs.put("before")
            self.assertTrue(await jobs.pause_async())
            with mock.patch.object(jobs, "_take", wraps=jobs._take) as take:
                worker = asyncio.create_task(jobs.take_async())
                for turn in range(200):
                    await asyncio.sleep(0.001 if turn % 10 == 0 else 0)
                    if turn == 100:
                        jobs.put("during")
                self.assertFalse(worker.done())
                self.assertLess(take.call_count, 8)
            self.assertTrue(await jobs.resume_async())
            (await worker or self.fail()).done()


class Listed(JobCase):
    def park(self, count: int) -> None:
        for number in range(count):
            self.jobs.put(str(number), math.inf, sync=False)

    def test_job_that_was_put_again_is_spared(self) -> None:
        for change, due in (self.jobs.cancel_listed, []), (self.jobs.retry_listed, ["0"]):
            self.park(3)
            listed = list(self.jobs.pending())
            self.jobs.put("1", math.inf, "again")
            self.jobs.cancel("2")
            self.assertEqual(change(listed), 1)
            self.assertEqual((self.work(0), self.jobs.get("0")), (due, None))
            self.assertEqual((self.get("1").state, self.get("1").data), ("parked", b"again"))

    def test_job_that_was_unparked_is_spared(self) -> None:
        self.park(1)
        listed = [self.get("0")]
        self.jobs.unpark("0")
        self.assertEqual((self.jobs.cancel_listed(listed), self.work(0)), (0, ["0"]))

    def test_retry_hurries_only_what_has_failed(self) -> None:
        self.jobs.put("failed")
        self.take().retry(60)
        self.jobs.put("running")
        self.jobs.put("waiting", 60)
        self.jobs.put("periodic", 60, every=60)
        with self.take():
            self.assertEqual(self.jobs.retry_listed(self.jobs.pending()), 1)
        self.assertEqual((self.get("failed").attempts, self.work(0)), (0, ["failed"]))

    def test_cancelled_run_is_not_retried(self) -> None:
        self.jobs.put("job")
        job = self.take()
        self.assertEqual(self.jobs.cancel_listed(self.jobs.pending()), 1)
        job.fail()
        self.assertIsNone(self.jobs.get("job"))

    def test_listing_knows_what_has_come_due(self) -> None:
        self.jobs.put("due", 1)
        self.jobs.put("later", 2)
        self.jobs.advance_ns(SECOND)
        self.jobs.cancel_listed(job for job in self.jobs.pending() if job.state == "waiting")
        self.assertEqual(self.work(2), ["due"])

    def test_names_are_refused(self) -> None:
        self.assertRaisesRegex(TypeError, "pending", self.jobs.cancel_listed, ["job"])

    def test_many_jobs_make_one_sync(self) -> None:
        self.park(300)
        self.jobs.sync()
        commits = self.jobs.journal().commits
        with mock.patch.object(self.jobs, "_sync", wraps=self.jobs._sync) as sync:
            self.assertEqual(self.jobs.retry_listed(self.jobs.pending()), 300)
            self.assertEqual(self.jobs.cancel_listed(self.jobs.pending(), sync=False), 300)
        self.assertEqual((sync.call_count, list(self.jobs.pending())), (1, []))
        # The journal also commits by itself as time passes.
        self.assertLess(self.jobs.journal().commits - commits, 150)

    @in_loop
    async def test_task_lets_others_run_and_makes_one_sync(self) -> None:
        self.park(200)
        with mock.patch.object(self.jobs, "_await_sync", wraps=self.jobs._await_sync) as sync:
            retry = asyncio.create_task(self.jobs.retry_listed_async(self.jobs.pending()))
            await asyncio.sleep(0)
            self.assertIn(self.jobs.counts().parked, range(1, 200))
            self.assertEqual((await retry, sync.call_count), (200, 1))
        self.assertEqual(await self.jobs.cancel_listed_async(self.jobs.pending()), 200)
        self.assertEqual(list(self.jobs.pending()), [])
