#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# needs: tzdata
# These tests cover tickwheel next, and the dates that name a zone. None needs the module.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

PATH=${TICKWHEEL_BUILD:-build}/bin:$PATH
export TZ=Asia/Kolkata

# reads_as WHEN DATE fails the case unless the first minute after WHEN is DATE, in UTC.
reads_as() {
	is "$(TZ=UTC tickwheel next '* * * * *' --from "$1")" "$2:00+00:00"
}

the_examples_in_the_manual_print_what_it_shows() {
	local shown line

	# shellcheck disable=SC2016 # The backquotes are Markdown's.
	shown=$(sed -n '/^```console$/,/^```$/ { /^```/!p }' docs/schedules.md)
	[[ $shown ]] || return
	is "$(grep '^\$ tickwheel next ' <<<"$shown" | while read -r line; do
		echo "$line"
		eval "${line#$ }"
	done)" "$shown"
}

the_default_is_one_time_from_now_in_the_local_zone() {
	local before=$EPOCHSECONDS time

	time=$(tickwheel next '* * * * *')
	[[ $time = ????-??-??T??:??:00+05:30 ]] || fail "$time"
	time=$(date -d "$time" +%s)
	((time > before && time <= EPOCHSECONDS + 60)) || return
	time=$(date -d "$(tickwheel next '* * * * *' --from 1d)" +%s)
	((time > before + 86400 && time <= EPOCHSECONDS + 86460))
}

a_start_with_no_offset_is_in_the_rules_zone() {
	is "$(tickwheel next @hourly --zone america/st_johns --from '2031-01-01 09:00')" \
		2031-01-01T10:00:00-03:30
}

mistakes_name_their_cause() {
	fails 2 "the hour field '24'" next '0 24 * * *'
	fails 2 'quote the rule' next 0 3 '*' '*' '*'
	fails 2 "'Europe/Berln' is unknown" next @daily --zone Europe/Berln
	fails 2 "--from 'soon'" next @daily --from soon
	TZ=JST-9 fails 2 'give a zone by name' next @daily
	fails 1 'until 2262' next @yearly --from 2260-06-01 --count 3
}

a_date_can_name_its_zone() {
	reads_as '@2031-05-04 09:00 America/New_York' 2031-05-04T13:01
	reads_as '@2031-05-04 12:30 America/New_York' 2031-05-04T16:31
	reads_as '@2031-05-04 9:00 pm america/new_york ' 2031-05-05T01:01
	reads_as '@2031-01-04T09:00[America/New_York]' 2031-01-04T14:01
	reads_as '@2031-01-04T09:00 [!UTC]' 2031-01-04T09:01
	reads_as '@2031/05/04 Etc/GMT+5' 2031-05-04T05:01
	reads_as '@2031-11-02T01:30-05:00[America/New_York]' 2031-11-02T06:31
	has "$(tickwheel next '* * * * *' --zone UTC --from '@09:00 Asia/Tokyo')" T00:01:00
	has "$(tickwheel after --local @2001-05-04 09:00 America/New_York)" \
		'fired @2001-05-04 09:00 America/New_York '
}

a_date_in_a_named_zone_is_never_guessed() {
	fails 2 skips next @daily --from '@2031-03-09 02:30 America/New_York'
	fails 2 twice next @daily --from '@2031-11-02 01:30[America/New_York]'
	fails 2 "'America/NewYork' is unknown" next @daily --from '@09:00 America/NewYork'
	fails 2 'two zones' next @daily --from '@09:00Z America/New_York'
	fails 2 'two zones' next @daily --from '@09:00 EST America/New_York'
}

a_daily_job_at_a_local_time_is_refused_where_there_is_summer_time() {
	TZ=Europe/Berlin fails 2 "'tickwheel schedule'*offset such as Z" put w n @03:00 --every 1d
	fails 2 "'tickwheel schedule'" add w '@03:00 Europe/Berlin' --every 2w
	has "$(echo 'add a @03:00 Europe/Berlin every 1d' | tickwheel pipe --local 2>&1)" \
		'error a EINVAL line 1: summer time'
	printf '%s\n' 'add a @03:00 Asia/Tokyo every 1d' quit | TZ=Europe/Berlin tickwheel pipe --local
}

cases the_examples_in_the_manual_print_what_it_shows \
	the_default_is_one_time_from_now_in_the_local_zone \
	a_start_with_no_offset_is_in_the_rules_zone mistakes_name_their_cause a_date_can_name_its_zone \
	a_date_in_a_named_zone_is_never_guessed \
	a_daily_job_at_a_local_time_is_refused_where_there_is_summer_time
finish
