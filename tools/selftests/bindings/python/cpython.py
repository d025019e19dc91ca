# SPDX-License-Identifier: GPL-2.0
"""Runs CPython's own tests of asyncio's timers, as installed, on tickwheel's loop."""
import asyncio
import importlib
import sys
import unittest
from collections.abc import Iterator
from typing import Any
from unittest import mock

import tap
import tickwheel
from support import HOME

# These get their loop from the policy.
WHOLE_MODULES = "test_timeouts", "test_waitfor"

# These classes make a loop themselves, and most of their tests are not about timers.
# Left out are those that inspect the stock loop's heap or mock select(), which we replace.
BASE_EVENTS = (
    "test_call_later_negative_delays", "test_time_and_call_at", "test_check_thread",
    "test_default_exc_handler_callback", "test_default_exc_handler_coro",
    "test_set_exc_handler_custom", "test_run_once", "test_run_forever_keyboard_interrupt",
)
EVENTS = (
    "test_call_later", "test_timeout_rounding", "test_run_until_complete",
    "test_run_until_complete_stopped", "test_signal_handling_while_selecting",
    "test_signal_handling_args", "test_close", "test_close_running_event_loop",
)

# Some assert that little time has passed, which a loaded machine can make untrue.
TRIES = 3


class CountedLoop(tickwheel.EventLoop):
    made = 0

    def __init__(self) -> None:
        super().__init__(home=HOME)
        CountedLoop.made += 1


def load(name: str) -> Any:
    return importlib.import_module(f"test.test_asyncio.{name}")


def chosen_tests() -> Iterator[unittest.TestCase]:
    for name in WHOLE_MODULES:
        yield from tap.flatten(unittest.defaultTestLoader.loadTestsFromModule(load(name)))

    def set_up(self: Any) -> None:
        load("utils").TestCase.setUp(self)
        self.loop = CountedLoop()
        # As in the set-up that this replaces, the loop never sleeps.
        self.enterContext(mock.patch.object(self.loop, "_select", return_value=()))
        self.set_event_loop(self.loop)

    base = load("test_base_events")
    base.BaseEventLoopTests.setUp = base.BaseEventLoopWithSelectorTests.setUp = set_up
    yield from map(base.BaseEventLoopTests, BASE_EVENTS)
    yield base.BaseEventLoopWithSelectorTests("test_log_slow_callbacks")

    events = load("test_events").EPollEventLoopTests
    events.create_event_loop = CountedLoop
    yield from map(events, EVENTS)


def passes(number: int, test: unittest.TestCase) -> bool:
    name = test.id().rpartition(".")[2]
    for _ in range(TRIES):
        asyncio.set_event_loop_policy(tickwheel.EventLoopPolicy(CountedLoop))
        made = CountedLoop.made
        result = tap.attempt(type(test)(name))
        assert CountedLoop.made > made or result.skipped, f"{name} ran on another loop"
        if not result.failures:
            break
    return tap.report(number, test, result)


def main() -> int:
    tests = list(chosen_tests())
    print(f"1..{len(tests)}")
    return 0 if all([passes(number, test) for number, test in enumerate(tests, 1)]) else 1


if __name__ == "__main__":
    sys.exit(main())
