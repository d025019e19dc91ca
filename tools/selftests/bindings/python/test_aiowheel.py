# SPDX-License-Identifier: GPL-2.0
"""The interface of release 1.0.0's example, on either backend and on the stock loop."""
import asyncio
import math
import time
import unittest

from aiowheel import OP_ADD, OP_CANCEL, Timer, Wheel
from support import HOME, PATIENCE


class Futures(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        asyncio.get_running_loop().set_debug(False)
        self.wheel = Wheel(home=HOME)
        self.addCleanup(self.wheel.close)

    async def test_reset_timer_fires_once(self) -> None:
        timer, start = Timer(self.wheel, math.inf), time.monotonic()
        timer.reset(0.02)
        await timer
        self.assertGreaterEqual(time.monotonic() - start, 0.02)
        self.assertEqual((self.wheel.timers, self.wheel.home), ({}, HOME))
        self.assertRaises(FileNotFoundError, timer.reset, 1)

    async def test_close_cancels(self) -> None:
        timer = Timer(self.wheel, 60)
        self.wheel.close()
        self.assertTrue(timer.cancelled())
        self.assertRaises(OSError, timer.reset, 1)

    async def test_timers_ended_elsewhere_cost_no_other_its_event(self) -> None:
        self.wheel.operate(OP_ADD, 0, 0)
        Timer(self.wheel, 0).set_result(None)
        await asyncio.wait_for(Timer(self.wheel, 0), PATIENCE)

        timer = Timer(self.wheel, 60)
        self.wheel.operate(OP_CANCEL, next(iter(self.wheel.timers)))
        self.assertTrue(timer.cancel())

    async def test_operate(self) -> None:
        timer_id = self.wheel.operate(OP_ADD, 0, 60)
        self.wheel.operate(OP_CANCEL, timer_id)
        self.assertRaises(FileNotFoundError, self.wheel.operate, OP_CANCEL, timer_id)
