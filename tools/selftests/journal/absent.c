// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* How long calls wait for a writer that is not there. They all wait at once, since it is 10 s. */
#include <dirent.h>

#include "by-hand.h"
#include "files.h"

#define LIMIT	(10 * SEC)
#define FRESH	"/tmp/fresh"

static const struct tickwheel_job saved = { .name = "saved" };

static int list(const char *path)
{
	struct dirent **entries;

	return sys_result(scandir(path, &entries, NULL, NULL));
}

static void check_failures(struct tickwheel *tw, struct call *applied, uint64_t since)
{
	const struct {
		struct call *call;
		int error;
	} calls[] = {
		{ WAITING(put(tw, "refused")), ENOTCONN },
		{ WAITING(tickwheel_job_move(tw, "applied", HOUR, 0)), ENOTCONN },
		{ WAITING(tickwheel_job_rerun(tw, "applied", 0, 0)), ENOTCONN },
		{ WAITING(tickwheel_job_restore(tw, &saved, 1, NULL, 0)), ENOTCONN },
		{ WAITING(sys_result(access(FRESH "/tea", F_OK))), ENOTCONN },
		{ WAITING(list(FRESH)), ENOTCONN },
		{ WAITING(tickwheel_job_cancel(tw, "cancelled")), EREMOTEIO },
		{ WAITING(tickwheel_job_sync(tw)), EREMOTEIO },
		{ applied, EREMOTEIO },
	};

	/* The kernel counts the limit in jiffies, so we allow for one or two. */
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		assert_int_equal(result_of(calls[i].call), -calls[i].error);
		assert_at_least(clock_ns(CLOCK_MONOTONIC) - since, LIMIT - 20 * MSEC);
	}
}

TEST(calls_give_up_on_a_missing_writer_after_ten_seconds_but_never_on_a_slow_one)
{
	struct tickwheel *slow = feed_begin(), *tw;
	struct call *patient, *applied;
	int slow_feed = feed;
	uint64_t since;

	assert_int_equal(files_try_mount(FRESH, "journal"), 0);
	patient = WAITING(put(slow, "a"));
	tw = feed_begin();
	put(tw, "cancelled", .flags = TICKWHEEL_NO_SYNC);
	applied = WAITING(put(tw, "applied"));
	since = clock_ns(CLOCK_MONOTONIC);
	feed_detach();
	assert_int_equal(put(tw, "unsynced", .flags = TICKWHEEL_NO_SYNC), 0);

	check_failures(tw, applied, since);
	assert_int_equal(put(tw, "late", .flags = TICKWHEEL_NO_SYNC), -ENOTCONN);
	assert_true(wheel_fdinfo_has(tickwheel_fd(tw), "no-writer"));
	assert_int_not_equal(any_take(tw, 0), 0);
	feed_attach();
	assert_commits("+unsynced");

	still_waits(patient);
	feed = slow_feed;
	assert_commits("+a");
	assert_int_equal(result_of(patient), 0);
}

TEST_MAIN()
