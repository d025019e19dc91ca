#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Draw the whole jobs of a benchmark run, as SVG on standard output."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from results import JOBS, OURS, NotMeasured, Results, View, number

LABELS = {
    "tickwheel-keyed-driven": "keys, module", "tickwheel-timeouts-driven": "timeouts, module",
    "tickwheel-local-driven": "keys, local", "tickwheel-timeouts-local-driven": "timeouts, local",
    "intrusive": "the baseline",
    **{name: name for name in ("libev", "libev-lazy", "libevent", "libuv")},
}
LEFT, TOP, PANEL_WIDTH, LONGEST_BAR, ROW_HEIGHT = 124, 70, 156, 104, 19
INK, BLUE, GREY = "#1f2328", "#0b62d6", "#8c959f"


def text(x: float, y: float, words: str, style: str = "", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" {style}>{words}</text>'


def panel(view: View, job: str, left: int) -> Iterator[str]:
    costs = {impl: view.net(impl=impl, **JOBS[job]).median for impl in LABELS}
    yield text(left, TOP - 8, job, 'font-weight="bold"')
    for row, (impl, cost) in enumerate(costs.items()):
        y = TOP + row * ROW_HEIGHT
        length = max(LONGEST_BAR * cost / max(costs.values()), 1)
        yield (f'<rect x="{left}" y="{y}" width="{length:.1f}" height="{ROW_HEIGHT - 5}" '
               f'fill="{BLUE if impl in OURS else GREY}"/>')
        yield text(left + length + 4, y + 11, number(cost), 'font-size="11"')


def chart(view: View) -> Iterator[str]:
    width, height = LEFT + len(JOBS) * PANEL_WIDTH, TOP + ROW_HEIGHT * (len(LABELS) + 1)
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
           f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">')
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(12, 22, "Instructions a request, whole emulated machine, with driven loops",
               'font-weight="bold" font-size="15"')
    yield text(12, 39, "Net of no timers. Shorter is better; each panel has its own scale.")
    for row, (impl, label) in enumerate(LABELS.items()):
        yield text(LEFT - 8, TOP + row * ROW_HEIGHT + 11, label, 'text-anchor="end"',
                   BLUE if impl in OURS else INK)
    for column, job in enumerate(JOBS):
        yield from panel(view, job, LEFT + column * PANEL_WIDTH)
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the *.jsonl files are")
    try:
        print("\n".join(chart(Results(parser.parse_args().directory).instructions)))
    except NotMeasured:
        parser.error("the chart needs the instructions view; run 'make bench' first")


if __name__ == "__main__":
    main()
