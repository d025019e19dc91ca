#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# libFuzzer, ASan and UBSan on the wheel's own source, against its models.
# needs: clang libclang-rt-dev
set -eu

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

out=${TICKWHEEL_BUILD:-build}/fuzz
mkdir -p "$out"
clang -std=gnu11 -O1 -g -Wall -Wextra -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all -fno-strict-aliasing \
	-D_GNU_SOURCE -Itools/lib -Imodule -Imodule/uapi -Ikunit -o "$out/fuzz-wheel" \
	tools/selftests/wheel/fuzz-wheel.c

bound=-runs=500
[ -z "${TW_SOAK_SECONDS:-}" ] || bound=-max_total_time=$(((TW_SOAK_SECONDS + 1) / 2))

# fuzz KIND [VARIABLE=VALUE]
fuzz() {
	kind=$1
	shift
	env "$@" "$out/fuzz-wheel" "$bound" -seed="${TW_SEED:-1}" -max_len=4096 -len_control=0 \
		-timeout=60 -artifact_prefix="$out/fuzz-wheel-$kind-"
}

check fuzzed_ids_agree_with_their_model fuzz ids
check fuzzed_keys_agree_with_their_model fuzz keys TW_FUZZ_KEYS=1
finish
