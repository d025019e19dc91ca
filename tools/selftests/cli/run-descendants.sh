#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock served
# tickwheel run: nothing of a failed or lost run goes on beside the job's next run.
# shellcheck disable=SC2016 # the commands' own shells expand these

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

# make_command ENDING: writes ./job. Its first attempt starts a process in its own group, a
# daemon, and a chain of processes in new sessions, lists them all in ./pids, and runs ENDING.
# A later attempt lists in ./survivors those that still exist.
make_command() {
	cat >chain <<-'END'
		#!/bin/sh
		trap '' TERM
		echo $$ >>started
		[ "$1" = 0 ] || setsid ./chain $(($1 - 1)) &
		exec sleep 100
	END
	cat >job <<-'END'
		#!/bin/sh
		if [ "$TICKWHEEL_ATTEMPT" != 1 ]; then
			for pid in $(cat pids); do [ ! -e /proc/$pid ] || echo $pid; done >survivors
			exit
		fi
		echo $$ >started
		./chain 0 &
		(setsid ./chain 0 &)
		setsid ./chain 2 &
		until [ "$(wc -l <started)" = 6 ]; do sleep 0.05; done
		mv started pids
	END
	echo "$1" >>job
	chmod +x chain job
	tickwheel put w a now
}

nothing_survived() {
	has "$(<log)" 'done a attempt=2 '
	is "$(wc -l <pids),$(<survivors)" 6,
}

is_dead() {
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") = *') Z '* ]]
}

a_failed_commands_descendants_are_gone_before_the_retry() {
	make_command 'exit 1'
	tickwheel run w --backoff 1ms --count 2 -- ./job 2>log
	nothing_survived
}

a_timeout_is_a_failure_and_ends_every_descendant() {
	make_command 'trap "exit 0" TERM; wait'
	tickwheel run w --backoff 1ms --count 2 --timeout 4s -- ./job 2>log
	has "$(<log)" 'retry a attempt=1 count=1 status=0 cause=timeout '
	nothing_survived
}

a_command_that_ignores_its_timeout_is_killed() {
	tickwheel put w a now
	(trap '' TERM && tickwheel run w --count 1 --timeout 10ms -- sleep 100 2>log)
	has "$(<log)" 'retry a attempt=1 count=1 signal=9 cause=timeout '
}

# The supervisor is stopped, so that the second runner has every chance to take the job early.
a_killed_runners_job_is_held_until_its_descendants_are_gone() {
	local first

	make_command 'echo $PPID >new; mv new supervisor; wait'
	tickwheel run w -- ./job &
	first=$!
	await test -e supervisor
	kill -STOP "$(<supervisor)"
	kill -KILL $first
	wait $first
	tickwheel run w --idle 200ms -- ./job 2>log
	kill -CONT "$(<supervisor)"
	is "$(<log)" ''
	tickwheel run w --count 1 -- ./job 2>log
	nothing_survived
}

# Without /proc the supervisor cannot find the daemon. It is the same if it may not signal it.
a_job_is_held_while_a_descendant_cannot_be_killed() {
	local runner

	needs_guest 'it unmounts /proc'
	tickwheel put w a now
	unshare -m sh -c 'umount -l /proc && exec "$@"' - tickwheel run w --count 1 -- sh -c '
		setsid sh -c "echo \$\$ >daemon; exec sleep 100" &
		until [ -s daemon ]; do sleep 0.05; done; exit 1' 2>log &
	runner=$!
	await grep -q "cannot kill all that the job 'a' started" log
	has "$(tickwheel list w --json)" '"state":"running"'
	kill "$(<daemon)"
	wait $runner || fail "status $?"
	has "$(<log)" 'retry a attempt=1 '
}

killing_the_runner_by_name_or_arguments_misses_the_supervisor() {
	tickwheel put w a now
	tickwheel run w --count 1 --timeout 1m -- sh -c '
		while grep -q tickwheel /proc/$PPID/cmdline; do sleep 0.05; done
		cat /proc/$PPID/comm /proc/$PPID/cmdline | tr -d "\0"' >names
	is "$(<names)" $'tw-supervisor\ntw-supervisor'
}

a_killed_supervisors_orphans_are_gone_before_the_retry() {
	make_command 'kill -KILL $PPID; wait'
	tickwheel run w --backoff 1ms --count 2 -- ./job 2>log
	has "$(<log)" 'retry a attempt=1 count=1 cause=supervisor-killed '
	nothing_survived
}

a_killed_supervisor_takes_no_other_process_with_it() {
	cat >job <<-'END'
		case $TICKWHEEL_NAME in
		leaver) (setsid sleep 100 & echo $! >left) ;;
		neighbour) until grep -q '^parked killer' log; do sleep 0.05; done ;;
		killer) until grep -q '^done leaver' log; do sleep 0.05; done; kill -KILL $PPID ;;
		esac
	END
	printf 'put %s now\n' leaver neighbour killer | tickwheel pipe --wheel w
	sh -c 'sleep 100 & echo $! >inherited
		exec tickwheel run w --jobs 3 --count 3 --max-attempts 1 -- sh job' 2>log
	has "$(<log)" 'done neighbour attempt=1 '
	for name in left inherited; do
		! is_dead "$(<$name)" || fail "the $name process was killed"
		kill "$(<$name)"
	done
}

the_commands_group_dies_if_the_runner_and_the_supervisor_are_both_killed() {
	local runner supervisor command member

	tickwheel put w a now
	tickwheel run w -- sh -c 'sleep 100 & echo $PPID $$ $! >new; mv new pids; wait' &
	runner=$!
	await test -e pids
	read -r supervisor command member <pids
	kill -STOP $runner "$supervisor"
	kill -KILL "$supervisor" $runner
	await is_dead "$command"
	await is_dead "$member"
}

what_a_successful_command_leaves_goes_on_and_holds_nothing() {
	tickwheel put w a now
	is "$(tickwheel run w --count 1 -- sh -c 'echo $PPID >supervisor
		(until [ -e go ]; do sleep 0.05; done; : >went) >/dev/null 2>&1 &' 2>log)" ''
	has "$(<log)" 'done a '
	await is_dead "$(<supervisor)"
	: >go
	await test -e went
}

wheel_cases a_failed_commands_descendants_are_gone_before_the_retry \
	a_timeout_is_a_failure_and_ends_every_descendant a_command_that_ignores_its_timeout_is_killed \
	a_killed_runners_job_is_held_until_its_descendants_are_gone \
	a_job_is_held_while_a_descendant_cannot_be_killed \
	killing_the_runner_by_name_or_arguments_misses_the_supervisor \
	a_killed_supervisors_orphans_are_gone_before_the_retry \
	a_killed_supervisor_takes_no_other_process_with_it \
	the_commands_group_dies_if_the_runner_and_the_supervisor_are_both_killed \
	what_a_successful_command_leaves_goes_on_and_holds_nothing
finish
