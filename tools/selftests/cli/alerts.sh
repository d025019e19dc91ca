#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The manual's alerts fire when they should and only then, by promtool's judgement.
# needs: prometheus
set -eu

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
# shellcheck disable=SC2016 # a Markdown fence
sed -n '/^```yaml$/,/^```$/ { /^```/!p }' docs/tracing.md >"$dir/rules.yml"
cat >"$dir/test.yml" <<'END'
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'tickwheel_lag_seconds{name="stuck",wheel="1"}', values: 0+60x20 }
      - { series: 'tickwheel_lag_seconds{name="blip",wheel="2"}', values: 0x18 9 9 }
      - { series: 'tickwheel_unread_events{name="busy",wheel="6"}', values: 1x20 }
      - { series: 'tickwheel_events_total{name="busy",wheel="6"}', values: 0+9x20 }
      - { series: 'tickwheel_unread_events{name="stopped",wheel="7"}', values: 1x20 }
      - { series: 'tickwheel_events_total{name="stopped",wheel="7"}', values: 9x20 }
      - { series: 'tickwheel_unread_events{name="tested",wheel="3"}', values: 1x20 }
      - { series: 'tickwheel_events_total{name="tested",wheel="3"}', values: 9x20 }
      - { series: 'tickwheel_wheel_info{name="tested",wheel="3",clock="manual"}', values: 1x20 }
      - { series: 'tickwheel_timers{name="api",wheel="4"}', values: 95x20 }
      - { series: 'tickwheel_max_timers{name="api",wheel="4"}', values: 100x20 }
      - { series: 'tickwheel_timers{name="api",wheel="5"}', values: 50x20 }
      - { series: 'tickwheel_max_timers{name="api",wheel="5"}', values: 100x20 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"} > 0
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="TickwheelReaderLags",alertstate="firing",name="stuck",wheel="1"}
            value: 1
          - labels: ALERTS{alertname="TickwheelReaderLags",alertstate="firing",name="stopped",wheel="7"}
            value: 1
          - labels: ALERTS{alertname="TickwheelNearCap",alertstate="firing",name="api",wheel="4"}
            value: 1
END

check() {
	local metric metrics

	promtool check rules "$dir/rules.yml" || return
	promtool test rules "$dir/test.yml" || return
	metrics=$("${TICKWHEEL_BUILD:-build}/bin/tickwheel" metrics)
	while read -r metric; do
		[[ $metrics = *"# TYPE $metric "* ]] || { echo "there is no $metric"; return 1; }
	done < <(grep -o 'tickwheel_[a-z_]*' "$dir/rules.yml")
}

echo 1..1
status=0
check >"$dir/log" 2>&1 || status=1
sed 's/^/# /' "$dir/log"
[ $status = 0 ] || printf 'not '
echo 'ok 1 - the_manuals_alerts_fire_for_a_lagging_reader_and_a_nearly_full_wheel'
exit $status
