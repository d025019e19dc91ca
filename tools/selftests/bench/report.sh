#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# Tests the report's ratios and their intervals, on samples whose answers are known.
# needs: python3

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

sample() {
	printf '{"workload":"rpc","impl":"%s","ns_per_op":%s,"rate":1000000,"threaded":0,%s}\n' "$1" "$2" \
		'"prefetch":1,"batch":256,"tick_ns":1000000,"slots":256,"levels":4'
}

# In round N the rival is N times as dear, net, on a machine whose speed changes in each round.
rounds() {
	for round in $(seq "$1"); do
		slowness=$((1 + round % 3))
		sample none $((20 * slowness))
		sample tickwheel-local-driven $(((20 + 1) * slowness))
		sample intrusive $(((20 + round) * slowness))
	done >"$dir/baseline.jsonl"
	python3 -B tools/bench/report.py "$dir" | tee "$dir/report"
}

# Tables of the sign test give the 4th and 12th of 15 samples, and the 14th and 28th of 41.
a_ratio_is_the_median_of_its_rounds_with_the_sign_tests_interval() {
	rounds 15 && grep -q 'against intrusive | 8.00 (4.00 to 12.00)' "$dir/report" &&
		rounds 41 && grep -q 'against intrusive | 21.00 (14.00 to 28.00)' "$dir/report"
}

cases a_ratio_is_the_median_of_its_rounds_with_the_sign_tests_interval
finish
