#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock
# The shell recipes of the README and jobs.md, from their own text, on wheels with the manual clock.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

pages=$(realpath "$(dirname "$0")/recipes.md")

# recipe HEADING WHEEL: its lines are then ${lines[@]}.
recipe() {
	mapfile -t lines < <(sed -n "/^#* $1\$/,/^\`\`\`\$/p" "$pages" | sed '1,/^```sh$/d; $d')
	((${#lines[@]})) || fail "no recipe under '$1'"
	wheel=/run/tickwheel/$2
	tickwheel create "$wheel" --clock manual || exit
	trap 'jobs -p | xargs -r kill; wait; rm "$wheel"' EXIT
	: >runs
}

step() {
	eval "${lines[$1]}"
}

start() {
	eval "exec ${lines[$1]}" &
}

# stub NAME: a command that adds a line to ./runs, and fails while ./broken exists.
stub() {
	cat >"$1" <<-'END'
		#!/bin/sh
		echo "$TICKWHEEL_NAME $TICKWHEEL_ATTEMPT $TICKWHEEL_COUNT $(cat)" >>runs
		[ ! -e broken ]
	END
	chmod +x "$1"
}

# The workers have nothing left to do at this time.
settled() {
	! tickwheel list "$wheel" | grep -qE '^(due|running)'
}

# after DURATION RUNS: so many runs have happened by then.
after() {
	echo "advance $1" | tickwheel pipe --wheel "$wheel" || exit
	await settled
	is "$(wc -l <runs)" "$2"
}

the_readme_runs_a_job_when_it_is_due() {
	recipe 'Jobs that outlive it' mail
	step 0
	start 1 >runs
	after 29s 0
	is "$(cat runs)" ''
	after 1s 0
	is "$(cat runs)" 'your basket is waiting'
}

a_debounce_runs_after_a_pause_or_its_longest_delay() {
	recipe Debounce index
	stub reindex
	start 1
	step 0
	after 4s 0
	step 0
	after 4s 0
	after 1s 1
	for _ in {1..14}; do
		step 0
		after 4s 1
	done
	step 0
	after 4s 2
}

a_failure_backs_off_is_parked_and_can_be_brought_back() {
	recipe 'Retry with back-off' hooks
	stub deliver
	touch broken
	step 0
	start 1
	after 0s 1
	after 9s 1
	after 6s 2
	after 19s 2
	after 11s 3
	after 39s 3
	after 21s 4
	after 1d 4
	rm broken
	step 2
	after 0s 5
	is "$(tail -n 1 runs)" 'order-42 1 1 {"paid":true}'
}

a_periodic_task_runs_once_among_its_workers() {
	recipe 'One periodic task across workers' chores
	stub tidy
	step 0
	start 1
	after 40m 0
	step 0
	start 1
	after 20m 1
	after 1h 2
	after 3h 3
	is "$(tail -n 1 runs)" 'tidy 1 3 '
}

a_dead_mans_switch_rings_only_when_the_backups_stop() {
	recipe "Dead man's switch" alarms
	stub alert
	printf '#!/bin/sh\n[ ! -e full ]\n' >backup && chmod +x backup
	start 1
	step 0
	after 24h 0
	step 0
	after 24h 0
	touch full
	step 0
	after 1h 1
	is "$(cat runs)" 'backup 1 1 no backup for 25 hours'
}

wheel_cases the_readme_runs_a_job_when_it_is_due a_debounce_runs_after_a_pause_or_its_longest_delay \
	a_failure_backs_off_is_parked_and_can_be_brought_back \
	a_periodic_task_runs_once_among_its_workers a_dead_mans_switch_rings_only_when_the_backups_stop
finish
