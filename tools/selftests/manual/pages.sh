#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# These tests check that the manual agrees with the code that it describes and quotes.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

prototypes() {
	sed -e ':join' -e '/\\$/ { N; s/\\\n//; b join }' tools/lib/libtickwheel.3 |
		sed -n 's/^\.B \(.*);\)$/\1/p'
}

library_man_page_has_every_exported_function() {
	diff <(prototypes | sed -E 's/\(.*//; s/.*[ *]//' | sort) \
		<(nm -D --defined-only "$TICKWHEEL_BUILD/lib/libtickwheel.so" |
			awk '$2 == "T" { sub(/@.*/, "", $3); print $3 }' | sort -u)
}

library_man_page_has_the_headers_prototypes() {
	prototypes | cc -Imodule/uapi -include tools/lib/tickwheel.h -fsyntax-only -x c -
}

# The page gives the numbers of x86, Arm and RISC-V.
the_device_page_has_the_number_of_every_ioctl() {
	local name number

	sed -n 's/^#define TICKWHEEL_IOC_\([A-Z_]*\)\s*_IO.*/\1/p' module/uapi/linux/tickwheel.h |
		while read -r name; do
			number=$(grep -oP "\b$name \(\K0x\w+" tools/packaging/tickwheel.4)
			echo "_Static_assert(TICKWHEEL_IOC_$name == $number, \"$name\");"
		done | cc -Werror=pedantic -include module/uapi/linux/tickwheel.h -fsyntax-only -x c -
}

# A code block that follows a line "<!-- FILE -->" must appear verbatim in that file.
code_quoted_in_the_manual_matches_its_source() {
	local page file quote

	grep -Ho '^<!-- tools/.* -->$' README.md docs/*.md | while read -r page file _; do
		quote=$(sed -n "\|^<!-- $file -->$|,/^\`\`\`$/p" "${page%%:*}" | sed '1,2d;$d')
		[[ $quote && $(<"$file") = *"$quote"* ]] || echo "$file is misquoted"
	done | diff /dev/null - && ((PIPESTATUS[0] == 0))
}

cases library_man_page_has_every_exported_function library_man_page_has_the_headers_prototypes \
	the_device_page_has_the_number_of_every_ioctl code_quoted_in_the_manual_matches_its_source
finish
