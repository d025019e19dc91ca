# SPDX-License-Identifier: GPL-2.0
"""Check that each link in the Markdown pages leads to a file, and to any heading that it names.

Links to other sites are not followed: the tests use no network.
"""

from __future__ import annotations

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

FENCED = re.compile(r"^ *(```|~~~).*?^ *\1", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"(`+).+?\1", re.DOTALL)
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
LINK = re.compile(r"""\]\(<?([^\s)>]*)|^\[[^]]+\]: +(\S+)|\b(?:href|src)="([^"]*)""", re.MULTILINE)
SAMPLE = """# A `b()`, c
# Twice
# Twice
[ok](#a-b-c) [ok](page.md#twice-1) [ok](.) [ok](https://example.org/x) `[code](none)`
```
# Code
[code](none)
```
[bad](none.md) ![bad](#code) [bad
too](page.md#twice-2)

[bad]: gone
"""


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> Iterator[str]:
    """Yield GitHub's anchors: they are in lower case, lack punctuation and number repeats."""
    seen: Counter[str] = Counter()
    for heading in HEADING.findall(prose(page)):
        name = re.sub(r"\]\([^)]*\)|[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def broken_links(page: Path) -> Iterator[str]:
    for groups in LINK.findall(CODE.sub("", prose(page))):
        link = "".join(groups)
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists():
            yield link
        elif url.fragment and target.suffix == ".md" and url.fragment not in anchors(target):
            yield link


def misjudged_in_sample() -> set[str]:
    with tempfile.TemporaryDirectory() as directory:
        page = Path(directory, "page.md")
        page.write_text(SAMPLE, encoding="utf-8")
        return set(broken_links(page)) ^ {"none.md", "#code", "page.md#twice-2", "gone"}


def main() -> int:
    pages = [Path("README.md"), *Path("docs").rglob("*.md"), *Path("tools").rglob("*.md")]
    results = {"broken links are told from sound ones": misjudged_in_sample()}
    results |= {f"the links in {page} hold": set(broken_links(page)) for page in sorted(pages)}
    print(f"1..{len(results)}")
    for number, (name, links) in enumerate(results.items(), 1):
        for link in sorted(links):
            print(f"# {link}")
        print(f"{'not ' if links else ''}ok {number} - {name}")
    return int(any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
