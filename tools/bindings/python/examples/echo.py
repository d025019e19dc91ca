#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""An echo server that hangs up on idle clients, and one client to show it.

It is plain asyncio, but for the call of tickwheel.run().
"""
import argparse
import asyncio
import functools
import socket
import sys

import tickwheel


async def serve(idle: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            async with asyncio.timeout(idle):
                line = await reader.readline()
            if not line:
                break
            writer.write(line)
            await writer.drain()
    except TimeoutError:
        writer.write(f"idle for {idle:g} s\n".encode())
    finally:
        writer.close()


async def demonstrate(idle: float) -> None:
    loop = asyncio.get_running_loop()
    assert isinstance(loop, tickwheel.EventLoop)
    print(f"home: {loop.home}")

    # The line is sent before the server starts, so a slow machine cannot time out before it.
    listener = socket.create_server(("127.0.0.1", 0))
    reader, writer = await asyncio.open_connection(*listener.getsockname())
    writer.write(b"hello\n")
    async with await asyncio.start_server(functools.partial(serve, idle), sock=listener):
        async for line in reader:
            print(f"server: {line.decode()}", end="")
        writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", choices=["kernel", "local"], help="insist on this home")
    parser.add_argument("--idle", type=float, default=0.5, metavar="SECONDS")
    options = parser.parse_args()
    if not options.idle > 0:
        parser.error("--idle must be above 0")
    try:
        tickwheel.run(demonstrate(options.idle), name="echo", home=options.home)
    except OSError as error:
        sys.exit(f"echo.py: {error}")


if __name__ == "__main__":
    main()
