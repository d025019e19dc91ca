// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "command.h"
#include "inspect/prometheus.h"
#include "util/replace.h"

static int run_metrics(const struct options *options)
{
	struct scan scan = { 0 };

	procfs_scan_machine(&scan);
	if (options->output)
		replace_begin(options->output);
	prometheus_print(&scan);
	if (options->output)
		replace_commit();
	procfs_free(&scan);
	return EXIT_SUCCESS;
}

const struct command metrics_command = {
	.name = "metrics",
	.operands = "",
	.summary = "Print every wheel's counters in Prometheus's text format",
	.details = "It reads /proc alone, so its cost does not grow with the timers. Only root\n"
		   "sees the wheels of other users.\n",
	.example = "sudo tickwheel metrics --output /var/lib/prometheus/node-exporter/wheels.prom",
	.takes = TAKES_OUTPUT,
	.run = run_metrics,
};
