# SPDX-License-Identifier: GPL-2.0
"""A disk with a volatile write cache, which QEMU reaches by the NBD protocol.

A disk image in a file would keep every write when QEMU is killed. A real disk may lose any part
of what it was not yet told to flush, and so does this one.
"""

from __future__ import annotations

import random
import socket
import struct

OPTION_GO = 7
REPLY_ACK, REPLY_INFO, REPLY_UNSUPPORTED = 1, 3, 0x80000001
HAS_FLAGS, CAN_FLUSH = 1, 4
READ, WRITE, DISCONNECT, FLUSH = range(4)


def receive(peer: socket.socket, size: int) -> bytes:
    data = peer.recv(size, socket.MSG_WAITALL) if size else b""
    if len(data) < size:
        raise EOFError
    return data


class Disk:
    def __init__(self, image: bytes) -> None:
        self.image = bytearray(image)
        # Each write since the last flush, as its offset and the bytes before and after it.
        self.cached: list[tuple[int, bytearray, bytes]] = []
        self.requests = 0

    def greet(self, peer: socket.socket) -> None:
        """Negotiate in the "fixed newstyle", and refuse every option but the last."""

        def reply(kind: int, data: bytes = b"") -> None:
            peer.sendall(struct.pack(">QIII", 0x3E889045565A9, option, kind, len(data)) + data)

        peer.sendall(b"NBDMAGICIHAVEOPT\0\1")
        receive(peer, 4)
        while True:
            option, size = struct.unpack(">8xII", receive(peer, 16))
            receive(peer, size)
            if option == OPTION_GO:
                break
            reply(REPLY_UNSUPPORTED)
        reply(REPLY_INFO, struct.pack(">HQH", 0, len(self.image), HAS_FLAGS | CAN_FLUSH))
        reply(REPLY_ACK)

    def serve(self, peer: socket.socket) -> bytes:
        """Answer one request, and return what it wrote."""
        data = b""
        kind, cookie, offset, size = struct.unpack(">6xHQQI", receive(peer, 28))
        answer = struct.pack(">IIQ", 0x67446698, 0, cookie)
        if kind == READ:
            answer += self.image[offset:offset + size]
        elif kind == WRITE:
            data = receive(peer, size)
            self.cached.append((offset, self.image[offset:offset + size], data))
            self.image[offset:offset + size] = data
        elif kind == FLUSH:
            self.cached.clear()
        else:
            assert kind == DISCONNECT, f"QEMU sent the unknown request {kind}"
            raise EOFError
        self.requests += 1
        peer.sendall(answer)
        return data

    def lose_power(self, dice: random.Random) -> bool:
        """Keep none, some or all of the cached sectors. Say whether any was lost."""
        whole = self.image[:]
        share = dice.choice([0, 0.5, 0.9, 0.99, 1])
        grain = dice.choice([512, 4096, 65536])
        for offset, before, _ in reversed(self.cached):
            self.image[offset:offset + len(before)] = before
        for offset, _, data in self.cached:
            # ext4 relies on the two sectors of its superblock being written together.
            step = grain if offset >= 4096 else max(grain, 4096)
            for start in range(0, len(data), step):
                if dice.random() < share:
                    piece = data[start:start + step]
                    self.image[offset + start:offset + start + len(piece)] = piece
        self.cached.clear()
        return self.image != whole
