# SPDX-License-Identifier: MIT
"""The errors of a wheel file and of its journal, in words that name the cause and the cure."""
import contextlib
import errno
import os
import shlex

from . import _core
from ._types import Journal

OLD_MODULE = "the loaded tickwheel module is too old; reload it, or reboot"

_CAUSES = {
    errno.ENODEV: 'no tickwheel file system is mounted there; try "systemctl start tickwheel"',
    errno.EEXIST: "the wheel exists with another kind, clock or geometry, or O_EXCL rules it out",
    errno.EOPNOTSUPP: OLD_MODULE,
    errno.EIDRM: "the wheel was removed, but the path still leads to it, as a bind mount of the "
                 "file does; mount its directory instead",
}

FILE_ERRNOS = frozenset({*_CAUSES, errno.EACCES, errno.ENOTCONN})

_NO_WRITER = 'the journal has no writer; start "tickwheel journal", or its service'


class NotDurableError(OSError):
    """The call has taken effect, but a power cut may undo it. Its errno is EREMOTEIO.

    Do not repeat an add(): its job exists, and name is that job's name. After any other call,
    name is None. Once the journal has recovered, sync() makes sure of the change.
    """

    name: str | None = None


class JournalRefusedError(OSError):
    """The call changed nothing, and can be repeated once the journal has recovered.

    Its errno is EIO if the disk is full or failing, and ENOTCONN if there is no writer.
    """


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


def _explain_trouble(code: int, journal: Journal | None) -> str:
    """The journal's state was read after the error, so it may have recovered in between."""
    if code == errno.ENOTCONN or (code != errno.EIO and journal and journal.state == "no-writer"):
        return _NO_WRITER
    if journal and journal.error == errno.ENOSPC:
        return "the journal's disk is full; free some space on it"
    if journal and journal.error:
        return f"the journal's disk is failing ({os.strerror(journal.error)}); repair it"
    return 'the journal could not be written; see the log of "tickwheel journal"'


def journal_error(
    code: int, path: str | bytes | None, journal: Journal | None = None, added: str | None = None
) -> OSError:
    trouble, filename = _explain_trouble(code, journal), [] if path is None else [path]
    if code != errno.EREMOTEIO:
        return JournalRefusedError(code, f"nothing was changed, because {trouble}", *filename)
    effect = f"job {added} was added" if added else "the change has taken effect"
    error = NotDurableError(code, f"{effect}, but may not survive a power cut, because {trouble}",
                            *filename)
    error.name = added
    return error


def file_error(code: int, path: str | bytes, otherwise: str | None = None) -> OSError:
    if code == errno.ENOTCONN:
        return journal_error(code, path)
    if code == errno.EACCES:
        return OSError(code, _explain_refusal(os.fsdecode(path)), path)
    return OSError(code, _CAUSES.get(code, otherwise), path)
