# SPDX-License-Identifier: MIT
"""The errors of a wheel file and of its journal, in words that name the cause and the cure."""
import contextlib
import errno
import os
import shlex

from . import _core
from ._types import Journal

OLD_MODULE = "the loaded tickwheel module is too old; reload it, or reboot"
KEYS_NEED_MODULE = f'"tickwheel serve" has only jobs, so keys need a mount; on one, {OLD_MODULE}'

_CAUSES = {
    errno.EPROTONOSUPPORT: 'the server is of another version than this package; upgrade the older '
                           'one, and restart "tickwheel serve"',
    errno.EMEDIUMTYPE: "that file in the served directory is no wheel; move it away, or choose "
                       "another name",
    errno.EUSERS: "the server has no room for another connection; close some wheels, or raise "
                  "its limit on open files (ulimit -n)",
    errno.EEXIST: "the wheel exists with another kind, clock or geometry, or O_EXCL rules it out",
    errno.EOPNOTSUPP: OLD_MODULE,
    errno.EIDRM: "the wheel was removed, but the path still leads to it, as a bind mount of the "
                 "file does; mount its directory instead",
}

FILE_ERRNOS = frozenset({*_CAUSES, errno.EACCES, errno.ENODEV, errno.ENOTCONN})

_MOUNT = "/run/tickwheel"

_NO_WRITER = 'the journal has no writer; start "tickwheel journal", or its service'
_NO_SERVER = 'the directory has no server; start "tickwheel serve"'

LOST_CHANGES = ("the server crashed, so changes that were made with sync=False may or may not "
                "have happened; make them again")
LOST_LISTING = "the server restarted during the listing; begin it again"


class NotDurableError(OSError):
    """The call has taken effect, but a power cut may undo it. Its errno is EREMOTEIO.

    Do not repeat an add(): its job exists, and name is that job's name. After any other call,
    name is None. Once the journal has recovered, sync() makes sure of the change.
    """

    name: str | None = None


class JournalRefusedError(OSError):
    """The call changed nothing, and can be repeated once the journal has recovered.

    Its errno is EIO if the disk is full or failing, and ENOTCONN if there is no writer or
    no server.
    """


class OutcomeUnknownError(OSError):
    """The server died, so the change may or may not have happened. Its errno is ECONNRESET.

    Any call but add() can simply be repeated. After an add(), name is the name that the job has
    if it exists, so put() under that name makes sure of one job. Otherwise name is None.
    """

    name: str | None = None


def _quote(path: str) -> str:
    """Quote a path for a shell, so that no control character reaches the terminal."""
    if path.isprintable():
        return shlex.quote(path)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(path)) + "'"


def _locate(path: str | bytes) -> str:
    path = os.fsdecode(path)
    return os.path.abspath(path if "/" in path else f"{_core.directory()}/{path}")


def _explain_absence(directory: str) -> str:
    if directory == _MOUNT:
        return (f'{_MOUNT} is not mounted; set TICKWHEEL_DIR to the directory of '
                '"tickwheel serve", or use the module with "systemctl start tickwheel"')
    return (f'the directory has no server; start "tickwheel serve {_quote(directory)}", '
            f"or use the module's {_MOUNT}")


def _explain_refusal(path: str) -> str:
    with contextlib.suppress(OSError):
        if os.stat(path).st_mode & 0o060 != 0o060:
            return f"the wheel is private; its owner can share it (chmod g+rw {_quote(path)})"
    return "permission denied; join the group of the wheel, or of its directory"


def _explain_trouble(code: int, journal: Journal | None, served: bool) -> str:
    """The journal's state was read after the error, so it may have recovered in between."""
    if code == errno.ENOTCONN or (code != errno.EIO and journal and journal.state == "no-writer"):
        return _NO_SERVER if served else _NO_WRITER
    if journal and journal.error == errno.ENOSPC:
        return "the journal's disk is full; free some space on it"
    if journal and journal.error:
        return f"the journal's disk is failing ({os.strerror(journal.error)}); repair it"
    writer = "serve" if served else "journal"
    return f'the journal could not be written; see the log of "tickwheel {writer}"'


def unknown_outcome(path: str | bytes | None, message: str) -> OutcomeUnknownError:
    return OutcomeUnknownError(errno.ECONNRESET, message, *([] if path is None else [path]))


def journal_error(
    code: int, path: str | bytes | None, journal: Journal | None = None, added: str | None = None,
    served: bool = False,
) -> OSError:
    if code == errno.ECONNRESET:
        doubt = (f"job {added} may or may not have been added; put it under that name" if added
                 else "the change may or may not have happened; repeat it")
        unknown = unknown_outcome(path, f"the server died, so {doubt}")
        unknown.name = added
        return unknown
    trouble, filename = _explain_trouble(code, journal, served), [] if path is None else [path]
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
        return OSError(code, _explain_refusal(_locate(path)), path)
    if code == errno.ENODEV:
        return OSError(code, _explain_absence(os.path.dirname(_locate(path))), path)
    return OSError(code, _CAUSES.get(code, otherwise), path)
