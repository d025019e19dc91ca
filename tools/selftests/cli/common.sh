# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The command's test scripts share these helpers. Each case runs in a subshell, and a helper that
# finds a fault exits that subshell.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

fail() {
	echo "$*"
	exit 1
}

# has TEXT PATTERN fails the case unless TEXT contains PATTERN.
has() {
	[[ $1 = *$2* ]] || fail "no '$2' in: $1"
}

# is ACTUAL EXPECTED fails the case unless the two are equal.
is() {
	same "$2" "$1" || exit
}

# fails STATUS PATTERN ARGUMENT... runs tickwheel, which must exit with STATUS and print PATTERN on
# standard error.
fails() {
	local message status=0

	message=$(tickwheel "${@:3}" 2>&1 >/dev/null </dev/null) || status=$?
	[[ $status = "$1" && $message = *$2* ]] || fail "tickwheel ${*:3}: $status, $message"
}

# await COMMAND... repeats COMMAND until it succeeds, and fails the case after a minute.
await() {
	local end=$((SECONDS + 60))

	until "$@" 2>/dev/null; do
		((SECONDS < end)) || fail "never: $*"
		sleep 0.05
	done
}

# wheel_cases FUNCTION... runs each case in an empty directory, and then removes the wheel w.
wheel_cases() {
	local name dir

	for name; do
		dir=$(mktemp -d)
		check "$name" in_directory "$dir" "$name"
		rm -rf "$dir" /run/tickwheel/w
	done
}

# The case writes to a file, because a process that it left behind would keep a pipe open.
in_directory() {
	local status=0

	cd "$1" || exit
	("$2") >.log 2>&1 || status=1
	cat .log
	return $status
}
