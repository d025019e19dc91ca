#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Reminders: a web process accepts them, and a worker writes each to an outbox when it is due.

    export TICKWHEEL_DIR=$HOME/jobs; tickwheel serve &    # leave this out to use the module
    ./app.py web &
    ./app.py worker outbox &
    curl -d 'tea is ready' '127.0.0.1:8000/?delay=5'      # prints the reminder's name
    curl -X DELETE 127.0.0.1:8000/NAME                    # cancels it

Any of these processes may be killed and started again. No reminder that was accepted is lost.
"""
import argparse
import logging
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import tickwheel

LONGEST_TEXT = 4096


class Handler(BaseHTTPRequestHandler):
    # The server's threads share one wheel.
    reminders: tickwheel.JobWheel

    def do_POST(self) -> None:
        try:
            delay = float(parse_qs(urlsplit(self.path).query).get("delay", ["0"])[0])
            size = int(self.headers.get("Content-Length", 0))
            if not 0 <= size <= LONGEST_TEXT:
                raise ValueError(f"a reminder has at most {LONGEST_TEXT} bytes")
            # This returns once the job is on the disk.
            name = self.reminders.add(delay, self.rfile.read(size))
        except ValueError as error:
            self.answer(HTTPStatus.BAD_REQUEST, str(error))
        except OSError as error:
            self.answer(HTTPStatus.SERVICE_UNAVAILABLE, str(error.strerror))
        else:
            self.answer(HTTPStatus.ACCEPTED, name)

    def do_DELETE(self) -> None:
        try:
            found = self.reminders.cancel(self.path.lstrip("/"))
        except ValueError as error:
            self.answer(HTTPStatus.BAD_REQUEST, str(error))
        except OSError as error:
            self.answer(HTTPStatus.SERVICE_UNAVAILABLE, str(error.strerror))
        else:
            status = HTTPStatus.OK if found else HTTPStatus.NOT_FOUND
            self.answer(status, "cancelled" if found else "there is no such reminder")

    def answer(self, status: HTTPStatus, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())


def web(reminders: tickwheel.JobWheel, port: int) -> None:
    Handler.reminders = reminders
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        print(f"listening on 127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


def worker(reminders: tickwheel.JobWheel, outbox: Path) -> None:
    outbox.mkdir(exist_ok=True)
    for job in reminders.due():
        try:
            with job:
                # A job can run twice, and then writes the same file again.
                (outbox / Path(job.name).name).write_bytes(job.data)
            print(f"sent {job.name}", flush=True)
        except OSError:
            logging.exception("attempt %d at %s failed", job.attempts, job.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    roles = parser.add_subparsers(dest="role", required=True)
    roles.add_parser("web").add_argument("--port", type=int, default=8000)
    roles.add_parser("worker").add_argument("outbox", type=Path)
    options = parser.parse_args()
    try:
        with tickwheel.JobWheel.open("reminders") as reminders:
            if options.role == "web":
                web(reminders, options.port)
            else:
                worker(reminders, options.outbox)
    except (OSError, OverflowError) as error:
        sys.exit(f"app.py: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
