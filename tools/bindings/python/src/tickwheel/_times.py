# SPDX-License-Identifier: MIT
"""Turns the durations and dates of jobs into the library's nanoseconds."""
import math
import operator
import time
from datetime import datetime, timedelta
from typing import Any

from ._base import BaseWheel

Duration = float | timedelta
When = Duration | datetime

NEVER_NS = 2**63 - 1

# The library has this limit on real clocks only. Here it also holds on the manual clock, so
# that a program's tests show the mistake.
_LONGEST_DELAY = timedelta(days=30 * 365.25).total_seconds()


def to_seconds(duration: Duration) -> float:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not hasattr(seconds, "__float__"):
        raise TypeError(f"a duration is a number of seconds or a timedelta, not {duration!r}")
    if math.isnan(seconds):
        raise ValueError("a time cannot be NaN")
    return seconds


def _saturated_ns(seconds: float) -> int:
    return round(min(max(seconds * 1e9, 0), NEVER_NS))


def delay_ns(delay: Duration) -> int:
    """A negative delay counts as 0. Only an infinite one gives NEVER_NS, which parks a job."""
    seconds = to_seconds(delay)
    if _LONGEST_DELAY < seconds < math.inf:
        raise ValueError(f"a delay of {seconds:.0f} seconds is over 30 years; give a point in "
                         "time as a datetime, or math.inf to park the job")
    return _saturated_ns(seconds)


def optional_ns(what: str, duration: Duration | None) -> int:
    """The library reads 0 as "none", so only None may give it."""
    if duration is None:
        return 0
    if (seconds := to_seconds(duration)) <= 0:
        raise ValueError(f"{what} must be above 0, or None")
    return _saturated_ns(seconds) or 1


def checked_time_ns(at_ns: Any) -> int:
    if operator.index(at_ns) > NEVER_NS:
        raise ValueError(f"no clock reaches {at_ns=}; it counts nanoseconds, as now_ns() does")
    return operator.index(at_ns)


def date_ns(wheel: BaseWheel, date: datetime, period_ns: int = 0) -> int:
    """The time on the wheel's clock at which the date comes. A naive date is in local time."""
    time_ns = round(date.timestamp() * 1e6) * 1000
    if time_ns >= NEVER_NS:
        raise ValueError(f"{date} is too far ahead; a delay of math.inf parks a job")
    clock = wheel.info().clock
    if clock == "manual":
        raise ValueError("the manual clock has no dates; give a delay, or at_ns")
    if clock != "realtime":
        # The wheel's clock is read second, so the result is never early.
        time_ns = time_ns - time.time_ns() + wheel.now_ns()
    # A periodic job keeps its phase even if the date is before the clock's zero.
    return time_ns % period_ns if time_ns < 0 < period_ns else time_ns
