# SPDX-License-Identifier: MIT
"""Words for the errors of opening or following a wheel file, which name the cause and the cure."""
import contextlib
import errno
import os
import shlex

from . import _core

OLD_MODULE = "the loaded tickwheel module is too old; reload it, or reboot"

_CAUSES = {
    errno.ENODEV: 'no tickwheel file system is mounted there; try "systemctl start tickwheel"',
    errno.EEXIST: "the wheel exists with another kind, clock or geometry, or O_EXCL rules it out",
    errno.EOPNOTSUPP: OLD_MODULE,
    errno.EIDRM: "the wheel was removed, but the path still leads to it, as a bind mount of the "
                 "file does; mount its directory instead",
}

FILE_ERRNOS = frozenset({*_CAUSES, errno.EACCES})


def _quote(path: str) -> str:
    """Quote a path for a shell, so that no control character reaches the terminal."""
    if path.isprintable():
        return shlex.quote(path)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(path)) + "'"


def _explain_refusal(path: str) -> str:
    path = os.path.abspath(path if "/" in path else f"{_core.TICKWHEEL_DIRECTORY}/{path}")
    with contextlib.suppress(OSError):
        if os.stat(path).st_mode & 0o060 != 0o060:
            return f"the wheel is private; its owner can share it (chmod g+rw {_quote(path)})"
    return "permission denied; join the group of the wheel, or of its directory"


def file_error(code: int, path: str | bytes, otherwise: str | None = None) -> OSError:
    if code == errno.EACCES:
        return OSError(code, _explain_refusal(os.fsdecode(path)), path)
    return OSError(code, _CAUSES.get(code, otherwise), path)
