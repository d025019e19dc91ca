#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# Searches every state of model.pml, then shows that each barrier and safeguard is needed.
# Run it from the top of the tree.
# needs: spin
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp tools/selftests/keys/model.pml "$scratch/keys.pml"
cd "$scratch"
spin -a keys.pml
"${CC:-cc}" -Og -w -DSAFETY -DNOFAIR -DNOREDUCE -o pan pan.c

count=0 failures=0

# expect NAME OUTCOME VARIABLE=VALUE...: a search that was cut short proves nothing.
expect() {
	count=$((count + 1))
	if env "${@:3}" ./pan -b -n -E -w22 >log && grep -qF "$2" log &&
		! grep -qi 'out of memory' log; then
		echo "ok $count - $1"
		awk '/states, stored/ { print "#", $1, "states" }' log
	else
		failures=$((failures + 1))
		echo "not ok $count - $1"
		sed 's/^/# /' log
	fi
}

# without SAFEGUARD ASSERTION VARIABLE=VALUE...
without() {
	expect "without $1, $2 fails" "assertion violated $2" WITHOUT="$1" CUT=1 "${@:3}"
}

# Only a soak has the time to cut the slices in every search.
cut=CUT=${TW_SOAK_SECONDS:+1}

echo 1..13
expect "it holds on two lines, with slices cut anywhere" "errors: 0" KEY=2 CUT=1
expect "it holds on one line, with a setter killed anywhere" "errors: 0" KEY=1 KILL=1 "$cut"
expect "it holds on one key, across a step back" "errors: 0" KEY=0 REALTIME=1 "$cut"
without swap_barrier none_lost KEY=1
without visit_barrier none_lost KEY=1
without mark_barrier none_lost KEY=2
without pass_barrier none_lost KEY=2
without top_barrier none_lost KEY=1
without publish_barrier none_lost KEY=1
without every_level none_lost KEY=1
without clock_first in_order KEY=2
without afresh_visit none_lost KEY=1
without rescan_sweep none_lost KEY=1 KILL=1
[ "$failures" = 0 ]
