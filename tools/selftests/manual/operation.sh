#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: served
# needs: jq python3
# These tests run the commands of the runbook, the moves from other tools, the schedule and the
# outbox, from the manual's own text.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

docs=$PWD/docs

# block PAGE HEADING [LANGUAGE] prints the first such code block after the heading.
block() {
	sed -n "/^#* $2\$/,\$p" "$docs/$1.md" | sed "1,/^\`\`\`${3-sh}\$/d" | sed '/^```$/,$d' | grep .
}

# recipe PAGE HEADING puts the lines of that block in ${lines[@]}.
recipe() {
	mapfile -t lines < <(block "$@")
	((${#lines[@]})) || fail "no recipe under '$2'"
}

# line NUMBER... runs those lines of the recipe.
line() {
	local number

	for number; do
		eval "${lines[number]}" || fail "failed: ${lines[number]}"
	done
}

# work COUNT runs the recipe's last line, which is a runner, for that many jobs.
work() {
	eval "timeout 60 ${lines[-1]/ -- / --count $1 -- }" || fail "failed: ${lines[-1]}"
}

# stub NAME [CODE] makes a command that notes its run in ./runs, and then runs CODE.
stub() {
	# shellcheck disable=SC2016 # The stub expands these.
	printf '#!/bin/sh\necho $0 "$@" $TICKWHEEL_COUNT >>runs\n%s\n' "${2-}" >"$1"
	chmod +x "$1"
}

# wheel NAME OPTION... makes a wheel that lasts as long as the case.
wheel() {
	tickwheel create "$@" || exit
	made=$WHEELS/$1
	trap 'rm -f "$made"' EXIT
}

send() {
	printf '%s\n' "${@:2}" | tickwheel pipe --wheel "$1" >/dev/null || exit
}

names() {
	tickwheel list "$@" --json 2>/dev/null | jq -r .name | sort | paste -sd ' '
}

# The manual clock starts on a Thursday, so its first five days have three weekdays.
a_schedule_catches_up_in_one_run() {
	wheel chores --clock manual
	recipe schedules Schedules
	stub report
	line 0
	send chores 'advance 5d'
	line 0
	work 1
	is "$(<runs)" './report 3'
}

a_crontab_moves() {
	export TZ=UTC
	wheel chores --clock manual
	recipe moving-jobs 'From cron'
	stub report
	stub tidy
	line 0 1
	send chores 'advance 2h'
	line 0 1
	work 2
	is "$(sort runs)" $'./report --daily 1\n./tidy 2'
}

at_moves() {
	export TZ=UTC
	wheel later
	recipe moving-jobs 'From at'
	stub remind
	line 0
	has "$(line 1)" "T15:00:00+00:00 ./remind?x0a ${name:?}"
	line 2 3
	is "$(names later)" ''
	line 0
	tickwheel move later "$name" now
	work 1
	is "$(<runs)" './remind 1'
}

a_queue_of_sidekiq_or_rq_moves() {
	wheel mail --clock manual
	recipe moving-jobs 'From Sidekiq or RQ'
	stub send-mail 'grep -q 42 && exit 65; exit 1'
	line 0 1
	has "$(work 1 2>&1)" 'parked * attempt=1 '
	send mail 'advance 5m'
	for attempt in 1 2 3; do
		has "$(work 1 2>&1)" "retry * attempt=$attempt "
		send mail 'advance 10m'
	done
	has "$(work 1 2>&1)" 'parked * attempt=4 '
	is "$(tickwheel retry mail --state parked)" 'retried 2 jobs'
}

the_runbook_mends_an_outage() {
	wheel mail --clock manual
	send mail 'put a 0' take 'retry a never reason refused' 'put b 0' take \
		'retry b 1h reason refused' 'put test-1 0' take 'retry test-1 never reason typo' \
		'put tomorrow 1d' 'put hourly 1h every 1h'
	recipe runbook 'Find what fails, and why'
	has "$(line 0)" $' b\n*ago: refused*ago: typo'
	is "$(line 1 | xargs)" '2 refused 1 typo'

	recipe runbook Pause
	line 0 1
	recipe runbook 'Retry all'
	line 0 1
	fails 1 'is paused' take mail --timeout 0
	line 2
	is "$(tickwheel run mail --idle 0 -- printenv TICKWHEEL_NAME 2>/dev/null | sort | xargs)" 'a b'

	recipe runbook 'Back up'
	tickwheel pause mail
	line 0
	rm "$WHEELS/mail"
	recipe runbook Restore
	line 0
	is "$(names mail)" 'hourly tomorrow'
	fails 0 'is paused' list mail
	tickwheel resume mail
	fails 0 'goes on running' restore mail mail.jobs
	fails 1 'is a wheel' save mail "$WHEELS/mail"
	is "$(names mail)" 'hourly tomorrow'
}

sql() {
	python3 -c 'import sqlite3, sys; sqlite3.connect("shop.db").executescript(sys.argv[1])' "$1"
}

# The relay runs with a command that puts the job and then fails, as if the relay had died there.
the_outbox_loses_no_job_and_invents_none() {
	local order relay

	wheel mail
	order=$(block jobs 'An outbox' sql) && relay=$(block jobs 'An outbox' python) || exit
	sql 'CREATE TABLE orders (id INTEGER PRIMARY KEY)'
	sql "${order/COMMIT/ROLLBACK}" && python3 -c "$relay" || exit
	is "$(names mail)" ''

	sql "$order" || exit
	stub tickwheel "$(command -v tickwheel) \"\$@\"; exit 1"
	PATH=$PWD:$PATH python3 -c "$relay" && fail 'the relay ignored a failed put'
	python3 -c "$relay" && sql "${order//42/43}" && python3 -c "$relay" || exit
	is "$(tickwheel run mail --count 2 -- awk 1 2>/dev/null)" $'confirm order 42\nconfirm order 43'
	python3 -c "$relay"
	is "$(names mail)" ''
}

wheel_cases a_schedule_catches_up_in_one_run a_crontab_moves at_moves \
	a_queue_of_sidekiq_or_rq_moves the_runbook_mends_an_outage \
	the_outbox_loses_no_job_and_invents_none
finish
