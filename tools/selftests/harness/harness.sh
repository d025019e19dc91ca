#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# Tests that tap.py and faults.awk accept good output and fail bad, and that jobs.sh runs jobs.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# judge LINE...: the report on these lines. Those without a tag are job j's.
judge() {
	printf '%s\n' "$@" | sed '/\t/! { /^@@ done$/! s/^/j\t/ }' | tools/vm/tap.py
}

# stream NAME PASSED FAILED LINE...
stream() {
	local output exit

	output=$(judge "${@:4}")
	exit=$?
	expect "$1" "$2 passed, $3 failed $(($3 > 0))" "${output##*$'\n'} $exit"
}

# program NAME PASSED FAILED STATUS LINE...
program() {
	stream "${@:1:3}" '@@ job j t' '@@ begin t' "${@:5}" "@@ end $4" '@@ verdict 0' '@@ done'
}

# log NAME STATUS LINE...
log() {
	printf '[    1.000000] %s\r\n' "${@:3}" | awk -f tools/vm/faults.awk >/dev/null
	expect "$1" "$2" $?
}

program 'passes are counted' 2 0 0 1..2 'ok 1 - a' 'ok 2 - b'
program 'a failure counts once' 1 1 1 1..2 'ok 1 - a' 'not ok 2 - b'
program 'a skip is no pass' 1 0 0 1..3 'ok 1 - a' 'ok 2 # SKIP b' 'not ok 3 # SKIP c'
program 'a missing result fails' 1 1 0 1..2 'ok 1 - a'
program 'a missing plan fails' 1 1 0 'ok 1 - a'
program 'a bad exit status fails' 1 1 139 1..1 'ok 1 - a'
program 'silence fails' 0 1 0 ''
program 'a suite counts its cases alone' 2 0 0 1..1 '    1..2' '    ok 1 a' '    ok 2 b' 'ok 1 s'
program 'a short suite fails' 1 1 0 1..1 '    1..2' '    ok 1 a' 'ok 1 s'
program 'a suite can fail by itself' 1 1 0 1..1 '    1..1' '    ok 1 a' 'not ok 1 s'

good=('@@ begin t' 1..1 'ok 1' '@@ end 0')
stream 'a program that never ran fails' 1 1 '@@ job j t u' "${good[@]}" '@@ verdict 0' '@@ done'
stream 'a faulty guest fails' 1 1 '@@ job j t' "${good[@]}" '@@ verdict 125' '@@ done'
stream 'a run cut short fails' 1 1 '@@ job j t' "${good[@]}" '@@ verdict 0'
stream 'a job that never ends fails' 1 1 '@@ job j t' "${good[@]}" '@@ done'
stream 'an empty run fails' 0 1 '@@ done'
good+=('@@ verdict 0')
stream 'a second try counts once' 1 0 '@@ job j t' "${good[@]::4}" '@@ again' "${good[@]}" '@@ done'
stream 'a second try keeps a failure' 1 1 '@@ job j t' '@@ begin t' 1..1 'not ok 1' '@@ end 1' \
	'@@ again' "${good[@]}" '@@ done'

other=($'k\t@@ job k t' "${good[@]/#/$'k\t'}")
stream 'jobs may interleave' 2 0 '@@ job j t' "${good[@]::2}" "${other[@]}" "${good[@]:2}" '@@ done'
expect 'a case on two kernels is one distinct case' '2 distinct cases' "$(judge "${other[@]}" \
	'@@ job j t' '@@ begin t' 1..3 'ok 1' 'ok 2 - b' 'ok 3 # SKIP c' '@@ end 0' | grep distinct)"

log 'a notice about the CPU passes' 0 'RETBleed: WARNING: Spectre v2 mitigation'
log 'a warning fails' 1 'WARNING: CPU: 0 PID: 1 at wheel.c:1'
log 'a KASAN report fails' 1 'BUG: KASAN: slab-use-after-free in f [tickwheel]'
log 'an RCU stall fails' 1 'rcu: INFO: rcu_preempt self-detected stall on CPU'
log 'a race in the module fails' 1 'BUG: KCSAN: data-race in a / b' 'write to 0x1:' ' a+0x1' \
	' f+0x1 [tickwheel]' ======
log 'a race elsewhere passes' 0 'BUG: KCSAN: data-race in a / b' 'write to 0x1:' ' a+0x1' ======
log 'a race with the module as second access fails' 1 'BUG: KCSAN: data-race in a / b' \
	'write to 0x1:' ' a+0x1' 'read to 0x1:' ' b+0x1' ' f+0x1 [tickwheel]' ======

# Jobs a and b wait for each other at the FIFO, so they pass only if they run side by side.
mkfifo "$work/meet"
# shellcheck disable=SC2016 # for the inner shell
expect 'jobs run side by side, and each has its verdict' '2 passed, 1 failed' "$(JOBS=2 bash -c '
	. tools/vm/jobs.sh
	job a t one_case t reads timeout 60 cat "$1"
	job b t one_case t writes timeout 60 tee "$1"
	job c t one_case t fails false
	jobs_finish' - "$work/meet" | tools/vm/tap.py | tail -n 1)"

# This case cannot use "expect", which it tests.
check 'a script fails by its cases, and goes on after them' test "$(
	sh -c '. tools/selftests/support/tap.sh; check a false; expect b 1 2; expect c 1 1; finish' |
		grep -v '^#' | xargs
	echo "${PIPESTATUS[0]}"
)" = $'not ok 1 - a not ok 2 - b ok 3 - c 1..3\n1'
finish
