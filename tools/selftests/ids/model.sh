#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# Searches every state of model.pml, then shows that each safeguard is needed.
# Run it from the top of the tree.
# needs: spin
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp tools/selftests/ids/model.pml "$work/postpone.pml"
cd "$work"

number=0
status=0

# search [SPIN OPTION]: a search that was cut short proves nothing, so it fails.
search() {
	spin "$@" -a postpone.pml &&
		"${CC:-cc}" -w -DSAFETY -DNOFAIR -o pan pan.c &&
		./pan -b -n -w22
}

# check NAME EXPECTED [SPIN OPTION]
check() {
	number=$((number + 1))
	if search "${@:3}" >log 2>&1 && grep -qF "$2" log && ! grep -qi 'memory bound\|out of memory' log; then
		echo "ok $number - $1"
		sed -n 's/^ *\([0-9]*\) states, stored.*/# \1 states/p' log
	else
		echo "not ok $number - $1"
		sed 's/^/# /' log
		status=1
	fi
}

echo 1..6
check "the protocol holds in every state" "errors: 0"
check "without the salt, a stalled swap moves the next occupant" \
	"violated (id==occupant)" -DNO_SALT
check "without the tag check, a dead id moves the next occupant" \
	"violated (id==occupant)" -DNO_TAG_CHECK
check "with the tag loaded before the word, a dead id moves the next occupant" \
	"violated (id==occupant)" -DTAG_FIRST
check "without the kernel's swap, a postponed timer fires early" \
	"violated (promised<=now)" -DNO_KERNEL_SWAP
check "without filing an earlier deadline again, a timer is late" \
	"(filed<=promised)" -DNO_REFILE
exit "$status"
