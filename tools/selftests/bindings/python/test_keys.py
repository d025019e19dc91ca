# SPDX-License-Identifier: GPL-2.0
"""Keys, tickets, the manual clock and waiting."""
import math
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from support import HOME, MS, PATIENCE, TestCase, asleep_in_thread
from tickwheel import Ticket, Wheel


def claim_due(wheel: Wheel) -> list[int]:
    keys = []
    while tickets := wheel.wait(0):
        keys += [ticket.key for ticket in tickets if wheel.claim(ticket)]
    return keys


class Keys(TestCase):
    def test_set_and_clear_say_what_was_there(self) -> None:
        wheel = self.wheel(clock="manual")
        self.assertIsNone(wheel.get(7))
        self.assertEqual([wheel.set(7, 5), wheel.set(7, 2**62)], [False, True])
        self.assertEqual(wheel.get(7), 2**62)
        self.assertEqual([wheel.clear(7), wheel.clear(7)], [True, False])
        self.assertEqual([wheel.set(7, 5), wheel.set(7, None), wheel.get(7)], [False, True, None])

    def test_key_out_of_range_is_refused(self) -> None:
        wheel = self.wheel(keys=10)
        wheel.set(9, 1)
        for key in 10, -1, 2**32 + 9, 2**64 + 9, 9 - 2**32:
            with self.subTest(key):
                self.assertRaisesRegex(IndexError, str(key), wheel.set, key, 2)
                self.assertRaises(IndexError, wheel.clear, key)
                self.assertRaises(IndexError, wheel.get, key)
                self.assertRaises(IndexError, wheel.claim, Ticket(key, 1))
        self.assertEqual(wheel.get(9), 1)

    def test_deadlines_saturate(self) -> None:
        wheel = self.wheel(clock="manual")
        for key, deadline in enumerate([-1, -5 * MS, -2**70, 2**63, 2**64 + 1]):
            wheel.set(key, deadline)
        wheel.advance_ns(MS)
        self.assertEqual(sorted(claim_due(wheel)), [0, 1, 2])
        self.assertEqual([wheel.get(3), wheel.get(4)], [None, None])

    def test_wrong_types_are_refused(self) -> None:
        wheel = self.wheel()
        self.assertRaises(TypeError, wheel.set, 1, time.monotonic())
        self.assertRaises(TypeError, wheel.set, "1", 1)
        self.assertRaises(TypeError, wheel.set, 1)
        self.assertRaises(TypeError, wheel.claim, 1)
        self.assertRaises(ValueError, wheel.wait, math.nan)
        self.assertRaises(ValueError, wheel.wait, 0, max_tickets=0)
        self.assertIsNone(wheel.get(1))

    def test_keys_are_due_in_order_and_never_early(self) -> None:
        wheel = self.wheel(clock="manual")
        for key in range(600):
            wheel.set(key, (600 - key) * MS)
        wheel.advance_to_ns(MS - 1)
        self.assertEqual(claim_due(wheel), [])
        wheel.advance_to_ns(599 * MS)
        self.assertEqual(claim_due(wheel), list(range(599, 0, -1)))

    def test_pending_keys_are_listed(self) -> None:
        wheel = self.wheel(clock="manual")
        tickets = [Ticket(key * 9, key * MS) for key in range(512)]
        for ticket in tickets:
            wheel.set(*ticket)
        wheel.advance_ns(100 * MS)
        self.assertEqual(sorted(wheel.pending()), tickets)

    def test_wait_returns_at_most_max_tickets(self) -> None:
        wheel = self.wheel(clock="manual")
        for key in range(1000):
            wheel.set(key, MS)
        wheel.advance_ns(MS)
        self.assertIn(len(wheel.wait(0, max_tickets=3)), (1, 2, 3))
        self.assertTrue(wheel.wait(0, max_tickets=10**9))

    def test_only_a_claim_of_the_current_deadline_wins(self) -> None:
        wheel = self.wheel(clock="manual")
        wheel.set(1, MS)
        wheel.advance_ns(MS)
        ticket = wheel.wait(0)[0]
        self.assertEqual((ticket.key, ticket.deadline_ns), (1, MS))
        self.assertTrue(wheel.claim(ticket, next_ns=9 * MS))
        self.assertFalse(wheel.claim(ticket))
        self.assertEqual(wheel.get(1), 9 * MS)
        self.assertTrue(wheel.claim(Ticket(1, 9 * MS)))
        self.assertIsNone(wheel.get(1))

    def test_rescan_offers_lost_tickets_again(self) -> None:
        wheel = self.wheel(clock="manual")
        wheel.set(1, MS)
        wheel.advance_ns(MS)
        while wheel.wait(0):
            pass
        wheel.rescan()
        wheel.advance_ns(MS)
        self.assertEqual(claim_due(wheel), [1])

    def test_trim_gives_memory_back(self) -> None:
        wheel = self.wheel(clock="manual")
        keys = range(0, 400_000, 400)
        for key in keys:
            wheel.set(key, MS)
        wheel.advance_ns(MS)
        full = wheel.info().memory_bytes
        self.assertEqual(len(claim_due(wheel)), len(keys))
        wheel.trim()
        self.assertLess(wheel.info().memory_bytes, full / 2)

    def test_manual_clock_only_goes_forward(self) -> None:
        wheel = self.wheel(clock="manual")
        wheel.advance_ns(5)
        wheel.advance_ns(5)
        self.assertRaises(ValueError, wheel.advance_ns, -1)
        self.assertRaises(ValueError, wheel.advance_to_ns, 9)
        self.assertRaises(OverflowError, wheel.advance_ns, 2**64)
        self.assertEqual(wheel.now_ns(), 10)
        self.assertRaisesRegex(RuntimeError, "manual", self.wheel().advance_ns, 1)


class Waiting(TestCase):
    def test_wait_lasts_for_its_timeout(self) -> None:
        wheel, start = self.wheel(), time.monotonic()
        self.assertEqual([wheel.wait(0.02), wheel.wait(0), wheel.wait(-1)], [[], [], []])
        self.assertGreaterEqual(time.monotonic() - start, 0.02)

    def test_descriptor_can_be_polled(self) -> None:
        wheel = self.wheel()
        deadline = wheel.now_ns() + 20 * MS
        wheel.set(4, deadline)
        while not claim_due(wheel):
            self.assertEqual(select.select([wheel], [], [], PATIENCE)[0], [wheel])
        self.assertGreaterEqual(wheel.now_ns(), deadline)

    def test_other_threads_run_during_a_wait(self) -> None:
        wheel = self.wheel()
        waiter = asleep_in_thread(lambda: wheel.wait(math.inf))
        wheel.trim()
        wheel.set(4, 1)
        self.assertEqual(waiter.result(PATIENCE)[0], Ticket(4, 1))

    def test_interrupt_ends_one_wait(self) -> None:
        wheel = self.wheel()
        waiter = asleep_in_thread(wheel.wait)
        wheel.interrupt()
        self.assertEqual(waiter.result(PATIENCE), [])

    def test_close_ends_every_wait(self) -> None:
        wheel = self.wheel()
        waiters = [asleep_in_thread(wheel.wait) for _ in range(3)]
        self.assertRaisesRegex(OSError, "busy", wheel.detach)
        wheel.close()
        for waiter in waiters:
            self.assertRaisesRegex(ValueError, "closed", waiter.result, PATIENCE)

    def test_threads_claim_each_key_once(self) -> None:
        wheel = self.wheel(clock="manual")
        for key in range(5000):
            wheel.set(key, (1 + key % 7) * MS)
        wheel.advance_ns(7 * MS)
        with ThreadPoolExecutor(4) as pool:
            shares = list(pool.map(claim_due, [wheel] * 4))
        self.assertEqual(sorted(key for share in shares for key in share), list(range(5000)))

    def test_ctrl_c_ends_a_wait(self) -> None:
        self.assert_ctrl_c_ends(f"tickwheel.Wheel(home={HOME!r}).wait()")

    def test_other_signals_neither_end_nor_prolong_a_wait(self) -> None:
        wheel, start, handled = self.wheel(), time.monotonic(), []
        previous = signal.signal(signal.SIGALRM, lambda *_: handled.append(True))
        self.addCleanup(signal.signal, signal.SIGALRM, previous)
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        self.assertEqual(wheel.wait(0.2), [])
        self.assertGreaterEqual(time.monotonic() - start, 0.2)
        self.assertTrue(handled)
