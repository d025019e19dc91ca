#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock served
# tickwheel run: what a command is given, what becomes of its job, and what the log says.
# shellcheck disable=SC2016 # the commands' own shells expand these

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

# has_lines COUNT PATTERN FILE
has_lines() {
	[[ $(grep -c "$2" "$3") = "$1" ]]
}

a_command_gets_its_job_and_no_shell_sees_it() {
	local name='$(touch no); `touch no` '$'\n'-x

	tickwheel run w --count 1 -- \
		sh -c 'cat >data; echo "$TICKWHEEL_NAME,$TICKWHEEL_ATTEMPT,$TICKWHEEL_COUNT,$1"' \
		- '$HOME' >out 2>log &
	await test -e "$WHEELS/w"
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

idle_time_counts_from_the_end_of_the_last_run() {
	tickwheel put w a now
	tickwheel run w --idle 1s -- \
		sh -c '[ "$TICKWHEEL_NAME" = b ] || { sleep 1.1; tickwheel put w b 100ms; }' 2>log
	is "$(grep -c '^done ' log)" 2
}

# failure_of OPTION... -- COMMAND...: the listing, after a daily job has failed in this way.
failure_of() {
	tickwheel put w a now --every 1d
	tickwheel run w --count 1 --max-attempts 1 "$@" 2>log
	tickwheel list w --json
}

a_failed_job_says_how_its_command_ended() {
	printf '#!/no/such/shell\n' >script && chmod +x script
	has "$(failure_of -- sh -c 'exit 3')" '"exit status 3"'
	has "$(failure_of -- sh -c 'kill -KILL $$')" '"killed by signal 9 (Killed)"'
	has "$(failure_of -- sh -c 'kill -TERM $$')" '"killed by signal 15 (Terminated)"'
	has "$(failure_of --timeout 100ms -- sleep 100)" '"timed out after 100ms"'
	has "$(failure_of -- ./script)" "\"cannot run './script': it or its interpreter is missing"
	has "$(<log)" 'skipped a attempt=1 count=1 status=127 '
}

a_backoff_of_zero_retries_at_once() {
	tickwheel put w a now
	tickwheel run w --json --backoff 0 --count 1 -- false 2>log
	has "$(<log)" '"wait_ns":0}'
}

a_failed_run_keeps_its_data_and_leaves_a_newer_job_its_time() {
	tickwheel put w a now old
	tickwheel run w --backoff 10ms --count 2 -- \
		sh -c 'cat >>runs; [ $TICKWHEEL_ATTEMPT = 2 ] || ! tickwheel put w a 1d new' 2>log
	is "$(<runs)" oldold
	has "$(tickwheel list w --json)" '"name":"a",*"state":"waiting",*"attempts":0'
}

the_log_says_when_a_failed_job_was_cancelled_or_superseded() {
	tickwheel put w a now
	tickwheel run w --count 1 -- sh -c 'tickwheel cancel w a 2>/dev/null; exit 1' 2>log
	tickwheel put w b now
	tickwheel run w --count 1 --max-attempts 1 -- sh -c 'tickwheel put w b now; exit 1' 2>>log
	is "$(sed 's/ took=[^ ]*//' log)" \
		$'cancelled a attempt=1 count=1 status=1\nsuperseded b attempt=1 count=1 status=1'
}

a_failed_job_whose_wheel_was_removed_is_logged_as_cancelled() {
	tickwheel put w a now
	tickwheel run w --count 1 -- sh -c 'rm "$WHEELS/w"; exit 1' 2>log
	is "$(sed 's/ took=[^ ]*//' log)" 'cancelled a attempt=1 count=1 status=1'
}

the_runner_ends_its_runs_on_a_removed_wheel_and_follows_the_path() {
	local runner round

	tickwheel put w old now
	tickwheel run w --jobs 2 --count 3 -- \
		sh -c ': >"$TICKWHEEL_NAME"; until [ -e go ]; do sleep 0.05; done' 2>log &
	runner=$!
	await test -e old
	for round in 1 2; do
		rm "$WHEELS/w"
		await has_lines $round 'w has been removed' log
		: >go
		await has_lines $round '^done ' log
		tickwheel put w "new-$round" now
		await test -e "new-$round"
	done
	wait $runner || fail "status $?"
	is "$(wc -l <log)" 5
}

# A runner that spins never goes to sleep, and so makes no voluntary context switch.
a_runner_sleeps_while_its_wheel_is_away_and_exits_when_idle() {
	local runner

	tickwheel put w a now
	tickwheel run w --idle 3s -- rm "$WHEELS/w" 2>log &
	runner=$!
	await grep -q 'has been removed' log
	await awk '/^voluntary/ { exit $2 < '"$(sleeps $runner)"' + 3 }' "/proc/$runner/status"
	wait $runner || fail "status $?"
	[[ ! -e "$WHEELS/w" ]] || fail 'the runner made the wheel again'
}

sleeps() {
	awk '/^voluntary/ { print $2 }' "/proc/$1/status"
}

a_path_that_stays_on_a_removed_wheel_is_an_error_once_the_commands_finish() {
	local status=0

	needs_guest 'it mounts'
	tickwheel put w a now
	: >bound
	mount --bind "$WHEELS/w" bound || exit
	timeout 60 tickwheel run ./bound --jobs 2 -- sh -c 'rm "$WHEELS/w"; sleep 0.5' 2>log ||
		status=$?
	umount bound
	is $status 1
	has "$(<log)" 'done a *cannot take a job from ./bound: *removed'
}

wheel_cases a_command_gets_its_job_and_no_shell_sees_it \
	a_command_starts_with_ordinary_signals_and_descriptors \
	failures_back_off_and_then_park_until_a_retry a_periodic_job_outlasts_its_failures \
	up_to_jobs_commands_run_at_once_and_sigterm_lets_them_finish \
	idle_time_counts_from_the_end_of_the_last_run a_failed_job_says_how_its_command_ended \
	a_backoff_of_zero_retries_at_once a_failed_run_keeps_its_data_and_leaves_a_newer_job_its_time \
	the_log_says_when_a_failed_job_was_cancelled_or_superseded \
	a_failed_job_whose_wheel_was_removed_is_logged_as_cancelled \
	the_runner_ends_its_runs_on_a_removed_wheel_and_follows_the_path \
	a_runner_sleeps_while_its_wheel_is_away_and_exits_when_idle \
	a_path_that_stays_on_a_removed_wheel_is_an_error_once_the_commands_finish
finish
