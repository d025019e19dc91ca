# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The command's test scripts share these helpers. Each case runs in a subshell, and a helper that
# finds a fault exits that subshell.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# Bare names are looked up here. The commands that a test's runner starts see this too.
export WHEELS=${TICKWHEEL_DIR:-/run/tickwheel}
SKIPPED=77

# needs_guest REASON skips the case on a served directory, where there may be no root and no module.
needs_guest() {
	[ "${TW_HOME:-}" = served ] || return 0
	echo "$1"
	exit $SKIPPED
}

needs_root() {
	[ "$(id -u)" != 0 ] || return 0
	echo 'it gives a file to another user'
	exit $SKIPPED
}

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
	local name dir status

	for name; do
		dir=$(mktemp -d) status=0
		# The case writes to a file, because a process that it left behind would keep a pipe open.
		(cd "$dir" && "$name") >"$dir/.log" 2>&1 || status=$?
		if [ $status = $SKIPPED ]; then
			skip "$name" "$(<"$dir/.log")"
		else
			verdict "$name" $status "$(<"$dir/.log")"
		fi
		rm -rf "$dir" "${WHEELS:?}/w"
	done
}
