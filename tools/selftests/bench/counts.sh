#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: stock slow
# Tests that the benchmark does the work that it reports. Counts are checked, never speed.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

KEYED=tickwheel-keyed,tickwheel-local,tickwheel-timeouts,tickwheel-timeouts-local
DRIVEN=$(echo $KEYED | sed 's/,/-driven,/g')-driven
PEERS=intrusive,timerfd,posix,libev,libev-lazy,libuv,libevent
TIMERS=$KEYED,tickwheel,tickwheel-ioctl,userwheel,$PEERS
out=$(mktemp)
trap 'rm -f "$out"' EXIT

measure() {
	tickwheel-bench --json --timers 1000 --scope process "$@" >"$out" || echo failed >>"$out"
}

# records COUNT FILTER CONDITION: COUNT records match the regular expression,
# and each satisfies the awk condition, in which v("KEY") is a field.
records() {
	awk -F '[{}":,]+' -v count="$1" -v filter="$2" '
		function v(key, i) {
			for (i = 2; i < NF; i += 2)
				if ($i == key)
					return $(i + 1) + 0
			bad = 1
		}
		!/^[{].*[}]$/ { bad = 1 }
		$0 ~ filter { seen++; if (!(v("ns_per_op") > 0 && ('"$3"'))) bad = 1 }
		END { exit bad || seen != count }' "$out" || ! cat "$out"
}

holds() {
	name=$1
	shift
	check "$name" records "$@"
}

refused() {
	tickwheel-bench "$@" >"$out" 2>&1
	[ $? = 2 ] && grep -q '^tickwheel-bench: ' "$out"
}

measure --impl $TIMERS --seconds 0.02
holds 'every implementation adds every timer' 14 '"add"' \
	'v("ops") == 1000 && v("timers") == 1000 && v("bytes_per_timer") > 0'
holds 'every implementation postpones and cancels' 28 '"(postpone|cancel)"' 'v("ops") > 0'
holds 'every timer expires once' 14 '"expire"' 'v("ops") == 1000 && !v("stale")'
holds 'a mapped postpone is no ioctl' 1 '"postpone".*"tickwheel"' 'v("ioctl_ops") == 1000'
holds 'an unmapped postpone is one ioctl' 1 '"postpone".*"tickwheel-ioctl"' \
	'v("ioctl_ops") == 1000 + v("ops")'
holds 'a cancel frees its timer' 8 '"cancel".*(wheel|intrusive)' 'v("live") == 1000 - v("ops")'
holds 'the module serves those that ask for it' 4 '"add".*"tickwheel(-keyed|-timeouts|-ioctl)?"' \
	'!v("local")'
holds 'the local implementations use no module' 3 '"add".*(-local|userwheel)"' 'v("local")'

measure --impl $KEYED,tickwheel,userwheel,intrusive-deep --workload idle,purgatory,ttl,rpc,wakeups \
	--rate 10k --seconds 0.1
holds "a job's ledger agrees with the wheel" 42 . \
	'v("ops") > 0 && !v("stale") && v("live") == v("added") - v("cancelled") - v("fired")'
holds 'no rpc times out' 7 '"rpc"' 'v("cancelled") > 0 && !v("fired") && v("rate") == 10000'
holds "a job's kicks are among the wheel's" 4 '"half".*rings_per' \
	'v("rings") > 0 && v("rings_per_1000") * v("ops") / 1000 < v("rings") + 1'

measure --impl "$DRIVEN,intrusive" --workload purgatory --rate 10k --seconds 0.05 --threaded
holds 'requests time out in every driven loop' 5 '"half"' \
	'v("threaded") && v("fired") > 0 && v("live") == v("added") - v("cancelled") - v("fired")'

measure --impl tickwheel-local-driven,tickwheel-timeouts-local-driven,intrusive,libev,none --relay \
	--workload purgatory --rate 10k --seconds 0.128
holds 'no job in a relay gets traffic while its rivals run' 10 . 'v("ops") > 0 && v("ops") <= 1300'
holds "a relay's ledgers agree with the wheels" 6 '"live"' \
	'v("fired") > 0 && v("live") == v("added") - v("cancelled") - v("fired")'

measure --impl tickwheel-timeouts,tickwheel-timeouts-local --workload pauses
holds 'the study of pauses runs every timeout' 4 . 'v("ops") == 1000 && v("run_us") > 0'

measure --impl tickwheel-keyed,tickwheel-timeouts,libev-lazy --workload cancel --no-prefetch
holds 'prefetching can be left out' 3 . 'v("ops") == 1000 && !v("prefetch")'

measure --impl timerfd,posix,libev,libuv,libevent --workload purgatory --seconds 0.05
holds 'requests time out under every peer' 5 '"half"' \
	'v("fired") > 0 && v("fired") + v("cancelled") <= v("added")'

measure --impl tickwheel,tickwheel-keyed,intrusive --workload lateness --tick-us 10
holds 'no timer is early' 6 . 'v("samples") > 0 && !v("early")'

measure --impl tickwheel,tickwheel-keyed --workload add --timers 1M --scope machine
holds "an id wheel's memory is seen from outside" 1 '"tickwheel"' \
	'v("kernel_bytes_per_timer") > 30 && v("live") == 1000000'
holds "a keyed wheel's memory is seen from outside" 1 keyed \
	'v("kernel_bytes_per_timer") > 6 && v("live") == 1000000'

# shellcheck disable=SC3045 # every shell in use has -n
(ulimit -n 64 && measure --impl timerfd --workload add)
holds 'the descriptor limit is raised' 1 . 'v("ops") == 1000'

bad_options_are_refused() {
	refused --impl sundial && refused --workload add, && refused --timers 999 &&
		refused --timers 11M && refused --timers 1,000 && refused --batch 1.5 &&
		refused --seconds nan && refused extra && refused --impl libev --workload pauses &&
		refused --relay --scope process --workload rpc --impl timerfd
}

cases bad_options_are_refused
finish
