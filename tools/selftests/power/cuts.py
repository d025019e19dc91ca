#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Cut a guest's power again and again, and print TAP. The arguments are QEMU's command.

Each boot shows what the last cut left, and then runs the load of load.c. Cuts are aimed by the
guest's progress and not by the clock, so that a slow host cuts in the same places.
"""

from __future__ import annotations

import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from disk import Disk
from guest import Guest
from ledger import Broken, Ledger, Undone

CUTS = int(os.environ["TW_CUTS"])
SEED = int(os.environ.get("TW_SEED", "1"), 0)
CONTROL_CUTS = 10
SPARE_CUTS = 20
EVIDENCE = Path(os.environ["TICKWHEEL_BUILD"], "logs", "power-disk.img")


class Machine:
    """A disk and its ledger, through many boots."""

    def __init__(self, qemu: list[str], work: Path) -> None:
        image = work / "image"
        image.unlink(missing_ok=True)
        subprocess.run(["mke2fs", "-qF", "-t", "ext4", "-b", "4096", "-E", "lazy_itable_init=0",
                        image, "96M"], check=True, stdout=subprocess.DEVNULL)
        self.qemu, self.work = qemu, work
        self.disk, self.ledger = Disk(image.read_bytes()), Ledger()
        self.dice = random.Random(SEED)
        self.boots = 0
        self.counts: Counter[str] = Counter()
        # How many requests the disk got in each stage, when that was last seen whole.
        self.lengths: Counter[str] = Counter()

    def guest(self) -> Guest:
        return Guest(self.qemu, self.work, self.disk, self.ledger)

    def resume(self, guest: Guest, order: str) -> None:
        self.boots += 1
        guest.resume(f"{order} {self.boots} {self.dice.getrandbits(63)}")

    def run_requests(self, guest: Guest, count: int) -> None:
        """Serve so many requests, or fewer if the stage ends."""
        goal, stages = self.disk.requests + count, len(self.ledger.stages)
        guest.run_until(lambda: self.disk.requests >= goal or len(self.ledger.stages) > stages)

    def run_into(self, guest: Guest, stage: str) -> None:
        guest.run_to(stage)
        self.run_requests(guest, self.dice.randrange(self.lengths[stage] or 1))

    def aim_at_replay(self, guest: Guest) -> None:
        self.run_into(guest, self.dice.choice(["mounting", "replaying", "replaying", "replayed"]))

    def aim_at_rewrite(self, guest: Guest) -> None:
        self.run_into(guest, "rewriting")

    def aim_at_load(self, guest: Guest) -> None:
        guest.run_to("loading")
        goal = self.ledger.waits + self.dice.randint(1, 300)
        guest.run_until(lambda: self.ledger.waits >= goal)
        self.run_requests(guest, self.dice.randint(0, 4))

    def aim_at_compaction(self, guest: Guest) -> None:
        self.run_into(guest, "compacting")

    def aim_after_compaction(self, guest: Guest) -> None:
        """The deletion of the old files may not have reached the disk yet."""
        guest.run_to("compacted")
        self.run_requests(guest, self.dice.randint(0, 10))

    def cut(self, aim: Callable[[Guest], None], order: str = "load") -> None:
        with self.guest() as guest:
            self.resume(guest, order)
            aim(guest)
        *finished, last = self.ledger.stages
        for stage in finished:
            self.lengths[stage] = guest.requests[stage]
        self.counts[last] += 1
        self.counts["lossy"] += self.disk.lose_power(self.dice)
        self.counts["cuts"] += 1

    def finish(self) -> None:
        """Check the last cut, and shut down in good order."""
        with self.guest() as guest:
            self.resume(guest, "finish")
            guest.run_to("listed")
            guest.run_to_end()


def a_writer_that_does_not_sync_is_caught(machine: Machine) -> None:
    try:
        for _ in range(CONTROL_CUTS):
            machine.cut(machine.aim_at_load, "unsynced")
    except Undone as caught:
        print(f"# without fdatasync(), after cut {machine.counts['cuts']}:",
              str(caught).splitlines()[0])
    else:
        raise Broken(f"nothing was lost in {CONTROL_CUTS} cuts")


def cut_everywhere(machine: Machine) -> None:
    counts = machine.counts
    aims = [machine.aim_at_load, machine.aim_after_compaction, machine.aim_at_rewrite,
            machine.aim_at_compaction, machine.aim_at_replay, machine.aim_at_load,
            machine.aim_at_compaction, machine.aim_at_rewrite, machine.aim_at_load,
            machine.aim_at_compaction]
    for aim in itertools.islice(itertools.cycle(aims), CUTS):
        machine.cut(aim)
        if counts["cuts"] % 20 == 0:
            print(f"# {counts['cuts']} cuts", flush=True)
    # A cut misses its stage if that is shorter than it was last time.
    for stage, aim in [("rewriting", machine.aim_at_rewrite),
                       ("compacting", machine.aim_at_compaction)]:
        while counts[stage] < CUTS // 6:
            if counts["cuts"] > CUTS + SPARE_CUTS:
                raise Broken(f"too few cuts came while the writer was {stage}")
            machine.cut(aim)


def nothing_that_returned_is_undone_by_a_power_cut(machine: Machine) -> None:
    try:
        cut_everywhere(machine)
        machine.finish()
    except Broken as error:
        EVIDENCE.write_bytes(machine.disk.image)
        shutil.copy(machine.work / "ledger", EVIDENCE.with_suffix(".ledger"))
        raise Broken(f"in boot {machine.boots}, whose disk is {EVIDENCE}: {error}") from error
    counts = machine.counts
    print(f"# {counts.pop('cuts')} cuts, of which {counts.pop('lossy')} lost unflushed writes:",
          ", ".join(f"{count} {stage}" for stage, count in counts.most_common()))
    print(f"# {machine.ledger.waits} calls waited for the disk;",
          f"{machine.ledger.checked} states were checked")


def main() -> int:
    cases = [a_writer_that_does_not_sync_is_caught, nothing_that_returned_is_undone_by_a_power_cut]
    failed = False
    print(f"1..{len(cases)}\n# TW_SEED={SEED}", flush=True)
    with tempfile.TemporaryDirectory() as work:
        with Machine(sys.argv[1:], Path(work)).guest() as guest:
            guest.save()
        for number, case in enumerate(cases, 1):
            try:
                case(Machine(sys.argv[1:], Path(work)))
            except Broken as error:
                print(textwrap.indent(str(error), "# "))
                print(f"not ok {number} - {case.__name__}", flush=True)
                failed = True
            else:
                print(f"ok {number} - {case.__name__}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
