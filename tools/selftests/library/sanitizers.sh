#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# The library's tests on the local home, under ASan and UBSan, and under TSan.
#
# library/calls and library/memory are left out: they would count the sanitizers' own calls and memory.

memory_tests=(library/{backends,fallback,handle,local,wait} ids/{loop,reset} keys/{library,sharing}
	timeouts/{recipe,run,timeout})
thread_tests=(keys/sharing library/wait)
number=0 failed=0

# under SANITIZERS TEST...
under() {
	local out=$TICKWHEEL_BUILD/lib/sanitized/${1%,*} tests=("${@:2}") built test output

	# GCC warns that TSan ignores fences, so warnings cannot be errors here.
	built=$(make -s O="$out" WERROR= CFLAGS="-O0 -g1 -fsanitize=$1 -fno-sanitize-recover=all" \
		"${tests[@]/#/$out/selftests/}" 2>&1) || {
		echo "Bail out! Cannot build with -fsanitize=$1"
		echo "$built"
		exit 1
	}
	for test in "${tests[@]}"; do
		if ! output=$(TW_HOME=local TSAN_OPTIONS=halt_on_error=1 \
			"$out/selftests/$test" 2>&1); then
			echo "# ${output//$'\n'/$'\n'# }"
			printf 'not '
			failed=1
		fi
		echo "ok $((++number)) - $test with -fsanitize=$1"
	done
}

echo "1..$((${#memory_tests[@]} + ${#thread_tests[@]}))"
under address,undefined "${memory_tests[@]}"
under thread "${thread_tests[@]}"
exit "$failed"
