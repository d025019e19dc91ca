#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The library's tests on the local backend, under ASan and UBSan, and under TSan.
#
# library/calls and library/memory are left out: they would count the sanitizers' own calls and memory.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# passes SANITIZERS TEST
passes() {
	local out=$TICKWHEEL_BUILD/lib/sanitized/${1%,*}

	# GCC warns that TSan ignores fences, so warnings cannot be errors here.
	make -s O="$out" WERROR= CFLAGS="-O0 -g1 -fsanitize=$1 -fno-sanitize-recover=all" \
		"$out/selftests/$2" &&
		TW_HOME=local TSAN_OPTIONS=halt_on_error=1 "$out/selftests/$2"
}

for test in library/{backends,fallback,handle,local,wait} ids/{loop,reset} keys/{ledger,library,sharing} \
	jobs/{calls,model} timeouts/{recipe,run,timeout} calendar/cache; do
	check "$test with ASan and UBSan" passes address,undefined "$test"
done
for test in keys/{ledger,sharing} library/wait calendar/cache; do
	check "$test with TSan" passes thread "$test"
done
finish
