# SPDX-License-Identifier: GPL-2.0
"""Wheel files."""
import errno
import os
import pathlib
import signal
import subprocess
import sys
import unittest

import mail
from support import HOME, PATIENCE, TestCase
from tickwheel import JobWheel, Wheel

NAME = "python-test"
PATH = pathlib.Path("/run/tickwheel", NAME)


class Refusals(TestCase):
    def test_never_falls_back_and_leaves_no_file(self) -> None:
        stray = pathlib.Path(f"/tmp/tickwheel-python-{os.getpid()}")
        with self.assertRaisesRegex(OSError, f"mounted.*{stray}") as caught:
            JobWheel.open(stray)
        self.assertEqual((caught.exception.errno, stray.exists()), (errno.ENODEV, False))
        self.assertRaises(ValueError, JobWheel.open, stray, home="local")


class Files(TestCase):
    def setUp(self) -> None:
        self.addCleanup(PATH.unlink, missing_ok=True)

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

    def test_example(self) -> None:
        def run(*arguments: str) -> bytes:
            return subprocess.check_output([sys.executable, "-S", mail.__file__, NAME, *arguments])

        run("--put", "ann")
        self.assertEqual(run("--idle", "0.3"), b"to ann: your basket is waiting\n")


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    cases = [Refusals] + [Files] * (HOME == "kernel")
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, cases))
