#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock
# tickwheel run.
# shellcheck disable=SC2016 # the commands' own shells expand these

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

is_dead() {
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") = *') Z '* ]]
}

a_command_gets_its_job_and_no_shell_sees_it() {
	local name='$(touch no); `touch no` '$'\n'-x

	tickwheel run w --count 1 -- \
		sh -c 'cat >data; echo "$TICKWHEEL_NAME,$TICKWHEEL_ATTEMPT,$TICKWHEEL_COUNT,$1"' \
		- '$HOME' >out 2>log &
	await test -e /run/tickwheel/w
	printf 'a\0b\n' | tickwheel put w "$name" 10ms -
	wait $! || fail "status $?"
	is "$(<out)" "$name,1,1,\$HOME"
	printf 'a\0b\n' | cmp - data || exit
	has "$(<log)" 'done $(touch?x20no);*?x0a-x attempt=1 count=1 status=0 took='
	is "$(wc -l <log),$(ls)" 1,$'data\nlog\nout'
	is "$(tickwheel list w --json)" ''
}

a_command_starts_with_ordinary_signals_and_descriptors() {
	local probe='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd'

	tickwheel put w a now
	is "$(tickwheel run w --count 1 -- sh -c "$probe" 2>log)" "$(sh -c "$probe")"
}

failures_back_off_and_then_park_until_a_retry() {
	local waits

	tickwheel put w a now x
	tickwheel run w --json --backoff 20ms --max-attempts 4 --count 4 -- sh -c 'exit 3' 2>log
	mapfile -t waits < <(sed -n 's/.*"retry".*"status":3,.*"wait_ns":\([0-9]*\)}/\1/p' log)
	is ${#waits[@]} 3
	for i in 0 1 2; do
		((waits[i] > 20000000 << i && waits[i] < 30000000 << i)) || fail "${waits[@]}"
	done
	has "$(tail -n 1 log)" '"event":"parked",*"attempt":4,'
	is "$(tickwheel run w --idle 200ms -- true 2>&1)" ''

	tickwheel retry w a || exit
	has "$(tickwheel run w --count 1 -- cat 2>&1)" 'xdone a attempt=1 '
}

a_periodic_job_outlasts_its_failures() {
	tickwheel put w a now --every 50ms
	tickwheel run w --max-attempts 1 --count 2 -- false 2>log
	is "$(grep -c '^skipped a attempt=1 ' log)" 2
}

a_timeout_ends_the_whole_command_and_is_a_failure() {
	tickwheel put w a now
	tickwheel run w --count 1 --timeout 2s -- \
		sh -c '(trap "" TERM; exec sleep 100) & echo $! >pid; trap "exit 0" TERM; wait' 2>log
	has "$(<log)" 'retry a attempt=1 * cause=timeout '
	await is_dead "$(<pid)"
}

what_a_command_leaves_running_after_a_success_goes_on() {
	tickwheel put w a now
	tickwheel run w --count 1 -- sh -c '(until [ -e go ]; do sleep 0.05; done; : >went) &'
	: >go
	await test -e went
}

up_to_jobs_commands_run_at_once_and_sigterm_lets_them_finish() {
	local runner

	printf 'put %s now\n' a b c | tickwheel pipe --wheel w
	tickwheel run w --jobs 2 -- \
		sh -c ': >"$TICKWHEEL_NAME"; until [ -e go ]; do sleep 0.05; done' 2>log &
	runner=$!
	await test -e a -a -e b
	is "$(tickwheel list w | grep -c "^running .* $runner ")" 2
	kill $runner
	kill $runner
	: >go
	wait $runner || fail "status $?"
	is "$(grep -c '^done ' log)" 2
	has "$(tickwheel list w --json)" '"name":"c",*"state":"due",*"attempts":0'
}

a_second_interrupt_ends_the_commands() {
	set -m
	tickwheel put w a now
	tickwheel run w -- sh -c ': >began; exec sleep 100' 2>log &
	await test -e began
	await interrupt $!
	has "$(<log)" 'retry a attempt=1 count=1 signal=15 cause=interrupt '
}

interrupt() {
	! kill -INT "$1"
}

# The second runner is waiting already. A process that has been killed is not asleep.
a_killed_runners_commands_are_killed_before_the_job_runs_again() {
	local first

	tickwheel put w a now
	tickwheel run w -- sh -c 'sleep 100 & echo $$ $! >new; mv new pids; wait' &
	first=$!
	await test -e pids
	tickwheel run w --count 1 -- sh -c 'for p in $(cat pids); do cat /proc/$p/status; done; :' \
		>found 2>log &
	await test -e "/proc/$!/fd/4"
	kill -KILL $first
	wait $! || fail "status $?"
	has "$(<log)" 'done a attempt=2 '
	! grep '^State:.S' found
}

a_job_that_keeps_killing_its_runner_is_parked() {
	tickwheel put w a now
	for _ in 1 2 3; do
		tickwheel run w --max-attempts 2 --count 1 -- \
			sh -c 'echo >>runs; kill -KILL $PPID; sleep 100' 2>>log
	done
	is "$(wc -l <runs)" 2
	has "$(<log)" 'parked a attempt=3 count=1 cause=too-many-attempts '
}

idle_time_counts_from_the_end_of_the_last_run() {
	tickwheel put w a now
	tickwheel run w --idle 1s -- \
		sh -c '[ "$TICKWHEEL_NAME" = b ] || { sleep 1.1; tickwheel put w b 100ms; }' 2>log
	is "$(grep -c '^done ' log)" 2
}

wheel_cases a_command_gets_its_job_and_no_shell_sees_it \
	a_command_starts_with_ordinary_signals_and_descriptors \
	failures_back_off_and_then_park_until_a_retry a_periodic_job_outlasts_its_failures \
	a_timeout_ends_the_whole_command_and_is_a_failure \
	what_a_command_leaves_running_after_a_success_goes_on \
	up_to_jobs_commands_run_at_once_and_sigterm_lets_them_finish \
	a_second_interrupt_ends_the_commands \
	a_killed_runners_commands_are_killed_before_the_job_runs_again \
	a_job_that_keeps_killing_its_runner_is_parked idle_time_counts_from_the_end_of_the_last_run
finish
