# SPDX-License-Identifier: MIT
"""Crontab rules and time zones: checking them, and working out their times."""
import errno
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from . import _core

Zone = str | tzinfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MISTAKES = errno.EINVAL, errno.ENOENT, errno.ERANGE


def zone_name(zone: Zone | None) -> str | None:
    """A wheel keeps a zone by its name. None stands for the local one."""
    if zone is None or isinstance(zone, str):
        return zone
    if not isinstance(zone, tzinfo):
        raise TypeError(f"a zone is a name or a ZoneInfo, not {type(zone).__name__}")
    if zone == UTC:
        return "UTC"
    if not isinstance(key := getattr(zone, "key", None), str):
        raise ValueError(f"the zone {zone!r} has no name in tzdata; give one such as "
                         "'Europe/Berlin', or a ZoneInfo that was made from one")
    return key


def _error(code: int, why: str) -> Exception:
    return ValueError(why) if code in _MISTAKES else OSError(code, why)


def check_schedule(rule: str, zone: str | None, after_ns: int) -> None:
    """Raise an error in the library's words, unless the rule has a time after after_ns."""
    if not isinstance(rule, str):
        raise TypeError(f"a rule is text such as '0 3 * * *', not {type(rule).__name__}")
    code, _, _, why = _core.schedule_next(rule, zone, after_ns)
    if code:
        raise _error(code, why)


def next_times(
    rule: str, zone: Zone | None = None, *, after: datetime | None = None
) -> Iterator[datetime]:
    """The times of a crontab rule, from now or after a date, until dates end in 2262.

    The zone is a name or a ZoneInfo, and by default the local one. A naive date is in local time.
    Each result has the zone's offset at that moment as its tzinfo, so results compare and
    subtract rightly across a change of the clocks. A bad rule or zone raises ValueError at once.
    """
    if after is None:
        after_ns = time.time_ns()
    elif not isinstance(after, datetime):
        raise TypeError(f"after is a datetime, not {type(after).__name__}")
    elif (after_ns := (after.astimezone(UTC) - _EPOCH) // _MICROSECOND * 1000) < 0:
        raise ValueError(f"{after} is before 1970, when dates begin")
    name = zone_name(zone)
    check_schedule(rule, name, after_ns)
    return _times(rule, name, after_ns)


def _times(rule: str, zone: str | None, time_ns: int) -> Iterator[datetime]:
    while True:
        code, time_ns, offset, why = _core.schedule_next(rule, zone, time_ns)
        if code == errno.ERANGE:
            return
        if code:
            raise _error(code, why)
        yield datetime.fromtimestamp(time_ns // 10**9, timezone(timedelta(seconds=offset)))
