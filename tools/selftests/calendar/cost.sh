#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# needs: valgrind tzdata
# Counts the instructions for one next time, with the parsing of its rule, in a zone that is cached.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# takes_under INSTRUCTIONS RULE FROM
takes_under() {
	local log count

	log=$(valgrind --tool=callgrind --callgrind-out-file=/dev/null \
		--toggle-collect=twl_schedule_times "${TICKWHEEL_BUILD:-build}/bin/tickwheel" \
		next "$2" --zone Europe/Berlin --from "$3" 2>&1)
	echo "$log"
	count=${log##*Collected : } count=${count%%$'\n'*}
	((count > 0 && count < $1))
}

check an_ordinary_rule takes_under 20000 '*/5 9-17 * * mon-fri' 2031-03-29
check a_yearly_rule_after_the_zones_last_transition takes_under 20000 @yearly 2088-03-01
check a_rule_that_searches_until_2262 takes_under 2000000 '* 2 25-31 3 */7' 2031-03-29
finish
