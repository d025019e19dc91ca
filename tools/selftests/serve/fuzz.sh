#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host slow long
# libFuzzer, ASan and UBSan on the server's requests. The rest is linked as it was built.
# needs: clang libclang-rt-dev

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

build=$(realpath "${TICKWHEEL_BUILD:-build}")
out=$build/fuzz/server
mkdir -p "$build/fuzz"
TICKWHEEL_DIR=$(mktemp -d -p /dev/shm || mktemp -d) || exit
export TICKWHEEL_DIR
trap 'rm -rf "$TICKWHEEL_DIR"' EXIT

set -- tools/lib/served/wire.c
for source in tools/cli/*.c tools/cli/*/*.c; do
	case $source in
	tools/cli/main.c) ;;
	tools/cli/serve/*) set -- "$@" "$source" ;;
	*) set -- "$@" "$build/obj/${source%.c}.o" ;;
	esac
done
clang -std=gnu11 -D_GNU_SOURCE -g1 -Itools/cli -Itools/lib -Imodule/uapi -Imodule -o "$out" \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	tools/selftests/serve/fuzz-server.c "$@" "$build/lib/libtickwheel.a" -lz || exit

limit=${TW_SOAK_SECONDS:+-max_total_time=$TW_SOAK_SECONDS}
check fuzzed_requests_neither_crash_nor_stall_the_server "$out" "${limit:--runs=1000}" \
	-seed="${TW_SEED:-1}" -max_len=64 -len_control=0 -verbosity=0 -timeout=60 -artifact_prefix="$out-"
finish
