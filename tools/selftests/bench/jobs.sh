#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The benchmark of jobs does the work that it reports. It boots a guest that has the servers.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# shellcheck disable=SC2016 # the guest expands it
records=$(tools/bench/jobs/guest -t 240 -- 'for queue in tickwheel beanstalkd redis; do
	tickwheel-bench-jobs $queue 5000 300 || exit; done' </dev/null)
status=$?

# Each record of queue $1, as WORKLOAD/BATCH:JOBS:LEFT. The queue itself counts what is left.
ledger() {
	awk -F '[{}":,]+' -v queue="$1" '$5 == queue { print $3 "/" $9 ":" $11 ":" $13 }' <<<"$records" |
		xargs
}

# within WORKLOAD QUEUE LEAST MOST
within() {
	grep "\"$1\".*\"$2\"" <<<"$records" | awk -F '[{}":,]+' -v least="$3" -v most="$4" '
		{ print; bad += $15 < least || $15 > most } END { exit bad || !NR }'
}

refused() {
	"$TICKWHEEL_BUILD/bin/tickwheel-bench-jobs" "$@"
	[ $? = 2 ]
}

bad_arguments_are_refused() {
	refused && refused cron 100 100 && refused redis 100k 100 && refused redis 100 150 &&
		refused redis -100 100 && refused redis 20000000 100
}

filled=memory/1:5000:5000
cycles='cycle/1:300:5000 cycle/100:300:5000 delayed/1:300:5000 delayed/100:300:5000'
puts='put/1:300:5300 put/100:300:5600'

expect 'every queue gives back each job that was put, in order' 0 "$status"
expect "a wheel's counts agree" \
	"$filled cycle/1:300:5000 delayed/1:300:5000 failover/1:3:5000 herd/1:3:5000 put/1:300:5300" \
	"$(ledger tickwheel)"
expect "beanstalkd's counts agree" "$filled $cycles failover/1:3:5000 $puts" "$(ledger beanstalkd)"
expect "Redis's counts agree" "$filled $cycles $puts" "$(ledger redis)"
check "a wheel's memory is seen from outside" within memory tickwheel 50 250
check 'one of the blocked takers is woken for a job' within herd tickwheel 1 1.9
cases bad_arguments_are_refused
finish
