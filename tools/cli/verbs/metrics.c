// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "command.h"
#include "inspect/prometheus.h"
#include "util/replace.h"

static int print_to_file(const struct scan *scan, const char *path)
{
	struct replacement replacement;
	int err = replace_begin(&replacement, path, 0666);

	if (err)
		return err;
	output_redirect(fileno(replacement.file));
	prometheus_print(scan);
	output_drain();
	if (!output_closed())
		return replace_commit(&replacement);
	replace_abort(&replacement);
	return 0;
}

static int run_metrics(const struct options *options)
{
	struct scan scan = { 0 };
	int err = 0;

	procfs_scan_machine(&scan);
	if (options->output)
		err = print_to_file(&scan, options->output);
	else
		prometheus_print(&scan);
	if (err)
		die(EXIT_FAILURE, "cannot write %s: %s", options->output, replace_strerror(-err));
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
	.takes = TAKES(OUTPUT),
	.run = run_metrics,
};
