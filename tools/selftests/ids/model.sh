#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# Checks every state of the postpone protocol in model.pml, and that each safeguard is needed.
# needs: spin
set -euo pipefail

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp tools/selftests/ids/model.pml "$work/postpone.pml"
cd "$work"

# finds OUTCOME [SPIN OPTION]: a search that was cut short proves nothing.
finds() {
	spin "${@:2}" -a postpone.pml && "${CC:-cc}" -w -DSAFETY -DNOFAIR -o pan pan.c &&
		./pan -b -n -w22 | tee log && grep -qF "$1" log &&
		! grep -qi 'memory bound\|out of memory' log
}

check "the protocol holds in every state" finds "errors: 0"
check "without the salt, a stalled swap moves the next occupant" \
	finds "violated (id==occupant)" -DNO_SALT
check "without the tag check, a dead id moves the next occupant" \
	finds "violated (id==occupant)" -DNO_TAG_CHECK
check "with the tag loaded before the word, a dead id moves the next occupant" \
	finds "violated (id==occupant)" -DTAG_FIRST
check "without the kernel's swap, a postponed timer fires early" \
	finds "violated (accepted<=now)" -DNO_KERNEL_SWAP
check "without filing an earlier deadline again, a timer is late" \
	finds "(filed<=accepted)" -DNO_REFILE
finish
