#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: boots
# needs: e2fsprogs tzdata
# A nightly schedule in Berlin, through both changes of the clock, a killed worker and a power cut.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
truncate -s 64M "$work/disk"

# The first boot ends in a power cut, which the harness reports as a fault. Only its output counts.
boot() {
	tools/vm/run --bare -c 1 -m 256M --disk "$work/disk" --add /usr/share/zoneinfo/Europe/Berlin \
		--add /sbin/mke2fs:/usr/local/bin/mkfs.ext4 \
		--add tools/selftests/power/nights-guest.sh:/nights -- "sh /nights $1" 2>"$work/log"
}

expect it_runs_at_three_through_the_start_of_summer_time_and_a_killed_worker "\
night 03-29T02:00 1
night 03-30T01:00 1
night 03-31T01:00 1" "$(boot spring)"

expect it_catches_up_after_a_power_cut_and_runs_once_when_summer_time_ends "\
night 04-03T12:00 3
night 10-25T12:00 205
twice 10-26T00:30 1
night 10-26T02:00 1
night 10-27T02:00 1" "$(boot autumn)"
finish
