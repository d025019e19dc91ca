#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# These tests check that the benchmark of jobs does the work that it reports. They boot a guest that
# has beanstalkd and Redis.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# shellcheck disable=SC2016 # the guest expands it
records=$(tools/bench/jobs/guest -t 240 -- 'for queue in tickwheel beanstalkd redis; do
	tickwheel-bench-jobs $queue 5000 300 || exit; done' </dev/null)
status=$?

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

refused() {
	"$TICKWHEEL_BUILD/bin/tickwheel-bench-jobs" "$@"
	[ $? = 2 ]
}

the_benchmark_refuses_bad_arguments() {
	refused && refused cron 100 100 && refused redis 100k 100 && refused redis 100 150 &&
		refused redis -100 100 && refused redis 20000000 100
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
cases the_benchmark_refuses_bad_arguments
finish
