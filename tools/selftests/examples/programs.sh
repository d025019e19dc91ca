#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: stock
# The examples that run to their end, and every example's answer to bad arguments.

export PYTHONHOME=/selftests/bindings/python/stdlib
export PYTHONPATH="$PYTHONHOME:/examples"
number=0 failed=0

# expect NAME STATUS PATTERN COMMAND...
expect() {
	name=$1 wanted="$2 $3" number=$((number + 1))
	shift 3
	output=$("$@" 2>&1)
	# shellcheck disable=SC2254 # it is a pattern
	case "$? $output" in
	$wanted) echo "ok $number - $name" ;;
	*) echo "not ok $number - $name" && echo "$output" | sed 's/^/# /' && failed=1 ;;
	esac
}

echo 1..8
expect "the first program runs on the module" 0 "the wheel is in the kernel?tea is ready" \
	/examples/first
expect "Python sleeps in order" 0 "slept 0.01 s?slept 0.2 s?quiet for 0.3 s" \
	python3 -S /examples/aiowheel.py 0.01 0.2
expect "Python timers fire, reset and cancel" 0 checked \
	python3 -S /selftests/examples/check_aiowheel.py
expect "aiowheel.py refuses what is no duration" 2 "usage: *" python3 -S /examples/aiowheel.py nan
expect "echo refuses a negative time" 2 "echo: usage: *" /examples/echo 0 -1
expect "purgatory refuses a port out of range" 2 "purgatory: usage: *" /examples/purgatory 65536
expect "ttl refuses what is no wheel" 1 "ttl: WHEEL_FD: *" env WHEEL_FD=1 /examples/ttl 0
expect "workers refuses to run without any" 2 "workers: usage: *" /examples/workers 0 5
exit "$failed"
