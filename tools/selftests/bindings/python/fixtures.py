# SPDX-License-Identifier: GPL-2.0
"""Tests the package's pytest fixtures and their server. Unlike its neighbours, pytest runs it."""
import os
import subprocess
from pathlib import Path

import pytest

from tickwheel import JobWheel, directory
from tickwheel.testing import Server

pytest_plugins = ["pytester"]


@pytest.mark.parametrize("turn", range(2))
def test_each_test_and_its_children_get_an_empty_directory(tickwheel_dir: Path, turn: int) -> None:
    assert (os.geteuid() != 0, directory()) == (True, str(tickwheel_dir))
    subprocess.run(["tickwheel", "put", "mail", f"job-{turn}", "1h"], check=True)
    with JobWheel.open("mail") as mail:
        assert (mail.home, [job.name for job in mail.pending()]) == ("served", [f"job-{turn}"])


def test_server_can_crash_and_start_again(tickwheel_server: Server) -> None:
    with JobWheel.open("mail") as mail:
        mail.put("job", 60)
        tickwheel_server.kill()
        assert mail.journal().state == "no-writer"
        tickwheel_server.start()
        assert (mail.journal().state, mail.counts().waiting) == ("ok", 1)


def test_failure_to_start_is_raised(tickwheel_dir: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(subprocess.CalledProcessError):
        Server(tickwheel_dir).start()
    monkeypatch.setenv("PATH", str(tickwheel_dir))
    with pytest.raises(FileNotFoundError, match="not on the PATH"):
        Server(tickwheel_dir).start()


def test_failed_test_leaves_no_server(pytester: pytest.Pytester) -> None:
    pytester.makepyfile("""
        def test(tickwheel_server):
            with open("pid", "w") as file:
                file.write(str(tickwheel_server.process.pid))
            assert False
    """)
    pytester.runpytest("-p", "tickwheel.pytest_plugin").assert_outcomes(failed=1)
    assert "TICKWHEEL_DIR" not in os.environ
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_other_directory_is_not_taken_for_a_mount(pytester: pytest.Pytester) -> None:
    pytester.makepyfile("def test(tickwheel_dir): pass")
    kept = pytester.mkdir("wheels") / "kept"
    kept.touch()
    result = pytester.runpytest("-p", "tickwheel.pytest_plugin", "--tickwheel-mount=wheels")
    result.assert_outcomes(errors=1)
    assert "not an empty mount" in str(result.stdout) and kept.exists()
