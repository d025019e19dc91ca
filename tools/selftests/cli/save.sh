#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock served
# Saving and restoring job wheels.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

SAMPLES=$(realpath "$(dirname "$0")")
WHEEL=$WHEELS/w

jobs_of() {
	tickwheel save "$1" - | sed '1,2d; $d; s/ since=[^ ]*//'
}

again() {
	tickwheel save w saved && rm "$WHEEL" && tickwheel restore w saved || exit
}

# Release 1.2.0 wrote this file.
a_file_of_version_1_is_restored_whole() {
	needs_root
	tickwheel restore w "$SAMPLES/dump-jobs-1.txt" || exit
	is "$(tickwheel save w - | sed '1s/2/1/; s/ since=[^ ]*//; s/ size=.*//')" \
		"$(<"$SAMPLES/dump-jobs-1.txt")"
	is "$(stat -c '%a %u:%g' "$WHEEL")" '640 4242:4343'
	has "$(tickwheel list w --json)" '"name":"stuck",*"state":"parked"'
}

a_file_of_version_2_is_restored_and_saved_as_it_was() {
	needs_root
	tickwheel restore w "$SAMPLES/dump-jobs-2.txt" || exit
	is "$(tickwheel save w - | sort)" "$(sort "$SAMPLES/dump-jobs-2.txt")"
}

the_extremes_that_a_put_accepts_come_back_on_each_clock() {
	local clock

	for clock in monotonic boottime realtime; do
		tickwheel restore w - --clock $clock <<-END || exit
			$(head -n 2 "$SAMPLES/dump-jobs-1.txt")
			job a when=@1970-01-01T00:00:00.000000000Z every=106751d23h47m16.854775807s count=0
			job b when=@2262-04-11T23:47:16.854775806Z attempts=4294967295
			job c when=never every=1ns count=4294967295 next=never
			job d when=@1970-01-01T00:00:00.000000001Z every=1ns count=18446744073709551615
			# end of tickwheel jobs
		END
		again
		has "$(tickwheel save w -)" "wheel clock=$clock "
		is "$(tickwheel list w | awk 'NR > 1 { print $NF, $1 }' | sort | xargs)" \
			'a due b waiting c parked d due'
		rm "$WHEEL"
	done
}

any_name_and_the_most_data_come_back() {
	local name=$' #a\\\n\377=' byte

	for byte in {0..255}; do
		printf -v byte '\\x%02x' "$byte"
		printf "$byte%.0s" {1..16}
	done >data
	# shellcheck disable=SC2016 # for the inner shell
	tickwheel put w "$name" now - <data && again &&
		tickwheel run w --count 1 -- sh -c 'cat >got; printf %s "$TICKWHEEL_NAME" >name' || exit
	cmp data got || exit
	is "$(<name)" "$name"
	is "$(stat -c %a saved)" 600
}

an_owner_is_found_by_name_before_number() {
	needs_root
	sed 's/gid=4343/& user=nobody group=unknown/' "$SAMPLES/dump-jobs-1.txt" | tickwheel restore w -
	is "$(stat -c %u:%g "$WHEEL")" 65534:4343
	has "$(tickwheel save w -)" 'uid=65534 gid=4343 user=nobody'
}

# while_running COMMAND: the job a is running meanwhile.
while_running() {
	tickwheel run w --count 1 -- sh -c "$1" || exit
}

a_running_job_is_saved_as_due_and_a_newer_one_keeps_its_time() {
	tickwheel put w a now old
	while_running 'tickwheel save w alone && tickwheel put w a 1d new && tickwheel save w both &&
		tickwheel cancel w a; tickwheel save w cancelled'
	for file in alone both; do
		tickwheel restore w $file
		[ $file = alone ] || has "$(tickwheel list w)" $' a\n *older job*\nwaiting *24h'
		has "$(tickwheel take w --timeout 1m)" 'job a attempt=1 *data=old'
	done
	has "$(tickwheel list w)" $'NAME\nwaiting *24h *0 * a'
	tickwheel cancel w a && tickwheel restore w cancelled
	is "$(jobs_of w)" ''
}

a_time_of_day_survives_a_boot_with_a_slow_clock() {
	local before

	needs_guest 'it sets the date'
	tickwheel put w a @03:00 && tickwheel save w saved && rm "$WHEEL" || exit
	before=$(grep -o 'job a when=[^ ]*' saved)
	date -s @$((EPOCHSECONDS - 7200)) >/dev/null
	tickwheel restore w saved
	date -s @$((EPOCHSECONDS + 7200)) >/dev/null
	is "$(jobs_of w)" "$before"
}

the_wait_that_max_delay_bounds_goes_on_after_a_restore() {
	tickwheel create w --clock manual
	printf '%s\n' 'advance 1s' 'put a 1h' 'advance 50s' | tickwheel pipe --wheel w && again
	tickwheel put w a 1h --max-delay 1m
	is "$(jobs_of w)" 'job a when=@61s'
}

a_wheel_is_restored_within_limits_that_have_become_stricter() {
	needs_guest 'it changes parameters of the module'
	limits=/sys/module/tickwheel/parameters

	trap 'echo 67108864 >$limits/max_timers; echo 10000 >$limits/min_tick_ns' EXIT
	tickwheel put w a 1h
	echo 1000 >$limits/max_timers && echo 5000000 >$limits/min_tick_ns
	again
	has "$(tickwheel save w -)" 'tick=5ms * max-timers=1000 *job a '
}

jobs_are_not_restored_into_a_strangers_wheel_or_onto_the_wrong_clock() {
	needs_root
	tickwheel create w --mode 666 && chown 1234 "$WHEEL"
	fails 1 'belongs to user 1234' restore w "$SAMPLES/dump-jobs-1.txt"
	chown 0 "$WHEEL"
	fails 1 'exists with other options' restore w "$SAMPLES/dump-jobs-1.txt" --clock monotonic
	fails 1 'need a wheel on a real clock' restore w "$SAMPLES/dump-jobs-1.txt" --clock manual
	is "$(jobs_of w)" ''
}

a_running_periodic_job_is_saved_once_with_its_phase() {
	tickwheel put w a @2001-01-01T00:00Z --every 73048d
	while_running 'tickwheel save w saved'
	rm "$WHEEL" && tickwheel restore w saved
	has "$(tickwheel take w --timeout 1m)" 'job a attempt=1 count=1 '
	has "$(jobs_of w)" 'job a when=@2201-01-01T00:00:00.000000000Z every=73048d count=0 '
}

# The job's next period is the last of a batch, and the save then waits for its reader.
a_periodic_run_that_fails_during_a_save_is_not_lost() {
	local saving

	seq 63 | sed "s/.*/put & 1d data $(printf %04000d 0)/" | tickwheel pipe --wheel w
	tickwheel put w a now --every 1d
	coproc JOBS { tickwheel pipe --wheel w; }
	echo take >&"${JOBS[1]}" && read -r -u "${JOBS[0]}"
	exec {saving}< <(tickwheel save w -)
	read -r -u "$saving"
	printf 'retry a 1m\nsync failed\n' >&"${JOBS[1]}" && read -r -u "${JOBS[0]}"
	has "$(grep '^job a ' <&"$saving")" ' attempts=1 every=1d count=1 '
	echo quit >&"${JOBS[1]}"
	wait
}

restoring_undoes_no_newer_put_and_doubles_no_run() {
	tickwheel put w a now && tickwheel put w b 1h old && tickwheel save w saved || exit
	tickwheel put w b never new && chmod 606 "$WHEEL"
	while_running 'tickwheel restore w saved && tickwheel restore w saved 2>said'
	has "$(<said)" 'w already had 2 of the 2 names'
	is "$(jobs_of w)" $'job b when=never size=3\ndata new'
	is "$(stat -c %a "$WHEEL")" 606
}

jobs_from_before_the_boot_keep_their_order_count_and_phase() {
	tickwheel restore w - <<-END || exit
		# tickwheel dump version 1, clock monotonic
		add third @2003-01-01T00:00Z
		add first @2001-01-01T00:00Z every 73048d
		add second @2002-01-01T00:00Z
		# end of tickwheel dump
	END
	has "$(tickwheel take w --timeout 1m)" 'job first attempt=1 count=1 '
	has "$(tickwheel take w --timeout 1m)" 'job second '
	has "$(tickwheel take w --timeout 1m)" 'job third '
	has "$(jobs_of w)" 'job first when=@2201-01-01T00:00:00.000000000Z '
}

dumps_of_pipe_are_restored() {
	tickwheel restore w "$SAMPLES/dump-version-1.txt" || exit
	is "$(jobs_of w | grep -c '^job ')" 7
	has "$(jobs_of w)" 'job thé when=@2201-05-04T07:00:00.000000000Z every=1d2h3m4.000000005s'
	fails 1 'need a wheel on the manual clock' restore w "$SAMPLES/dump-1.1.0-manual.txt"
	rm "$WHEEL"
	tickwheel restore w "$SAMPLES/dump-1.1.0-manual.txt" && again
	has "$(tickwheel save w -)" 'clock=manual*now=1.5s*job wipe when=@2001.5s'
}

a_full_wheel_takes_the_earliest_and_says_so() {
	tickwheel create w --max-timers 1
	fails 1 'wheel is full*1 of 4 jobs are restored' restore w "$SAMPLES/dump-jobs-1.txt"
	has "$(jobs_of w)" 'job retried '
}

a_full_disk_leaves_the_old_file() {
	needs_guest 'it mounts'
	mkdir disk && mount -t tmpfs -o size=4k tmpfs disk || exit
	trap 'umount disk' EXIT
	tickwheel put w a 1h && tickwheel save w disk/saved && cp disk/saved old || exit
	tickwheel put w b 1h
	fails 1 'cannot write disk/saved: No space' save w disk/saved
	cmp old disk/saved || exit
	is "$(ls -A disk)" saved
	! tickwheel save w - >/dev/full
}

wheel_cases a_file_of_version_1_is_restored_whole \
	a_file_of_version_2_is_restored_and_saved_as_it_was \
	the_extremes_that_a_put_accepts_come_back_on_each_clock \
	any_name_and_the_most_data_come_back \
	an_owner_is_found_by_name_before_number \
	a_running_job_is_saved_as_due_and_a_newer_one_keeps_its_time \
	a_time_of_day_survives_a_boot_with_a_slow_clock \
	the_wait_that_max_delay_bounds_goes_on_after_a_restore \
	a_wheel_is_restored_within_limits_that_have_become_stricter \
	jobs_are_not_restored_into_a_strangers_wheel_or_onto_the_wrong_clock \
	a_running_periodic_job_is_saved_once_with_its_phase \
	a_periodic_run_that_fails_during_a_save_is_not_lost \
	restoring_undoes_no_newer_put_and_doubles_no_run \
	jobs_from_before_the_boot_keep_their_order_count_and_phase \
	dumps_of_pipe_are_restored \
	a_full_wheel_takes_the_earliest_and_says_so \
	a_full_disk_leaves_the_old_file
finish
