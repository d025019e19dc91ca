#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print a benchmark run as Markdown tables that also read well on a terminal."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from results import NotMeasured, Record, Results, View, number, times
from targets import PASSES, PEERS, SIZES, verdicts

IMPLS = ["tickwheel", "tickwheel-ioctl", *PEERS, "none"]

# A row or a column of a table: its heading, and what it adds to the query.
Axis = dict[str, Record]

OPERATIONS: Axis = {name: {"workload": name} for name in [*PASSES, "expire"]}
THREE_PASSES: Axis = {name: OPERATIONS[name] for name in PASSES}
JOBS: Axis = {
    "idle": {"workload": "idle", "timers": ...},
    "purgatory, few": {"workload": "purgatory", "variant": "few"},
    "purgatory, half": {"workload": "purgatory", "variant": "half"},
    "ttl": {"workload": "ttl", "timers": ...},
}
EVERYONE: Axis = {name: {"impl": name} for name in IMPLS}
EVERY_ORDER: Axis = {**EVERYONE, "io_uring, oldest first": {"impl": "io_uring", "order": "oldest"}}
GEOMETRIES: Axis = {
    "4 levels of 256": {},
    "hashed, 512 slots": {"levels": 1, "slots": 512},
    "hashed, 65,536 slots": {"levels": 1, "slots": 65536},
}


def print_table(title: str, head: list[str], body: Iterable[list[str]]) -> None:
    rows = [row for row in body if any(row[1:])]
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(head, *rows)]
    print(f"### {title}\n")
    for row in [head, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(text.ljust(width) for text, width in zip(row, widths)), "|")
    print()


def cell(view: View, query: Record, base: str | None) -> str:
    try:
        figure = view.figure(**query)
        exact = query.get("field", "").endswith(("_us", "_per_timer"))
        text = f"{round(figure.median):,}" if exact else number(figure.median)
        if len(figure.samples) > 1 and "field" not in query:
            text += f" ±{figure.spread:.0%}"
        if base and query["impl"] != base:
            ours = view.median(**{**query, "impl": base, "order": "random"})
            text += f" ({times(figure.median / ours)})"
    except NotMeasured:
        return ""
    return text


def grid(title: str, view: View, rows: Axis, columns: Axis, base: str | None = None,
         **common: Any) -> None:
    """Medians, with their spread and their ratio to the implementation named base."""
    print_table(title, ["", *columns],
                ([name, *(cell(view, {**common, **row, **column}, base)
                          for column in columns.values())] for name, row in rows.items()))


def fields(**headings: str) -> Axis:
    return {heading: {"field": field} for field, heading in headings.items()}


def comparisons(run: Results) -> None:
    for view, label, unit in [(run.wall, "guest wall clock", "ns"),
                              (run.instructions, "guest instruction count", "instructions")]:
        grid(f"Operations, {label}: {unit} each, 100,000 timers", view, EVERY_ORDER, OPERATIONS,
             "tickwheel")
        grid(f"Whole jobs, {label}: the machine's busy {unit} a request", view, EVERYONE, JOBS,
             "tickwheel")
    for timers, columns in [(100_000, OPERATIONS), (10_000_000, THREE_PASSES)]:
        grid(f"Operations, native: ns each, {timers:,} timers", run.native, EVERYONE, columns,
             "userwheel", timers=timers)


def studies(run: Results) -> None:
    grid("Scale, guest instruction count: instructions each", run.instructions,
         {f"{size:,} timers": {"timers": size} for size in SIZES},
         {**THREE_PASSES,
          "postpone, mapping warm": {"workload": "postpone", "field": "warm_ns_per_op"}},
         impl="tickwheel")
    grid("Memory, guest: bytes a timer, 100,000 timers", run.wall, EVERYONE,
         fields(bytes_per_timer="in all", kernel_bytes_per_timer="in the kernel"), workload="add")
    hashed = {"impl": "tickwheel", **GEOMETRIES["hashed, 65,536 slots"]}
    grid("Lateness, guest instruction count: µs after the deadline, 10M pending", run.lateness,
         {**EVERYONE, "tickwheel, hashed": hashed},
         {f"{variant} {name}": {"variant": variant, "field": f"{name}_us"}
          for variant in ("probes", "all") for name in ("p50", "p99", "max")},
         workload="lateness", timers=SIZES[-1])
    grid("Wake-ups, guest instruction count: a second, while nothing times out",
         run.instructions, EVERYONE,
         fields(timer_wakeups_per_s="of the process", interrupts_per_s="interrupts"),
         workload="wakeups")
    grid("Geometry, guest instruction count: busy instructions a request, 1M timers",
         run.instructions, GEOMETRIES, {name: JOBS[name] for name in ("idle", "ttl")},
         impl="tickwheel")
    grid("Batch size, guest wall clock: ns each, 100,000 timers", run.wall,
         {str(size): {"batch": size} for size in (1, 4, 16, 64, 256, 1024)}, THREE_PASSES,
         impl="tickwheel")
    grid("Threads, guest wall clock: elapsed ns an add or cancel", run.wall,
         {"a wheel each": {"variant": "own"}, "one shared wheel": {"variant": "shared"}},
         {"1 thread": {"threads": 1}, "2 threads": {"threads": 2}},
         workload="threads", impl="tickwheel")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the *.jsonl files are")
    run = Results(parser.parse_args().directory)
    if not any(view.records for view in vars(run).values()):
        parser.error("no results there; run 'make bench' first")
    print("Each cell: median ±half the range (cost as a multiple of the first row's).\n")
    comparisons(run)
    studies(run)
    print_table("Targets", ["work", "target", "measured", "verdict"], verdicts(run))


if __name__ == "__main__":
    main()
