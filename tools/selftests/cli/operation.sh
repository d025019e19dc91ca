#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: served
# The verbs of a day's operation: schedule, pause, selecting jobs, and the runner's verdicts.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

# names ARGUMENT... prints the names that list shows, sorted, on one line.
names() {
	tickwheel list w "$@" 2>/dev/null | awk 'NR > 1 && !/^ / { print $NF }' | sort | paste -sd ' '
}

lines() {
	printf '%s\n' "$@" | tickwheel pipe --wheel w --clock manual >/dev/null || exit
}

# A job is parked, one backs off, one is due, one waits, and one is periodic and healthy.
fill() {
	lines 'put parked 0' take 'retry parked never' 'put backing 0' take 'retry backing 1h' \
		'put due 0' 'put later 1d' 'put hourly 1h every 1h'
}

a_schedule_is_safe_to_repeat_and_to_edit() {
	tickwheel create w --clock manual
	tickwheel schedule w a '0 3 * * *' one --zone Europe/Berlin || exit
	lines 'advance 50h'
	tickwheel schedule w a '0  3 * * *' two --zone europe/berlin || exit
	has "$(tickwheel take w --json --timeout 0)" \
		'"count":3,"deadline_ns":7200000000000,"schedule":"0 3 ? ? ?","zone":"Europe/Berlin",'`
		`'"next_ns":266400000000000,"data":"two"}'
	tickwheel schedule w a @hourly --zone UTC || exit
	has "$(tickwheel list w --json)" '"deadline_ns":183600000000000,*"zone":"UTC"'
}

a_refused_schedule_says_why_and_makes_no_wheel() {
	touch one two
	# shellcheck disable=SC2035 # This is the mistake.
	fails 2 'quote the rule' schedule w a 0 3 * * *
	fails 2 'quote the rule' schedule w a 0 3
	fails 2 'give the job a NAME' schedule w '0 3 * * *' ./report
	fails 2 "unexpected 'b'; quote data" schedule w a @daily a b
	fails 2 hour schedule w a '0 24 * * *'
	fails 2 Europe/Atlantis schedule w a @daily --zone Europe/Atlantis
	fails 1 'over 3840 bytes' schedule w a @daily "$(printf %03841d 0)"
	[ ! -e "$TICKWHEEL_DIR/w" ] || fail 'it made the wheel'
	tickwheel schedule w a @daily "$(printf %03840d 0)"
}

the_cure_for_another_clock_works() {
	local cure

	tickwheel create w --clock boottime && tickwheel put w old 1h || exit
	fails 1 'boottime clock, and a schedule needs the real-time' schedule w a @daily
	cure=$(tickwheel schedule w a @daily 2>&1 | sed -n 's/^tickwheel:   //p')
	eval "$cure" && tickwheel schedule w a @daily || exit
	is "$(names)" 'a old'
}

list_shows_dates_schedules_and_the_start_of_the_data() {
	tickwheel put w 'a b' @2131-05-04T09:00Z $'\e[2J is a long way to go' || exit
	tickwheel schedule w night '0 3 1 1 *' héé --zone Asia/Tokyo || exit
	has "$(TZ=America/New_York tickwheel list w)" \
		' 2131-05-04T05:00:00-04:00 ?x1b?2J is a long... a?x20b'
	has "$(tickwheel list w night)" \
		$' rule - *-01-01T03:00:00+09:00 héé  night\n        schedule: 0 3 1 1 ? Asia/Tokyo'
	has "$(TZ=UTC tickwheel list w --json)" '"date":"2131-05-04T09:00:00+00:00"'
	is "$(names)" 'a\x20b night'
}

list_selects_and_counts() {
	fill
	is "$(names --state parked)" parked
	is "$(names --state due,parked --state running)" 'due parked'
	is "$(names --state failing)" 'backing parked'
	is "$(names --state waiting --match '*l*')" 'hourly later'
	is "$(tickwheel list w --all 2>&1 >/dev/null)" 'tickwheel: 5 jobs'
	fails 1 'no such job' list w nobody
}

a_name_is_taken_as_it_is_or_as_it_is_printed() {
	local long

	long=$(printf '%255s' '')
	for name in 'a b' 'c\x20d' 'e\f' "$long"; do
		tickwheel put w "$name" never || exit
	done
	tickwheel retry w 'a\x20b' && tickwheel move w 'c\x20d' now && tickwheel retry w 'e\f' &&
		tickwheel cancel w "${long// /\\x20}" || exit
	is "$(names --state due,waiting)" 'a\x20b c\x5cx20d e\x5cf'
	is "$(names --match 'a\x20*')" 'a\x20b'
	tickwheel put w 'c d' 1h
	fails 1 'fits two jobs' cancel w 'c\x20d'
	tickwheel cancel w 'c\x5cx20d' && tickwheel cancel w 'c d' || exit
	is "$(names)" 'a\x20b e\x5cf'
}

a_bulk_retry_touches_only_what_failed() {
	fill
	is "$(tickwheel retry w --state parked)" 'retried 1 job'
	has "$(tickwheel retry w --all)" 'retried 1 job; 4 left alone'
	is "$(names --state due)" 'backing due parked'
	is "$(names --state waiting)" 'hourly later'
}

a_bulk_cancel_says_how_many() {
	fill
	is "$(tickwheel cancel w --match 'x*')" 'cancelled 0 jobs'
	is "$(tickwheel cancel w --state waiting --match '[bl]*')" 'cancelled 2 jobs'
	coproc { exec tickwheel pipe --wheel w; }
	echo take >&"${COPROC[1]}" && read -r <&"${COPROC[0]}"
	has "$(tickwheel cancel w --all)" 'cancelled 3 jobs; 1 still running'
	echo $'fail due\nquit' >&"${COPROC[1]}"
	wait
	is "$(names)" ''
}

# The first name has one job, so a batch of an even size would end within a later name.
a_bulk_cancel_misses_no_older_job() {
	{
		echo 'put single 1h'
		for i in {1..40}; do
			printf 'put p%s now\ntake\nsync taken\nput p%s 2h\nretry p%s 1h\n' "$i" "$i" "$i"
		done
	} | tickwheel pipe --wheel w >/dev/null
	is "$(tickwheel cancel w --all)" 'cancelled 81 jobs'
	is "$(names)" ''
}

mistakes_in_a_selection_change_nothing() {
	fill
	fails 2 'needs a NAME, or else' cancel w
	fails 2 'quote the pattern' cancel w --match due later
	fails 2 'quote the pattern' cancel w --match due later hourly
	fails 2 'one pattern' cancel w --match due --match later
	fails 2 'give a name, or else' cancel w due --all
	fails 2 'expected waiting' cancel w --state due,
	fails 2 'need a WHEEL' list --all
	is "$(names)" 'backing due hourly later parked'
}

commits() {
	tickwheel show w --json | sed 's/.*"journal_commits":\([0-9]*\).*/\1/'
}

a_bulk_change_shares_its_syncs() {
	local before

	seq -f 'put j%.0f never' 2000 | tickwheel pipe --wheel w || exit
	before=$(commits)
	is "$(tickwheel retry w --all)" 'retried 2000 jobs'
	is "$(tickwheel cancel w --all)" 'cancelled 2000 jobs'
	(($(commits) - before >= 2 && $(commits) - before < 1000)) || fail "$before, $(commits)"
}

has_lost_a_job() {
	[[ $(tickwheel show w --json) != *'"live":20000,'* ]]
}

# The cancel is stopped part of the way, when it has selected jobs that it has yet to change.
a_job_that_is_put_again_after_its_selection_is_spared() {
	seq -f 'put j%.0f never' 20000 | tickwheel pipe --wheel w || exit
	tickwheel cancel w --state parked &
	await has_lost_a_job
	kill -STOP $!
	seq -f 'put j%.0f 1h' 20000 | tickwheel pipe --wheel w
	kill -CONT $!
	wait $! || exit
	has "$(tickwheel show w --json)" '"jobs_waiting":20000,'
}

a_pause_stops_takes_and_shows_everywhere() {
	fails 1 'No such file' pause w
	tickwheel put w a 0 && tickwheel pause w && tickwheel pause w || exit
	fails 1 'w is paused*tickwheel resume w' take w --timeout 20ms
	fails 0 'w is paused' run w --idle 20ms -- true
	fails 0 'w is paused' list w
	has "$(tickwheel list 2>&1)" 'paused; journalled'
	has "$(tickwheel show w)" $'\npaused '
	has "$(tickwheel metrics w | grep ^tickwheel_jobs_paused)" '} 1'
	tickwheel resume w && tickwheel resume w || exit
	has "$(tickwheel list --json)" '"jobs_paused":0'
	has "$(tickwheel take w --timeout 1m)" 'job a attempt=1 '
}

the_command_is_told_its_deadline_and_its_timeout() {
	# shellcheck disable=SC2016 # The command's shell expands these.
	local tell='echo "$TICKWHEEL_DEADLINE ${TICKWHEEL_TIMEOUT_AT-none}"' start=$EPOCHSECONDS due end

	tickwheel put w a @2020-01-01T00:00:00.9Z
	is "$(TICKWHEEL_TIMEOUT_AT=1 tickwheel run w --count 1 -- sh -c "$tell")" '1577836800 none'
	rm "$TICKWHEEL_DIR/w"
	tickwheel create w --clock boottime && tickwheel put w a now || exit
	read -r due end < <(tickwheel run w --count 1 --timeout 1h -- sh -c "$tell")
	((start - 1 <= due && due <= EPOCHSECONDS)) || fail "due at $due"
	((start <= end - 3600 && end - 3600 <= EPOCHSECONDS)) || fail "ends at $end"
}

the_log_dates_a_schedules_run_in_its_zone() {
	tickwheel create w --clock manual
	tickwheel schedule w a '0 3 * * *' --zone Europe/Berlin && lines 'advance 1d'
	fails 0 'done a attempt=1 count=1 due=1970-01-01T03:00:00+01:00 status=0' \
		run w --count 1 -- true
}

statuses_park_or_snooze_at_once() {
	local log

	lines 'put 1 0' 'put 65 0' 'put 75 0'
	# shellcheck disable=SC2016 # The command's shell expands it.
	log=$(tickwheel run w --count 3 --park-on 64,65 --snooze-on 75 -- \
		sh -c 'exit $TICKWHEEL_NAME' 2>&1)
	has "$log" 'retry 1 attempt=1'
	has "$log" 'parked 65 attempt=1 count=1 status=65 cause=park-on'
	has "$log" 'snoozed 75 attempt=1 count=1 status=75 cause=snooze-on took=* wait=10s'
	has "$(tickwheel list w 65)" 'parked *exit status 65'
	has "$(tickwheel list w 75 --json)" '"left_ns":10000000000,"attempts":0,'
	fails 2 'from 1 to 255' run w --park-on 0 -- true
	fails 2 'in both' run w --park-on 3 --snooze-on 2,3 -- true
	fails 2 '100ms to' run w --snooze-on 3 --snooze-for 0 -- true
	fails 2 'needs --snooze-on' run w --snooze-for 1s -- true
}

was_snoozed() {
	[[ $(tickwheel show w --json) =~ \"jobs_snoozes\":[1-9] ]]
}

# The runner has room for a second command, and must not use it for the same job.
the_runner_outlasts_a_restart_of_the_server() {
	export TICKWHEEL_DIR=$PWD/wheels
	trap 'touch go; kill $server $runner; wait' EXIT
	for signal in TERM KILL; do
		rm -f go starts
		[ "$server" ] || { tickwheel serve & server=$!; }
		await tickwheel put w a now
		tickwheel run w --jobs 2 --count 2 -- \
			sh -c 'echo >>starts; until [ -e go ]; do sleep 0.02; done' 2>log &
		runner=$!
		await test -e starts
		kill -$signal "$server"
		wait "$server"
		tickwheel serve &
		server=$!
		await was_snoozed
		is "$(wc -l <starts)" 1
		tickwheel pause w && touch go && await grep -q ^lost log
		tickwheel move w a now && tickwheel resume w && wait $runner || exit
		has "$(<log)" $'lost a attempt=1 count=1 status=0 cause=server-stopped*\ndone a attempt=1'
	done
}

wheel_cases a_schedule_is_safe_to_repeat_and_to_edit a_refused_schedule_says_why_and_makes_no_wheel \
	the_cure_for_another_clock_works list_shows_dates_schedules_and_the_start_of_the_data \
	list_selects_and_counts a_name_is_taken_as_it_is_or_as_it_is_printed \
	a_bulk_retry_touches_only_what_failed a_bulk_cancel_says_how_many \
	a_bulk_cancel_misses_no_older_job \
	mistakes_in_a_selection_change_nothing a_bulk_change_shares_its_syncs \
	a_job_that_is_put_again_after_its_selection_is_spared \
	a_pause_stops_takes_and_shows_everywhere the_command_is_told_its_deadline_and_its_timeout \
	the_log_dates_a_schedules_run_in_its_zone statuses_park_or_snooze_at_once \
	the_runner_outlasts_a_restart_of_the_server
finish
