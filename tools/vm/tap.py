#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Count the TAP and KTAP results on standard input, and show progress.

Jobs run side by side, so each of their lines starts with a tag and a tab. Marks
divide a job's lines:

    @@ job NAME TEST...    a guest or a native run starts, and must run these tests
    @@ begin TEST          the test's output follows
    @@ end STATUS          the test has exited
    @@ again               the job starts over; what failed in it so far stays failed
    @@ verdict STATUS      the job has exited

An untagged "@@ done" says that there are no more jobs.

A planned test or result that does not arrive is a failure.
"""

from __future__ import annotations

import re
import sys
import time
from collections import Counter
from dataclasses import dataclass

PLAN = re.compile(r"( *)1\.\.(\d+)\s*(#.*)?$")
RESULT = re.compile(r"( *)(not )?ok \d+\b(.*)")
MARK = re.compile(r"@@ (begin|end|verdict) (\S+)$")
SKIP = re.compile(r"#\s*skip", re.IGNORECASE)
SHOWN_LINES = 60


@dataclass
class Level:
    """The plan and results at one indentation; KUnit nests its cases in suites."""

    planned: int | None = None
    seen: int = 0


class Test:
    """The output of one program."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.started = time.monotonic()
        self.levels: dict[int, Level] = {}
        self.counts: Counter[str] = Counter()
        self.shown: list[str] = []
        self.skips: list[str] = []
        self.cases: Counter[str] = Counter()

    def fail(self, reason: str) -> None:
        self.counts["failed"] += 1
        self.shown.append(reason)

    def close_levels(self, indent: int) -> bool:
        """Hold the levels deeper than indent to their plans; say if there were any."""
        deeper = [self.levels.pop(depth) for depth in list(self.levels) if depth > indent]
        for level in deeper:
            if level.planned is not None and level.planned != level.seen:
                self.fail(f"planned {level.planned} results, gave {level.seen}")
            # Older KUnit prints no plan for a module's suites.
            elif level.planned is None and self.name != "kunit":
                self.fail("printed no plan")
        return bool(deeper)

    def result(self, indent: int, failed: bool, text: str) -> None:
        is_summary = self.close_levels(indent)
        self.levels.setdefault(indent, Level()).seen += 1
        if is_summary and (not failed or self.counts["failed"]):
            return
        # cmocka 1.1.5 writes a skip as "not ok".
        if SKIP.search(text):
            self.counts["skipped"] += 1
            self.skips.append(text.strip())
            return
        self.cases[text.strip(" -")] += 1
        if failed:
            self.fail(f"not ok{text}")
        else:
            self.counts["passed"] += 1

    def feed(self, line: str) -> None:
        if match := RESULT.match(line):
            self.result(len(match[1]), bool(match[2]), match[3])
        elif match := PLAN.match(line):
            level = self.levels.setdefault(len(match[1]), Level())
            level.planned = (level.planned or 0) + int(match[2])
            if match[2] == "0" and SKIP.search(line):
                self.counts["skipped"] += 1
                self.skips.append(line)
        elif line.startswith("Bail out!"):
            self.fail(line)
        elif line:
            self.shown.append(line)

    def finish(self, status: str | None) -> None:
        self.close_levels(-1)
        if status is None:
            self.fail("did not finish")
        elif status != "0" and not self.counts["failed"]:
            self.fail(f"exited with status {status}")
        elif not self.counts:
            self.fail("gave no result")


class Job:
    """A guest or a native run."""

    def __init__(self, name: str, tests: list[str]) -> None:
        self.name = name
        self.tests = tests
        self.owed = list(tests)
        self.test: Test | None = None
        self.counts: Counter[str] = Counter()
        self.cases: set[tuple[str, str, int]] = set()
        self.failures: list[str] = []
        self.ended = False

    def show(self, text: str) -> None:
        print(f"{self.name:<14}{text}")

    def fail(self, reason: str) -> None:
        self.counts["failed"] += 1
        self.failures.append(reason)
        self.show(f"FAILED: {reason}")

    def again(self) -> None:
        self.owed, self.test = list(self.tests), None
        self.counts = Counter(failed=self.counts["failed"])
        self.show("starts over")

    def begin(self, name: str) -> None:
        self.end(None)
        if name in self.owed:
            self.owed.remove(name)
        self.test = Test(name)

    def end(self, status: str | None) -> None:
        test, self.test = self.test, None
        if not test:
            return
        test.finish(status)
        self.counts += test.counts
        # Two of KUnit's suites may each have a case of one name.
        self.cases |= {(test.name, case, n) for case in test.cases for n in range(test.cases[case])}
        tally = ", ".join(f"{kind} {count}" for kind, count in sorted(test.counts.items()))
        self.show(f"{test.name:<32} {time.monotonic() - test.started:6.1f} s  {tally}")
        if test.counts["failed"]:
            self.failures.append(test.name)
        for line in test.shown[-SHOWN_LINES:] if test.counts["failed"] else test.skips:
            print(f"      {line}")

    def verdict(self, status: str | None) -> None:
        self.end(None)
        self.ended = True
        while self.owed:
            self.fail(f"{self.owed.pop(0)} did not run")
        if status != "0":
            self.fail(f"ended with status {status}" if status else "did not end")

    def feed(self, line: str) -> None:
        if mark := MARK.match(line):
            {"begin": self.begin, "end": self.end, "verdict": self.verdict}[mark[1]](mark[2])
        elif line == "@@ again":
            self.again()
        elif self.test:
            self.test.feed(line)
        elif line:
            self.show(line)


class Report:
    """The whole run."""

    def __init__(self) -> None:
        self.jobs: dict[str, Job] = {}
        self.done = False

    def feed(self, line: str) -> None:
        tag, _, text = line.partition("\t")
        if text.startswith("@@ job "):
            name, *tests = text.split()[2:]
            self.jobs[tag] = Job(name, tests)
        elif tag in self.jobs:
            self.jobs[tag].feed(text)
        elif line == "@@ done":
            self.done = True
        else:
            print(line)

    def finish(self) -> bool:
        jobs = list(self.jobs.values())
        for job in jobs:
            if not job.ended:
                job.verdict(None)
        run = Job("the run", [])
        if not self.done:
            run.fail("it was cut short")
        elif not any(job.counts["passed"] + job.counts["failed"] for job in jobs):
            run.fail("no test ran")
        jobs.append(run)

        print()
        for job in jobs:
            for failure in job.failures:
                print(f"FAILED {job.name}: {failure}")
        counts = sum((job.counts for job in jobs), Counter[str]())
        if counts["skipped"]:
            print(f"{counts['skipped']} skipped")
        print(f"{len({case for job in jobs for case in job.cases})} distinct cases")
        print(f"{counts['passed']} passed, {counts['failed']} failed")
        return not counts["failed"]


def main() -> int:
    report = Report()
    for line in sys.stdin.buffer:
        report.feed(line.decode("ascii", "backslashreplace").rstrip())
        sys.stdout.flush()
    return 0 if report.finish() else 1


if __name__ == "__main__":
    sys.exit(main())
