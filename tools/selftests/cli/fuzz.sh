#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# libFuzzer, ASan and UBSan on the command's parsers.
# needs: clang libclang-rt-dev

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

out=${TICKWHEEL_BUILD:-build}/fuzz/cli
rm -rf "$out.corpus"
mkdir -p "$out.corpus"
printf '%s\r\n' 'add a 1h30m every 1.5ms # c' 'reset a @90' 'set é 5 µs' 'cancel a' 'query a' \
	list 'advance 9223372036854775806ns' 'sync "t"' quit >"$out.corpus/verbs"
printf '\377\376a\0\r\0\n\0%4100s\nadd %0256d 1' '' 0 >"$out.corpus/limits"
printf 'add a %s\n' PT1M0,5S '2 days, 1:30:00' 2.5e-2 never @20310504 '@3:00 pm' @20310504T0900Z \
	'@2031-05-04T09:00:00.5+02:00[Europe/Paris]' '@Sun May 4 09:00:00 UTC 2031' \
	'@9:00 America/New_York every 1d' >"$out.corpus/times"
printf '%s\n' '# tickwheel dump version 1, clock manual' 'escaped add \x1b\x5c 1' 'dump quit' \
	'add "a b" 1' >"$out.corpus/dump"
printf '%s\n' 'put a\x20 1s every 2s max-delay 3s if-new data \x00 #' 'take lease 1s' 'done a' \
	'retry a never reason \x41' 'renew a 1' 'add 1s data x' 'move a 1' 'snooze a 1' 'retry a' \
	'fail a reason C:\dir' >"$out.corpus/jobs"
printf '%s\n' 'schedule s 0 3 * * mon-fri zone Europe/Berlin reply data x' 'schedule s @daily' \
	'schedule s "*/5 8-18/2 1,L jan 7"' 'schedule s 0\x200 * * 5#3' pause resume status 'get a' \
	'list state due match a\x20[b-c]*' 'put a 1 reply' 'take lease 1s details' \
	>"$out.corpus/operation"
seq -f 'sync %g' 70 >"$out.corpus/names"
for part in time/clock time/date time/duration time/when time/zone util/lines pipe/names \
	protocol/request protocol/parser protocol/job_lines jobs/word util/text; do
	set -- "$@" "tools/cli/$part.c"
done
clang -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Itools/cli -Itools/lib -Imodule/uapi -o "$out" \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	tools/selftests/cli/fuzz-cli.c tools/lib/calendar/*.c "$@" || exit

limit=${TW_SOAK_SECONDS:+-max_total_time=$TW_SOAK_SECONDS}
check fuzzed_input_gives_a_request_or_a_message "$out" "${limit:--runs=3000}" -seed="${TW_SEED:-1}" \
	-timeout=60 -artifact_prefix="$out-" "$out.corpus"
finish
