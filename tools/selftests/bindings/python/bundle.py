# SPDX-License-Identifier: GPL-2.0
"""usage: bundle.py DIR MODULE...

Copies the part of the standard library that the modules import into DIR, compiled.
The whole library would slow every guest's boot, and compiling in one is slow too.
"""
import importlib
import os
import sys

LOADED_ON_DEMAND = (
    "concurrent.futures.thread", "encodings.ascii", "encodings.idna", "shutil", "unittest._log",
)


def needed_files(modules: list[str]) -> list[str]:
    # asyncio does without ssl, which would bring OpenSSL along.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    for name in *modules, *LOADED_ON_DEMAND:
        importlib.import_module(name)
    return [getattr(each, "__file__", None) or "" for each in list(sys.modules.values())]


def main(target: str, modules: list[str]) -> None:
    files = needed_files(modules)
    library = os.path.dirname(os.__file__)

    # Imported only now, so that they need not be copied.
    import py_compile
    import shutil

    os.makedirs(target)
    for path in files:
        if not path.startswith(library):
            continue
        if path.endswith(".py"):
            compiled = os.path.join(target, os.path.relpath(path, library) + "c")
            py_compile.compile(path, compiled, doraise=True)
        else:
            shutil.copy(path, target)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
