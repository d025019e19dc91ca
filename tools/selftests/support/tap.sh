# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# TAP for test scripts, in any POSIX shell. A script ends with "finish".

tap_count=0
tap_status=0

# verdict NAME STATUS OUTPUT: a case that has run. Its output is shown if it failed.
verdict() {
	tap_count=$((tap_count + 1))
	if [ "$2" = 0 ]; then
		echo "ok $tap_count - $1"
	else
		printf '%s\n' "$3" | sed 's/^/# /'
		echo "not ok $tap_count - $1"
		tap_status=1
	fi
}

# check NAME COMMAND...: a case that passes if the command, run in a subshell, succeeds.
# As in any condition, "set -e" does not apply to it.
check() {
	tap_output=$(shift && "$@" 2>&1) && tap_exit=0 || tap_exit=$?
	verdict "$1" "$tap_exit" "$tap_output"
}

# cases FUNCTION...: check each, under its own name.
cases() {
	for tap_case; do
		check "$tap_case" "$tap_case"
	done
}

# same WANTED GOT
same() {
	[ "$1" = "$2" ] || ! printf 'wanted: %s\ngot:    %s\n' "$1" "$2"
}

# expect NAME WANTED GOT
expect() {
	check "$1" same "$2" "$3"
}

# skip NAME REASON
skip() {
	echo "ok $((tap_count += 1)) - $1 # SKIP $2"
}

skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

finish() {
	echo "1..$tap_count"
	return "$tap_status"
}
