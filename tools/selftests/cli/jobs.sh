#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock served
# The verbs that put, take and look at jobs.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

a_job_is_put_replaced_and_taken_once() {
	tickwheel put w 'a b' 1h old && tickwheel put w 'a b' 10ms 'new one' || exit
	tickwheel put w 'a b' 1h newer --if-new || exit
	has "$(tickwheel take w)" 'job a?x20b attempt=1 count=1 deadline=*s data=new one'
	fails 1 'no job was due within 10ms' take w --timeout 10ms

	tickwheel put w late 10ms && tickwheel put w late 1h --max-delay 20ms -- -x || exit
	has "$(tickwheel take w --json --timeout 1m)" '"name":"late",*"data":"-x"}'
}

a_date_is_read_on_the_wheels_clock_however_old() {
	tickwheel put w a '@2131-01-01 00:00Z' || exit
	has "$(tickwheel list w --json)" '"deadline_ns":5080665600000000000,'
	rm "$WHEELS/w"
	tickwheel create w --clock monotonic
	fails 1 'over 30 years ahead*real-time clock' put w a '@2131-01-01 00:00Z'
	tickwheel put w a "@$(date -u -d @$((EPOCHSECONDS - 1000 * 86400 - 3600)) +%FT%TZ)" --every 1d
	has "$(tickwheel take w --timeout 1m)" 'job a attempt=1 count=1001 '
	has "$(tickwheel list w)" 'waiting *2[23]*h '
}

a_job_that_cannot_be_printed_loses_nothing() {
	tickwheel put w a now
	tickwheel take w >/dev/full && fail 'it succeeded'
	has "$(tickwheel take w --timeout 1m)" 'job a attempt=1 '
}

a_mistaken_time_makes_no_wheel() {
	fails 2 'write @03:00' put w a @0300
	fails 2 'for a Unix time, write @' add w 1798200000
	fails 2 "'1h 30m' reads as one time" put w a 1h 30m
	[ ! -e "$WHEELS/w" ] || fail 'it made the wheel'
	tickwheel put w a 1h -- 30m || exit
	fails 1 'before the year 2000' move w a @1999-01-01T00:00Z
}

add_prints_a_name_that_the_other_verbs_take() {
	local first second

	first=$(tickwheel add w 1h one) && second=$(echo -n two | tickwheel add w 1h -) || exit
	tickwheel move w "$second" now && tickwheel cancel w "$first" || exit
	has "$(tickwheel take w --timeout 1m)" "job $second attempt=1 *data=two"
}

cancel_move_and_retry_say_when_there_is_nothing_to_do() {
	fails 1 'No such file*put or create makes one' cancel w a
	tickwheel put w a 1h
	fails 1 "cannot retry 'a': it is not parked or backing off" retry w a
	tickwheel cancel w a || exit
	fails 1 'no such job' cancel w a
	fails 1 'no such job' retry w a
	fails 1 'no such job' move w a now
}

retry_runs_a_daily_job_now_and_keeps_its_period_and_data() {
	tickwheel put w a @2131-01-01T03:00Z --every 1d report && tickwheel retry w a || exit
	has "$(tickwheel take w --timeout 1m)" 'job a *data=report'
	has "$(tickwheel list w --json)" '"deadline_ns":5080676400000000000,*"interval_ns":86400000000000'
}

deadline() {
	tickwheel list w --json | grep -o '"deadline_ns":[0-9]*'
}

a_redeploy_keeps_a_weekly_jobs_day_unless_it_changes_the_time_or_the_period() {
	local before clock

	for clock in realtime boottime; do
		tickwheel create w --clock $clock
		tickwheel put w a "@$(date -u -d @$((EPOCHSECONDS + 3 * 86400)) +%F)T03:00Z" --every 7d
		before=$(deadline)
		tickwheel put w a @03:00Z --every 7d --if-new edited
		is "$(deadline)" "$before"
		has "$(tickwheel list w --json)" '"data":"edited"'
		tickwheel put w a @04:00Z --every 7d --if-new
		[ "$(deadline)" != "$before" ] || fail 'the time was ignored'
		tickwheel put w a now --every 1m --if-new
		has "$(tickwheel list w)" $'\ndue * 1m '
		rm "$WHEELS/w"
	done
}

a_wheel_is_made_private_unless_the_umask_shares_it() {
	local pair

	for pair in 022,600 002,660 007,660 077,600; do
		(umask "${pair%,*}" && tickwheel put w a 1h secret && tickwheel create v)
		is "$(stat -c %a "$WHEELS"/[vw] | uniq)" "${pair#*,}"
		rm "$WHEELS"/[vw]
	done
}

create_sets_the_options_once_and_fails_if_they_differ() {
	needs_root
	umask 077
	tickwheel create w --mode 664 --group 321 --tick 5ms --clock boottime || exit
	is "$(stat -c %a,%g "$WHEELS/w")" 664,321
	is "$(tickwheel create w --mode 664 --tick 5ms 2>&1)" ''
	fails 1 "exists with mode 664*chmod 600 $WHEELS/w" create w --mode 600
	fails 1 'exists with group 321*chgrp 0 *chmod 660' create w --group 0
	fails 1 'exists with mode 664*chmod 660' create w --group 321
	fails 1 'exists with other options' create w --tick 1s
	fails 1 'exists with other options' create w --clock monotonic
	has "$(tickwheel show w)" 'clock    boottime, tick 5ms'
	chown 4242 "$WHEELS/w"
	fails 1 'belongs to user 4242' create w
}

a_failed_set_up_leaves_no_file() {
	needs_guest 'it changes a parameter of the module'
	limit=/sys/module/tickwheel/parameters/min_tick_ns

	trap 'echo 10000 >$limit' EXIT
	echo 1000000 >$limit
	fails 1 'min_tick_ns' create w --tick 10us
	[ ! -e "$WHEELS/w" ] || fail 'it left the wheel'
}

# One job in each state, and a pipe that has the run.
fill() {
	coproc { exec tickwheel pipe --wheel w --clock manual 2>/dev/null; }
	printf '%s\n' 'put p 0' take 'retry p never' 'put r 0' take 'put \x1b[2J 1s data x' \
		'put e 1m every 1h' 'advance 3s' 'sync s' >&"${COPROC[1]}"
	grep -q '^sync' <&"${COPROC[0]}"
}

list_has_a_row_for_each_job() {
	fill
	is "$(tickwheel list w | tr -s ' ')" "STATE LEFT ATTEMPTS EVERY RUNNER DATE DATA NAME
running -3s 1 - $COPROC_PID tickwheel - - r
due -2s 0 - - - x \\x1b[2J
waiting 57s 0 1h - - - e
parked - 1 - - - - p
 failed 3s ago: no reason was recorded"
	has "$(tickwheel list w --json)" \
		'"state":"due","deadline_ns":1000000000,"left_ns":-2000000000,*"data":"x"}'
}

a_wheel_is_paused_mended_and_emptied() {
	tickwheel schedule w a @yearly --zone UTC && tickwheel put w 'b c' never || exit
	tickwheel pause w && has "$(tickwheel retry w --all)" 'retried 1 job; 1 left alone'
	fails 1 'w is paused' take w --timeout 20ms
	has "$(tickwheel metrics w | grep ^tickwheel_jobs_paused)" '} 1'
	tickwheel resume w && has "$(tickwheel take w --timeout 1m)" 'job b?x20c '
	has "$(tickwheel list w)" '-01-01T00:00:00+00:00 * a*schedule: @yearly UTC'
	is "$(tickwheel cancel w --all)" 'cancelled 1 job'
}

a_daily_job_that_gives_up_shows_in_list_and_metrics() {
	tickwheel put w a now --every 1d
	tickwheel run w --max-attempts 1 --count 1 -- sh -c 'exit 3' 2>/dev/null
	has "$(tickwheel list w)" $'waiting * a\n        failed * ago: exit status 3'
	has "$(tickwheel list w --json)" '"cause":"asked","reason":"exit status 3",'
	has "$(tickwheel metrics w)" $'\ntickwheel_jobs_failing{*"} 1\n*jobs_skipped_total{*"} 1\n'
}

show_and_metrics_count_the_jobs() {
	local out holder labels='{name="w",command="",wheel="[0-9]*"'

	fill
	holder="$COPROC_PID:3 tickwheel"
	[ "${TW_HOME:-}" != served ] || holder='tickwheel serve'
	out=$(LC_ALL=C tickwheel show w)
	has "$out" "held by $holder"$'\n'"file     $WHEELS/w"$'\n'
	has "$out" 'backlog  due 1, the oldest for 2s'
	has "$out" 'running        1 |#*< 10s         0 |?   < 1m          1 |#'
	has "$(tickwheel show w --json)" '"jobs_parked":1,*"below_ns":60000000000,"jobs":1}'
	out=$(tickwheel metrics)
	for sample in "due$labels} 1" "oldest_due_seconds$labels} 2" "parked$labels} 1" \
		"oldest_run_seconds$labels} 3" "running$labels} 1" \
		"waiting$labels} 1" "retried_total$labels,cause=\"asked\"} 1"; do
		grep -qx "tickwheel_jobs_$sample" <<<"$out" || fail "no $sample in $out"
	done
}

a_wheel_that_nobody_holds_is_seen_once_by_its_whole_name() {
	local name=a-name-that-is-longer-than-thirty-one-bytes

	needs_guest 'it mounts'
	mkdir one two
	: >alone
	mount -t tickwheel none one && mount --bind one two || exit
	trap 'umount one two' EXIT
	tickwheel put one/$name a 10ms
	sleep 0.1
	has "$(tickwheel list)" $' 1 * 1 *s -\n       jobs '"$PWD/one/$name"
	is "$(tickwheel list --json | grep -c "\"holders\":\[\].*\"name\":\"$name\"")" 1
	has "$(tickwheel metrics two/$name)" "tickwheel_jobs_due{name=\"$name\",*\"} 1"

	mount --bind one/$name alone && umount one two || exit
	trap 'umount alone' EXIT
	has "$(tickwheel list)" "jobs $PWD/alone"
}

a_full_wheel_and_a_full_mount_are_told_apart() {
	needs_guest 'it mounts'
	tickwheel create w --max-timers 1 && tickwheel put w a 1h || exit
	fails 1 'the wheel is full*--max-timers' put w b 1h
	mkdir small && mount -t tickwheel -o size=200k,nr_inodes=2 none small || exit
	trap 'umount small' EXIT
	printf 'put %s 1h data %04000d\n' {1..200} >lines
	fails 1 'file system is full*size=' pipe --wheel small/w lines
	tickwheel create small/v 2>/dev/null
	fails 1 'No space left*nr_inodes=' create small/x
}

send_mail() {
	echo "$1" >>sent
	[ "$1" != last ] || exit
}

the_manuals_worker_finishes_its_jobs() {
	trap 'rm "$WHEELS/mail"' EXIT
	tickwheel put mail a 0 'one two' && tickwheel put mail b 10ms last || exit
	(manuals_worker)
	is "$(<sent)" $'one two\nlast'
	is "$(tickwheel list mail --json | cut -d '"' -f 4)" b
}

manuals_worker() {
coproc JOBS { tickwheel pipe --wheel mail; }
while echo take >&"${JOBS[1]}" && read -r event name _ _ _ data <&"${JOBS[0]}" && [ "$event" = job ]; do
	if send_mail "${data#data=}"; then
		echo "done $name"
	else
		echo "fail $name reason the mail was not sent"
	fi >&"${JOBS[1]}"
done
}

wheel_cases a_job_is_put_replaced_and_taken_once \
	a_date_is_read_on_the_wheels_clock_however_old \
	a_job_that_cannot_be_printed_loses_nothing \
	a_mistaken_time_makes_no_wheel \
	add_prints_a_name_that_the_other_verbs_take \
	cancel_move_and_retry_say_when_there_is_nothing_to_do \
	retry_runs_a_daily_job_now_and_keeps_its_period_and_data \
	a_redeploy_keeps_a_weekly_jobs_day_unless_it_changes_the_time_or_the_period \
	a_wheel_is_made_private_unless_the_umask_shares_it \
	create_sets_the_options_once_and_fails_if_they_differ \
	a_failed_set_up_leaves_no_file \
	list_has_a_row_for_each_job \
	a_daily_job_that_gives_up_shows_in_list_and_metrics \
	show_and_metrics_count_the_jobs \
	a_wheel_that_nobody_holds_is_seen_once_by_its_whole_name \
	a_full_wheel_and_a_full_mount_are_told_apart \
	the_manuals_worker_finishes_its_jobs \
	a_wheel_is_paused_mended_and_emptied
finish
