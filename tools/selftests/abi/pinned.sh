#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# These tests check that the constants, layouts and exported symbols are those that were released.
# needs: build-essential

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
export LC_ALL=C

header=module/uapi/linux/tickwheel.h
layout=tools/selftests/abi/layout.c
library=${TICKWHEEL_BUILD:-build}/lib/libtickwheel.so

compile() {
	"$@" -fsyntax-only -Wall -Wextra -Wpadded -Werror -Imodule/uapi -Itools/lib "$layout"
}

all_pinned() {
	sed -n -e 's/^#define \(TICKWHEEL_[A-Z_]*\).*/\1/p' -e 's/^struct \([a-z_]*\) {/\1/p' \
		module/uapi/linux/*.h |
		while read -r name; do
			grep -qw "$name" "$layout" || echo "$name is not pinned"
		done | awk '!/^TICKWHEEL_(DEVICE|DIRECTORY) / { print; missing = 1 } END { exit missing }'
}

symbols() {
	nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort |
		diff -u tools/selftests/abi/symbols.txt -
}

soname() {
	readelf --dynamic "$library" | grep -F 'soname: [libtickwheel.so.1]'
}

check layout_holds_for_64_bit_callers compile cc
check layout_holds_in_cplusplus compile c++ -x c++
check every_constant_and_struct_is_pinned all_pinned
check device_keeps_its_path grep 'define TICKWHEEL_DEVICE[[:space:]]*"/dev/tickwheel"$' "$header"
check wheel_files_keep_their_directory grep 'define TICKWHEEL_DIRECTORY[[:space:]]*"/run/tickwheel"$' "$header"
check library_exports_exactly_the_released_symbols symbols
check library_keeps_its_soname soname
finish
