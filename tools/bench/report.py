#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print a benchmark run as Markdown tables that also read well on a terminal."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from results import (BUSY_JOBS, DEFAULTS, JOBS, OURS, PEERS, WHEELS, Axis, Figure, NotMeasured,
                     Record, Results, View, number, times)

Lookup = Callable[..., Figure]

PASSES: Axis = {name: {"workload": name} for name in ("add", "postpone", "cancel")}
OPERATIONS: Axis = {**PASSES, "expire": {"workload": "expire"}}
EVERY_JOB: Axis = {
    **JOBS, **{f"{name} at 1M/s": BUSY_JOBS[name] for name in JOBS if "purgatory" in name}}
TIMERS: Axis = {name: {"impl": name} for name in [*OURS, *PEERS]}
EVERYONE: Axis = {**TIMERS, "none": {"impl": "none"}}
GEOMETRIES: Axis = {
    "4 levels of 256": {},
    "the same, 10 ms tick": {"tick_ns": 10_000_000},
    "hashed, 512 slots": {"levels": 1, "slots": 512},
    "hashed, 65,536 slots": {"levels": 1, "slots": 65536},
}
MANY = 10_000_000


def print_table(title: str, head: list[str], body: Iterable[list[str]]) -> None:
    rows = [row for row in body if any(row[1:])]
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(head, *rows)]
    print(f"### {title}\n")
    for row in [head, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(text.ljust(width) for text, width in zip(row, widths)), "|")
    print()


def cell(lookup: Lookup, query: Record, base: str | None) -> str:
    text = ""
    try:
        figure = lookup(**query)
        exact = query.get("field", "").endswith("_us")
        text = f"{round(figure.median):,}" if exact else number(figure.median)
        if len(figure.samples) > 1 and "field" not in query:
            text += f" ±{figure.spread:.0%}"
        if base and query["impl"] != base:
            theirs = lookup(**{**query, "impl": base}).median
            text += f" ({times(figure.median / theirs)})"
    except NotMeasured:
        pass
    return text


def grid(title: str, lookup: Lookup, rows: Axis, columns: Axis, base: str | None = None,
         **common: Any) -> None:
    """Medians, with their spread and their ratio to the implementation named base."""
    print_table(title, ["", *columns],
                ([name, *(cell(lookup, {**common, **row, **column}, base)
                          for column in columns.values())] for name, row in rows.items()))


def fields(**headings: str) -> Axis:
    return {heading: {"field": field} for field, heading in headings.items()}


def comparisons(run: Results) -> None:
    counts = run.instructions
    grid("Operations: instructions each, 100,000 timers", counts.figure, TIMERS, OPERATIONS,
         "libev")
    grid("Whole jobs: the machine's instructions a request", counts.figure, EVERYONE, EVERY_JOB,
         "libev")
    grid("The same, net of the job with no timers", counts.net, TIMERS, EVERY_JOB, "libev")
    grid("Whole jobs at 1M/s, native: CPU ns a request, net of the job with no timers",
         run.native.net, TIMERS,
         {**BUSY_JOBS, "idle, no prefetch": {**BUSY_JOBS["idle"], "prefetch": 0}}, "libev")
    grid("The job with no timers, native: CPU ns a request", run.native.figure,
         {"none": EVERYONE["none"]}, BUSY_JOBS)
    grid("Operations, native: ns each, 1M timers", run.native.figure, TIMERS, PASSES, "libev",
         timers=1_000_000)


def speed_up(view: View, **query: Any) -> str:
    try:
        ratio = view.speed_up(**query)
    except NotMeasured:
        return ""
    low, high = ratio.interval
    return f"{ratio.median:.2f} ({low:.2f} to {high:.2f})"


def beside_the_baseline(run: Results) -> None:
    for threaded, process in enumerate(("one thread", "a second thread")):
        grid(f"Paired rounds, native, with {process}: CPU ns a request, net of no timers",
             run.baseline.net_by_round, TIMERS, BUSY_JOBS, threaded=threaded)
        print_table(f"The same, with {process}: times as fast as the baseline (95% interval)",
                    ["", *BUSY_JOBS],
                    ([f"{impl} against {rival}",
                      *(speed_up(run.baseline, impl=impl, rival=rival, threaded=threaded, **job)
                        for job in BUSY_JOBS.values())] for rival in WHEELS for impl in OURS))


def studies(run: Results) -> None:
    counts = run.instructions.figure
    grid("System calls made by setting a key, in 1,000 requests", counts, TIMERS, EVERY_JOB,
         field="rings_per_1000")
    grid("Operations: instructions each, 10M timers", counts, TIMERS, PASSES, timers=MANY)
    grid("Memory: bytes a timer", counts, TIMERS,
         {f"{size:,}, {heading}": {**query, "timers": size} for size in (100_000, MANY)
          for heading, query in fields(bytes_per_timer="in all",
                                       kernel_bytes_per_timer="kernel").items()}, workload="add")
    grid("Lateness: instruction-counted µs after the deadline, 10M pending", counts, TIMERS,
         {f"{variant} {name}": {"variant": variant, "field": f"{name}_us"}
          for variant in ("probes", "all") for name in ("p50", "p99", "max")},
         workload="lateness", timers=MANY)
    grid("Local timeouts, native: the longest call in µs and the memory in MB, in the best round",
         run.native.best,
         {f"{size:,}, {variant}": {"timers": size, "variant": variant}
          for size in (1_000_000, MANY) for variant in ("one-tick", "many-ticks")},
         fields(init_us="init", start_us="start", run_us="run", release_us="release",
                burst_before_us="a burst before", burst_after_us="after", peak_mb="peak",
                coming_due_mb="coming due"),
         workload="pauses", impl="tickwheel-timeouts-local")
    grid("Wake-ups a second, while nothing times out", counts, EVERYONE,
         fields(timer_wakeups_per_s="of the process", interrupts_per_s="interrupts"),
         workload="wakeups")
    grid("Geometry: instructions a request in ttl, net of the job with no timers",
         run.instructions.net, GEOMETRIES,
         {impl: TIMERS[impl] for impl in ("tickwheel-keyed", "tickwheel")}, **JOBS["ttl"])


def queue_lookup(view: View) -> Lookup:
    """Finds the records of job queues, which have none of a timer's settings."""
    settings: Record = {**dict.fromkeys(DEFAULTS), "timers": 100_000, "batch": 1}
    return lambda **query: view.figure(**{**settings, **query})


def job_queues(run: Results) -> None:
    figure = queue_lookup(run.jobs)
    queues: Axis = {
        "tickwheel": {"impl": "tickwheel"},
        "tickwheel, 1M pending": {"impl": "tickwheel", "timers": 1_000_000},
        **{f"{peer}{heading}": {"impl": peer, "batch": batch}
           for batch, heading in ((1, ""), (100, ", 100 at a time"))
           for peer in ("beanstalkd", "redis")},
    }
    grid("Job queues: the machine's instructions a job, 100,000 pending", figure, queues,
         {"put": {"workload": "put"}, "put, take and done": {"workload": "cycle"},
          "the same, delayed": {"workload": "delayed"}})
    grid("Job queues: memory and workers", figure, queues,
         {"bytes beyond name and data": {"workload": "memory", "field": "extra_bytes"},
          "longest µs from a kill to the next worker": {"workload": "failover", "field": "max_us"},
          "wake-ups a job, 16 workers": {"workload": "herd", "field": "wakeups_per_job"}})


def durable_queues(run: Results) -> None:
    queues: Axis = {name: {"impl": name} for name in (
        "tickwheel", "served", "sqlite", "sqlite-relaxed", "beanstalkd", "redis")}
    rates: Axis = {f"{workload}, {processes}": {"workload": workload, "processes": processes}
                   for workload in ("puts", "jobs") for processes in (1, 16, 64)}
    for label, view in (("emulated", run.durable), ("native", run.durable_native)):
        grid(f"Durable queues, {label}: puts and whole jobs a second, by the number of processes",
             queue_lookup(view), queues, rates, field="per_s", timers=...)

    figure = queue_lookup(run.durable)
    grid("A put, take and done that does not wait for the disk, 100,000 pending", figure, queues,
         {f"{workload}: {heading}": {"workload": workload, **query}
          for workload in ("passing", "written")
          for heading, query in fields(ns_per_op="instructions", bytes_per_job="bytes").items()})
    sizes: Axis = {f"{size:,} jobs": {"timers": size} for size in (1_000_000, MANY)}
    grid("The journal's replay, with the rewrite of its store", figure, sizes,
         fields(ns_per_op="instructions a job", ready_ms="ms until ready",
                store_mb="store, MB", writer_mb="writer's peak, MB"),
         workload="replay", impl="tickwheel")
    grid("The journal's compaction of 1M jobs", figure,
         {"one put in 100 waits": {"workload": "compaction"}, "none waits": {"workload": "flood"}},
         fields(max_us="longest put, µs", peak_store_mb="store's peak, MB", store_mb="afterwards",
                writer_mb="writer's peak, MB"),
         timers=1_000_000, impl="tickwheel")


def paired(lookup: Lookup, ours: Record, theirs: Record, **common: Any) -> list[str]:
    """The two medians, and the median and the range of the ratios of each round."""
    try:
        first, second = lookup(**ours, **common), lookup(**theirs, **common)
    except NotMeasured:
        return []
    ratios = Figure([a / b for a, b in zip(first.samples, second.samples)])
    return [number(first.median), number(second.median), times(ratios.median),
            f"{min(ratios.samples):.2f} to {max(ratios.samples):.2f}"]


def served_wheels(run: Results) -> None:
    ways: Axis = {
        "the module": {"impl": "tickwheel", "way": "one"},
        "served": {"impl": "served", "way": "one"},
        "beanstalkd -f0": {"impl": "beanstalkd", "way": "one"},
        "the module, unsynced": {"impl": "tickwheel", "way": "unsynced"},
        "served, unsynced": {"impl": "served", "way": "unsynced"},
        "beanstalkd -f50": {"impl": "beanstalkd-relaxed", "way": "one"},
    }
    calls: Axis = {"put": {"call": "put"}, "put, take and done": {"call": "job"}}

    def costs(view: View) -> Lookup:
        return lambda way, call, **query: queue_lookup(view)(
            workload=f"{way}-{call}", timers=..., **query)

    grid("One request at a time: instructions", costs(run.served), ways, calls)
    grid("A served wheel with blocked workers: instructions", costs(run.served),
         {f"{count:,} blocked": {"takers": count} for count in (1, 1000)}, calls,
         impl="served", way="crowd")

    native, rates = costs(run.served_native), queue_lookup(run.served_native)
    rivals = (("served", "beanstalkd -f0"), ("served, unsynced", "beanstalkd -f50"))
    rows = [[f"{unit}: {call}, beside {theirs}",
             *paired(native, ways[ours], ways[theirs], field=field, **calls[call])]
            for field, unit in (("cpu_us", "CPU µs"), ("wall_us", "µs that pass"))
            for ours, theirs in rivals for call in calls]
    rows += [[f"puts a second from {count}, beside Redis",
              *paired(rates, {"impl": "served"}, {"impl": "redis"}, workload="puts",
                      field="per_s", processes=count, timers=...)] for count in (1, 16, 64)]
    print_table("Served wheels, native", ["", "served", "peer", "ratio", "its range"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the *.jsonl files are")
    run = Results(parser.parse_args().directory)
    if not any(view.records for view in vars(run).values()):
        parser.error("no results there; run 'make bench' first")
    print("Each cell: median ±half the range (cost as a multiple of libev's).\n")
    comparisons(run)
    beside_the_baseline(run)
    studies(run)
    job_queues(run)
    durable_queues(run)
    served_wheels(run)


if __name__ == "__main__":
    main()
