#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# libFuzzer, ASan and UBSan on the wheel's own source, against its models.
# needs: clang libclang-rt-dev
set -eu

out=${TICKWHEEL_BUILD:-build}/fuzz
mkdir -p "$out"
clang -std=gnu11 -O1 -g -Wall -Wextra -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all -fno-strict-aliasing \
	-D_GNU_SOURCE -Itools/lib -Imodule -Imodule/uapi -Ikunit -o "$out/fuzz-wheel" \
	tools/selftests/wheel/fuzz-wheel.c

bound=-runs=500
[ -z "${TW_SOAK_SECONDS:-}" ] || bound=-max_total_time=$(((TW_SOAK_SECONDS + 1) / 2))
status=0

# fuzz NUMBER KIND
fuzz() {
	log=$out/fuzz-wheel-$2.log
	if "$out/fuzz-wheel" "$bound" -seed="${TW_SEED:-1}" -max_len=4096 -len_control=0 \
		-timeout=60 -artifact_prefix="$out/fuzz-wheel-$2-" >"$log" 2>&1; then
		tail -n 1 "$log" | sed 's/^/# /'
	else
		tail -n 40 "$log" | sed 's/^/# /'
		printf 'not '
		status=1
	fi
	echo "ok $1 - fuzzed_$2_agree_with_their_model"
}

echo 1..2
fuzz 1 ids
export TW_FUZZ_KEYS=1
fuzz 2 keys
exit "$status"
