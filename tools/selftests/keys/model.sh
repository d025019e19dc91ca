#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# Checks every state of the keyed protocol in model.pml, and that each safeguard is needed.
# needs: spin
set -euo pipefail

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp tools/selftests/keys/model.pml "$scratch/keys.pml"
cd "$scratch"
spin -a keys.pml
"${CC:-cc}" -Og -w -DSAFETY -DNOFAIR -DNOREDUCE -o pan pan.c

# finds OUTCOME VARIABLE=VALUE...: a search that was cut short proves nothing.
finds() {
	env "${@:2}" ./pan -b -n -E -w22 | tee log && grep -qF "$1" log && ! grep -qi 'out of memory' log
}

# without SAFEGUARD ASSERTION VARIABLE=VALUE...
without() {
	check "without $1, $2 fails" finds "assertion violated $2" WITHOUT="$1" CUT=1 "${@:3}"
}

# Only a soak has the time to cut the slices in every search.
cut=CUT=${TW_SOAK_SECONDS:+1}

check "it holds on two lines, with slices cut anywhere" finds "errors: 0" KEY=2 CUT=1
check "it holds on one line, with a setter killed anywhere" finds "errors: 0" KEY=1 KILL=1 "$cut"
check "it holds on one key, across a step back" finds "errors: 0" KEY=0 REALTIME=1 "$cut"
without swap_barrier none_lost KEY=1
without visit_barrier none_lost KEY=1
without mark_barrier none_lost KEY=2
without scan_barrier none_lost KEY=2
without top_barrier none_lost KEY=1
without publish_barrier none_lost KEY=1
without every_level none_lost KEY=1
without clock_first in_order KEY=2
without afresh_visit none_lost KEY=1
without rescan_sweep none_lost KEY=1 KILL=1
finish
