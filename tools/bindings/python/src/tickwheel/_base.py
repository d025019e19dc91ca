# SPDX-License-Identifier: MIT
"""Opening and describing a keyed wheel. The calls on keys are inherited from C."""
import errno
import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, Self, TypeVar, Unpack

from . import _core
from ._types import Clock, Home, Info, Options, Ticket

_Choice = TypeVar("_Choice")

_CLOCKS: Mapping[Clock, int] = {
    "monotonic": 0,
    "boottime": _core.TICKWHEEL_CLOCK_BOOTTIME,
    "realtime": _core.TICKWHEEL_CLOCK_REALTIME,
    "manual": _core.TICKWHEEL_CLOCK_MANUAL,
}
HOMES: Mapping[Home | None, int] = {
    None: _core.TICKWHEEL_FALLBACK,
    "kernel": 0,
    "local": _core.TICKWHEEL_LOCAL,
}
_SIZE_BITS = {"tick_ns": 64, "keys": 64, "slots": 32, "levels": 32}


def choose(what: str, choice: _Choice, choices: Mapping[_Choice, int]) -> int:
    if choice not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {choice!r}")
    return choices[choice]


def _size(what: str, value: Any) -> int:
    """To the library zero means the default, which here only None does."""
    if value is None:
        return 0
    if not 0 < operator.index(value) < 1 << _SIZE_BITS[what]:
        raise ValueError(f"{what}={value} is out of range")
    return operator.index(value)


def _encode_name(name: str | bytes) -> bytes:
    encoded = os.fsencode(name)
    if len(encoded) >= _core.TICKWHEEL_NAME_SIZE:
        raise ValueError(f"name {name!r} is longer than {_core.TICKWHEEL_NAME_SIZE - 1} bytes")
    return encoded


class Wheel(_core.KeyedWheel):
    """A table with one deadline for each key from 0 to keys - 1, at first None.

    Deadlines are integer nanoseconds on the wheel's clock. Threads may share a wheel, and so
    may processes if it is in the kernel. Options describes the keyword arguments.
    """

    __slots__ = ("_home", "__weakref__")
    _home: Home
    _KIND = _core.TICKWHEEL_KEYED

    def __init__(self, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        home = options.get("home")
        flags = (choose("home", home, HOMES) |
                 choose("clock", options.get("clock", "monotonic"), _CLOCKS))
        sizes = {what: options.get(what) for what in _SIZE_BITS}
        try:
            self._open(flags | self._KIND, _encode_name(options.get("name", "")),
                       *map(_size, sizes, sizes.values()))
        except MemoryError:
            keys = options.get("keys") or _core.TICKWHEEL_DEFAULT_TIMERS
            raise MemoryError(f"no room for a wheel with {keys=}: ask for fewer, or raise the "
                              "limit on memory or address space (ulimit -v)") from None
        except OSError as error:
            if error.errno == errno.EINVAL:
                given = ", ".join(f"{what}={size}" for what, size in sizes.items() if size)
                raise ValueError(f"no wheel can have {given}") from None
            if home == "kernel":
                error.filename = _core.TICKWHEEL_DEVICE
            raise
        self._home = "local" if self._is_local() else "kernel"

    @classmethod
    def adopt(cls, fd: int) -> Self:
        """Wrap the descriptor of a keyed wheel in the kernel, and own it unless this raises.

        What its last holder left unclaimed is offered again.
        """
        wheel = cls.__new__(cls)
        wheel._adopt(fd)
        wheel._home = "kernel"
        if not wheel._info()[0] & _core.TICKWHEEL_KEYED:
            wheel.detach()
            raise ValueError(f"descriptor {fd} is an id wheel, not a keyed one")
        return wheel

    @property
    def home(self) -> Home:
        """Where the wheel runs: in the "kernel", or "local" to this process."""
        return self._home

    def info(self) -> Info:
        """The wheel's set-up and its counters."""
        flags, name, numbers = self._info()
        clock = next((each for each, flag in _CLOCKS.items() if flags & flag), None)
        return Info(name=os.fsdecode(name), clock=clock or "monotonic", **numbers)

    def pending(self) -> Iterator[Ticket]:
        """Each key that has a deadline, due or not, in no order."""
        tickets, cursor = self._list(0)
        while tickets:
            yield from tickets
            tickets, cursor = self._list(cursor)

    def advance_ns(self, ns: int, /) -> None:
        """Move the manual clock forward by ns."""
        self._move_clock(ns, absolute=False)

    def advance_to_ns(self, time_ns: int, /) -> None:
        """Move the manual clock forward to time_ns."""
        self._move_clock(time_ns, absolute=True)

    def _move_clock(self, ns: int, absolute: bool) -> None:
        backwards = "the manual clock cannot go back"
        if operator.index(ns) < 0:
            raise ValueError(backwards)
        try:
            self._advance(ns, absolute)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise ValueError(backwards) from None
            if error.errno == errno.EOVERFLOW:
                raise OverflowError("the manual clock cannot go that far") from None
            if error.errno == errno.EOPNOTSUPP:
                raise RuntimeError('only clock="manual" can be advanced') from None
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a wheel cannot be pickled or copied; pass its descriptor to adopt()")

    def __repr__(self) -> str:
        if self.closed:
            return f"<{type(self).__name__} closed>"
        return f"<{type(self).__name__} home={self.home!r} fd={self.fileno()}>"
