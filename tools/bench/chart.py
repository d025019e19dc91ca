#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Draw the guest wall-clock view of a benchmark run, as SVG on standard output."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

from results import NotMeasured, Record, Results, View, number
from targets import PEERS

ROWS = ["tickwheel", "tickwheel-ioctl", *PEERS]
PANELS: dict[str, Record] = {
    "add": {"workload": "add"},
    "postpone": {"workload": "postpone"},
    "cancel": {"workload": "cancel"},
    "expire": {"workload": "expire"},
    "idle job": {"workload": "idle", "timers": ...},
    "purgatory job, half time out": {"workload": "purgatory", "variant": "half"},
}
DECADES = ["10 ns", "100 ns", "1 µs", "10 µs", "100 µs"]
COLUMNS, LEFT, TOP, PANEL_WIDTH, PANEL_HEIGHT = 3, 112, 84, 262, 244
ROW_HEIGHT, DECADE_WIDTH = 18, 48
INK, FAINT, OURS, THEIRS = "#1f2328", "#d8dee4", "#0b62d6", "#6e7781"


def text(x: float, y: float, words: str, style: str = "", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" {style}>{words}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def position(ns: float) -> float:
    """Along the logarithmic axis; what lies beyond it is drawn at its end."""
    return DECADE_WIDTH * min(max(math.log10(ns) - 1, 0), len(DECADES) - 1)


def duration(ns: float) -> str:
    scale, unit = (1e6, "ms") if ns >= 1e6 else (1e3, "µs") if ns >= 1e3 else (1, "ns")
    return f"{number(ns / scale)} {unit}"


def panel(view: View, title: str, labelled: bool) -> Iterator[str]:
    bottom = ROW_HEIGHT * (len(ROWS) + 0.7)
    yield text(0, -4, title, 'font-weight="bold" font-size="13"')
    for index, label in enumerate(DECADES):
        x = index * DECADE_WIDTH
        yield line(x, 6, x, bottom, FAINT)
        yield text(x, bottom + 13, label, 'text-anchor="middle" font-size="10"', THEIRS)
    for row, impl in enumerate(ROWS, 1):
        y = row * ROW_HEIGHT
        colour = OURS if impl.startswith("tickwheel") else THEIRS
        if labelled:
            yield text(-10, y + 4, impl, 'text-anchor="end"', OURS if colour == OURS else INK)
        try:
            figure = view.figure(impl=impl, **PANELS[title])
        except NotMeasured:
            continue
        low, high = position(min(figure.samples)), position(max(figure.samples))
        yield line(low, y, high, y, colour)
        yield f'<circle cx="{position(figure.median):.1f}" cy="{y}" r="4" fill="{colour}"/>'
        yield text(high + 8, y + 4, duration(figure.median), 'font-size="11"')


def chart(view: View) -> Iterator[str]:
    width = LEFT + COLUMNS * PANEL_WIDTH
    height = TOP + math.ceil(len(PANELS) / COLUMNS) * PANEL_HEIGHT - 24
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
           f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">')
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(12, 26, "Time an operation, guest wall clock (emulated): further left is faster",
               'font-weight="bold" font-size="16"')
    yield text(12, 46, "Medians and ranges on a logarithmic scale that ends at 100 µs. "
               "Jobs count the whole machine's busy time a request.", colour=THEIRS)
    for index, title in enumerate(PANELS):
        row, column = divmod(index, COLUMNS)
        yield f'<g transform="translate({LEFT + column * PANEL_WIDTH} {TOP + row * PANEL_HEIGHT})">'
        yield from panel(view, title, column == 0)
        yield "</g>"
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where wall.jsonl is")
    view = Results(parser.parse_args().directory).wall
    if not view.records:
        parser.error("no wall-clock results there; run 'make bench' first")
    print("\n".join(chart(view)))


if __name__ == "__main__":
    main()
