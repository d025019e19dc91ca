# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Finds the selftests, and reads their "runs:" and "needs:" comments. A place is a word of a
# "runs:" comment; plan.sh says on which kernels each place runs.

PLACES='host local served kernels two-kernels stock debug icount one-cpu disk boots soak long'
declare -A places=([kunit]=kunit [compile]=compile)
wanted=()

# matches WORD GLOBS: succeed if a glob matches the word or its directory, or if there is none.
matches() {
	local glob globs

	read -ra globs <<<"${2:-*}"
	for glob in "${globs[@]}"; do
		# shellcheck disable=SC2053 # it is a glob
		[[ $1 != $glob && ${1%/*} != $glob ]] || return 0
	done
	return 1
}

# comments KEY: print "TEST WORD..." for each "KEY:" comment.
comments() {
	(cd tools/selftests && grep -E "^(#|//| \*) $1: " -- */*.c */*.sh) |
		sed -E "s/(\.c)?:[^:]*: / /"
}

# needs TEST...: print the packages that the tests need.
needs() {
	local test packages

	while read -r test packages; do
		[[ " $* " != *" $test "* ]] || echo "$packages"
	done < <(comments needs) | xargs
}

# runs_in TEST 'PLACE...': succeed if the test names one of these places.
runs_in() {
	[[ " ${places[$1]:-} " =~ \ (${2// /|})\  ]]
}

# Set $wanted to the tests that TESTS asks for, and $places to where each runs.
find_tests() {
	local test where

	while read -r test where; do
		places[$test]=$where
	done < <(comments runs)
	for test in kunit compile $(<"$BUILD/selftests/list"); do
		matches "$test" "${TESTS:-}" || continue
		wanted+=("$test")
		runs_in "$test" "$PLACES kunit compile" ||
			die "$test has no \"runs:\" comment with one of: $PLACES"
	done
}

# guest_files TEST...: print the lines of their directories' guest-files.
guest_files() {
	local dir

	for dir in "${@%/*}"; do
		grep -s '^[^#]' "tools/selftests/$dir/guest-files" || true
	done | sort -u
}
