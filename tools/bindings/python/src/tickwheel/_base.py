# SPDX-License-Identifier: MIT
"""What wheels of every kind share: opening, describing and the manual clock."""
import contextlib
import errno
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NoReturn, Self, TypeVar, Unpack

from . import _core
from ._errors import FILE_ERRNOS, KEYS_NEED_MODULE, OLD_MODULE, file_error
from ._types import Clock, Home, Info, Options

_Choice = TypeVar("_Choice")
_Item = TypeVar("_Item")

_CLOCKS: Mapping[Clock, int] = {
    "monotonic": 0,
    "boottime": _core.TICKWHEEL_CLOCK_BOOTTIME,
    "realtime": _core.TICKWHEEL_CLOCK_REALTIME,
    "manual": _core.TICKWHEEL_CLOCK_MANUAL,
}
_HOMES: Mapping[Home | None, int] = {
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
    """The library reads 0 as its default, so only None may give it."""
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


@contextlib.contextmanager
def _explaining(options: Options) -> Iterator[None]:
    """Reword an error from opening a wheel, so that it names the options that caused it."""
    try:
        yield
    except MemoryError:
        keys = options.get("keys") or _core.TICKWHEEL_DEFAULT_TIMERS
        raise MemoryError(f"no room for a wheel with {keys=}: ask for fewer, or raise the "
                          "limit on memory or address space (ulimit -v)") from None
    except OSError as error:
        given = [f"{what}={size}" for what in _SIZE_BITS if (size := options.get(what))]
        if error.errno == errno.EINVAL and given:
            raise ValueError(f"no wheel can have {', '.join(given)}") from None
        raise


def _config(flags: int, options: Options) -> "_core.Config":
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    tick_ns, keys, slots, levels = (_size(what, options.get(what)) for what in _SIZE_BITS)
    return (flags | choose("clock", options.get("clock", "monotonic"), _CLOCKS),
            _encode_name(options.get("name", "")), tick_ns, keys, slots, levels)


class BaseWheel(_core.Wheel):
    __slots__ = ("_home", "_path", "__weakref__")
    _home: Home
    _path: str | bytes | None
    _KIND: ClassVar[int]

    def __init__(self, **options: Unpack[Options]) -> None:
        home = options.get("home")
        config = _config(self._KIND | choose("home", home, _HOMES), options)
        try:
            with _explaining(options):
                self._open(config)
        except OSError as error:
            if home == "kernel":
                error.filename = _core.TICKWHEEL_DEVICE
            if error.errno == errno.EOPNOTSUPP:
                error.strerror = OLD_MODULE
            raise
        self._home, self._path = self._backend(), None

    @classmethod
    def open(
        cls,
        path: str | bytes | os.PathLike[str] | os.PathLike[bytes],
        flags: int = os.O_RDWR | os.O_CREAT,
        mode: int | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Open a wheel file, by default making it if it is missing. Keys need the module.

        A path with no slash is a name in directory(). flags and mode are os.open()'s.
        Options that contradict an existing wheel's raise FileExistsError. On a fresh mount
        with a journal, it waits for the replay.

        By default it is made with mode 660.
        """
        if options.get("name") or options.get("home") not in (None, "kernel", "served"):
            raise ValueError("a wheel file is never local, and has its file's name")
        wheel = cls.__new__(cls)
        wheel._path = os.fspath(path)
        try:
            with _explaining(options):
                wheel._open(_config(cls._file_flags(options), options), os.fsencode(path), flags,
                            cls._default_mode() if mode is None else mode)
            wheel._home = wheel._backend()
            # The monotonic clock has no flag, so the library takes it to mean any clock.
            if options.get("clock") == "monotonic" != wheel.info().clock:
                wheel.close()
                raise OSError(errno.EEXIST, "")
        except OSError as error:
            if error.errno == errno.EOPNOTSUPP and cls._KIND != _core.TICKWHEEL_JOBS:
                raise OSError(error.errno, KEYS_NEED_MODULE, wheel._path) from None
            raise file_error(error.errno or 0, os.fspath(path), error.strerror) from None
        if options.get("home") not in (None, wheel.home):
            wheel.close()
            raise OSError(errno.ENODEV, f"the wheel's home is {wheel.home!r}; leave out home= to "
                          "accept that", wheel._path)
        return wheel

    @classmethod
    def _file_flags(cls, options: Options) -> int:
        return cls._KIND

    @staticmethod
    def _default_mode() -> int:
        return 0o660

    def _explain(self, code: int) -> Exception | None:
        """The extension asks this what to raise for a call's errno. None gives a plain OSError."""
        return file_error(code, self._path) if self._path and code in FILE_ERRNOS else None

    @classmethod
    def adopt(cls, fd: int) -> Self:
        """Wrap the descriptor that detach() gave. The result owns the descriptor.

        Keys that its last holder left unclaimed are offered again. If this raises, the
        descriptor stays open.
        """
        wheel = cls.__new__(cls)
        wheel._adopt(fd)
        wheel._home, wheel._path = wheel._backend(), None
        if not wheel._info()[0] & cls._KIND:
            wheel.detach()
            raise ValueError(f"descriptor {fd} is another kind of wheel than {cls.__name__}")
        return wheel

    @property
    def home(self) -> Home:
        """The wheel's backend: "kernel", "local" to this process, or "served" by a server."""
        return self._home

    def info(self) -> Info:
        """The wheel's set-up and its counters."""
        flags, name, numbers = self._info()
        clock = next((each for each, flag in _CLOCKS.items() if flags & flag), None)
        return Info(name=os.fsdecode(name), clock=clock or "monotonic", **numbers)

    @staticmethod
    def _listing(next_part: Callable[[int], tuple[list[_Item], int]]) -> Iterator[_Item]:
        items, cursor = next_part(0)
        while items:
            yield from items
            items, cursor = next_part(cursor)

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
        # Asking a served wheel for its descriptor would make one.
        if self.home == "served":
            return f"<{type(self).__name__} home='served'>"
        return f"<{type(self).__name__} home={self.home!r} fd={self.fileno()}>"
