// SPDX-License-Identifier: GPL-2.0
/* "tickwheel metrics" writes the wheels' counters for Prometheus, to standard output or a file. */
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "inspect/files.h"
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

static void run_metrics(const struct options *options)
{
	struct scan scan = { 0 }, others = { 0 };
	int fd, err = 0;

	if (!options->operand_count) {
		files_scan_machine(&scan);
	} else if (files_scan_mount_of(&scan, options->operands[0])) {
		scan.wheels = files_scan_one(&others, options->operands[0], &fd);
		scan.count = 1;
		close(fd);
	}
	if (options->output)
		err = print_to_file(&scan, options->output);
	else
		prometheus_print(&scan);
	if (err)
		die(EXIT_FAILURE, "cannot write %s: %s", options->output, replace_strerror(-err));
}

const struct command metrics_command = {
	.name = "metrics",
	.operands = " [WHEEL]",
	.summary = "Print every wheel's counters in Prometheus's text format",
	.details = "Each mount's journal has metrics too. With WHEEL, it prints only those of\n"
		   "that wheel and its mount. It scans no timers, and never waits for a replay.\n"
		   "Only root sees the wheels of other users.\n" WHEEL_HELP,
	.example = "sudo tickwheel metrics --output /var/lib/prometheus/node-exporter/wheels.prom",
	.takes = TAKES(OUTPUT),
	.max_operands = 1,
	.run = run_metrics,
};
