# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the command's test scripts. A case runs in a subshell, which these leave if they fail.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

fail() {
	echo "$*"
	exit 1
}

# has TEXT PATTERN
has() {
	[[ $1 = *$2* ]] || fail "no '$2' in: $1"
}

is() {
	same "$2" "$1" || exit
}

# fails STATUS PATTERN ARGUMENT...
fails() {
	local message status=0

	message=$(tickwheel "${@:3}" 2>&1 >/dev/null </dev/null) || status=$?
	[[ $status = "$1" && $message = *$2* ]] || fail "tickwheel ${*:3}: $status, $message"
}

# await COMMAND...: until it succeeds, for a minute at most.
await() {
	local end=$((SECONDS + 60))

	until "$@" 2>/dev/null; do
		((SECONDS < end)) || fail "never: $*"
		sleep 0.05
	done
}

# wheel_cases FUNCTION...: each runs in an empty directory, and may make the wheel w.
wheel_cases() {
	local name dir

	for name; do
		dir=$(mktemp -d)
		check "$name" in_directory "$dir" "$name"
		rm -rf "$dir" /run/tickwheel/w
	done
}

# A process that a failed case leaves must not keep its output open.
in_directory() {
	local status=0

	cd "$1" || exit
	("$2") >.log 2>&1 || status=1
	cat .log
	return $status
}
