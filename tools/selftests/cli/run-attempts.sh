#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock served
# tickwheel run: a job is parked only for its own failures.
# shellcheck disable=SC2016 # the commands' own shells expand these

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

CGROUP=/sys/fs/cgroup/tickwheel-runner

# runner ARGUMENT...: runs a runner whose pid is in ./runner, for a command to kill.
runner() {
	sh -c 'echo $$ >runner; exec tickwheel run w "$@"' - "$@" 2>>log
}

# confined PROCESSES ARGUMENT...: becomes a runner in a cgroup that has room for so many.
confined() {
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $CGROUP
	echo "$1" >$CGROUP/pids.max
	echo $BASHPID >$CGROUP/cgroup.procs
	exec tickwheel run w "${@:2}" 2>log
}

is_due_with_no_attempts() {
	has "$(tickwheel list w --json)" '"name":"a",*"state":"due",*"attempts":0'
}

has_snoozed_twice() {
	(($(grep -c '^snoozed a attempt=1 count=1 cause=not-started ' log) >= 2))
}

a_runner_that_is_short_of_processes_takes_fewer_jobs() {
	needs_guest 'it makes a cgroup'
	printf 'put %s now\n' {1..50} | tickwheel pipe --wheel w
	(confined 3 --jobs 4 --max-attempts 1 --count 50 -- sleep 0.01) || fail "status $?"
	is "$(grep -c '^done .* attempt=1 ' log)" 50
	(($(wc -l <log) < 70)) || fail "$(<log)"
}

a_runner_that_cannot_fork_pauses_until_it_can() {
	needs_guest 'it makes a cgroup'
	tickwheel put w a now
	confined 1 --max-attempts 1 --count 1 -- true &
	await has_snoozed_twice
	echo 3 >$CGROUP/pids.max
	wait $! || fail "status $?"
	has "$(tail -n 1 log)" 'done a attempt=1 '
	(($(wc -l <log) < 30)) || fail "$(<log)"
}

# The limit leaves the command's process no room for the pipe that holds the job's data.
a_command_that_is_short_of_descriptors_before_it_starts_is_snoozed() {
	needs_guest 'it counts on the descriptors of a handle in the module'
	tickwheel put w a now
	(ulimit -n 9 && exec tickwheel run w --max-attempts 1 -- true) 2>log &
	await has_snoozed_twice
	kill $!
	wait $! || fail "status $?"
	has "$(<log)" 'cannot start a command: Too many open files'
	is_due_with_no_attempts
}

interrupt() {
	! kill -INT "$1"
}

a_second_interrupt_ends_the_commands_and_snoozes_their_jobs() {
	set -m
	tickwheel put w a now
	tickwheel run w --max-attempts 1 -- sh -c ': >began; exec sleep 100' 2>log &
	await test -e began
	await interrupt $!
	has "$(<log)" 'snoozed a attempt=1 count=1 signal=15 cause=interrupt '
	is_due_with_no_attempts
}

a_command_that_is_stopped_with_its_runner_is_snoozed() {
	tickwheel put w a now
	runner --max-attempts 1 -- sh -c 'kill $(cat runner) $PPID $$'
	runner --max-attempts 1 -- sh -c 'trap "exit 143" TERM; kill $(cat runner) $PPID $$'
	has "$(<log)" 'snoozed a * signal=15 cause=stop *snoozed a * status=143 cause=stop '
	is_due_with_no_attempts
	runner --max-attempts 1 -- sh -c 'kill $(cat runner); exit 1'
	has "$(<log)" 'parked a attempt=1 count=1 status=1 '
}

a_job_that_keeps_killing_its_runner_is_parked() {
	tickwheel put w a now
	for _ in 1 2 3; do
		runner --max-attempts 2 --count 1 -- \
			sh -c 'echo >>runs; kill -KILL $(cat runner); sleep 100'
	done
	is "$(wc -l <runs)" 2
	has "$(<log)" 'parked a attempt=3 count=1 cause=too-many-attempts '
}

# No job can finish in the first runner, which the culprit kills once all four have begun.
only_the_job_that_kills_its_runner_is_parked() {
	cat >job <<-'END'
		: >"began-$TICKWHEEL_NAME"
		until [ "$(echo began-* | wc -w)" = 4 ]; do sleep 0.05; done
		[ "$TICKWHEEL_NAME" != culprit ] || kill -KILL "$(cat runner)"
		[ "$TICKWHEEL_NAME" != culprit ] && [ "$TICKWHEEL_ATTEMPT" != 1 ] || sleep 100
		sleep 0.2
	END
	printf 'put %s now\n' a culprit b c | tickwheel pipe --wheel w
	for _ in 1 2 3; do
		runner --jobs 4 --max-attempts 1 --idle 1s -- sh job
	done
	is "$(grep -E '^(done|parked)' log | cut -d ' ' -f 1,2 | sort | xargs)" \
		'done a done b done c parked culprit'
}

a_lost_job_waits_for_the_running_commands_and_then_runs_alone() {
	local second

	cat >job <<-'END'
		echo "+$TICKWHEEL_NAME" >>runs
		until [ -e go ]; do sleep 0.05; done
		sleep 0.2
		echo "-$TICKWHEEL_NAME" >>runs
	END
	tickwheel put w lost now
	runner -- sh -c ': >began; sleep 100' &
	await test -e began
	tickwheel put w early now
	tickwheel run w --jobs 4 --count 3 -- sh job 2>log &
	second=$!
	await test -e runs
	kill -KILL "$(<runner)"
	await grep -q '^snoozed lost attempt=2 count=1 cause=runs-alone ' log
	tickwheel put w late now
	: >go
	wait $second || fail "status $?"
	is "$(xargs <runs)" '+early -early +lost -lost +late -late'
	is "$(grep -c '^snoozed' log),$(grep -c '^done lost attempt=2 ' log)" 1,1
}

a_job_that_is_put_during_a_lost_last_attempt_runs_afresh() {
	tickwheel put w a now old
	runner --max-attempts 1 -- sh -c 'tickwheel put w a now new; kill -KILL $(cat runner); sleep 100'
	is "$(runner --max-attempts 1 --count 1 -- cat)" new
	has "$(<log)" 'done a attempt=1 '
}

wheel_cases a_runner_that_is_short_of_processes_takes_fewer_jobs \
	a_runner_that_cannot_fork_pauses_until_it_can \
	a_command_that_is_short_of_descriptors_before_it_starts_is_snoozed \
	a_second_interrupt_ends_the_commands_and_snoozes_their_jobs \
	a_command_that_is_stopped_with_its_runner_is_snoozed \
	a_job_that_keeps_killing_its_runner_is_parked only_the_job_that_kills_its_runner_is_parked \
	a_lost_job_waits_for_the_running_commands_and_then_runs_alone \
	a_job_that_is_put_during_a_lost_last_attempt_runs_afresh
[ "${TW_HOME:-}" = served ] || rmdir $CGROUP
finish
