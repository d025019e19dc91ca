// SPDX-License-Identifier: MIT
//! Messages for the errors of opening a wheel, which name the cause and the cure.

use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::directory;
use crate::jobs::{JournalError, JournalErrorKind};

const MOUNT: &str = "/run/tickwheel";
const TOO_OLD: &str = "the loaded module is too old; reload it, or reboot";

/// The library gives one errno for both of these causes.
pub fn keys_need_module(path: &Path) -> io::Error {
    let message = format!(
        "cannot open the wheel file {path:?}: \"tickwheel serve\" has only jobs, so keys need a \
         mount; on one, {TOO_OLD}"
    );
    io::Error::new(ErrorKind::Unsupported, message)
}

/// Reword an error from opening the device, or from opening or following `file`.
pub fn explain(error: io::Error, file: Option<&Path>) -> io::Error {
    use ErrorKind::{AlreadyExists, ConnectionRefused, NotFound, Other, Unsupported};

    const OTHER_VERSION: &str = "the server is of another version than this crate; upgrade the \
                                 older one, and restart \"tickwheel serve\"";
    const NO_WHEEL: &str = "that file in the served directory is no wheel; move it away, or \
                            choose another name";
    const NO_ROOM: &str = "the server has no room for another connection; close some wheels, or \
                           raise its limit on open files (ulimit -n)";
    const REMOVED: &str = "the wheel was removed, but the path still leads to it, as a bind mount \
                           of the file does; mount its directory instead";

    let kind = error.kind();
    let other;
    let (kind, cause) = match (error.raw_os_error().unwrap_or(0), file) {
        (libc::ENOENT | libc::ENODEV | libc::ENXIO, None) => (NotFound, "the module is not loaded"),
        (libc::ENODEV, Some(path)) => {
            other = explain_absence(path);
            (NotFound, other.as_str())
        }
        (libc::EPROTONOSUPPORT, _) => (Unsupported, OTHER_VERSION),
        (libc::EMEDIUMTYPE, _) => (AlreadyExists, NO_WHEEL),
        (libc::EUSERS, _) => (ConnectionRefused, NO_ROOM),
        (libc::EACCES, None) => (kind, "no permission for /dev/tickwheel"),
        (libc::EPERM, _) => (kind, "the device or these settings are barred"),
        (libc::EOPNOTSUPP, _) => (Unsupported, TOO_OLD),
        (libc::EINVAL, _) => (kind, "tick, keys, slots or levels out of range"),
        (libc::EEXIST, _) => (kind, "it is another kind of wheel, or has other settings"),
        (libc::EIDRM, _) => (Other, REMOVED),
        (libc::ENOTCONN, Some(_)) => return JournalError::wrap(JournalErrorKind::NoWriter, None),
        (errno, Some(path)) => {
            other = match errno {
                libc::EACCES => explain_refusal(path),
                _ => error.to_string(),
            };
            (kind, other.as_str())
        }
        (_, None) => return error,
    };
    let message = match file {
        Some(path) => format!("cannot open the wheel file {path:?}: {cause}"),
        None => format!("cannot open a tickwheel: {cause}"),
    };
    io::Error::new(kind, message)
}

fn locate(path: &Path) -> PathBuf {
    let mut base = env::current_dir().unwrap_or_default();
    if !path.as_os_str().as_bytes().contains(&b'/') {
        base.push(directory());
    }
    base.join(path)
}

fn explain_absence(path: &Path) -> String {
    let mut directory = locate(path);
    directory.pop();
    if directory == Path::new(MOUNT) {
        return format!(
            "{MOUNT} is not mounted; set TICKWHEEL_DIR to the directory of \"tickwheel serve\", \
             or use the module with \"systemctl start tickwheel\""
        );
    }
    format!(
        "the directory has no server; start \"tickwheel serve {}\", or use the module's {MOUNT}",
        quote(&directory)
    )
}

fn explain_refusal(path: &Path) -> String {
    let path = locate(path);
    match fs::metadata(&path) {
        Ok(file) if file.permissions().mode() & 0o060 != 0o060 => {
            let path = quote(&path);
            format!("the wheel is private; its owner can share it (chmod g+rw {path})")
        }
        _ => "permission denied; join the group of the wheel, or of its directory".into(),
    }
}

/// Quote a path for a shell, so that no control character reaches the terminal.
fn quote(path: &Path) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    match path.to_str() {
        Some(text) if text.chars().all(is_plain) => text.into(),
        Some(text) if !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => format!("$'{}'", path.as_os_str().as_bytes().escape_ascii()),
    }
}
