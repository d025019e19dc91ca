#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: stock
# Runs the examples that end by themselves, and gives the servers bad arguments.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# gives STATUS PATTERN COMMAND...
gives() {
	output=$(shift 2 && "$@" 2>&1)
	# shellcheck disable=SC2254 # it is a pattern
	case "$? $output" in
	"$1 "$2) ;;
	*) ! echo "$output" ;;
	esac
}

check "the first program runs on the module" \
	gives 0 "the wheel is in the kernel?tea is ready" /examples/first
check "the program in tickwheel(4) runs" gives 0 "fired: 42" /selftests/examples/device-page
check "echo refuses a negative time" gives 2 "echo: usage: *" /examples/echo 0 -1
check "purgatory refuses a port out of range" \
	gives 2 "purgatory: usage: *" /examples/purgatory 65536
check "ttl refuses what is no wheel" gives 1 "ttl: WHEEL_FD: *" env WHEEL_FD=1 /examples/ttl 0
finish
