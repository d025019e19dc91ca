#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# Tests of the library's exported symbols and its header, and of linking programs with it.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

lib=$TICKWHEEL_BUILD/lib
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

declared() {
	sed -nE 's/^(int|void|size_t|mode_t|uint64_t|const char|struct [a-z_]+) \*?(tickwheel_[a-z_]+)\(.*/\2/p' \
		tools/lib/tickwheel.h | sort
}

# build COMPILER ARG...: the first program, as strictly as a user might.
build() {
	"$@" -Wall -Wextra -Wpedantic -Werror -Imodule/uapi -Itools/lib tools/examples/first.c \
		-L"$lib" -ltickwheel -o "$work/first"
}

exports_are_the_header_with_versions() {
	nm -D --defined-only "$lib/libtickwheel.so" | awk '$2 != "A" { print $3 }' |
		sed 's/@@TICKWHEEL_[0-9.]*$/ versioned/' | sort |
		diff - <(declared | sed 's/$/ versioned/' | sort)
}

the_archive_keeps_to_its_prefixes() {
	nm -g --defined-only "$lib/libtickwheel.a" | awk 'NF == 3 { seen++ }
		NF == 3 && $3 !~ /^(tickwheel_|twl_|__)/ { print; stray++ }
		END { exit !seen || stray }'
}

c99_links_to_the_soname() {
	build cc -std=c99 && readelf -d "$work/first" | grep -F '[libtickwheel.so.1]'
}

cxx_links() {
	# The header is C++11. The program's designated initialisers are C++20.
	c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -Imodule/uapi -fsyntax-only -x c++ \
		tools/lib/tickwheel.h &&
		build c++ -std=c++20 -Wno-missing-field-initializers -x c++
}

the_first_program_runs_anywhere_and_says_where() {
	local where='this process'

	[ ! -w /dev/tickwheel ] || where='the kernel'
	build cc && LD_LIBRARY_PATH=$lib "$work/first" |
		diff - <(printf '%s\n' "the wheel is in $where" 'tea is ready')
}

a_server_on_keys_runs_anywhere() (
	cc -D_GNU_SOURCE -Imodule/uapi -Itools/lib tools/examples/purgatory.c "$lib/libtickwheel.a" \
		-o "$work/purgatory" || exit
	coproc server { exec "$work/purgatory" 0; }
	trap 'kill $!' EXIT
	IFS=: read -r _ port <&"${server[0]}" && exec 3<>"/dev/udp/127.0.0.1/$port" &&
		echo wait tea 10 >&3 && [ "$(timeout 30 head -n 1 <&3)" = 'timeout tea' ]
)

the_library_needs_only_libc() {
	readelf -d "$lib/libtickwheel.so" | grep NEEDED |
		grep -vE '\[(libc|libpthread|ld-linux.*)\.so' | diff /dev/null -
}

cases exports_are_the_header_with_versions the_archive_keeps_to_its_prefixes \
	c99_links_to_the_soname cxx_links the_first_program_runs_anywhere_and_says_where \
	a_server_on_keys_runs_anywhere the_library_needs_only_libc
finish
