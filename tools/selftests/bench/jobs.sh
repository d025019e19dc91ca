#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# These tests check that the benchmark of jobs does the work that it reports. They boot a guest that
# has beanstalkd, Redis and a disk.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# shellcheck disable=SC2016 # the guest expands it
output=$(tools/bench/jobs/guest -t 240 -- 'for queue in tickwheel beanstalkd redis; do
	tickwheel-bench-jobs $queue 5000 300 || exit; done
	echo durable
	for queue in sqlite sqlite-relaxed beanstalkd redis; do
	tickwheel-bench-jobs $queue 100 100 /disk jobs puts || exit; done
	tickwheel-bench-jobs sqlite 100 100 /disk unsynced &&
	tickwheel-bench-jobs tickwheel 20000 1000 /disk replay jobs puts unsynced compaction &&
	tickwheel-bench-jobs beanstalkd-relaxed 100 100 /disk cost &&
	tickwheel-bench-jobs served 100 100 /disk puts cost lazy-cost crowd &&
	echo left: $(ls /disk)' </dev/null)
status=$?
records=$(sed '/^durable$/q' <<<"$output")
durable=$(sed '1,/^durable$/d' <<<"$output")

# counts QUEUE prints each record of QUEUE as WORKLOAD/BATCH:JOBS:LEFT. LEFT is the queue's own
# count of the jobs that remain.
counts() {
	awk -F '[{}":,]+' -v queue="$1" '$5 == queue { print $3 "/" $9 ":" $11 ":" $13 }' <<<"$records" |
		xargs
}

# within WORKLOAD QUEUE LEAST MOST succeeds if there are such records, and all are in that range.
within() {
	grep "\"$1\".*\"$2\"" <<<"$records" | awk -F '[{}":,]+' -v least="$3" -v most="$4" '
		{ print; bad += $15 < least || $15 > most } END { exit bad || !NR }'
}

# field NAME PATTERN prints that field of each durable record that matches, as a whole number.
field() {
	sed -n "/$2/s/.*\"$1\":\([0-9]*\).*/\1/p" <<<"$durable"
}

# A request takes the disk 0.5 ms, so a process that waits for it makes under 2,000 calls a second.
every_queue_waits_for_the_disk() {
	field per_s '"processes":1\.' |
		awk '{ print; bad += $1 < 1 || $1 >= 2000 } END { exit bad || NR != 11 }'
}

# A job has 78 bytes.
the_journal_writes_each_job_of_the_written_workload() {
	[ "$(field bytes_per_job '"written".*"tickwheel"')" -ge 78 ]
}

the_store_shrinks_during_the_compaction_workload() {
	[ "$(field store_mb '"compaction"')" -lt "$(field peak_store_mb '"compaction"')" ] &&
		[ "$(field store_mb '"flood"')" -lt "$(field peak_store_mb '"flood"')" ]
}

# cost WORKLOAD TAKERS prints the thousands of instructions that the client and the server took for a
# call, beside so many workers.
cost() {
	field cpu_us "\"$1\".*\"served\".*\"takers\":$2\\."
}

# A mere walk of the workers would add a tenth to a put for later. What a due job costs depends on
# whether it is finished before it is written, but waking them all would cost far more.
a_thousand_blocked_workers_add_nothing_to_a_served_put() {
	grep crowd <<<"$durable"
	[ "$(cost crowd-put 1000)" -le $(($(cost crowd-put 1) * 21 / 20)) ] &&
		[ "$(cost crowd-job 1000)" -le $(($(cost crowd-job 1) * 2)) ]
}

only_the_synced_costs_include_a_wait_for_the_disk() {
	[ "$(field wall_us '"one-put".*"served"')" -ge 500 ] &&
		[ "$(field wall_us '"unsynced-put".*"served"')" -lt 500 ] &&
		[ "$(field wall_us '"one-put".*"beanstalkd-relaxed"')" -lt 500 ]
}

refused() {
	"$TICKWHEEL_BUILD/bin/tickwheel-bench-jobs" "$@"
	[ $? = 2 ]
}

the_benchmark_refuses_bad_arguments() {
	refused && refused cron 100 100 && refused redis 100k 100 && refused redis 100 150 &&
		refused redis -100 100 && refused redis 20000000 100 && refused sqlite 100 100 &&
		refused redis 100 100 /tmp && refused redis 100 100 /tmp puts naps &&
		refused redis 100 100 /tmp unsynced && refused sqlite 100 100 /tmp replay &&
		refused served 100 100 && refused beanstalkd 100 100 /tmp lazy-cost
}

filled=memory/1:5000:5000
cycles='cycle/1:300:5000 cycle/100:300:5000 delayed/1:300:5000 delayed/100:300:5000'
puts='put/1:300:5300 put/100:300:5600'

expect 'every queue gives back each job that was put, in order' 0 "$status"
expect "a wheel holds as many jobs as the benchmark left in it" \
	"$filled cycle/1:300:5000 delayed/1:300:5000 failover/1:3:5000 herd/1:3:5000 put/1:300:5300" \
	"$(counts tickwheel)"
expect "beanstalkd holds as many jobs as the benchmark left in it" \
	"$filled $cycles failover/1:3:5000 $puts" "$(counts beanstalkd)"
expect "Redis holds as many jobs as the benchmark left in it" \
	"$filled $cycles $puts" "$(counts redis)"
check "the benchmark sees a wheel's memory in its cgroup" within memory tickwheel 50 250
check 'one of the blocked workers is woken for a job' within herd tickwheel 1 1.9
expect 'each durable queue is measured with 1, 16 and 64 processes' \
	"$(yes 1 16 64 | head -n 11 | xargs)" "$(field processes . | xargs)"
expect 'a replay brings back the pending jobs' 20000 "$(field live '"replay"')"
expect 'the stores are removed' 'left: lost+found' "$(tail -n 1 <<<"$durable")"
cases every_queue_waits_for_the_disk the_journal_writes_each_job_of_the_written_workload \
	a_thousand_blocked_workers_add_nothing_to_a_served_put \
	only_the_synced_costs_include_a_wait_for_the_disk \
	the_store_shrinks_during_the_compaction_workload the_benchmark_refuses_bad_arguments
finish
