#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock
# The worker of the README.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

# worker OUTPUT
worker() {
	trap 'jobs -p | xargs -r kill; wait; rm /run/tickwheel/mail' EXIT
	/examples/worker >"$1" &
}

listed() {
	tickwheel list mail | grep -qE "$1"
}

a_killed_workers_job_is_finished_by_another() {
	# The first worker blocks on a full pipe, in the middle of the job.
	mkfifo full && exec 3<>full && head -c 65536 /dev/zero >&3
	worker full
	local first=$!

	tickwheel put mail basket-42 10ms 'your basket is waiting'
	await listed "^running .* $first "
	worker sent
	kill -KILL "$first"
	await grep -q '^tickwheel-jobs-done:.1$' /run/tickwheel/mail
	is "$(cat sent)" 'basket-42: your basket is waiting'
}

a_job_that_fails_backs_off_and_says_why() {
	tickwheel create mail --clock manual
	tickwheel put mail basket-42 now
	worker /dev/full
	await listed '^waiting +1[.0-9]*s +1 '
	listed 'failed .* ago: No space left on device'
}

wheel_cases a_killed_workers_job_is_finished_by_another a_job_that_fails_backs_off_and_says_why
finish
