#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: served stock
# The shell recipes of the README and jobs.md, from their own text, on wheels with the manual clock.
#
# Each recipe must keep its promise through three kinds of trouble:
#	failure		the command fails
#	kill		the workers are killed, and started again
#	redeploy	the workers are asked to stop, and new ones are started
# The trouble strikes after each step and during runs. A new worker repeats its start-up lines.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

pages=$(realpath "$(dirname "$0")/recipes.md")

# recipe HEADING WHEEL...: its lines are then ${lines[@]}. Its jobs are on the first wheel.
recipe() {
	mapfile -t lines < <(sed -n "/^#* $1\$/,/^\`\`\`\$/p" "$pages" | sed '1,/^```.*sh$/d; $d')
	((${#lines[@]})) || fail "no recipe under '$1'"
	wheels=("${@:2}") workers=() crew=1
	for wheel in "${wheels[@]}"; do
		tickwheel create "$wheel" --clock manual || exit
	done
	trap 'signal KILL; wait; cd "${TICKWHEEL_DIR:-/run/tickwheel}" && rm "${wheels[@]}"' EXIT
	: >runs
	: >starts
	mkfifo gate silence
}

# This spares await a process for each wait, which is slow in an emulated guest.
sleep() {
	read -rt "$1" <>silence || true
}

# stub NAME: a command that adds a line to ./starts, and to ./runs if it succeeds. It fails
# while ./broken exists. If it finds ./hold, it waits to be told its status through ./gate.
stub() {
	cat >"$1" <<-'END'
		#!/bin/sh
		read -r data
		echo "$data" >>starts
		status=0
		[ ! -e broken ] || status=1
		[ ! -e hold ] || { rm hold; read -r status <gate; }
		[ "$status" = 0 ] && echo "$TICKWHEEL_NAME $TICKWHEEL_COUNT $data" >>runs
	END
	chmod +x "$1"
}

# line NUMBER
line() {
	eval "${lines[$1]}"
}

# worker COMMAND: starts it in a process group of its own.
worker() {
	eval "exec setsid $1" &
	workers+=($!)
	await kill -0 -- -$!
}

signal() {
	((!${#workers[@]})) || kill "-$1" -- "${workers[@]/#/-}"
}

# deploy: starts $crew workers, each by the lines numbered ${startup[@]}. The last is the worker.
deploy() {
	local i number

	workers=()
	for ((i = 0; i < crew; i++)); do
		for number in "${startup[@]::${#startup[@]}-1}"; do
			line "$number" || exit
		done
		worker "${lines[startup[-1]]}"
	done
}

# upset: the trouble, while no command is running.
upset() {
	case $trouble in
	failure) return ;;
	kill) signal KILL ;;
	redeploy) signal TERM ;;
	esac
	wait "${workers[@]}" 2>/dev/null
	deploy
}

# upset_run: the trouble, while a command is held. Only a failure leaves its job to do later.
upset_run() {
	local old=("${workers[@]}")

	case $trouble in
	failure) echo 1 >gate ;;
	kill) upset ;;
	redeploy) signal TERM && deploy && echo 0 >gate && wait "${old[@]}" ;;
	esac
	await settled
}

# The workers have nothing left to do at this time.
settled() {
	! [[ $(tickwheel list "${wheels[0]}") =~ $'\n'(due|running) ]]
}

# The first wheel moves last, or a worker could take a job while another wheel was still behind.
advance() {
	for wheel in "${wheels[@]:1}" "${wheels[0]}"; do
		tickwheel pipe --wheel "$wheel" <<<"advance $1" || exit
	done
}

# holding COMMAND...: the command lets a run begin, and that run is held.
holding() {
	: >hold
	"$@"
	await test ! -e hold
}

# has_lines FILE COUNT
has_lines() {
	local all

	mapfile all <"$1"
	((${#all[@]} == $2)) || fail "at lines ${BASH_LINENO[*]::3}: not $2 $1, but: ${all[*]}"
}

step() {
	line "$1"
	upset
}

# expect DURATION COUNT [FILE]: by then, so many runs have succeeded, or are in FILE.
expect() {
	advance "$1"
	await settled
	has_lines "${3:-runs}" "$2"
}

# This is expect, followed by the trouble. A case's last step has no use for new workers.
after() {
	expect "$@"
	upset
}

the_readme_runs_a_job_when_it_is_due() {
	recipe 'Jobs that outlive your process' mail
	# The lines before these two build and start a server. This worker must outlast a failure.
	lines=("${lines[-2]}" "${lines[-1]/ --count 1/}")
	stub cat
	PATH=$PWD:$PATH
	startup=(1)
	deploy
	step 0
	after 2s 0
	holding advance 1s
	upset_run
	expect 2s 1
	is "$(<runs)" 'basket-42 1 your basket is waiting'
}

a_debounce_runs_after_a_pause_or_its_longest_delay() {
	recipe Debounce index
	stub reindex
	startup=(1)
	deploy
	step 0
	after 4s 0
	step 0
	after 4s 0
	holding advance 1s
	line 0
	upset_run
	after 4s 1
	# That edit came during the run. From it on, the edits never pause for five seconds.
	for _ in {1..13}; do
		line 0
		advance 4s
	done
	step 0
	after 3s 1
	expect 1s 2
}

each_event_is_delivered_or_parked_until_a_retry() {
	local listing

	recipe 'Retry with back-off' hooks
	stub deliver
	startup=(1)
	deploy
	holding line 0
	line 0
	upset_run
	after 15s 2

	: >broken
	: >starts
	line 0
	after 0s 1 starts
	after 9s 1 starts
	after 6s 2 starts
	after 19s 2 starts
	after 11s 3 starts
	after 39s 3 starts
	after 21s 4 starts
	after 1d 4 starts
	listing=$(tickwheel list hooks)
	has "$listing" "parked *${name:?}*"
	has "$listing" 'exit status 1'

	rm broken
	holding line 2
	upset_run
	expect 15s 3
	is "$(tail -n 1 runs)" "$name"' 1 {"order":42,"paid":true}'
}

a_periodic_task_runs_once_among_its_workers_and_can_be_edited() {
	recipe 'One periodic task across workers' chores
	stub tidy
	startup=(0 1) crew=2
	deploy
	after 40m 0
	holding advance 20m
	upset_run
	after 2s 1
	after 59m57s 1
	after 1s 2
	after 3h 3
	is "$(tail -n 1 runs)" 'tidy 3 '

	lines[0]=${lines[0]//1h/10m}
	trouble=redeploy upset
	after 9m 3
	after 1m 4
	expect 10m 5
}

a_dead_mans_switch_rings_whenever_the_backups_stop() {
	recipe "Dead man's switch" alarms
	stub alert
	printf '#!/bin/sh\n[ ! -e full ]\n' >backup && chmod +x backup
	startup=(1 2)
	deploy
	: >full
	step 0
	after 24h 0
	holding advance 1h

	# A backup succeeds at last, while the alarm is ringing.
	rm full
	line 0
	upset_run
	after 2s 1
	after 24h59m57s 1
	after 1s 2

	step 0
	after 24h 2
	step 0
	after 24h 2
	expect 1h 3
	is "$(uniq runs)" 'backup 1 no backup for 25 hours'
}

# Each half second starts exactly one call. Three of the calls meet trouble, and are repeated.
a_rate_limit_holds_thirty_jobs_to_two_a_second_and_parks_none() {
	local calls=0 i

	recipe 'Rate limit' calls permits
	stub call
	printf '%s\n' "${lines[@]:2}" >worker
	lines[2]='bash worker'
	startup=(1 2)
	# The recipe's own line adds one job, and a single process adds the other 29.
	line 0 >/dev/null || exit
	printf 'add now data /users/%d\n' {1..29} | tickwheel pipe --wheel calls >/dev/null || exit
	deploy
	await settled
	has_lines starts $((++calls))
	expect 500ms $((++calls)) starts

	# Each snooze costs a process, so most jobs now sit out the rounds that they would lose.
	i=0
	for name in $(tickwheel list calls --json | cut -d '"' -f 4 | tail -n +2); do
		echo "move $name $((++i < 23 ? i * 500 : 11500))ms"
	done | tickwheel pipe --wheel calls || exit
	while ((calls < 25)); do
		expect 500ms $((++calls)) starts
	done
	[[ $(tickwheel list calls --json) != *'"attempts":'[1-9]* ]] || fail 'a snooze used an attempt'
	for trouble in failure kill redeploy; do
		holding advance 500ms
		if [[ $trouble = failure ]]; then echo 1 >gate; else upset; fi
		await settled
		has_lines starts $((++calls))
		after 500ms $((++calls)) starts
	done

	# A redeploy that edits the limit takes effect at once.
	lines[1]=${lines[1]/500ms/2s}
	upset
	after 500ms $((++calls)) starts
	after 1s $calls starts
	expect 1s $((++calls)) starts
	is "$(sort -u runs | wc -l),$(tickwheel list calls --json)" 30,
	has_lines runs 30
}

for trouble in failure kill redeploy; do
	for promise in the_readme_runs_a_job_when_it_is_due \
		a_debounce_runs_after_a_pause_or_its_longest_delay \
		each_event_is_delivered_or_parked_until_a_retry \
		a_periodic_task_runs_once_among_its_workers_and_can_be_edited \
		a_dead_mans_switch_rings_whenever_the_backups_stop; do
		eval "${promise}_despite_a_$trouble() { $promise; }"
		wheel_cases "${promise}_despite_a_$trouble"
	done
done
wheel_cases a_rate_limit_holds_thirty_jobs_to_two_a_second_and_parks_none
finish
