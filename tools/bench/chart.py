#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Draw the whole jobs of a benchmark run, as SVG on standard output."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from results import BUSY_JOBS, JOBS, OURS, Axis, NotMeasured, Results, View, number

LIBRARIES = {name: name for name in ("libev", "libev-lazy", "libevent", "libuv")}
LOCAL = {"tickwheel-local-driven": "keys, local",
         "tickwheel-timeouts-local-driven": "timeouts, local"}
MODULE = {"tickwheel-keyed-driven": "keys, module", "tickwheel-timeouts-driven": "timeouts, module"}
LEFT, PANEL_WIDTH, LONGEST_BAR, ROW_HEIGHT, HEADING_HEIGHT = 124, 156, 104, 19, 70
INK, BLUE, GREY = "#1f2328", "#0b62d6", "#8c959f"


@dataclass(frozen=True)
class Band:
    """A row of panels, one for each job."""
    title: str
    note: str
    view: View
    jobs: Axis
    labels: dict[str, str]

    @property
    def height(self) -> int:
        return HEADING_HEIGHT + ROW_HEIGHT * (len(self.labels) + 1)


def text(x: float, y: float, words: str, style: str = "", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" {style}>{words}</text>'


def panel(band: Band, job: str, left: int, top: int) -> Iterator[str]:
    costs = {impl: band.view.net(impl=impl, **band.jobs[job]).median for impl in band.labels}
    yield text(left, top - 8, job, 'font-weight="bold"')
    for row, (impl, cost) in enumerate(costs.items()):
        y = top + row * ROW_HEIGHT
        length = max(LONGEST_BAR * cost / max(costs.values()), 1)
        yield (f'<rect x="{left}" y="{y}" width="{length:.1f}" height="{ROW_HEIGHT - 5}" '
               f'fill="{BLUE if impl in OURS else GREY}"/>')
        yield text(left + length + 4, y + 11, number(cost), 'font-size="11"')


def draw(band: Band, top: int) -> Iterator[str]:
    yield text(12, top + 22, band.title, 'font-weight="bold" font-size="15"')
    yield text(12, top + 39, band.note)
    top += HEADING_HEIGHT
    for row, (impl, label) in enumerate(band.labels.items()):
        yield text(LEFT - 8, top + row * ROW_HEIGHT + 11, label, 'text-anchor="end"',
                   BLUE if impl in OURS else INK)
    for column, job in enumerate(band.jobs):
        yield from panel(band, job, LEFT + column * PANEL_WIDTH, top)


def chart(run: Results) -> Iterator[str]:
    note = "Driven loops, net of no timers. Shorter is better; each panel has its own scale."
    bands = [
        Band("CPU nanoseconds a request, native, at 1M requests a second", note,
             run.native, BUSY_JOBS, {**LOCAL, **LIBRARIES}),
        Band("Instructions a request, whole emulated machine, at 100,000 or 200,000 a second",
             note, run.instructions, JOBS, {**MODULE, **LOCAL, **LIBRARIES}),
    ]
    width, height = LEFT + len(JOBS) * PANEL_WIDTH, sum(band.height for band in bands)
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
           f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">')
    yield '<rect width="100%" height="100%" fill="white"/>'
    top = 0
    for band in bands:
        yield from draw(band, top)
        top += band.height
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the *.jsonl files are")
    try:
        print("\n".join(chart(Results(parser.parse_args().directory))))
    except NotMeasured:
        parser.error("the chart needs the instructions and native views; run 'make bench' first")


if __name__ == "__main__":
    main()
