# SPDX-License-Identifier: GPL-2.0
"""The samples that tools/bench/run leaves in a directory, one file a view."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# What a query means by the settings that it does not name.
DEFAULTS: Record = {"timers": 100_000, "variant": None, "order": "random", "batch": 256,
                    "slots": 256, "levels": 4}


class NotMeasured(LookupError):
    """The run has no such sample."""


@dataclass(frozen=True)
class Figure:
    samples: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def spread(self) -> float:
        """Half the range, as a fraction of the median."""
        return (max(self.samples) - min(self.samples)) / 2 / (self.median or 1)


class View:
    def __init__(self, path: Path) -> None:
        self.records: list[Record] = []
        lines = path.read_text().splitlines() if path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                self.records.append(json.loads(line))
            except ValueError as error:
                raise SystemExit(f"{path}:{number}: {error}") from error

    def figure(self, workload: str, impl: str, field: str = "ns_per_op", **where: Any) -> Figure:
        """The samples with these settings. A setting of ... matches any value."""
        wanted = {**DEFAULTS, "workload": workload, "impl": impl, **where}
        samples = [record[field] for record in self.records if field in record and
                   all(value in (..., record.get(key)) for key, value in wanted.items())]
        if not samples:
            raise NotMeasured(wanted)
        return Figure(samples)

    def median(self, workload: str, impl: str, field: str = "ns_per_op", **where: Any) -> float:
        return self.figure(workload, impl, field, **where).median

    def lead(self, workload: str, ours: str, peer: str, **where: Any) -> float:
        """How many times as much the peer costs."""
        return self.median(workload, peer, **where) / self.median(workload, ours, **where)


class Results:
    def __init__(self, directory: Path) -> None:
        self.wall = View(directory / "wall.jsonl")
        self.instructions = View(directory / "instructions.jsonl")
        self.lateness = View(directory / "lateness.jsonl")
        self.native = View(directory / "native.jsonl")


def number(value: float) -> str:
    """Three digits or so, and never an exponent."""
    if abs(value) >= 99.5:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.0f}" if abs(value) >= 9.95 else f"{value:.1f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 9.995 else f"{number(ratio)}x"
