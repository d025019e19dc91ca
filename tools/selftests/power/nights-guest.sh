# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# usage: sh nights-guest.sh spring|autumn
#
# One boot of nights.sh. It prints a line for each run: the name, the minute in UTC and the count.

set -e
DISK=/tmp/disk
export TICKWHEEL_DIR=/tmp/wheels

set_date() {
	date -u -s "$1" >/dev/null
}

start_worker() {
	# shellcheck disable=SC2016 # for the command's shell
	tickwheel run chores -- sh -c '
		[ ! -e /tmp/hang ] || { rm /tmp/hang; exec sleep 100; }
		echo "$TICKWHEEL_NAME $(date -u +%m-%dT%H:%M) $TICKWHEEL_COUNT"' 2>/dev/null &
	worker=$!
}

settle() {
	while tickwheel list chores --json | grep -q '"state":"\(due\|running\)"'; do
		sleep 0.1
	done
}

# pass MINUTE: step to just before the end of that minute, and let the clock run into the next.
pass() {
	set_date "$1:58"
	sleep 2.1
	settle
}

mkdir $DISK $TICKWHEEL_DIR
[ "$1" != spring ] || mkfs.ext4 -qF /dev/nvme0n1
mount /dev/nvme0n1 $DISK
mount -t tickwheel -o journal none $TICKWHEEL_DIR

if [ "$1" = spring ]; then
	set_date '2031-03-28 12:00:00'
	tickwheel journal $TICKWHEEL_DIR $DISK &
	tickwheel schedule chores night '0 3 * * *' --zone Europe/Berlin
	start_worker
	pass '2031-03-29 01:59'

	# In this night the clock goes from 02:00 to 03:00. The worker is killed during the run.
	: >/tmp/hang
	set_date '2031-03-30 00:59:59'
	while [ -e /tmp/hang ]; do sleep 0.1; done
	kill -KILL $worker
	start_worker
	settle
	pass '2031-03-30 01:59'
	pass '2031-03-31 00:59'

	tickwheel schedule chores twice '30 2 26 10 *' --zone Europe/Berlin
	sleep 0.2
	poweroff -n -f
fi

# The machine has been down over three runs.
set_date '2031-04-03 12:00:00'
tickwheel journal $TICKWHEEL_DIR $DISK &
tickwheel schedule chores night '0 3 * * *' --zone Europe/Berlin
start_worker
settle
set_date '2031-10-25 12:00:00'
settle

# In this night the clock goes from 03:00 back to 02:00.
for minute in 00:29 00:59 01:29 01:59; do
	pass "2031-10-26 $minute"
done
pass '2031-10-27 01:59'
