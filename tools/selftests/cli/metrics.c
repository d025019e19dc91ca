// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* These tests check the values that "tickwheel metrics" gives for real wheels, and its --output. */
#include <glob.h>
#include <sys/stat.h>

#include "fixture.h"
#include "process.h"

/* Returns the start of a sample's line, up to the end of the labels that every sample has. */
static char *series(const char *name, struct tickwheel *tw)
{
	return text_printf("\ntickwheel_%s{name=\"api\",command=\"metrics\",wheel=\"%llu\"", name,
			   wheel_info(tickwheel_fd(tw)).serial);
}

static void assert_sample(const char *out, const char *name, struct tickwheel *tw, const char *rest)
{
	const char *line = text_printf("%s%s\n", series(name, tw), rest);

	assert_has(out, line);
	assert_int_equal(occurrences(out, line), 1);
}

MODULE_TEST(each_wheel_has_its_own_series_though_two_share_a_name)
{
	struct tickwheel *ids = handle_open_manual(.max_timers = 10, .name = "api");
	struct tickwheel *keys = handle_open_keyed(.max_timers = 10, .name = "api");
	int fd = tickwheel_fd(ids);
	const char *out;

	assert_ok(dup(fd));
	wheel_open_bare();
	wheel_add(fd, MSEC, 0);
	wheel_add(fd, 5 * MSEC, 0);
	wheel_add(fd, HOUR, 0);
	wheel_advance(fd, MSEC);
	wheel_advance(fd, 3 * MSEC);
	wheel_take(fd);
	wheel_advance(fd, MSEC);
	out = run("metrics", "").out;

	assert_int_equal(occurrences(out, "\ntickwheel_max_timers{"), 2);
	assert_sample(out, "wheel_info", ids, ",kind=\"id\",clock=\"manual\"} 1");
	assert_sample(out, "timers", ids, "} 2");
	assert_sample(out, "max_timers", ids, "} 10");
	assert_sample(out, "memory_bytes", ids, text_printf("} %llu", wheel_info(fd).memory_bytes));
	assert_sample(out, "events_total", ids, "} 1");
	assert_sample(out, "wakeups_total", ids, "} 2");
	assert_sample(out, "unread_events", ids, "} 1");
	assert_sample(out, "reader_lateness_seconds_bucket", ids, ",le=\"0.002048\"} 0");
	assert_sample(out, "reader_lateness_seconds_bucket", ids, ",le=\"0.004096\"} 1");
	assert_sample(out, "reader_lateness_seconds_bucket", ids, ",le=\"+Inf\"} 1");
	assert_sample(out, "reader_lateness_seconds_sum", ids, "} 0.003");
	assert_sample(out, "reader_lateness_seconds_count", ids, "} 1");

	assert_sample(out, "wheel_info", keys, ",kind=\"keyed\",clock=\"manual\"} 1");
	assert_null(strstr(out, series("timers", keys)));
	tickwheel_close(ids);
	tickwheel_close(keys);
}

TEST(the_metrics_file_is_replaced_whole_or_not_at_all)
{
	const char *path = scratch_path();
	const char *arguments = text_printf("metrics --output %s", path), *text;
	struct stat old, new;
	glob_t strays;

	umask(022);
	assert_success(run(arguments, ""), "");
	text = file_read(path);
	assert_has(text, "\ntickwheel_hidden_processes ");
	assert_ok(fstat(open(path, O_RDONLY), &old));
	assert_int_equal(old.st_mode & 0777, 0644);

	assert_failure(run_prepared(fill_the_disk_soon, arguments), "File too large");
	assert_string_equal(file_read(path), text);
	assert_int_equal(glob(text_printf("%s?*", path), 0, NULL, &strays), GLOB_NOMATCH);

	assert_success(run(arguments, ""), "");
	assert_ok(stat(path, &new));
	assert_int_not_equal(new.st_ino, old.st_ino);

	assert_failure(run(text_printf("metrics --output %s", fifo_make()), ""),
		       "not a regular file");
	assert_failure(run("metrics --output /no/such/file", ""), "No such file or directory");
}

TEST_MAIN()
