# SPDX-License-Identifier: GPL-2.0
"""Putting jobs, taking them in a thread, and what ends a run."""
import asyncio
import copy
import math
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from unittest import mock

from support import HOME, PATIENCE, SECOND, JobCase, asleep_in_thread
from tickwheel import Failure, JobWheel, StaleJobError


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

    def test_cancel_removes_the_job_and_says_so(self) -> None:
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
        self.assertRaisesRegex(TypeError, "str or bytes", put, "job", 9, 7)
        self.assertRaisesRegex(TypeError, "number of seconds", put, "job", "9s")
        for term in "lease", "backoff", "max_attempts":
            self.assertRaisesRegex(ValueError, term, take, 0, **{term: -1})
        self.assertEqual(self.work(0), ["job"])

    def test_declaration_with_any_day_ignores_its_date(self) -> None:
        day = 86400 * SECOND
        for days, any_day, expected in (1, False, 1), (2, True, 1), (2, False, 2):
            self.jobs.put("job", at_ns=days * day, every=7 * 86400, if_new=True, any_day=any_day)
            self.assertEqual(self.get("job").deadline_ns, expected * day)

    def test_each_added_job_gets_a_name_of_its_own(self) -> None:
        names = [self.jobs.add(1, data) for data in "ab"]
        self.assertEqual([self.get(name).data for name in names], [b"a", b"b"])

    def test_moving_or_retrying_a_periodic_job_keeps_its_data_and_phase(self) -> None:
        self.assertEqual([self.jobs.move("job", 1), self.jobs.retry("job")], [False, False])
        self.jobs.put("job", 100, b"data", every=100)
        self.assertTrue(self.jobs.move("job", 7))
        self.assertEqual([self.work(6.999), self.work(0.001)], [[], ["job"]])
        self.assertEqual([self.jobs.unpark("job"), self.jobs.retry("job")], [False, True])
        self.assertEqual(self.work(0), ["job"])
        job = self.get("job")
        self.assertEqual((job.data, job.deadline_ns), (b"data", 200 * SECOND))

    def test_retry_by_name_never_hurries_a_job_that_has_yet_to_run(self) -> None:
        self.jobs.put("job", 5)
        self.assertEqual((self.jobs.retry("job"), self.work(0)), (False, []))

    def test_name_alone_does_not_make_a_private_wheel(self) -> None:
        self.assertRaisesRegex(ValueError, r"JobWheel.open\('mail'\)", JobWheel, name="mail")
        self.assertEqual(self.job_wheel(name="mail").info().name, "mail")

    def test_put_on_a_full_wheel_names_the_cause(self) -> None:
        jobs = self.job_wheel(keys=1)
        jobs.put("first")
        self.assertRaisesRegex(OSError, "the wheel is full", jobs.put, "second")


class Dates(JobCase):
    def test_datetime_works_on_every_real_clock(self) -> None:
        for clock in "realtime", "monotonic", "boottime":
            jobs = self.job_wheel(clock=clock)
            earliest = jobs.now_ns() + 3600 * SECOND - 1000
            jobs.put("job", datetime.now(timezone(timedelta(hours=-7))) + timedelta(hours=1))
            self.assertIn(next(jobs.pending()).deadline_ns,
                          range(earliest, jobs.now_ns() + 3600 * SECOND))
        self.assertRaisesRegex(ValueError, "manual", self.jobs.put, "job", datetime.now())

    def test_naive_datetime_is_in_local_time(self) -> None:
        self.addCleanup(time.tzset)
        self.enterContext(mock.patch.dict(os.environ, TZ="EAST-2"))
        time.tzset()
        jobs = self.job_wheel(clock="realtime")
        jobs.put("job", datetime(2065, 1, 24, 7, 20, 0, 1))
        self.assertEqual(next(jobs.pending()).deadline_ns, 3_000_000_000 * SECOND + 1000)

    def test_unix_time_is_refused_as_a_delay(self) -> None:
        self.jobs.put("job")
        with self.take() as job:
            for delay in time.time(), time.time_ns(), timedelta.max:
                for call in "put", "move", "retry", "unpark":
                    with self.assertRaisesRegex(ValueError, "datetime"):
                        getattr(self.jobs, call)("job", delay)
                for call in "retry", "snooze":
                    self.assertRaisesRegex(ValueError, "datetime", getattr(job, call), delay)
        self.assertIsNone(self.jobs.get("job"))

    def test_time_that_no_clock_reaches_does_not_park(self) -> None:
        put = self.job_wheel(clock="realtime").put
        self.assertRaisesRegex(ValueError, "too far", put, "job", datetime(9000, 1, 1))
        self.assertRaisesRegex(ValueError, "nanoseconds", put, "job", at_ns=time.time_ns() * 1000)

    def test_time_of_another_clock_is_refused(self) -> None:
        for clock, at_ns in ("monotonic", time.time_ns()), ("realtime", time.monotonic_ns()):
            with self.assertRaisesRegex(ValueError, f"{clock} clock.*another clock"):
                self.job_wheel(clock=clock).put("job", at_ns=at_ns)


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

    def test_stopping_the_worker_uses_no_attempt_and_keeps_the_jobs_place(self) -> None:
        self.jobs.put("next", 1)
        self.jobs.advance_ns(2 * SECOND)
        for stop in (KeyboardInterrupt(), SystemExit(), GeneratorExit(), asyncio.CancelledError(),
                     BaseExceptionGroup("", [SystemExit()])):
            with self.assertRaises(type(stop)), self.take(max_attempts=1) as job:
                raise stop
            self.assertEqual((job.name, job.attempts, job.failure), ("job", 1, None))
        self.assertEqual(self.work(0), ["job", "next"])

    def test_lack_of_memory_in_a_take_uses_no_attempt(self) -> None:
        with mock.patch.object(JobWheel, "_add_failure", side_effect=MemoryError):
            self.assertRaises(MemoryError, self.take)
        self.assertEqual((self.get("job").state, self.get("job").attempts), ("due", 0))

    def test_rate_limit_by_snoozing_parks_no_job(self) -> None:
        for number in range(29):
            self.jobs.put(str(number))
        for _ in range(30):
            for number, job in enumerate(self.jobs.due(0)):
                with job:
                    if number:
                        job.snooze(0.5)
            self.jobs.advance_ns(SECOND // 2)
        counts = self.jobs.counts()
        self.assertEqual((counts.done, counts.snoozes, counts.parked), (30, sum(range(30)), 0))

    def test_failure_keeps_its_reason_until_a_run_succeeds(self) -> None:
        self.jobs.advance_ns(SECOND)
        for error, reason in ((ValueError("thé\0\udcff"), r"ValueError: thé\x00\udcff"),
                              (BaseException("panic"), "BaseException: panic"),
                              (OSError("x" * 300), "OSError: " + "x" * 246)):
            with self.assertRaises(type(error)), self.take():
                raise error
            self.assertEqual(self.failure("job"),
                             Failure(time_ns=SECOND, cause="asked", reason=reason))
            self.assertTrue(self.jobs.retry("job"))
        self.take().fail("no route")
        self.assertEqual(next(self.jobs.pending()).failure, self.failure("job"))
        self.assertEqual((self.jobs.counts().failing, self.jobs.retry("job")), (1, True))
        with self.take() as job:
            self.assertEqual(job.failure and job.failure.reason, "no route")
        self.jobs.put("job")
        self.assertIsNone(self.get("job").failure)

    def test_back_off_of_zero_retries_at_once_and_still_parks(self) -> None:
        for _ in range(50):
            self.take(backoff=0, max_attempts=None).fail()
        with self.assertLogs("tickwheel"):
            self.take(backoff=0, max_attempts=51).fail()
        self.assertEqual(self.get("job").state, "parked")

    def test_job_that_is_put_during_a_failing_run_keeps_its_time_and_data(self) -> None:
        with self.take() as job:
            self.jobs.put("job", 30, b"newer")
            job.retry(1)
        self.assertEqual([(job.data, job.deadline_ns, job.older, job.newer)
                          for job in self.jobs.pending()],
                         [(b"newer", 30 * SECOND, False, True), (b"", SECOND, True, False)])
        self.assertEqual((self.work(30), self.jobs.counts().superseded), (["job"], 1))

    def test_dropped_job_is_retried(self) -> None:
        with self.assertWarnsRegex(RuntimeWarning, "dropped"):
            self.take()
        self.assertIn("dropped", self.failure("job").reason)
        self.assertEqual([self.work(0.999), self.work(0.501)], [[], ["job"]])

    def test_block_may_end_the_run_itself(self) -> None:
        with self.take() as job:
            job.retry(5)
        self.assertEqual(self.get("job").deadline_ns, 5 * SECOND)
        self.jobs.advance_ns(5 * SECOND)
        with self.take() as job:
            job.park("bad address")
        self.assertEqual((self.get("job").state, self.failure("job").reason),
                         ("parked", "bad address"))

    def test_ended_run_cannot_touch_the_next(self) -> None:
        old = self.take()
        self.assertRaises(TypeError, copy.copy, old)
        old.retry(0)
        with self.take():
            for call in "done", "fail", "retry", "snooze", "park", "__enter__":
                self.assertRaisesRegex(StaleJobError, "job", getattr(old, call))
            self.assertRaises(StaleJobError, old.renew, 1)
            self.assertEqual(self.get("job").state, "running")

    def test_renewed_lease_ends_at_its_new_time(self) -> None:
        with self.assertRaises(StaleJobError), self.take(lease=1) as job:
            job.renew(3)
            self.assertEqual([self.work(2.999), self.work(0.001)], [[], ["job"]])

    def test_lost_lease_hides_no_exception(self) -> None:
        with self.assertRaises(KeyError), self.take(lease=1):
            self.jobs.advance_ns(SECOND)
            raise KeyError

    def test_job_that_keeps_losing_its_worker_is_parked(self) -> None:
        lost = self.take(lease=1)
        self.jobs.advance_ns(SECOND)
        self.assertRaises(StaleJobError, lost.done)
        self.jobs.put("next", 1)
        self.jobs.advance_ns(SECOND)
        with self.assertLogs("tickwheel"), self.take(max_attempts=1) as job:
            self.assertEqual((job.name, self.get("job").state), ("next", "parked"))
        self.assertEqual(self.failure("job").cause, "lease")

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
        for call in "put", "get", "cancel", "move", "retry", "unpark":
            self.assertRaisesRegex(ValueError, "closed", getattr(jobs, call), "job")


class Waiting(JobCase):
    def test_put_wakes_a_worker(self) -> None:
        jobs = self.job_wheel()
        self.assertIsNone(jobs.take(0.01))
        worker = asleep_in_thread(jobs.take)
        jobs.put("job", 0.01)
        job = worker.result(PATIENCE)
        assert job
        job.done()

    def test_close_ends_every_take(self) -> None:
        workers = [asleep_in_thread(self.jobs.take) for _ in range(3)]
        self.jobs.close()
        for worker in workers:
            self.assertRaisesRegex(ValueError, "closed", worker.result, PATIENCE)

    def test_signal_handler_can_end_the_iteration(self) -> None:
        previous = signal.signal(signal.SIGALRM, lambda *_: self.jobs.interrupt())
        self.addCleanup(signal.signal, signal.SIGALRM, previous)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        self.assertEqual(list(self.jobs.due()), [])

    def test_ctrl_c_ends_a_take(self) -> None:
        name = self.jobs.info().name
        opening = f".open({name!r})" if HOME == "served" else f"(home={HOME!r})"
        self.assert_ctrl_c_ends(f"tickwheel.JobWheel{opening}.take()")

    def test_threads_run_each_job_once(self) -> None:
        names = [f"{number:03}" for number in range(300)]
        for name in names:
            self.jobs.put(name)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(sorted(sum(pool.map(self.work, [0] * 4), [])), names)
