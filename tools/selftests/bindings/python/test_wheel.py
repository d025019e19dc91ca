# SPDX-License-Identifier: GPL-2.0
"""Opening, naming and closing a wheel, and its backends."""
import copy
import errno
import os
import pathlib
import pickle
import time
import unittest
from typing import Any

from support import HOME, MS, TestCase
from tickwheel import EventLoop, Ticket, Wheel

DEVICE = "/dev/tickwheel"


class Opening(TestCase):
    def test_wheel_and_loop_name_their_backend(self) -> None:
        self.assertEqual(self.wheel().home, HOME)
        self.assertEqual(self.loop().home, HOME)

    def test_default_prefers_the_module(self) -> None:
        with Wheel() as wheel:
            self.assertEqual(wheel.home, "kernel" if os.access(DEVICE, os.W_OK) else "local")
        with Wheel(home="local") as wheel:
            self.assertEqual(wheel.home, "local")

    def test_wheel_falls_back_unless_the_kernel_is_required(self) -> None:
        def without_the_device() -> None:
            if os.access(DEVICE, os.W_OK):
                os.setgid(65534)
                os.setuid(65534)
            self.assertEqual(Wheel().home, "local")
            loop = EventLoop()
            self.assertEqual(loop.home, "local")
            loop.close()
            for kind in Wheel, EventLoop:
                with self.assertRaisesRegex((FileNotFoundError, PermissionError), DEVICE):
                    kind(home="kernel")

        if os.access(DEVICE, os.W_OK) and os.geteuid():
            self.skipTest("only root can give up its access to the device")
        self.in_child(without_the_device)

    def test_info_gives_the_set_up(self) -> None:
        info = self.wheel(clock="manual", keys=77, tick_ns=5 * MS, slots=6, levels=2).info()
        self.assertEqual((info.clock, info.keys, info.tick_ns, info.slots, info.levels),
                         ("manual", 77, 5 * MS, 8, 2))

    def test_now_ns_reads_the_chosen_clock(self) -> None:
        for name, clock in (("monotonic", time.CLOCK_MONOTONIC), ("boottime", time.CLOCK_BOOTTIME),
                            ("realtime", time.CLOCK_REALTIME)):
            wheel = self.wheel(clock=name)
            times = [time.clock_gettime_ns(clock), wheel.now_ns(), time.clock_gettime_ns(clock)]
            self.assertEqual(times, sorted(times))
            self.assertEqual(wheel.info().clock, name)

    def test_names_keep_their_bytes(self) -> None:
        for name in b"", b"proxy", "thé\n".encode(), b"\xff\x1b", b"x" * 31:
            for given in name, os.fsdecode(name):
                self.assertEqual(os.fsencode(self.wheel(name=given).info().name), name)
        self.assertEqual(self.loop(name="proxy").info().name, "proxy")

    def test_bad_options_are_named(self) -> None:
        cases: list[tuple[str, Any]] = [
            ("name", "é" * 16), ("clock", "sundial"), ("home", "cloud"), ("keys", 0), ("keys", -1),
            ("keys", 2**31), ("keys", 2**64 + 5), ("tick_ns", 1), ("slots", 2**32 + 8),
            ("levels", 9),
        ]
        for option, value in cases:
            options = {"home": HOME, option: value}
            with self.subTest(options), self.assertRaisesRegex(ValueError, option):
                Wheel(**options)
        self.assertRaises(ValueError, self.wheel, name="a\0b")
        self.assertRaises(TypeError, self.wheel, tick_ns=1e6)
        for kind in self.wheel, self.loop:
            self.assertRaisesRegex(TypeError, "colour", kind, colour=1)


class Closing(TestCase):
    def test_closed_wheel_refuses_every_call(self) -> None:
        wheel = self.wheel(clock="manual")
        fd = wheel.fileno()
        wheel.close()
        self.assertTrue(wheel.closed)
        self.assertRaises(OSError, os.fstat, fd)
        self.assertEqual(repr(wheel), "<Wheel closed>")
        calls: dict[str, tuple[object, ...]] = {
            "set": (0, 0), "clear": (0,), "get": (0,), "claim": (Ticket(0, 0),), "wait": (),
            "advance_ns": (1,), "detach": (), "fileno": (), "info": (), "interrupt": (),
            "now_ns": (), "rescan": (), "trim": (),
        }
        for name, args in calls.items():
            with self.subTest(name), self.assertRaisesRegex(ValueError, "closed"):
                getattr(wheel, name)(*args)

    def test_argument_that_closes_the_wheel_gives_an_error(self) -> None:
        wheel = self.wheel()

        class Closer:
            def __index__(self) -> int:
                wheel.close()
                return 1

        self.assertRaises(ValueError, wheel.set, 0, Closer())

    def test_dropping_a_wheel_closes_it(self) -> None:
        self.assertRaises(OSError, os.fstat, Wheel(home=HOME).fileno())

    def test_only_tickets_are_copied(self) -> None:
        self.assertRaises(TypeError, copy.copy, self.wheel())
        self.assertEqual(pickle.loads(pickle.dumps(Ticket(1, 2))), Ticket(1, 2))

    def test_failed_adopt_leaves_the_descriptor_open(self) -> None:
        with open(os.devnull, "rb") as other:
            self.assertRaises(OSError, Wheel.adopt, other.fileno())
            self.assertEqual(other.read(), b"")


class InTheKernel(TestCase):
    def test_fdinfo_has_the_name(self) -> None:
        fd = self.wheel(name="my proxy").fileno()
        with open(f"/proc/self/fdinfo/{fd}", encoding="ascii") as fdinfo:
            self.assertIn("tickwheel-name:\tmy\\040proxy\n", fdinfo)

    def test_adopt_offers_unclaimed_keys_again(self) -> None:
        wheel = self.wheel(clock="manual")
        wheel.set(3, MS)
        wheel.advance_ns(MS)
        self.assertIn(Ticket(3, MS), wheel.wait(0))
        with Wheel.adopt(wheel.detach()) as heir:
            self.assertTrue(wheel.closed)
            self.assertEqual(heir.home, "kernel")
            heir.advance_ns(MS)
            self.assertIn(Ticket(3, MS), heir.wait(0))

    def test_loop_keeps_to_the_modules_limits(self) -> None:
        parameter = pathlib.Path("/sys/module/tickwheel/parameters/min_tick_ns")
        self.addCleanup(parameter.write_text, parameter.read_text())
        parameter.write_text(str(2 * MS))
        self.assertEqual(self.loop().info().tick_ns, 2 * MS)

    def test_child_shares_the_keys(self) -> None:
        wheel = self.wheel()
        self.in_child(lambda: wheel.set(3, 42))
        self.assertEqual(wheel.get(3), 42)


class InTheProcess(TestCase):
    def test_local_wheel_cannot_be_detached(self) -> None:
        with Wheel(home="local") as wheel:
            with self.assertRaises(OSError) as caught:
                wheel.detach()
            self.assertEqual(caught.exception.errno, errno.EOPNOTSUPP)
            self.assertFalse(wheel.set(0, 1))

    def test_forked_child_cannot_use_a_local_wheel(self) -> None:
        with Wheel(home="local") as wheel:
            def child() -> None:
                self.assertRaisesRegex(ChildProcessError, "fork", wheel.wait, 0)
                self.assertRaisesRegex(ChildProcessError, "fork", wheel.set, 0, 1)
                self.assertRaisesRegex(ChildProcessError, "fork", wheel.claim, Ticket(0, 1), 2)

            self.in_child(child)


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    cases = [Opening, Closing, InTheProcess] + [InTheKernel] * (HOME == "kernel")
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, cases))
