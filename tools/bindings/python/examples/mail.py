#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Reminders in a wheel file: put some, and start any number of workers, in either order."""
import argparse
import asyncio
import logging
import sys

import tickwheel


async def send(to: str, text: bytes) -> None:
    print(f"to {to}: {text.decode()}", flush=True)


async def remind(mail: tickwheel.JobWheel, name: str) -> None:
    # With a server or a journal, this waits for the disk, and other tasks run meanwhile.
    await mail.put_async(name, 0.1, "your basket is waiting")


async def work(mail: tickwheel.JobWheel, idle: float | None) -> None:
    async for job in mail.due(idle):
        try:
            with job:
                # Inside the block, a timeout is a failure of the job and not a cancellation.
                async with asyncio.timeout(60):
                    await send(job.name, job.data)
        except Exception:
            logging.exception("attempt %d at %s failed", job.attempts, job.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", help="a path, or a name in $TICKWHEEL_DIR or /run/tickwheel")
    parser.add_argument("--put", metavar="NAME", help="put a reminder, instead of working")
    parser.add_argument("--idle", type=float, metavar="SECONDS", help="exit after so long idle")
    options = parser.parse_args()
    try:
        with tickwheel.JobWheel.open(options.wheel) as mail:
            if options.put is None:
                asyncio.run(work(mail, options.idle))
            else:
                asyncio.run(remind(mail, options.put))
    except (OSError, ValueError) as error:
        sys.exit(f"mail.py: {error}")


if __name__ == "__main__":
    main()
