# SPDX-License-Identifier: GPL-2.0
"""Taking jobs in tasks, on asyncio's own loop."""
import asyncio
import os
import unittest

from support import PATIENCE, SECOND, JobCase


async def turns(count: int = 5) -> None:
    for _ in range(count):
        await asyncio.sleep(0)


class Tasks(JobCase, unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        super().setUp()
        asyncio.get_event_loop().set_debug(False)
        self.ran: list[str] = []

    async def worker(self, timeout: float | None = None) -> None:
        async for job in self.jobs.due(timeout):
            with job:
                self.ran.append(job.name)

    async def test_each_waiting_task_gets_a_job(self) -> None:
        # A served wheel makes its own descriptors when they are first needed.
        self.assertIsNone(await self.jobs.take_async(0.001))
        descriptors = os.listdir("/proc/self/fd")
        workers = asyncio.gather(*(self.jobs.take_async(PATIENCE) for _ in "abc"))
        await turns()
        for name in "abc":
            self.jobs.put(name, 1)
        self.jobs.advance_ns(SECOND)
        for job in await workers:
            assert job
            with job:
                self.ran.append(job.name)
        self.assertEqual(sorted(self.ran), list("abc"))
        self.assertEqual(os.listdir("/proc/self/fd"), descriptors)

    async def test_iteration_ends_when_nothing_comes(self) -> None:
        self.jobs.put("job")
        await self.worker(0.01)
        self.assertEqual((self.ran, await self.jobs.take_async(0)), (["job"], None))

    async def test_backlog_starves_no_other_task(self) -> None:
        for number in range(50):
            self.jobs.put(str(number))
        worker = asyncio.create_task(self.worker(0))
        await turns()
        self.assertIn(len(self.ran), range(1, 6))
        await worker
        self.assertEqual(len(self.ran), 50)

    async def test_cancel_in_any_turn_loses_no_job(self) -> None:
        for before in range(4):
            for after in range(4):
                first, second = (asyncio.create_task(self.worker()) for _ in range(2))
                await turns(before)
                self.jobs.put("job")
                await turns(after)
                first.cancel()
                async with asyncio.timeout(PATIENCE):
                    while not self.ran:
                        await turns(1)
                second.cancel()
                await asyncio.wait([first, second])
                self.assertEqual((self.ran.pop(), self.ran), ("job", []))
        counts = self.jobs.counts()
        self.assertEqual((counts.takes, counts.done), (16, 16))

    async def test_cancel_during_the_work_uses_no_attempt(self) -> None:
        async def in_a_block() -> None:
            with await self.jobs.take_async(max_attempts=1) or self.fail():
                await asyncio.sleep(PATIENCE)

        async def with_no_block() -> None:
            job = await self.jobs.take_async(max_attempts=1) or self.fail()
            await asyncio.sleep(PATIENCE)
            job.done()

        self.jobs.put("job")
        for work in in_a_block, with_no_block:
            task = asyncio.create_task(work())
            await turns()
            task.cancel()
            await asyncio.wait([task])
            del task
            await turns()
            self.assertEqual((self.get("job").state, self.get("job").attempts), ("due", 0))
        self.assertEqual(self.jobs.counts().snoozes, 2)

    async def test_interrupt_ends_the_iteration(self) -> None:
        worker = asyncio.create_task(self.worker())
        await turns()
        self.jobs.interrupt()
        await asyncio.wait_for(worker, PATIENCE)

    async def test_close_from_a_thread_ends_every_take(self) -> None:
        workers = [asyncio.create_task(self.worker()) for _ in range(3)]
        await turns()
        await asyncio.to_thread(self.jobs.close)
        for worker in workers:
            with self.assertRaisesRegex(ValueError, "closed"):
                await asyncio.wait_for(worker, PATIENCE)
