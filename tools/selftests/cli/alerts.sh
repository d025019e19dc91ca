#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The manual's alerts fire when they should and only then, by promtool's judgement.
# needs: prometheus

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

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
      - { series: 'tickwheel_wheel_info{name="mail",wheel="8",kind="jobs"}', values: 1x20 }
      - { series: 'tickwheel_lag_seconds{name="mail",wheel="8"}', values: 0+60x20 }
      - { series: 'tickwheel_jobs_oldest_due_seconds{name="mail",wheel="8"}', values: 0+60x20 }
      - { series: 'tickwheel_jobs_parked{name="mail",wheel="8"}', values: 0x20 }
      - { series: 'tickwheel_jobs_oldest_due_seconds{name="sms",wheel="9"}', values: 20x20 }
      - { series: 'tickwheel_jobs_parked{name="sms",wheel="9"}', values: 0x18 1 1 }
      - { series: 'tickwheel_jobs_failing{name="sms",wheel="9"}', values: 0x17 1 1 1 }
      - { series: 'tickwheel_jobs_failing{name="mail",wheel="8"}', values: 0x2 1x17 }
      - { series: 'tickwheel_jobs_skipped_total{name="mail",wheel="8"}', values: 3x20 }
      - { series: 'tickwheel_jobs_skipped_total{name="sms",wheel="9"}', values: 0x10 1x9 }
      - { series: 'tickwheel_jobs_oldest_run_seconds{name="mail",wheel="8"}', values: 3000+60x20 }
      - { series: 'tickwheel_jobs_oldest_run_seconds{name="sms",wheel="9"}', values: 0+60x20 }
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
          - labels: ALERTS{alertname="TickwheelJobsWait",alertstate="firing",name="mail",wheel="8"}
            value: 1
          - labels: ALERTS{alertname="TickwheelJobsParked",alertstate="firing",name="sms",wheel="9"}
            value: 1
          - labels: ALERTS{alertname="TickwheelJobsFailing",alertstate="firing",name="mail",wheel="8"}
            value: 1
          - labels: ALERTS{alertname="TickwheelPeriodSkipped",alertstate="firing",name="sms",wheel="9"}
            value: 1
          - labels: ALERTS{alertname="TickwheelRunHangs",alertstate="firing",name="mail",wheel="8"}
            value: 1
  - interval: 1m
    input_series:
      - { series: 'tickwheel_jobs_paused{name="forgotten"}', values: 1x70 }
      - { series: 'tickwheel_jobs_oldest_due_seconds{name="forgotten"}', values: 0+60x70 }
      - { series: 'tickwheel_jobs_paused{name="mending"}', values: 0x39 1x30 }
      - { series: 'tickwheel_jobs_oldest_due_seconds{name="mending"}', values: 0x39 0+60x30 }
      - { series: 'tickwheel_jobs_paused{name="resumed"}', values: 1x68 0 0 }
      - { series: 'tickwheel_jobs_oldest_due_seconds{name="resumed"}', values: 0+60x70 }
      - { series: 'tickwheel_jobs_paused{name="unserved"}', values: 0x70 }
      - { series: 'tickwheel_jobs_oldest_due_seconds{name="unserved"}', values: 0+60x70 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"} > 0
        eval_time: 70m
        exp_samples:
          - labels: ALERTS{alertname="TickwheelStillPaused",alertstate="firing",name="forgotten"}
            value: 1
          - labels: ALERTS{alertname="TickwheelJobsWait",alertstate="firing",name="unserved"}
            value: 1
  - interval: 1m
    input_series:
      - { series: 'tickwheel_journal_state{mount="/memory",state="none"}', values: 1x20 }
      - { series: 'tickwheel_journal_state{mount="/memory",state="no-writer"}', values: 0x20 }
      - { series: 'tickwheel_journal_state{mount="/memory",state="failing"}', values: 0x20 }
      - { series: 'tickwheel_journal_state{mount="/dead",state="no-writer"}', values: 1x20 }
      - { series: 'tickwheel_journal_state{mount="/dead",state="ok"}', values: 0x20 }
      - { series: 'tickwheel_journal_lag_seconds{mount="/dead"}', values: 0+60x20 }
      - { series: 'tickwheel_journal_replayed{mount="/dead"}', values: 0x20 }
      - { series: 'tickwheel_journal_state{mount="/restarting",state="no-writer"}', values: 0x19 1 }
      - { series: 'tickwheel_journal_state{mount="/full",state="failing"}', values: 0x19 1 }
      - { series: 'tickwheel_journal_state{mount="/stopped",state="ok"}', values: 1x20 }
      - { series: 'tickwheel_journal_lag_seconds{mount="/stopped"}', values: 0+60x20 }
      - { series: 'tickwheel_journal_replayed{mount="/stopped"}', values: 1x20 }
      - { series: 'tickwheel_journal_state{mount="/busy",state="ok"}', values: 1x20 }
      - { series: 'tickwheel_journal_lag_seconds{mount="/busy"}', values: 0.1x19 9 }
      - { series: 'tickwheel_journal_replayed{mount="/busy"}', values: 1x18 0 0 }
      - { series: 'tickwheel_journal_state{mount="/stuck",state="ok"}', values: 1x20 }
      - { series: 'tickwheel_journal_replayed{mount="/stuck"}', values: 0x20 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"} > 0
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="TickwheelJournalHasNoWriter",alertstate="firing",mount="/dead",state="no-writer"}
            value: 1
          - labels: ALERTS{alertname="TickwheelJournalFailing",alertstate="firing",mount="/full",state="failing"}
            value: 1
          - labels: ALERTS{alertname="TickwheelJournalLags",alertstate="firing",mount="/stopped"}
            value: 1
          - labels: ALERTS{alertname="TickwheelReplayHangs",alertstate="firing",mount="/stuck"}
            value: 1
END

the_rules_name_only_metrics_that_exist() {
	local metric metrics

	metrics=$("${TICKWHEEL_BUILD:-build}/bin/tickwheel" metrics)
	while read -r metric; do
		[[ $metrics = *"# TYPE $metric "* ]] || { echo "there is no $metric"; return 1; }
	done < <(grep -o 'tickwheel_[a-z_]*' "$dir/rules.yml")
}

check each_alert_fires_when_it_should_and_only_then promtool test rules "$dir/test.yml"
check the_alert_for_the_cap_says_that_it_is_not_for_keys \
	grep 'description: "Only for ids' "$dir/rules.yml"
cases the_rules_name_only_metrics_that_exist
finish
