# SPDX-License-Identifier: GPL-2.0
"""The samples that tools/bench/run leaves in a directory, one file a view."""

import json
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# What a query means by the settings that it does not name.
DEFAULTS: Record = {"timers": 100_000, "variant": None, "batch": 256, "threaded": 0,
                    "prefetch": 1, "tick_ns": 1_000_000, "slots": 256, "levels": 4}

# A row or a column of a table: its heading, and what it adds to the query.
Axis = dict[str, Record]

KEYED = ["tickwheel-keyed", "tickwheel-local", "tickwheel-timeouts", "tickwheel-timeouts-local"]
OURS = [*KEYED, *(f"{name}-driven" for name in KEYED), "tickwheel", "tickwheel-ioctl", "userwheel"]
WHEELS = ["intrusive", "intrusive-deep"]
PEERS = [*WHEELS, "libev", "libev-lazy", "libuv", "libevent", "timerfd", "posix"]
JOBS: Axis = {
    "rpc": {"workload": "rpc", "timers": ..., "rate": 200_000},
    "idle": {"workload": "idle", "timers": ..., "rate": 200_000},
    "purgatory, few": {"workload": "purgatory", "variant": "few", "timers": ..., "rate": 100_000},
    "purgatory, half": {"workload": "purgatory", "variant": "half", "timers": ..., "rate": 100_000},
    "ttl": {"workload": "ttl", "timers": ..., "rate": 200_000},
}
BUSY_JOBS: Axis = {name: {**query, "rate": 1_000_000} for name, query in JOBS.items()}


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
        return (max(self.samples) - min(self.samples)) / 2 / (abs(self.median) or 1)

    @property
    def interval(self) -> tuple[float, float]:
        """A range that holds the true median with 95% confidence, whatever the distribution.

        With fewer than six samples no range does, and this is the whole range.
        """
        ordered, count = sorted(self.samples), len(self.samples)
        outside = 0
        while sum(math.comb(count, below) for below in range(outside + 2)) <= 0.025 * 2 ** count:
            outside += 1
        return ordered[outside], ordered[-1 - outside]


class View:
    def __init__(self, *paths: Path) -> None:
        self.records: list[Record] = []
        for path in filter(Path.exists, paths):
            for number, line in enumerate(path.read_text().splitlines(), 1):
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

    def best(self, **query: Any) -> Figure:
        """The least sample, for figures that other work on the machine can only raise."""
        return Figure([min(self.figure(**query).samples)])

    def without_timers(self, **query: Any) -> Figure:
        settings = ("workload", "variant", "timers", "rate", "threaded")
        return self.figure(impl="none", **{key: query[key] for key in settings if key in query})

    def net(self, **query: Any) -> Figure:
        """A job's samples, less the median of the same job with no timers."""
        floor = self.without_timers(**query).median
        return Figure([sample - floor for sample in self.figure(**query).samples])

    def net_by_round(self, **query: Any) -> Figure:
        """A job's samples, each less the job with no timers in its own round."""
        floors = self.without_timers(**query).samples
        costs = self.figure(**query).samples
        return Figure([cost - floor for cost, floor in zip(costs, floors, strict=True)])

    def speed_up(self, impl: str, rival: str, **query: Any) -> Figure:
        """In each round, how many times as fast as the rival an implementation was, net."""
        ours, theirs = (self.net_by_round(impl=name, **query).samples for name in (impl, rival))
        # Noise can take our net cost to nothing. Such a round sorts at the end that it favours.
        return Figure([b / a if a > 0 else math.inf if b > a else 0
                       for a, b in zip(ours, theirs, strict=True)])


class Results:
    def __init__(self, directory: Path) -> None:
        self.instructions = View(*(directory / f"{name}.jsonl"
                                   for name in ("instructions", "studies", "lateness")))
        self.jobs = View(directory / "jobs.jsonl")
        self.durable = View(directory / "durable.jsonl", directory / "durable-10m.jsonl")
        self.durable_native = View(directory / "durable-native.jsonl")
        self.served = View(directory / "served.jsonl")
        self.served_native = View(directory / "served-native.jsonl")
        self.baseline = View(directory / "baseline.jsonl")
        self.native = View(directory / "native.jsonl")


def number(value: float) -> str:
    """Three digits or so, and never an exponent."""
    if abs(value) >= 99.5:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.0f}" if abs(value) >= 9.95 else f"{value:.1f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 9.995 else f"{number(ratio)}x"
