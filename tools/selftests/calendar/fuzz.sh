#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# libFuzzer, ASan and UBSan on the parser of rules and the reader of zone files.
# needs: clang libclang-rt-dev tzdata

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

out=${TICKWHEEL_BUILD:-build}/fuzz
limit=${TW_SOAK_SECONDS:+-max_total_time=$TW_SOAK_SECONDS}
rm -rf "$out"/{rule,tzif}.corpus
mkdir -p "$out"/{rule,tzif}.corpus

# fuzz TARGET SOURCE...
fuzz() {
	clang -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Itools/lib -Imodule/uapi -o "$out/$1" \
		-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		"tools/selftests/calendar/fuzz-$1.c" "${@:2}" &&
		"$out/$1" "${limit:--runs=10000}" -seed="${TW_SEED:-1}" -timeout=60 \
			-artifact_prefix="$out/$1-" "$out/$1.corpus"
}

any_text_is_a_rule_or_gets_a_message() {
	local rule count=0

	for rule in '5/15 0-23/2 1,L jan-Dec sat-sun' ' 0 , 1 3 29 2 */7' '@daily' '@hourly UTC' \
		'0 0 12 ? * 6L 2031' 'TZ=x 0 3 * * * ls' "$(printf '%0240d * * * *' 0)"; do
		count=$((count + 1))
		printf %s "$rule" >"$out/rule.corpus/$count"
	done
	fuzz rule tools/lib/calendar/*.c
}

any_bytes_are_a_sound_zone_or_are_refused() {
	printf '%s\n' 'Rule R 1971 max - Mar lastSun 2 1 S' 'Rule R 1971 max - Oct 20 -1 0 -' \
		'Zone Short -10 - AAA 1970 Feb' '14 - BBB 1971' '1 R CE%sT' |
		PATH=$PATH:/usr/sbin zic -b slim -d "$out/tzif.corpus" - &&
		cp /usr/share/zoneinfo/{Etc/UTC,Africa/Monrovia,Antarctica/Troll} "$out/tzif.corpus" &&
		fuzz tzif tools/lib/calendar/{footer,rule,schedule,tzif,wall,why}.c
}

cases any_text_is_a_rule_or_gets_a_message any_bytes_are_a_sound_zone_or_are_refused
finish
