#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The Python package builds with a current setuptools, and passes on a Python newer than Debian's.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

command -v micromamba >/dev/null || skip_all 'needs micromamba, to fetch Python from conda-forge'

version=3.14
cache=${TICKWHEEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tickwheel}/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONHOME
export TW_HOME=local PYTHONDONTWRITEBYTECODE=1
# Optimising would take most of the time, and python.sh tests an optimised build.
export CFLAGS='-O0 -g0'

# fetch PREFIX PACKAGE...: make an environment. It cannot be renamed, so a file marks it complete.
fetch() {
	mkdir -p "$cache"
	{
		flock 7
		[ ! -e "$1/complete" ] || return 0
		rm -rf "$1"
		micromamba create --quiet --yes --root-prefix "$cache/root" --prefix "$1" \
			--override-channels --channel conda-forge "${@:2}" && touch "$1/complete"
	} 7>"$cache/lock"
}

# Warnings are errors, because setuptools warns of what its later releases will refuse.
build() {
	fetch "$prefix" "python=$version" "python-$flavour" pip 'setuptools>=80' nest-asyncio &&
		cp -RL tools/bindings/python "$work/source-$flavour" &&
		CC=${CC:-cc} PYTHONWARNINGS=error::UserWarning "$python" -m pip \
			--isolated install --no-index --no-cache-dir --no-build-isolation \
			--target "$work/$flavour" "$work/source-$flavour"
}

for flavour in gil freethreading; do
	prefix=$cache/$version-$flavour
	python=$prefix/bin/python
	export PYTHONPATH=$work/$flavour:tools/bindings/python/examples
	check "$version-$flavour builds with no warning" build
	check "$version-$flavour passes" "$python" -W error tools/selftests/bindings/python/tap.py
	check "$version-$flavour runs nested" "$python" tools/selftests/bindings/python/tap.py nested
done
expect 'the GIL stays off' False "$("$python" -c 'import sys, tickwheel; print(sys._is_gil_enabled())')"
finish
