#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The library and the command build with musl, and pass every test of the local backend.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

root=$TICKWHEEL_BUILD/musl/root out=$TICKWHEEL_BUILD/musl/build
mapfile -t tests < <(cd tools/selftests && grep -lw '^// runs:.* local' -- */*.c | sed 's/\.c$//')

build() {
	make -s O="$out" CC=musl-gcc CFLAGS=-O1 CPPFLAGS="-isystem $root/include" LDFLAGS="-L$root/lib" "$@"
}

the_library_and_the_command_build() {
	build WERROR=1 lib cli && readelf -l "$out/bin/tickwheel" | grep ld-musl
}

passes() {
	build "$out/selftests/$1" && TW_HOME=local PATH=$out/bin:$PATH "$out/selftests/$1"
}

cases the_library_and_the_command_build
for test in "${tests[@]}"; do
	check "$test with musl" passes "$test"
done
finish
