# SPDX-License-Identifier: MIT
"""asyncio's selector loop, with a wheel in place of its heap of timers."""
import asyncio
import math
import resource
import selectors
import sys
import time
from asyncio import format_helpers
from collections.abc import Callable, Coroutine, Mapping
from traceback import StackSummary
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from . import _core
from ._base import choose
from ._types import Clock, Home, Info, Options
from ._wheel import Wheel

_Result = TypeVar("_Result")
_Events = list[tuple[selectors.SelectorKey, int]]

# asyncio needs a clock that never goes back, so there is no "realtime".
_CLOCK_IDS: Mapping[Clock, int] = {
    "monotonic": time.CLOCK_MONOTONIC,
    "boottime": time.CLOCK_BOOTTIME,
    "manual": -1,
}

# A pending timer takes at least this much memory.
_TIMER_BYTES = 200

if TYPE_CHECKING:
    class _SelectorLoop(asyncio.SelectorEventLoop):
        """The private parts of asyncio's loop that this module relies on."""

        _selector: selectors.BaseSelector

        def _process_events(self, event_list: _Events) -> None: ...
        def _check_thread(self) -> None: ...
        def _check_callback(self, callback: object, method: str) -> None: ...
else:
    _SelectorLoop = asyncio.SelectorEventLoop


def _nothing() -> None:
    pass


class _DrivenWheel(Wheel):
    _KIND = _core.TICKWHEEL_KEYED | _core.TICKWHEEL_DRIVEN


def _fitting_options(options: Options) -> Options:
    """The options, with the sizes that were left open chosen to suit an event loop."""
    fitted = options.copy()
    # With the library's tick of 1 ms, sleep(0.001) would take two.
    if all(options.get(what) is None for what in ("tick_ns", "slots", "levels")):
        fitted["tick_ns"], fitted["levels"] = _core.TICKWHEEL_MIN_TICK_NS, 5
    # Every key takes address space at once, so allow only as many as timers would fit.
    room = resource.getrlimit(resource.RLIMIT_AS)[0] // _TIMER_BYTES
    if options.get("keys") is None and 0 < room < _core.TICKWHEEL_DEFAULT_TIMERS:
        fitted["keys"] = room
    return fitted


class EventLoop(_core.Timers, _SelectorLoop):
    """An asyncio event loop whose call_later() and call_at() run on a wheel of its own.

    Options describes the keyword arguments. The tick is 10 µs unless they choose a geometry.
    """

    # asyncio's finalizer reads this, even if the wheel could not be opened.
    _closed = True

    def __init__(
        self, selector: selectors.BaseSelector | None = None, **options: Unpack[Options]
    ) -> None:
        clock = options.get("clock", "monotonic")
        clock_id = choose("clock", clock, _CLOCK_IDS)
        # A selector's timeout follows the monotonic clock, so it can drive no other.
        driven = clock == "monotonic"
        kind = _DrivenWheel if driven else Wheel
        try:
            self._wheel = kind(**_fitting_options(options))
        except PermissionError:
            # The module's parameters may forbid our choices, but never its own defaults.
            self._wheel = kind(**options)
        try:
            super().__init__(selector)
            self._open_timers(self._wheel, clock_id, driven)
            if not driven:
                # The reader only has to end the sleep, since every turn checks for due timers.
                self.add_reader(self._wheel.fileno(), _nothing)
        except BaseException:
            self._close_wheel()
            raise
        # asyncio, or nest_asyncio, still runs each turn, with an empty heap of timers. Both sleep
        # in the selector, so that is where the wheel is hooked in.
        self._select = self._selector.select
        setattr(self._selector, "select", self._poll)
        if clock == "manual":
            # Debug mode would take a jump of the clock for a slow callback.
            self.slow_callback_duration = math.inf

    @property
    def home(self) -> Home:
        """The wheel's backend: "kernel", or "local" to this process."""
        return self._wheel.home

    def info(self) -> Info:
        """The set-up and counters of the loop's wheel."""
        return self._own_wheel().info()

    def pending_timers(self) -> list[asyncio.TimerHandle]:
        """The timers that have neither expired nor been cancelled, earliest first."""
        return sorted(self._list_timers(), key=asyncio.TimerHandle.when)

    def advance(self, seconds: float, /) -> None:
        """Move the manual clock forward. The timers that fall due run in the loop's next turn."""
        self._own_wheel().advance_ns(round(seconds * 1e9))

    def advance_to_next(self) -> bool:
        """Move the manual clock until a timer is due. Returns False if none ever will be."""
        wheel = self._own_wheel()
        deadline_ns, ahead_ns = self._earliest_ns(), 0
        if deadline_ns is not None and self._limit_sleep(None) is None:
            ahead_ns = deadline_ns + -deadline_ns % wheel.info().tick_ns - wheel.now_ns()
        wheel.advance_ns(max(ahead_ns, 0))
        return deadline_ns is not None

    def close(self) -> None:
        super().close()
        # Break the cycle through the selector, so that the loop is freed with no collection.
        vars(self).pop("_select", None)
        self._close_wheel()

    def _close_wheel(self) -> None:
        self._close_timers()
        self._wheel.close()

    def _own_wheel(self) -> Wheel:
        """Return the wheel. Raise in a forked child, which could move its parent's clock."""
        if not self._wheel.closed:
            self._check_timers()
        return self._wheel

    def _poll(self, timeout: float | None = None) -> _Events:
        """Sleep, and queue what is ready in the stock loop's order: I/O, then timers."""
        if events := self._select(self._limit_sleep(timeout)):
            self._process_events(events)
        self._queue_due_timers()
        return []

    def _check_timer(self, callback: Callable[..., object]) -> StackSummary | None:
        """Make debug mode's checks, and return the stack that called call_at() or call_later()."""
        if not self.get_debug():
            return None
        self._check_thread()
        self._check_callback(callback, "call_at")
        return format_helpers.extract_stack(sys._getframe(1))


def new_event_loop() -> EventLoop:
    """An EventLoop with the default options, for whatever asks for a loop factory."""
    return EventLoop()


def run(
    main: Coroutine[Any, Any, _Result], *, debug: bool | None = None, **options: Unpack[Options]
) -> _Result:
    """Like asyncio.run(), on a new EventLoop with these options."""
    if asyncio._get_running_loop() is not None:
        raise RuntimeError("tickwheel.run() cannot be called from a running event loop")
    try:
        loop = EventLoop(**options)
    except BaseException:
        # Close the coroutine, or a warning that it was never awaited would follow the error.
        if asyncio.iscoroutine(main):
            main.close()
        raise
    try:
        with asyncio.Runner(debug=debug, loop_factory=lambda: loop) as runner:
            # Runner does not set a factory's loop as the current one, but child watchers need that.
            asyncio.set_event_loop(loop)
            return runner.run(main)
    finally:
        asyncio.set_event_loop(None)
