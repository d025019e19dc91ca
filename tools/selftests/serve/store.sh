#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock slow
# A store moves from "tickwheel serve" to the module and back, as it is.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

# start VERB ARGUMENT...
start() {
	tickwheel "$@" &
	keeper=$!
}

serve() {
	start serve "$@"
	await test -S "$1/.tickwheel/socket"
	# An open waits for the replay.
	fails 1 'No such file' list "$1/missing"
}

stop() {
	kill "$keeper"
	wait "$keeper" || fail 'it did not stop cleanly'
}

# contents DIRECTORY prints all that must survive a move.
contents() (
	cd "$1" || exit
	for wheel in *; do
		tickwheel save "./$wheel" ../copy && grep -v "^#" ../copy || exit
		stat -c '%n %u %g %a' "$wheel"
	done
)

a_store_moves_to_the_module_and_back() {
	local before

	trap 'kill "$keeper" 2>/dev/null; wait; umount -l mount' EXIT
	serve served
	tickwheel create served/mail --mode 640 && chown 4001:4002 served/mail &&
		tickwheel put served/mail later 1d hello &&
		tickwheel put served/mail daily 1h --every 1d &&
		tickwheel put served/mail parked never &&
		tickwheel put served/old a 1d || exit
	before=$(contents served)
	has "$before" 'later*hello'
	stop

	mkdir mount && mount -t tickwheel -o journal none mount || exit
	start journal mount served/.tickwheel
	is "$(contents mount)" "$before"
	chmod 660 mount/mail && mv mount/old mount/renamed && tickwheel cancel mount/mail later &&
		tickwheel put mount/new b 1d 'from the module' || exit
	before=$(contents mount)
	stop

	# The first directory still has its files from before, and must follow the store.
	serve served
	fails 1 'No such file' list served/old
	rm served/old
	is "$(contents served)" "$before"
	stop

	serve elsewhere --store served/.tickwheel
	is "$(contents elsewhere)" "$before"
	stop
}

wheel_cases a_store_moves_to_the_module_and_back
finish
