# SPDX-License-Identifier: GPL-2.0
"""usage: bundle.py DIR MODULE...

Copies what the modules import from the standard library and from Debian into DIR, compiled.
The whole library would slow every guest's boot, and compiling in one is slow too.
"""
import importlib
import os
import pkgutil
import sys

LOADED_ON_DEMAND = (
    "concurrent.futures.thread", "encodings.ascii", "encodings.idna", "shutil", "unittest._log",
)


def needed_files(modules: list[str]) -> list[str]:
    # asyncio does without ssl, which would bring OpenSSL along.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    for name in *modules, *LOADED_ON_DEMAND:
        importlib.import_module(name)
    # Pytest loads most of its parts on demand.
    if "pytest" in modules:
        for part in pkgutil.walk_packages(sys.modules["_pytest"].__path__, "_pytest."):
            importlib.import_module(part.name)
    return [getattr(each, "__file__", None) or "" for each in list(sys.modules.values())]


def main(target: str, modules: list[str]) -> None:
    files = needed_files(modules)
    libraries = os.path.dirname(os.__file__), "/usr/lib/python3/dist-packages"

    # Imported only now, so that they need not be copied.
    import py_compile
    import shutil

    os.makedirs(target)
    for path in files:
        library = next((each for each in libraries if path.startswith(each + "/")), None)
        if not library:
            continue
        if path.endswith(".py"):
            compiled = os.path.join(target, os.path.relpath(path, library) + "c")
            py_compile.compile(path, compiled, doraise=True)
        else:
            shutil.copy(path, target)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
