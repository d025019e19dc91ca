// SPDX-License-Identifier: GPL-2.0
// runs: host slow
/*
 * This test has promtool check the metrics of wheels that have awkward names and values.
 * needs: prometheus
 */
#include "files.h"
#include "process.h"

#include "inspect/prometheus.h"
#include "util/output.h"

#define COUNTERS	"tickwheel-clock:\tmonotonic\ntickwheel-max-timers:\t16777216\n" \
			"tickwheel-lag-ns:\t1500000\ntickwheel-events:\t18446744073709551615\n"
#define BINS		"\t9 8 7 6 5 4 3 2 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1\n"
#define LATENESS	"tickwheel-kernel-late-sum-ns:\t5000000001\n" \
			"tickwheel-kernel-late-bins:" BINS "tickwheel-reader-late-bins:" BINS
#define NAME		"tickwheel-name:\t\"}\\0401\\012\\134\\377\\303\\251\n"

/* The first two wheels share a name, the third is not set up, and the fourth is a job wheel. */
static const char *const fdinfos[] = {
	"tickwheel-serial:\t1\n" COUNTERS "tickwheel-kind:\tid\n" NAME LATENESS,
	"tickwheel-serial:\t2\n" COUNTERS "tickwheel-kind:\tkeyed\n" NAME LATENESS,
	"tickwheel-serial:\t3\n",
	"tickwheel-serial:\t4\n" COUNTERS "tickwheel-kind:\tjobs\ntickwheel-file:\t1\n" NAME,
};

static void print_into(void *path)
{
	struct holder holder = { .command = "a\"\n\\\xfe" };
	struct wheel wheels[ARRAY_SIZE(fdinfos)];
	struct mount mounts[] = {
		{ .path = text_printf("/%0300d/\"\n", 0) },
		{ .path = "/m", .journal = { .state = TICKWHEEL_JOURNAL_OK, .lag_ns = 2500000 } },
	};
	struct scan scan = {
		.wheels = wheels, .count = ARRAY_SIZE(wheels),
		.mounts = mounts, .mount_count = ARRAY_SIZE(mounts),
	};

	for (size_t i = 0; i < ARRAY_SIZE(fdinfos); i++) {
		assert_true(fdinfo_read(file_of(fdinfos[i]), &wheels[i]));
		wheels[i].holders = &holder;
	}
	assert_ok(dup2(open(path, O_WRONLY), STDOUT_FILENO));
	output_init();
	prometheus_print(&scan);
	output_drain();
}

TEST(promtool_accepts_the_metrics_and_no_series_comes_twice)
{
	const char *path = file_of("");

	in_child(print_into, (void *)path);
	assert_non_null(strstr(file_read(path),
			       "\ntickwheel_kernel_lateness_seconds_sum{"
			       "name=\"\\\"} 1\\\\x0a\\\\\\\\xff\u00e9\","
			       "command=\"a\\\"\\\\x0a\\\\\\\\xfe\",wheel=\"2\"} 5.000000001\n"));
	shell(text_printf("grep -q '^tickwheel_lag_seconds.* 0.0015$' %s", path));
	assert_has(file_read(path), "\ntickwheel_journal_lag_seconds{mount=\"/m\"} 0.0025\n");
	shell(text_printf("promtool check metrics <%s", path));
	shell(text_printf("! sed 's/ [^ ]*$//' %s | sort | uniq -d | grep .", path));
}

TEST_MAIN()
