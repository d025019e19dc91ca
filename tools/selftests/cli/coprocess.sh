#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: local x86-kernels
# tickwheel pipe answers a bash script line by line, while its input stays open.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

converse() {
	local event name pid home=()

	[ "${TW_HOME:-}" != local ] || home=(--local)
	coproc WHEEL { tickwheel pipe "${home[@]}"; }
	pid=$!
	printf '%s\n' 'add slow 1h' 'add fast 1h' 'sync armed' >&"${WHEEL[1]}"
	read -rt 60 event name <&"${WHEEL[0]}" && [ "$event $name" = 'sync armed' ] || return
	echo 'reset fast 10ms' >&"${WHEEL[1]}"
	read -rt 60 event name _ <&"${WHEEL[0]}" && [ "$event $name" = 'fired fast' ] || return
	echo quit >&"${WHEEL[1]}"
	wait "$pid"
}

check pipe_works_as_a_bash_coprocess converse
finish
