# SPDX-License-Identifier: MIT
"""Builds the extension, with the C library compiled in.

In a checkout libtickwheel/ holds links into the tree, and in a source package it holds copies.
It repeats the tree's layout, because the library includes module/core by a relative path.
"""
import tomllib
from glob import glob

from setuptools import Extension, setup  # type: ignore

with open("pyproject.toml", "rb") as project:
    VERSION = tomllib.load(project)["project"]["version"]

setup(license="MIT", license_files=["libtickwheel/LICENSES/MIT"], ext_modules=[Extension(
    "tickwheel._core",
    sources=sorted(glob("ext/*.c") + glob("libtickwheel/tools/lib/**/*.c", recursive=True)),
    depends=glob("ext/*.h") + glob("libtickwheel/**/*.[ch]", recursive=True),
    include_dirs=["libtickwheel/tools/lib", "libtickwheel/module/uapi"],
    define_macros=[("_GNU_SOURCE", "1"), ("LIBRARY_VERSION", f'"{VERSION}"')],
    extra_compile_args=["-std=gnu11", "-fvisibility=hidden", "-fno-semantic-interposition"],
    extra_link_args=["-Wl,--version-script=ext/exports.map"],
)])
