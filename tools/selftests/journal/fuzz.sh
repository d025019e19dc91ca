#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# libFuzzer, ASan and UBSan on the reader of a journal's store, and on its replay.
# needs: clang libclang-rt-dev

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

build=${TICKWHEEL_BUILD:-build}
out=$build/fuzz/store
export TW_FUZZ_DIRECTORY="$out.files"
rm -rf "$out.corpus"
mkdir -p "$out.corpus" "$TW_FUZZ_DIRECTORY"
cp tools/selftests/journal/store-1/journal/* "$out.corpus"
for part in journal/record journal/replay journal/scan journal/store saved/restore time/clock \
	time/date time/duration time/when time/zone util/disk util/memory util/text; do
	set -- "$@" "tools/cli/$part.c"
done
clang -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Itools/cli -Itools/lib -Imodule/uapi -o "$out" \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	tools/selftests/journal/fuzz-store.c "$@" "$build/lib/libtickwheel.a" -lz || exit

limit=${TW_SOAK_SECONDS:+-max_total_time=$TW_SOAK_SECONDS}
check fuzzed_store_is_replayed_or_refused_for_its_version "$out" "${limit:--runs=2000}" \
	-seed="${TW_SEED:-1}" -timeout=60 -artifact_prefix="$out-" "$out.corpus"
finish
