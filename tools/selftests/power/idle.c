// SPDX-License-Identifier: GPL-2.0
// runs: icount
/* This test counts what an idle journal costs. Its guest skips idle time, so the wait is short. */
#include <glob.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "machine.h"

#define CONFIGURATION	"/sys/kernel/config/nullb/idle"
#define IDLE_NS		(600 * SEC)

/* Returns the disk's writes, discards and flushes. */
static uint64_t disk_requests(void)
{
	char *text = file_read("/sys/block/idle/stat"), *rest = text;
	uint64_t fields[17];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(rest, &rest, 10);
	free(text);
	return fields[4] + fields[11] + fields[15];
}

/* Returns how often the threads of a process have left the CPU. */
static uint64_t switches(pid_t pid)
{
	uint64_t count = 0;
	char pattern[64];
	glob_t threads;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/status", pid);
	assert_int_equal(glob(pattern, 0, NULL, &threads), 0);
	for (char **path = threads.gl_pathv; *path; path++)
		count += file_number(*path, "voluntary_ctxt_switches:") +
			 file_number(*path, "nonvoluntary_ctxt_switches:");
	globfree(&threads);
	return count;
}

static void put(struct tickwheel *tw, const char *name, uint64_t delay)
{
	assert_int_equal(tickwheel_job_put(tw, &(struct tickwheel_put) {
		.name = name,
		.when_ns = delay,
	}), 0);
}

TEST(an_idle_journal_writes_nothing_and_its_writer_sleeps)
{
	uint64_t requests, wakeups;
	struct tickwheel *tw;
	pid_t writer;

	assert_ok(mkdir(CONFIGURATION, 0700));
	must_run("cd " CONFIGURATION " && echo 100 >size && echo 1 >memory_backed");
	assert_int_equal(file_write(CONFIGURATION "/power", "1"), 0);
	must_run(MKFS " /dev/idle >/dev/null");
	disk_mount("/dev/idle");
	wheels_mount();
	writer = writer_start(NULL);
	tw = jobs_open();
	put(tw, "comes due meanwhile", IDLE_NS / 2);
	put(tw, "waits", 24 * HOUR);
	/* ext4 writes the last of its own records within this time. */
	sleep_ns(90 * SEC);

	requests = disk_requests();
	wakeups = switches(writer);
	sleep_ns(IDLE_NS);
	assert_int_equal(disk_requests() - requests, 0);
	assert_int_equal(switches(writer) - wakeups, 0);

	/* Both counts do see a put. */
	put(tw, "one more", HOUR);
	assert_at_least(disk_requests() - requests, 1);
	assert_at_least(switches(writer) - wakeups, 1);

	tickwheel_close(tw);
	assert_int_equal(writer_stop(SIGTERM), 0);
	wheels_unmount();
	disk_unmount();
	assert_ok(rmdir(CONFIGURATION));
}

TEST_MAIN()
