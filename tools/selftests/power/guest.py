# SPDX-License-Identifier: GPL-2.0
"""One run of QEMU, with the disk of disk.py and a serial port for the ledger.

Booting the kernel would take most of the test's time. So the first guest is saved before it has
mounted anything, and each later one resumes from there with nothing but the disk in common.
"""

from __future__ import annotations

import json
import re
import select
import shlex
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from disk import Disk
from ledger import Broken, Ledger

PATIENCE_SECONDS = 300
# See load.c. The last block of the log is written again and again, and may hold two cold jobs.
COLD_TEXT = b"a cold job"
COLD_JOBS_IN_A_COPY = 3


class Guest:
    def __init__(self, qemu: list[str], work: Path, disk: Disk, ledger: Ledger) -> None:
        self.disk, self.ledger = disk, ledger
        self.snapshot = work / "snapshot"
        self.nbd, their_nbd = socket.socketpair()
        self.monitor, their_monitor = socket.socketpair()
        self.peers = [self.nbd, self.monitor]
        self.said = b""
        self.requests: Counter[str] = Counter()
        self.unfinished = ""
        self.port = open(work / "ledger", "w+", errors="replace")
        ledger.begin_boot()
        with their_nbd, their_monitor:
            self.process = subprocess.Popen([
                "setpriv", "--pdeathsig", "KILL", *qemu,
                "-blockdev", f"nbd,node-name=disk,server.type=fd,server.str={their_nbd.fileno()}",
                "-device", "virtio-blk-pci,drive=disk,werror=report",
                "-chardev", f"file,id=ledger,path={self.port.name.replace(',', ',,')}",
                "-device", "virtio-serial-pci,max_ports=2,ioeventfd=off",
                "-device", "virtserialport,chardev=ledger,nr=1",
                "-chardev", f"socket,id=monitor,fd={their_monitor.fileno()}",
                "-mon", "monitor,mode=control",
                *(["-incoming", "defer"] if self.snapshot.exists() else []),
            ], stdin=subprocess.PIPE, pass_fds=[their_nbd.fileno(), their_monitor.fileno()])
        disk.greet(self.nbd)
        self.command("qmp_capabilities")

    def __enter__(self) -> Guest:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        """Cut the power, and read the ledger's last lines."""
        self.process.kill()
        self.process.communicate()
        with self.nbd, self.monitor, self.port:
            if not error:
                self.read_ledger()

    def command(self, name: str, **arguments: object) -> None:
        self.monitor.sendall(json.dumps({"execute": name, "arguments": arguments}).encode())

    def read_ledger(self) -> None:
        *lines, self.unfinished = (self.unfinished + self.port.read()).split("\n")
        for line in filter(None, lines):
            if not self.ledger.read(line):
                # The rest of the message may be on its way.
                time.sleep(1)
                rest = Path(self.port.name).read_text(errors="replace").partition(line)[2]
                more = [other for other in rest.splitlines() if not re.match(r"\d+ [a-z]", other)]
                raise Broken("\n".join(["the guest said:", line, *more[:10]]))

    def serve_disk(self) -> None:
        written = self.disk.serve(self.nbd)
        self.read_ledger()
        if written.count(COLD_TEXT) >= COLD_JOBS_IN_A_COPY:
            self.ledger.note_copy()
        self.requests[self.ledger.stages[-1]] += 1

    def hear_monitor(self) -> None:
        data = self.monitor.recv(4096)
        if not data:
            raise EOFError
        self.said += data
        if b'"error"' in self.said or b'"failed"' in self.said:
            raise Broken(f"QEMU said: {self.said.decode()}")

    def run_until(self, condition: Callable[[], object]) -> None:
        """Serve the guest. The condition is tried after each request to the disk, and between."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if not self.peers:
                raise Broken("the guest stopped")
            if time.monotonic() > deadline:
                raise Broken(f"the guest is stuck after: {' '.join(self.ledger.stages)}")
            for peer in select.select(self.peers, [], [], 0.02)[0]:
                try:
                    if peer is self.nbd:
                        self.serve_disk()
                    else:
                        self.hear_monitor()
                except (EOFError, ConnectionError):
                    self.peers.remove(peer)
            self.read_ledger()

    def run_to(self, stage: str) -> None:
        self.run_until(lambda: stage in self.ledger.stages)

    def run_to_end(self) -> None:
        self.run_until(lambda: not self.peers)

    def migrate(self, command: str, shell: str) -> None:
        self.command("migrate-set-capabilities",
                     capabilities=[{"capability": "events", "state": True}])
        self.command("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
        self.command(command, uri=f"exec:{shell}{shlex.quote(str(self.snapshot))}")
        self.run_until(lambda: b'"completed"' in self.said)

    def save(self) -> None:
        self.run_to("waiting")
        self.migrate("migrate", "cat >")
        # QEMU waits for "cat" as it quits.
        self.command("quit")
        self.run_to_end()

    def resume(self, order: str) -> None:
        """Start from the snapshot, and give load.c its order."""
        self.migrate("migrate-incoming", "cat ")
        assert self.process.stdin
        self.process.stdin.write(f"{order}\n".encode())
        self.process.stdin.flush()
