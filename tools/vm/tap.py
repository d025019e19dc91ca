#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Count the TAP and KTAP results on standard input, and show progress.

Marks divide the stream:

    @@ job NAME TEST...    a guest or a native run starts, and owes these tests
    @@ begin TEST          the test's output follows
    @@ end STATUS          the test has exited
    @@ again               the job starts over; what failed in it so far stays failed
    @@ verdict STATUS      the job has exited
    @@ done                there are no more jobs

Whatever was promised and does not arrive is a failure.
"""

import re
import sys
import time
from collections import Counter
from dataclasses import dataclass

PLAN = re.compile(r"( *)1\.\.(\d+)\s*(#.*)?$")
RESULT = re.compile(r"( *)(not )?ok \d+\b(.*)")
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
        elif failed:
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


class Report:
    """The whole run."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.failures: list[str] = []
        self.job = ""
        self.owed: list[str] = []
        self.test: Test | None = None
        self.done = False
        self.job_tests: list[str] = []
        self.before_job: Counter[str] = Counter()

    def start_job(self) -> None:
        self.owed, self.test = list(self.job_tests), None
        self.before_job = self.counts.copy()
        print(f"==> {self.job}")

    def restart_job(self) -> None:
        for kind in "passed", "skipped":
            self.counts[kind] = self.before_job[kind]
        print()
        self.start_job()

    def fail(self, reason: str) -> None:
        self.counts["failed"] += 1
        self.failures.append(f"{self.job}: {reason}")
        print(f"  FAILED: {reason}")

    def begin(self, name: str) -> None:
        self.end(None)
        if name in self.owed:
            self.owed.remove(name)
        self.test = Test(name)
        print(f"  {name:<32}", end="", flush=True)

    def end(self, status: str | None) -> None:
        test, self.test = self.test, None
        if not test:
            return
        test.finish(status)
        self.counts += test.counts
        tally = ", ".join(f"{kind} {count}" for kind, count in sorted(test.counts.items()))
        print(f" {time.monotonic() - test.started:6.1f} s  {tally}")
        if test.counts["failed"]:
            self.failures.append(f"{self.job}: {test.name}")
        for line in test.shown[-SHOWN_LINES:] if test.counts["failed"] else test.skips:
            print(f"      {line}")

    def verdict(self, status: str) -> None:
        self.end(None)
        while self.owed:
            self.fail(f"{self.owed.pop(0)} did not run")
        if status != "0":
            self.fail(f"ended with status {status}")

    def feed(self, line: str) -> None:
        match line.split():
            case ["@@", "job", name, *tests]:
                self.job, self.job_tests = name, tests
                self.start_job()
            case ["@@", "again"]:
                self.restart_job()
            case ["@@", "begin", name]:
                self.begin(name)
            case ["@@", "end", status]:
                self.end(status)
            case ["@@", "verdict", status]:
                self.verdict(status)
            case ["@@", "done"]:
                self.done = True
            case _ if self.test:
                self.test.feed(line)
            case [_, *_]:
                print(line)
        sys.stdout.flush()

    def finish(self) -> bool:
        self.verdict("0")
        if not self.done:
            self.fail("the run was cut short")
        elif not self.counts["passed"] + self.counts["failed"]:
            self.fail("no test ran")
        print()
        for failure in self.failures:
            print(f"FAILED {failure}")
        if self.counts["skipped"]:
            print(f"{self.counts['skipped']} skipped")
        print(f"{self.counts['passed']} passed, {self.counts['failed']} failed")
        return not self.counts["failed"]


def main() -> int:
    report = Report()
    for line in sys.stdin.buffer:
        report.feed(line.decode("ascii", "backslashreplace").rstrip())
    return 0 if report.finish() else 1


if __name__ == "__main__":
    sys.exit(main())
