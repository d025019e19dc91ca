#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# Tests which tests each make target picks, and what it does without its packages or Debian.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MAKELEVEL TESTS KERNELS
built=${O:-build}
export O=$work/build TICKWHEEL_BUILD=$work/build TICKWHEEL_NO_INSTALL=1

list() {
	tools/vm/suite --list "$1" | sort
}

test_and_test_rest_make_up_test_all() {
	list all >"$work/all" && sort <(list test) <(list rest) | diff - "$work/all"
}

test_all_runs_every_test() {
	list all | awk '$2 ~ "/" { print $2 }' | sort -u | diff - <(sort "$O/selftests/list")
}

names_and_directories_pick_their_tests_however_slow() {
	same 'bench/counts.sh bench/jobs.sh bench/report.sh wheel/suspend' \
		"$(TESTS='bench wheel/suspend' list test | cut -d' ' -f2 | sort | xargs)"
}

check_stops_at_once_with_the_command_that_installs_what_is_missing() {
	local output wanted='^error: .* apt-get install [-a-z]* libcmocka-dev python3-dev$'

	mkdir "$work/bin"
	printf '%s\n' '#!/bin/sh' 'case $* in *libcmocka-dev | *python3-dev) ;; *) echo installed ;; esac' \
		>"$work/bin/dpkg-query"
	chmod +x "$work/bin/dpkg-query"
	output=$(PATH=$work/bin:$PATH make check 2>&1) && return 1
	output=$(grep -v '^make.*: \*\*\*' <<<"$output" | tee /dev/stderr)
	[[ $output =~ $wanted && $output != *$'\n'* && ! -e $O/obj ]]
}

on_another_system_test_stops_at_once_and_names_check() {
	! TICKWHEEL_DEBIAN=11 make test >"$work/output" 2>&1 && grep -F 'Debian 12 or 13' "$work/output" &&
		grep -F 'make check' "$work/output" && [ ! -e "$O/obj" ]
}

on_another_system_the_demo_runs_a_local_wheel_and_says_why_not_more() {
	TICKWHEEL_DEBIAN=11 make O="$built" demo 2>&1 | tee "$work/output"
	[ "${PIPESTATUS[0]}" = 0 ] &&
		same 'eggs tea' "$(awk '$1 == "fired" { print $2 }' "$work/output" | xargs)" &&
		same 3 "$(grep -cE 'claimed +666667 keys|Debian 12 or 13|no guest can run' "$work/output")"
}

no_test_installs_a_package() {
	! grep -rE 'vm/need|apt(-get)? install' tools/selftests --exclude='*.mk' --exclude=commands.sh
}

cases test_and_test_rest_make_up_test_all test_all_runs_every_test \
	names_and_directories_pick_their_tests_however_slow \
	check_stops_at_once_with_the_command_that_installs_what_is_missing \
	on_another_system_test_stops_at_once_and_names_check \
	on_another_system_the_demo_runs_a_local_wheel_and_says_why_not_more no_test_installs_a_package
finish
