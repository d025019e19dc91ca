# SPDX-License-Identifier: GPL-2.0
"""The event loop: what its timers do, and what becomes of them."""
import asyncio
import contextvars
import gc
import math
import os
import random
import resource
import selectors
import socket
import subprocess
import sys
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import echo
import tickwheel
from support import HOME, PATIENCE, TestCase, asleep_in_thread, turn


class Timers(TestCase):
    def setUp(self) -> None:
        self.manual = self.loop(clock="manual")
        self.ran: list[object] = []

    def after(self, seconds: float) -> list[object]:
        self.ran.clear()
        self.manual.advance(seconds)
        turn(self.manual)
        return self.ran

    def test_timers_run_by_deadline_and_then_by_start(self) -> None:
        rng = random.Random(1)
        timers = [(rng.randrange(1, 200) / 10_000, number) for number in range(2000)]
        for timer in timers:
            self.manual.call_at(timer[0], self.ran.append, timer)
        self.assertEqual(self.manual.timer_count(), len(timers))
        self.assertEqual(self.after(1), sorted(timers))
        self.assertEqual(self.manual.timer_count(), 0)

    def test_rounding_of_floats_costs_no_tick(self) -> None:
        self.after(0.1)
        self.manual.call_later(0.2, self.ran.append, "due")
        self.assertEqual(self.after(0.199), [])
        self.assertEqual(self.after(0.001), ["due"])

    def test_rounding_costs_no_tick_after_a_long_time(self) -> None:
        for days in 13, 13, 4, 335, 3650:
            self.after(days * 86400)
            for _ in range(100):
                self.manual.call_later(0.1, self.ran.append, "later")
                self.manual.call_at(self.manual.time() + 0.1, self.ran.append, "at")
                self.assertEqual(self.after(0.09999), [])
                self.assertEqual(self.after(0.00001), ["later", "at"])

    def test_delay_of_a_millisecond_does_not_take_two(self) -> None:
        for _ in range(10):
            self.manual.call_later(0.001, self.ran.append, "due")
            self.assertEqual(self.after(0.001_013), ["due"])

    def test_advance_to_next_stops_at_each_deadline(self) -> None:
        self.manual.call_later(math.inf, self.ran.append, "never")
        self.manual.call_later(0.1, self.ran.append, "cancelled").cancel()
        for delay in 86400, 0, 1 / 3, 2:
            self.manual.call_later(delay, self.ran.append, delay)
        steps = []
        while self.manual.advance_to_next():
            steps.append((self.manual.time(), *self.after(0)))
        self.assertEqual(steps, [(0, 0), (0.33334, 1 / 3), (2, 2), (86400, 86400)])
        self.assertRaisesRegex(RuntimeError, "manual", self.loop().advance_to_next)

    def test_pending_timers_are_listed(self) -> None:
        last, cancelled, _, first = (self.manual.call_at(when, int) for when in (9, 5, 1, 3))
        cancelled.cancel()
        self.after(1)
        self.assertEqual(list(map(id, self.manual.pending_timers())), [id(first), id(last)])
        self.manual.close()
        self.assertEqual(self.manual.pending_timers(), [])

    def test_timer_for_now_is_due_however_large_the_time(self) -> None:
        self.after(5e9)
        for _ in range(20):
            self.manual.call_at(self.manual.time(), self.ran.append, "now")
            self.assertEqual(self.after(0), ["now"])
            self.after(137e-9)

    def test_infinite_delay_is_past_or_never(self) -> None:
        self.manual.call_later(-math.inf, self.ran.append, "past")
        never = self.manual.call_later(math.inf, self.ran.append, "never")
        self.assertEqual(self.after(1e9), ["past"])
        self.assertEqual((never.when(), self.manual.timer_count()), (math.inf, 1))

    def test_cancel_is_final_for_a_timer_that_is_due(self) -> None:
        self.manual.call_at(1, lambda: second.cancel())
        second = self.manual.call_at(1, self.ran.append, "second")
        self.manual.call_at(1, self.ran.append, "third")
        self.assertEqual(self.after(1), ["third"])
        self.assertTrue(second.cancelled())

    def test_cancel_frees_the_key_and_the_arguments_at_once(self) -> None:
        loop, argument = self.loop(keys=2), asyncio.Event()
        gone = weakref.ref(argument)
        first, _ = loop.call_later(60, print, argument), loop.call_later(60, print)
        self.assertRaisesRegex(RuntimeError, "every key", loop.call_later, 60, print)
        del argument
        first.cancel()
        first.cancel()
        self.assertIsNone(gone())
        loop.call_later(60, print)
        self.assertEqual(loop.timer_count(), 2)

    def test_late_cancel_spares_the_next_holder_of_the_key(self) -> None:
        first = self.manual.call_later(1, self.ran.append, "first")
        self.assertEqual(self.after(1), ["first"])
        self.manual.call_later(1, self.ran.append, "second")
        first.cancel()
        self.assertEqual(self.after(1), ["second"])

    def test_callback_runs_in_the_given_or_current_context(self) -> None:
        variable: contextvars.ContextVar[str] = contextvars.ContextVar("variable")
        variable.set("given")
        given = contextvars.copy_context()
        variable.set("current")
        self.manual.call_later(1, lambda: self.ran.append(variable.get()), context=None)
        self.manual.call_at(when=1, callback=lambda: self.ran.append(variable.get()), context=given)
        variable.set("later")
        self.assertEqual(self.after(1), ["current", "given"])

    def test_bad_calls_start_nothing(self) -> None:
        for call in self.manual.call_at, self.manual.call_later:
            for args in (), (1,), (None, print), ("1", print):
                self.assertRaises(TypeError, call, *args)
            self.assertRaisesRegex(TypeError, "colour", call, 1, print, colour=1)
            self.assertRaisesRegex(TypeError, "multiple", call, 1, print, callback=print)
            self.assertRaises(ValueError, call, math.nan, print)
        self.assertEqual(self.manual.timer_count(), 0)

    def test_exception_goes_to_the_handler(self) -> None:
        self.manual.set_exception_handler(lambda _, context: self.ran.append(context["handle"]))
        handle = self.manual.call_later(1, int, "one")
        self.assertEqual(self.after(1), [handle])

    def test_keyboard_interrupt_loses_no_timer(self) -> None:
        def interrupt() -> None:
            raise KeyboardInterrupt

        self.manual.call_later(1, interrupt)
        self.manual.call_later(1, self.ran.append, "next")
        self.assertRaises(KeyboardInterrupt, self.after, 1)
        self.assertEqual(self.after(0), ["next"])

    def test_handles_are_like_the_stock_loops(self) -> None:
        stock = asyncio.new_event_loop()
        self.addCleanup(stock.close)
        for debug in False, True:
            seen = []
            for loop in stock, self.manual:
                loop.set_debug(debug)
                handle = loop.call_at(123, print, "text")
                self.assertIsInstance(handle, asyncio.TimerHandle)
                before = repr(handle), handle.when(), handle.cancelled(), hash(handle)
                handle.cancel()
                seen.append((before, repr(handle), handle.cancelled()))
            self.assertEqual(seen[0], seen[1])

    def test_debug_mode_refuses_a_coroutine(self) -> None:
        self.manual.set_debug(True)
        self.assertRaisesRegex(TypeError, "coroutines", self.manual.call_later, 1, asyncio.sleep)

    def test_asyncio_timeout_follows_the_manual_clock(self) -> None:
        async def main() -> None:
            async with asyncio.timeout(3600):
                self.manual.advance(3600)
                await asyncio.sleep(1)

        self.assertRaises(TimeoutError, self.manual.run_until_complete, main())
        self.assertEqual((self.manual.time(), self.manual.timer_count()), (3600, 0))


class Running(TestCase):
    def test_sleeps_are_on_the_wheel_and_never_early(self) -> None:
        async def sleep(seconds: float) -> None:
            start = time.monotonic()
            await asyncio.sleep(seconds)
            self.assertGreaterEqual(time.monotonic() - start, seconds)

        async def main() -> None:
            await asyncio.gather(*(sleep(i / 5000) for i in range(200)))
            while not loop.info().events:
                await sleep(0.05)

        loop = self.loop()
        loop.run_until_complete(main())

    def test_selector_does_the_sleeping(self) -> None:
        class Spy(selectors.EpollSelector):
            def select(self, timeout: float | None = None) -> Any:
                timeouts.append(math.inf if timeout is None else timeout)
                return super().select(timeout)

        async def main() -> None:
            for _ in range(20):
                await asyncio.sleep(0.001)

        timeouts: list[float] = []
        loop = self.loop(selector=Spy())
        loop.run_until_complete(main())
        # Anything more would be rounded up to two milliseconds.
        self.assertLessEqual(max(timeouts), 0.001)
        self.assertLess(len(timeouts), 20 * 6)
        self.assertEqual(len(loop._selector.get_map()), 1)

    def test_distant_timer_lets_the_loop_sleep(self) -> None:
        loop = self.loop(tick_ns=3600 * 10**9)
        loop.call_later(1e9, print)
        running = asleep_in_thread(loop.run_forever)
        loop.call_soon_threadsafe(loop.stop)
        running.result(PATIENCE)

    def test_sleep_works_on_the_boot_time_clock(self) -> None:
        loop = self.loop(clock="boottime")
        start = loop.time()
        loop.run_until_complete(asyncio.sleep(0.01))
        self.assertGreaterEqual(loop.time() - start, 0.01)

    def test_overdue_timer_keeps_the_loop_awake(self) -> None:
        loop = self.loop(clock="manual")
        loop.call_later(0, loop.call_later, -1, loop.stop)
        loop.run_forever()
        self.assertEqual(loop.timer_count(), 0)

    def test_a_turn_runs_callbacks_then_sockets_then_timers(self) -> None:
        loop = self.loop(clock="manual")
        ran: list[str] = []
        near, far = (self.enterContext(end) for end in socket.socketpair())
        loop.call_later(1, ran.append, "timer")
        loop.advance(1)
        loop.add_reader(near, ran.append, "socket")
        far.send(b"x")
        loop.call_soon(ran.append, "callback")
        turn(loop)
        self.assertEqual(ran, ["callback", "socket", "timer"])

    def test_timer_that_restarts_itself_starves_no_socket(self) -> None:
        loop, turns = self.loop(), []
        near, far = (self.enterContext(end) for end in socket.socketpair())

        def again() -> None:
            turns.append(far.send(b"x"))
            loop.call_later(0, again)

        loop.add_reader(near, loop.stop)
        loop.call_later(0, again)
        loop.run_forever()
        self.assertEqual(len(turns), 2)

    def test_idle_loop_sleeps_until_another_thread_calls(self) -> None:
        loop = self.loop(clock="manual")
        loop.call_later(1, loop.stop)
        running = asleep_in_thread(loop.run_forever)
        loop.call_soon_threadsafe(loop.advance, 1)
        running.result(PATIENCE)

    def test_ctrl_c_ends_the_loop(self) -> None:
        self.assert_ctrl_c_ends(f"tickwheel.run(asyncio.sleep(3600), home={HOME!r})")

    def test_run_behaves_as_asyncio_run(self) -> None:
        async def main() -> tickwheel.EventLoop:
            loop = asyncio.get_event_loop()
            assert isinstance(loop, tickwheel.EventLoop) and loop.is_running()
            self.assertEqual((loop.get_debug(), loop.info().name, loop.home), (True, "main", HOME))
            nested = asyncio.sleep(0)
            self.assertRaisesRegex(RuntimeError, "running", tickwheel.run, nested)
            await nested
            loop.slow_callback_duration = math.inf
            return loop

        self.assertTrue(tickwheel.run(main(), debug=True, name="main", home=HOME).is_closed())

    def test_policy_makes_tickwheel_loops(self) -> None:
        async def main() -> type:
            return type(asyncio.get_running_loop())

        # Python 3.14 deprecates policies.
        self.enterContext(warnings.catch_warnings(action="ignore", category=DeprecationWarning))
        self.addCleanup(asyncio.set_event_loop_policy, None)
        asyncio.set_event_loop_policy(tickwheel.EventLoopPolicy())
        self.assertIs(asyncio.run(main()), tickwheel.EventLoop)

    def test_loop_runs_in_a_small_address_space(self) -> None:
        def limited() -> None:
            with open("/proc/self/statm", encoding="ascii") as statm:
                limit = int(statm.read().split()[0]) * resource.getpagesize() + 100 * 2**20
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
            tickwheel.run(asyncio.sleep(0.001), home=HOME)
            self.assertRaisesRegex(MemoryError, "keys=.*ulimit -v", self.wheel)

        self.in_child(limited)

    def test_echo_example_hangs_up_on_an_idle_client(self) -> None:
        output = subprocess.check_output([sys.executable, "-S", echo.__file__, "--home", HOME])
        self.assertEqual(output.decode().splitlines(),
                         [f"home: {HOME}", "server: hello", "server: idle for 0.5 s"])


class Ending(TestCase):
    def test_other_threads_cannot_corrupt_the_loop(self) -> None:
        """asyncio forbids this, but it must not crash a build that has no GIL."""
        loop = self.loop(clock="manual")
        shared = [loop.call_later(60, int) for _ in range(2000)]

        def churn() -> None:
            for handle in shared:
                handle.cancel()
                loop.call_later(0, int)
                loop.call_later(1, int).cancel()

        with ThreadPoolExecutor(3) as pool:
            threads = [pool.submit(churn) for _ in range(3)]
            while not all(thread.done() for thread in threads):
                turn(loop)
        turn(loop)
        self.assertEqual([thread.exception() for thread in threads], [None] * 3)
        self.assertEqual((loop.timer_count(), loop.pending_timers()), (0, []))

    def test_real_time_clock_is_refused(self) -> None:
        self.assertRaisesRegex(ValueError, "clock", self.loop, clock="realtime")

    def test_close_frees_timers_and_descriptors(self) -> None:
        before = os.listdir("/proc/self/fd")
        loop = self.loop()
        handles = [weakref.ref(loop.call_later(delay, print)) for delay in (-1, 60, math.inf)]
        kept = loop.call_later(60, print)
        self.assertTrue(all(handle() for handle in handles))
        loop.close()
        self.assertFalse(any(handle() for handle in handles))
        self.assertEqual(os.listdir("/proc/self/fd"), before)
        kept.cancel()
        self.assertRaisesRegex(RuntimeError, "closed", loop.call_later, 1, print)
        times = [time.monotonic(), loop.time(), time.monotonic()]
        self.assertEqual(times, sorted(times))

    def test_finalizer_may_cancel_while_the_loop_closes(self) -> None:
        loop, argument = self.loop(), asyncio.Event()
        handles = [loop.call_later(60, print)]
        loop.call_later(60, print, argument)
        handles.append(loop.call_later(60, print))
        for handle in handles:
            weakref.finalize(argument, handle.cancel)
        del argument
        loop.close()
        self.assertTrue(all(handle.cancelled() for handle in handles))

    def test_abandoned_loop_is_collected(self) -> None:
        loop = tickwheel.EventLoop(home=HOME)
        handle = weakref.ref(loop.call_later(60, loop.stop))
        gc.collect()
        self.assertIsNotNone(handle())
        with self.assertWarnsRegex(ResourceWarning, "unclosed event loop"):
            del loop
            gc.collect()
        self.assertIsNone(handle())

    def test_no_reference_leaks(self) -> None:
        loop, argument = self.loop(clock="manual"), object()
        context = contextvars.copy_context()
        watched: list[Any] = [loop, argument, context]
        before = list(map(sys.getrefcount, watched))
        for _ in range(100):
            loop.call_later(1, id, argument, context=context)
            loop.call_later(1, id, argument, context=context).cancel()
        loop.advance(1)
        turn(loop)
        self.assertEqual(list(map(sys.getrefcount, watched)), before)

    def test_forked_child_cannot_touch_the_parents_timers(self) -> None:
        loop = self.loop(clock="manual")
        ran: list[int] = []
        handles = [loop.call_later(1, ran.append, number) for number in range(2)]

        def child() -> None:
            handles[0].cancel()
            self.assertRaisesRegex(RuntimeError, "fork", loop.call_later, 1, print)
            self.assertRaisesRegex(RuntimeError, "fork", turn, loop)
            self.assertRaisesRegex(RuntimeError, "fork", loop.advance, 1)
            self.assertRaisesRegex(RuntimeError, "fork", loop.advance_to_next)
            self.assertRaisesRegex(RuntimeError, "fork", loop.info)
            loop.close()
            tickwheel.run(asyncio.sleep(0.001), home=HOME)

        self.in_child(child)
        loop.advance(1)
        turn(loop)
        self.assertEqual(ran, [0, 1])
