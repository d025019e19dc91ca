# SPDX-License-Identifier: MIT
"""Tests app.py as real processes. The tickwheel_dir fixture comes with the package."""
import contextlib
import subprocess
import sys
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

import tickwheel

APP = Path(__file__).with_name("app.py")


@contextlib.contextmanager
def running(*arguments: str | Path) -> Iterator[Iterator[str]]:
    """Run the program, give the last word of each line that it prints, and then kill it."""
    with subprocess.Popen([sys.executable, APP, *arguments], stdout=subprocess.PIPE,
                          text=True) as process:
        assert process.stdout
        try:
            yield (line.split()[-1] for line in process.stdout)
        finally:
            process.kill()


def ask(address: str, method: str, path: str, body: str = "") -> tuple[int, str]:
    with contextlib.closing(HTTPConnection(address, timeout=60)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, response.read().decode().strip()


def remind(address: str, delay: float, text: str) -> str:
    status, name = ask(address, "POST", f"/?delay={delay}", text)
    assert status == 202
    return name


def test_reminders_outlive_the_web_process(tickwheel_dir: Path, tmp_path: Path) -> None:
    with running("web", "--port", "0") as output:
        address = next(output)
        tea = remind(address, 0.1, "tea is ready")
        toast = remind(address, 0, "toast is ready")
        eggs = remind(address, 3600, "eggs are ready")
        assert [ask(address, "DELETE", f"/{toast}")[0] for _ in range(2)] == [200, 404]
        assert ask(address, "POST", "/?delay=soon")[0] == 400

    with running("worker", tmp_path) as sent, tickwheel.JobWheel.open("reminders") as reminders:
        assert next(sent) == tea
        assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {tea: "tea is ready"}
        assert [job.name for job in reminders.pending()] == [eggs]

        # There is no need to wait for an hour.
        reminders.move(eggs, 0)
        assert next(sent) == eggs
    assert (tickwheel_dir / "reminders").exists()
