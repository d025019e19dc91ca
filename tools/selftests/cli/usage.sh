#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# These tests cover the command's help, usage errors, man page and completion. None needs the
# module.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

PATH=${TICKWHEEL_BUILD:-build}/bin:$PATH
mapfile -t COMMANDS < <(sed -n 's/^const struct command \(.*\)_command = {$/\1/p' tools/cli/verbs/*.c)

# offers 'WORD...' TYPED... fails the case unless completion offers exactly those words after TYPED.
offers() {
	local COMP_WORDS=(tickwheel "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY=()

	_tickwheel
	[ "${COMPREPLY[*]}" = "$1" ] || { echo "${*:2} offers ${COMPREPLY[*]}"; exit 1; }
}

options_of() {
	tickwheel "$1" --help | awk '/^  --/ { print $1 }' | cut -d '[' -f 1 | paste -sd ' '
}

every_help_has_an_example_and_fits_80_columns() {
	local command help

	for command in '' "${COMMANDS[@]}"; do
		help=$(tickwheel ${command:+"$command"} --help)
		[[ $help = *Example:*"tickwheel $command"* ]] || return
		(($(wc -L <<<"$help") <= 80)) || return
	done
}

mistakes_in_usage_name_the_cause_and_exit_with_2() {
	fails 2 'expected a command'
	fails 2 "unknown command '?x1b?2J'" $'\e[2J'
	fails 2 'after needs WHEN' after
	fails 2 "'2 parsecs': unknown unit" after 2 parsecs
	fails 2 'no calendar' after --clock manual @15:00
	fails 2 'looks like milliseconds' after --clock realtime @1798200000000
	fails 2 'needs a named FIFO' pipe --follow
	fails 2 'comma is ambiguous' after 1s 1,5s
	fails 2 'cannot be negative' after -5s
	fails 2 'above zero' every 0
	fails 2 "unexpected '2s'" every 1s 2s
	fails 2 "--count '0'" every 1s --count 0
	fails 2 "unknown option '--count'" after 1s --count 1
	fails 2 '--tick needs a value' pipe --tick
	fails 2 '10us to 1h' pipe --tick 1us
	fails 2 "--slots '4294967304'" pipe --slots 4294967304
	fails 2 "--levels '9'" pipe --levels 9
	fails 2 "--max-timers '-1'" pipe --max-timers -1
	fails 2 'the most is 31 bytes' pipe --name "$(printf %032d 0)"
	fails 2 "unknown option '--json'" metrics --json
	fails 2 'does not fit in 64 bits' after --local --slots 65536 0
	fails 2 'expected monotonic' pipe --clock sundial
	fails 2 'expected PID or PID:FD' show 1:x
	fails 2 'expected WHEEL -- COMMAND' run w ls --json
	fails 2 "--jobs '0'" run w --jobs 0 -- ls
	fails 2 'above zero' run w --timeout 0 -- ls
	fails 2 "'2 hours' reads as one time" put w n 2 hours
	fails 2 'reads as one time' put w n @2131-05-04 09:00
	fails 2 "'soon': expected a duration" put w n soon
	fails 2 'has 1 to 255 bytes, and this has 0' put w '' now
	fails 2 'this has 256' cancel w "$(printf %0256d 0)"
	fails 2 'octal permissions' create w --mode rw
	fails 2 'no such group' create w --group no-such-group
	fails 2 'a job wheel keeps its jobs' pipe --wheel w --state file
}

failures_name_the_cause_and_exit_with_1() {
	fails 1 'cannot open /no/such/file' pipe /no/such/file
	fails 1 'over 4096 bytes' put w n now "$(printf %04097d 0)"
	fails 1 'no such program; no shell is used' run w -- 'echo hello'
	fails 1 'not an executable file' run w -- ./dkms.conf
	fails 1 'No such process' show 2147483647
	fails 1 'holds no wheel' show $$
}

version_matches_dkms_conf() {
	tickwheel --version |
		grep -x "library: $(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)"
}

the_man_page_has_every_verb_and_option() {
	local command option

	for command in "${COMMANDS[@]}"; do
		grep -qF "\\fB$command\\fP" tools/cli/tickwheel.1 || return
		for option in $(options_of "$command"); do
			grep -qF -- "${option//-/\\-}" tools/cli/tickwheel.1 || return
		done
	done
}

completion_offers_what_help_lists() {
	local command

	# shellcheck source=tools/cli/tickwheel.bash
	. tools/cli/tickwheel.bash
	for command in "${COMMANDS[@]}"; do
		offers "$command" "$command"
		offers "$(options_of "$command")" "$command" --
	done
	offers 'monotonic manual' pipe --clock m
	offers realtime after --clock = r
	offers dkms.conf pipe --local dkms.c
	offers dkms.conf pipe --state dkms.c
	offers parked retry w --state p
	offers @daily schedule w name @d
	offers docs serve doc
	offers '' pipe --tick dkms.c
	offers docs journal doc
	offers '' export store dkms.c
	offers -- run --jobs 2 w ''
	offers ./dkms.conf run w -- ./dkms.c
}

cases every_help_has_an_example_and_fits_80_columns \
	mistakes_in_usage_name_the_cause_and_exit_with_2 failures_name_the_cause_and_exit_with_1 \
	version_matches_dkms_conf the_man_page_has_every_verb_and_option \
	completion_offers_what_help_lists
finish
