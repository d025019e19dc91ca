# SPDX-License-Identifier: GPL-2.0
"""Putting jobs, taking them in a thread, and what ends a run."""
import asyncio
import copy
import math
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from support import HOME, PATIENCE, SECOND, JobCase, asleep_in_thread
from tickwheel import StaleJobError


class Putting(JobCase):
    def test_jobs_come_in_order_and_never_early(self) -> None:
        self.jobs.put("last", timedelta(minutes=1))
        self.jobs.put("second", at_ns=2 * SECOND)
        self.jobs.put("first", 1)
        self.assertEqual(self.work(0.999), [])
        self.assertEqual(self.work(59), ["first", "second"])
        self.assertEqual(self.work(0.001), ["last"])
        self.assertEqual((list(self.jobs.pending()), self.jobs.counts().done), ([], 3))

    def test_names_and_data_keep_their_bytes(self) -> None:
        data = bytes(range(256)) * 16
        self.jobs.put(b"\xff\n" + b"x" * 253, 0, memoryview(data))
        with self.take() as job:
            self.assertEqual((job.name, job.data), ("\udcff\n" + "x" * 253, data))
        self.jobs.put(job.name, 0, "thé")
        with self.take() as again:
            self.assertEqual((again.name, again.data), (job.name, b"th\xc3\xa9"))

    def test_debounce_has_a_longest_delay(self) -> None:
        for second in range(5):
            self.assertEqual(self.jobs.put("save", 2, str(second), max_delay=5), second > 0)
            self.assertEqual(self.work(1), ["save"] * (second == 4))

    def test_if_new_leaves_a_waiting_job_alone(self) -> None:
        self.jobs.put("once", 1, b"old", if_new=True)
        self.assertTrue(self.jobs.put("once", 9, b"new", if_new=True))
        self.assertEqual((self.get("once").data, self.get("once").deadline_ns), (b"old", SECOND))

    def test_periodic_job_counts_missed_periods(self) -> None:
        self.jobs.put("tick", 1, every=2)
        self.jobs.advance_ns(6 * SECOND)
        with self.take() as job:
            self.assertEqual((job.count, job.interval_ns), (3, 2 * SECOND))
        self.assertEqual(self.get("tick").deadline_ns, 7 * SECOND)

    def test_cancel(self) -> None:
        self.jobs.put("job", 1)
        self.assertEqual([self.jobs.cancel("job"), self.jobs.cancel("job")], [True, False])
        self.assertEqual((self.work(1), self.jobs.get("job")), ([], None))

    def test_listing_takes_nothing(self) -> None:
        for number in range(100):
            self.jobs.put(str(number), (0, 1, math.inf)[min(number // 2, 2)])
        with self.take():
            counts = self.jobs.counts()
            states = [job.state for job in self.jobs.pending()]
        self.assertEqual(sorted(states), ["due"] + ["parked"] * 96 + ["running"] + ["waiting"] * 2)
        self.assertEqual((counts.due, counts.parked, counts.running, counts.waiting), (1, 96, 1, 2))

    def test_bad_calls_change_nothing(self) -> None:
        put, take = self.jobs.put, self.jobs.take
        put("job")
        for name in "", "é" * 128:
            self.assertRaisesRegex(ValueError, "1 to 255 bytes", put, name)
        self.assertRaisesRegex(ValueError, "null", put, "job\0b", 9)
        self.assertRaisesRegex(ValueError, "4096", put, "job", 9, bytes(4097))
        self.assertRaisesRegex(ValueError, "NaN", put, "job", math.nan)
        self.assertRaisesRegex(ValueError, "every", put, "job", 9, every=0)
        self.assertRaisesRegex(TypeError, "both", put, "job", 9, at_ns=1)
        self.assertRaises(TypeError, put, "job", 9, 7)
        self.assertRaises(TypeError, put, "job", "9s")
        for term in "lease", "backoff", "max_attempts":
            self.assertRaisesRegex(ValueError, term, take, 0, **{term: -1})
        self.assertEqual(self.work(0), ["job"])

    def test_full_wheel(self) -> None:
        jobs = self.job_wheel(keys=1)
        jobs.put("first")
        self.assertRaisesRegex(OSError, "the wheel is full", jobs.put, "second")


class Ending(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.jobs.put("job")

    def test_exception_retries_with_back_off_and_then_parks(self) -> None:
        for attempt, wait in enumerate([1000, 2000, 3600, 3600], 1):
            with self.assertRaises(KeyError), self.take(backoff=1000, max_attempts=5) as job:
                raise KeyError
            self.assertEqual(job.attempts, attempt)
            self.assertEqual(self.work(wait - 0.001), [])
            self.jobs.advance_ns((wait // 2 + 1) * SECOND)
        with self.assertLogs("tickwheel"), self.assertRaises(KeyError), self.take(max_attempts=5):
            raise KeyError
        self.assertEqual((self.get("job").state, self.get("job").deadline_ns), ("parked", None))

        self.assertEqual([self.jobs.unpark("job"), self.jobs.unpark("job")], [True, False])
        with self.take() as job:
            self.assertEqual(job.attempts, 1)

    def test_leaving_the_program_gives_it_back_at_once(self) -> None:
        for leaving in KeyboardInterrupt, SystemExit, asyncio.CancelledError:
            with self.assertRaises(leaving), self.take():
                raise leaving
        self.assertEqual(self.work(0), ["job"])

    def test_dropped_job_is_retried(self) -> None:
        with self.assertWarnsRegex(RuntimeWarning, "dropped"):
            self.take()
        self.assertEqual([self.work(0.999), self.work(0.501)], [[], ["job"]])

    def test_block_may_end_the_run_itself(self) -> None:
        with self.take() as job:
            job.retry(5)
        self.assertEqual(self.get("job").deadline_ns, 5 * SECOND)
        self.jobs.advance_ns(5 * SECOND)
        with self.take() as job:
            job.park()
        self.assertEqual(self.get("job").state, "parked")

    def test_ended_run_cannot_touch_the_next(self) -> None:
        old = self.take()
        self.assertRaises(TypeError, copy.copy, old)
        old.retry(0)
        with self.take():
            for call in "done", "retry", "park", "__enter__":
                self.assertRaisesRegex(StaleJobError, "job", getattr(old, call))
            self.assertRaises(StaleJobError, old.renew, 1)
            self.assertEqual(self.get("job").state, "running")

    def test_lease(self) -> None:
        with self.assertRaises(StaleJobError), self.take(lease=1) as job:
            job.renew(3)
            self.assertEqual([self.work(2.999), self.work(0.001)], [[], ["job"]])

    def test_lost_lease_hides_no_exception(self) -> None:
        with self.assertRaises(KeyError), self.take(lease=1):
            self.jobs.advance_ns(SECOND)
            raise KeyError

    def test_job_that_no_worker_survives_is_parked(self) -> None:
        lost = self.take(lease=1)
        self.jobs.advance_ns(SECOND)
        self.assertRaises(StaleJobError, lost.done)
        self.jobs.put("next", 1)
        self.jobs.advance_ns(SECOND)
        with self.assertLogs("tickwheel"), self.take(max_attempts=1) as job:
            self.assertEqual((job.name, self.get("job").state), ("next", "parked"))

    def test_forked_child_leaves_its_parents_run_alone(self) -> None:
        with self.take() as job:
            self.in_child(lambda: job.__exit__(SystemExit, SystemExit(), None))
            self.in_child(job.__del__)
            self.assertEqual(self.get("job").state, "running")

    def test_closed_wheel_refuses_every_call(self) -> None:
        jobs, job = self.jobs, self.take()
        jobs.close()
        self.assertRaisesRegex(ValueError, "closed", job.done)
        self.assertRaisesRegex(ValueError, "closed", list, jobs.pending())
        for call in "take", "counts", "interrupt":
            self.assertRaisesRegex(ValueError, "closed", getattr(jobs, call))
        for call in "put", "get", "cancel", "unpark":
            self.assertRaisesRegex(ValueError, "closed", getattr(jobs, call), "job")


class Waiting(JobCase):
    def test_put_wakes_a_taker(self) -> None:
        jobs = self.job_wheel()
        self.assertIsNone(jobs.take(0.01))
        taker = asleep_in_thread(jobs.take)
        jobs.put("job", 0.01)
        job = taker.result(PATIENCE)
        assert job
        job.done()

    def test_close_ends_every_take(self) -> None:
        takers = [asleep_in_thread(self.jobs.take) for _ in range(3)]
        self.jobs.close()
        for taker in takers:
            self.assertRaisesRegex(ValueError, "closed", taker.result, PATIENCE)

    def test_signal_handler_can_end_the_iteration(self) -> None:
        previous = signal.signal(signal.SIGALRM, lambda *_: self.jobs.interrupt())
        self.addCleanup(signal.signal, signal.SIGALRM, previous)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        self.assertEqual(list(self.jobs.due()), [])

    def test_ctrl_c(self) -> None:
        self.assert_ctrl_c_ends(f"tickwheel.JobWheel(home={HOME!r}).take()")

    def test_threads_run_each_job_once(self) -> None:
        names = [f"{number:03}" for number in range(300)]
        for name in names:
            self.jobs.put(name)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(sorted(sum(pool.map(self.work, [0] * 4), [])), names)
