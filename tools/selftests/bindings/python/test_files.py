# SPDX-License-Identifier: GPL-2.0
"""Wheel files, on a mount or in a served directory."""
import asyncio
import errno
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import time
import unittest
from datetime import datetime
from unittest import mock

import mail
from support import HOME, PATIENCE, SECOND, TestCase, asleep_in_thread
from tickwheel import JobWheel, Wheel, directory

NAME = "python-test"
PATH = pathlib.Path(directory(), NAME)

needs_module = unittest.skipIf(HOME != "kernel", "needs the module")


class Refusals(TestCase):
    def test_open_never_falls_back_and_leaves_no_file(self) -> None:
        stray = pathlib.Path(f"/tmp/tickwheel-python-{os.getpid()}")
        with self.assertRaisesRegex(OSError, f"tickwheel serve.*module.*{stray}") as caught:
            JobWheel.open(stray)
        self.assertEqual((caught.exception.errno, stray.exists()), (errno.ENODEV, False))
        self.assertIn('"tickwheel serve /tmp"', str(caught.exception))
        self.assertNotIn("TICKWHEEL_DIR", str(caught.exception))
        self.assertRaises(ValueError, JobWheel.open, stray, home="local")


class Files(TestCase):
    def setUp(self) -> None:
        self.addCleanup(PATH.unlink, missing_ok=True)

    def test_home_is_found_and_can_be_insisted_on(self) -> None:
        with JobWheel.open(NAME) as jobs, JobWheel.adopt(JobWheel.open(NAME).detach()) as adopted:
            jobs.put("job")
            self.assertEqual((jobs.home, adopted.home, adopted.counts().puts), (HOME, HOME, 1))
        other = "served" if HOME == "kernel" else "kernel"
        self.assertRaisesRegex(OSError, f"home is '{HOME}'", JobWheel.open, NAME, home=other)

    @needs_module
    def test_keys_stay_with_no_descriptor_open(self) -> None:
        with Wheel.open(NAME, mode=0o600, keys=10) as wheel:
            wheel.set(3, 42)
        with Wheel.open(PATH) as wheel:
            self.assertEqual((wheel.get(3), wheel.info().keys, wheel.home), (42, 10, "kernel"))
        self.assertEqual(PATH.stat().st_mode & 0o777, 0o600)

    def test_contradictions_are_refused(self) -> None:
        self.assertRaisesRegex(FileNotFoundError, NAME, JobWheel.open, NAME, os.O_RDWR)
        JobWheel.open(NAME, clock="manual", keys=10).close()
        self.assertRaisesRegex(FileExistsError, "kind", Wheel.open, NAME)
        self.assertRaises(FileExistsError, JobWheel.open, NAME, keys=11)
        self.assertRaises(FileExistsError, JobWheel.open, NAME, clock="monotonic")
        self.assertRaises(FileExistsError, JobWheel.open, NAME, os.O_RDWR | os.O_CREAT | os.O_EXCL)

    def test_flags_limit_the_calls(self) -> None:
        with JobWheel.open(NAME, os.O_WRONLY | os.O_CREAT) as writer:
            writer.put("job", 60)
            self.assertRaisesRegex(OSError, "not open for", writer.get, "job")
        with JobWheel.open(NAME, os.O_RDONLY) as reader:
            self.assertEqual([job.name for job in reader.pending()], ["job"])
            self.assertRaisesRegex(OSError, "not open for", reader.take, 0)

    def test_killed_workers_job_comes_back(self) -> None:
        with JobWheel.open(NAME) as jobs:
            jobs.put("job", 0, b"data")
            pid = os.fork()
            if not pid:
                with jobs.take() or self.fail():
                    os.kill(os.getpid(), signal.SIGKILL)
            os.waitpid(pid, 0)
            with jobs.take(PATIENCE) or self.fail() as job:
                self.assertEqual((job.data, job.attempts), (b"data", 2))
                self.assertEqual(job.failure and job.failure.cause, "death")

    def test_jobs_are_on_the_real_time_clock_unless_another_is_chosen(self) -> None:
        with JobWheel.open(NAME) as jobs:
            jobs.put("job", at_ns=time.time_ns() + SECOND // 100)
            (jobs.take(PATIENCE) or self.fail()).done()
        PATH.unlink()
        JobWheel.open(NAME, clock="monotonic").close()
        with JobWheel.open(NAME) as jobs:
            self.assertEqual(jobs.info().clock, "monotonic")

    def test_jobs_are_private_unless_the_umask_lets_the_group_write(self) -> None:
        self.addCleanup(os.umask, os.umask(0))
        for umask, mode in (0o022, 0o600), (0o002, 0o660):
            os.umask(umask)
            JobWheel.open(NAME).close()
            self.assertEqual(PATH.stat().st_mode & 0o777, mode)
            PATH.unlink()

    @unittest.skipIf(os.geteuid(), "needs root")
    def test_refusal_gives_the_command_that_shares_the_wheel(self) -> None:
        def as_another_member(name: str, path: pathlib.Path) -> None:
            os.setgid(path.stat().st_gid)
            os.seteuid(65534)
            with self.assertRaises(PermissionError) as caught:
                JobWheel.open(name)
            command = str(caught.exception.strerror).partition("(")[2][:-1]
            self.assertTrue(command.startswith("chmod g+rw ") and command.isprintable(), command)
            os.seteuid(0)
            # Dash lacks the $'' quotes of POSIX.1-2024.
            subprocess.run([shutil.which("bash") or "sh", "-c", command], check=True)
            os.seteuid(65534)
            JobWheel.open(name)

        # A server makes its directory private.
        mode = PATH.parent.stat().st_mode
        PATH.parent.chmod(mode | 0o010)
        self.addCleanup(PATH.parent.chmod, mode)
        for name in "python's $test", "python\x1b'\udcff":
            path = PATH.with_name(name)
            self.addCleanup(path.unlink)
            JobWheel.open(name, mode=0o600).close()
            self.in_child(lambda: as_another_member(name, path))

    def test_put_makes_a_removed_wheel_again_and_a_blocking_worker_follows(self) -> None:
        JobWheel.open(NAME, clock="monotonic").close()
        with JobWheel.open(NAME) as producer, JobWheel.open(NAME) as jobs:
            worker = asleep_in_thread(jobs.take)
            PATH.unlink()
            self.assertIsNone(jobs.take(0))
            producer.put("job", datetime.now())
            (worker.result(PATIENCE) or self.fail()).done()
        with JobWheel.open(NAME) as remade:
            self.assertEqual(remade.counts().done, 1)

    def test_task_follows_a_removed_wheel_without_spinning(self) -> None:
        async def main() -> None:
            worker = asyncio.create_task(jobs.take_async(PATIENCE))
            # The task finds the path missing, then on an empty wheel, and then replaced.
            for remove, remake in (False, False), (True, False), (False, True), (True, True):
                if remove:
                    PATH.unlink()
                if remake:
                    JobWheel.open(NAME).close()
                with mock.patch.object(jobs, "_take", wraps=jobs._take) as take:
                    await asyncio.sleep(0.25)
                self.assertLess(take.call_count, 20)
            with JobWheel.open(NAME) as producer:
                producer.put("job", 0.02)
            (await worker or self.fail()).done()

        with JobWheel.open(NAME) as jobs:
            asyncio.run(main())

    @needs_module
    def test_bind_mount_of_a_removed_wheel_is_named_as_the_cause(self) -> None:
        JobWheel.open(NAME).close()
        bound = pathlib.Path("/tmp", NAME)
        bound.touch()
        subprocess.run(["mount", "--bind", PATH, bound], check=True)
        self.addCleanup(subprocess.check_call, ["umount", bound])
        with JobWheel.open(bound) as jobs:
            PATH.unlink()
            self.assertRaisesRegex(OSError, "removed.*bind mount", jobs.put, "job")
            self.assertRaisesRegex(OSError, "removed.*bind mount", jobs.take)

    def test_mail_example_sends_what_was_put(self) -> None:
        def run(*arguments: str) -> bytes:
            return subprocess.check_output([sys.executable, "-S", mail.__file__, NAME, *arguments])

        run("--put", "ann")
        self.assertEqual(run("--idle", "0.3"), b"to ann: your basket is waiting\n")


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    cases = [Refusals] + [Files] * (HOME != "local")
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, cases))
