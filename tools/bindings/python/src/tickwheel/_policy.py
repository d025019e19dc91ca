# SPDX-License-Identifier: MIT
"""An event loop policy, for frameworks that make their own loop and take no factory."""
import asyncio
from collections.abc import Callable

from ._loop import EventLoop


class EventLoopPolicy(asyncio.DefaultEventLoopPolicy):
    """Once given to asyncio.set_event_loop_policy(), makes every new loop with loop_factory."""

    __module__ = "tickwheel"

    def __init__(self, loop_factory: Callable[[], EventLoop] = EventLoop) -> None:
        super().__init__()
        self._make_loop = loop_factory

    def new_event_loop(self) -> EventLoop:
        return self._make_loop()
