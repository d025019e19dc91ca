# SPDX-License-Identifier: MIT
"""Keyed wheels. The calls on one key are inherited from C."""
from collections.abc import Iterator

from . import _core
from ._base import BaseWheel
from ._types import Ticket


class Wheel(BaseWheel, _core.KeyedWheel):
    """A table with one deadline for each key from 0 to keys - 1, at first None.

    Deadlines are integer nanoseconds on the wheel's clock. Threads may share a wheel, and so
    may processes if it is in the kernel. Options describes the keyword arguments.
    """

    __slots__ = ()
    _KIND = _core.TICKWHEEL_KEYED

    def pending(self) -> Iterator[Ticket]:
        """Each key that has a deadline, due or not, in no order."""
        return self._listing(self._list)
