#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# needs: strace
# A driven loop on a local wheel makes no system call but for memory.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

strace -o /dev/null true 2>/dev/null || skip_all 'needs strace, and the right to trace'
trace=$(mktemp)
trap 'rm -f "$trace"' EXIT

expect 'every timeout runs' 75000 "$(strace -o "$trace" -e trace='!%memory' "$(dirname "$0")/driver")"
# The sleep and the clock are the loop's own. glibc's malloc() draws one random number.
expect 'only the marks are left' 'getppid getppid' "$(
	sed -n '/^getppid/,/^getppid/s/(.*//p' "$trace" |
		grep -v -x -e clock_nanosleep -e clock_gettime -e getrandom | xargs)"
finish
