#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness's two judges, on output that must pass and output that must not.

count=0 status=0

# expect NAME WANTED GOT
expect() {
	if [ "$2" != "$3" ]; then
		printf '# wanted "%s", got "%s"\nnot ' "$2" "$3"
		status=1
	fi
	echo "ok $((++count)) - $1"
}

# stream NAME PASSED FAILED LINE...
stream() {
	local output exit

	output=$(printf '%s\n' "${@:4}" | tools/vm/tap.py)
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
stream 'a second try counts once' 1 0 '@@ job j t' "${good[@]}" '@@ again' "${good[@]}" '@@ done'
stream 'an empty run fails' 0 1 '@@ done'

log 'a notice about the CPU passes' 0 'RETBleed: WARNING: Spectre v2 mitigation'
log 'a warning fails' 1 'WARNING: CPU: 0 PID: 1 at wheel.c:1'
log 'a KASAN report fails' 1 'BUG: KASAN: slab-use-after-free in f [tickwheel]'
log 'an RCU stall fails' 1 'rcu: INFO: rcu_preempt self-detected stall on CPU'
log 'a race in the module fails' 1 'BUG: KCSAN: data-race in a / b' 'write to 0x1:' ' a+0x1' \
	' f+0x1 [tickwheel]' ======
log 'a race elsewhere passes' 0 'BUG: KCSAN: data-race in a / b' 'write to 0x1:' ' a+0x1' ======
queueing=('BUG: KCSAN: data-race in a / queue_work_on' 'read-write (marked) to 0x1:'
	' queue_work_on+0x1' ' f+0x1 [tickwheel]' 'read to 0x1:' ' a+0x1')
log 'queueing work against the workqueue core passes' 0 "${queueing[@]}" ======
log 'queueing work against the module fails' 1 "${queueing[@]}" ' f+0x1 [tickwheel]' ======

echo "1..$count"
exit $status
