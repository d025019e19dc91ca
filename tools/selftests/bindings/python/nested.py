# SPDX-License-Identifier: GPL-2.0
"""The loop under nest_asyncio, whose patches last as long as the process."""
import asyncio
import time

import nest_asyncio  # type: ignore
from support import TestCase


class Nested(TestCase):
    def test_timers_fire_in_a_nested_run(self) -> None:
        async def outer() -> None:
            nest_asyncio.apply(loop)
            loop.call_later(0, ran.append, "overdue")
            loop.call_later(0.01, ran.append, "outer")
            ran.append(loop.run_until_complete(asyncio.sleep(0.02, "inner")))
            await asyncio.sleep(0.01)

        loop, start = self.loop(), time.monotonic()
        ran: list[str] = []
        loop.run_until_complete(outer())
        self.assertEqual(ran, ["overdue", "outer", "inner"])
        self.assertGreaterEqual(time.monotonic() - start, 0.03)
