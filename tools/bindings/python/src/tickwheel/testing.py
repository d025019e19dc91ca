# SPDX-License-Identifier: MIT
"""Runs "tickwheel serve" for a program's tests, in any framework. It needs no module or root."""
import errno
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path
from typing import Self

__all__ = ["Server"]


def _has_said_ready(listener: socket.socket) -> bool:
    listener.settimeout(0.05)
    try:
        return listener.recv(64) == b"READY=1"
    except TimeoutError:
        return False


class Server:
    """A server for one directory, which runs during a with block.

    A program finds its wheels there if TICKWHEEL_DIR names the directory. To see how the program
    bears a restart or a crash, call stop() or kill(), and then start().
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory).absolute()
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start the server, and return once it has read its store and is ready."""
        if self.process:
            raise RuntimeError("the server is running already")
        command = shutil.which("tickwheel")
        if not command:
            raise FileNotFoundError(errno.ENOENT, "the command is not on the PATH; install it, or "
                                    'run "make cli" and add build/bin', "tickwheel")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as ready:
            # An empty name asks the kernel for an abstract one, which NOTIFY_SOCKET marks with @.
            ready.bind("")
            environment = os.environ | {"NOTIFY_SOCKET": "@" + ready.getsockname()[1:].decode()}
            self.process = subprocess.Popen([command, "serve", self.directory], env=environment,
                                            stdin=subprocess.DEVNULL)
            try:
                while not _has_said_ready(ready):
                    if (status := self.process.poll()) is not None:
                        raise subprocess.CalledProcessError(status, self.process.args)
            except BaseException:
                self.kill()
                raise

    def stop(self) -> None:
        """Stop the server cleanly, if it is running. Raises CalledProcessError if it failed."""
        process = self._end(signal.SIGTERM)
        if process and process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)

    def kill(self) -> None:
        """Make the server crash, if it is running."""
        self._end(signal.SIGKILL)

    def _end(self, signal_number: int) -> subprocess.Popen[bytes] | None:
        process, self.process = self.process, None
        if process:
            process.send_signal(signal_number)
            process.wait()
        return process

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
