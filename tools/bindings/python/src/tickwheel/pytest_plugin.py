# SPDX-License-Identifier: MIT
"""The fixtures that pytest finds once the package is installed."""
from collections.abc import Iterator
from pathlib import Path

import pytest

from .testing import Server


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--tickwheel-mount", type=Path, metavar="DIR",
                     help="have tickwheel_dir use this empty mount of the module, and no server")


@pytest.fixture
def tickwheel_server(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Server]:
    """A server on a fresh directory, which TICKWHEEL_DIR names for the test and its children."""
    with Server(tmp_path_factory.mktemp("tickwheel")) as server:
        monkeypatch.setenv("TICKWHEEL_DIR", str(server.directory))
        yield server


@pytest.fixture
def tickwheel_dir(
    request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Path]:
    """An empty directory for wheels, which TICKWHEEL_DIR names for the test and its children.

    It is that of tickwheel_server. With --tickwheel-mount it is that mount, which is emptied
    after each test.
    """
    option = request.config.getoption("--tickwheel-mount")
    if option is None:
        yield request.getfixturevalue("tickwheel_server").directory
        return
    mount = request.config.invocation_params.dir / option
    if not mount.is_mount() or any(mount.iterdir()):
        pytest.fail(f"{mount} is not an empty mount; give the tests one of their own, with "
                    '"mount -t tickwheel none DIR"', pytrace=False)
    monkeypatch.setenv("TICKWHEEL_DIR", str(mount))
    yield mount
    for wheel in mount.iterdir():
        wheel.unlink()
