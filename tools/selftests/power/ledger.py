# SPDX-License-Identifier: GPL-2.0
"""What a guest was promised, and whether the next boot found it.

Each line from the guest is a thread's id and one of these:

    try KEY STATE   the thread is about to give a job or a wheel that state; "-" removes it
    did             its tries have taken effect, and it did not wait for the disk
    wait            it is about to make a call that waits for the disk
    waited          that call has returned, and its tries have taken effect
    has KEY STATE   the replay brought this back
    listed          it brought back nothing else
    deleted         the writer has deleted a file
    STAGE           the boot has reached that stage

A change is safe once its own thread has waited, or once any wait that began after its "did"
has returned. After a cut, a key must have the state of its last safe change or of a later try.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass

ABSENT = "-"
STAGES = {"waiting", "mounting", "replaying", "replayed", "loading"}
# The stage that follows when the writer is seen to copy the live jobs.
COPYING = {"replaying": "rewriting", "loading": "compacting", "compacted": "compacting"}


class Broken(Exception):
    """The guest reported something other than the ledger's lines, or stopped."""


class Undone(Broken):
    """A boot found a state that the ledger does not allow."""


@dataclass
class Change:
    state: str
    # The change is safe if a wait that began after this line has returned.
    line: float = math.inf


class Ledger:
    def __init__(self) -> None:
        self.history: dict[str, list[Change]] = {}
        self.lines = 0
        self.safe_before = 0
        self.waits = 0
        self.checked = 0
        self.begin_boot()

    def begin_boot(self) -> None:
        self.tries: dict[str, list[Change]] = defaultdict(list)
        self.waiting_since: dict[str, int] = {}
        self.found: dict[str, str] = {}
        self.stages = ["resuming"]

    def read(self, line: str) -> bool:
        """Take in a line, and say whether it was one of the ledger's."""
        self.lines += 1
        match line.split():
            case [thread, "try", key, state]:
                change = Change(state)
                self.history.setdefault(key, [Change(ABSENT, -1)]).append(change)
                self.tries[thread].append(change)
            case [thread, "did"]:
                for change in self.tries.pop(thread, []):
                    change.line = self.lines
            case [thread, "wait"]:
                self.waiting_since[thread] = self.lines
            case [thread, "waited"]:
                for change in self.tries.pop(thread, []):
                    change.line = -1
                self.safe_before = max(self.safe_before, self.waiting_since.pop(thread))
                self.waits += 1
            case [_, "has", key, state]:
                if self.found.setdefault(key, state) != state:
                    raise Undone(f"{key} is both {self.found[key]} and {state}")
            case [_, "listed"]:
                self.check()
                self.stages.append("listed")
            case [_, "deleted"]:
                if self.stages[-1] == "compacting":
                    self.stages.append("compacted")
            case [_, stage] if stage in STAGES:
                self.stages.append(stage)
            case _:
                return False
        return True

    def note_copy(self) -> None:
        if self.stages[-1] in COPYING:
            self.stages.append(COPYING[self.stages[-1]])

    def allowed(self, key: str) -> list[str]:
        states = []
        for change in reversed(self.history.get(key, [Change(ABSENT)])):
            states.append(change.state)
            if change.line < self.safe_before:
                break
        return states[::-1]

    def check(self) -> None:
        keys = self.history.keys() | self.found.keys()
        wrong = [
            f"{key} is {self.found.get(key, ABSENT)}, not {' or '.join(self.allowed(key))}"
            for key in sorted(keys)
            if self.found.get(key, ABSENT) not in self.allowed(key)
        ]
        if wrong:
            raise Undone("\n".join([f"{len(wrong)} of {len(keys)} keys are wrong", *wrong[:10]]))
        self.checked += len(keys)
        # Programs can act on what a boot shows them, so no later cut may take it back.
        self.history = {key: [Change(state, -1)] for key, state in self.found.items()}
