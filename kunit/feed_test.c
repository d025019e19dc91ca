// SPDX-License-Identifier: GPL-2.0
/* What the reader of a job wheel's change feed gets, and in what order. */
#include <linux/bitmap.h>

#include "job_client.h"

#define MANY	(4 * TW_SLICE)

static union {
	struct tickwheel_name_change change;
	char room[TICKWHEEL_CHANGE_MAX];
} last;

static unsigned int notices;

static void count_notice(struct tw_jobs *jobs)
{
	notices++;
}

static int feed_init(struct kunit *test)
{
	int err = jobs_init(test);

	if (!err)
		jobs_of(test)->feed.notify = count_notice;
	notices = 0;
	return err;
}

/* Reads the round's next change into @last, which has room for only one. */
static bool read_change(struct kunit *test)
{
	u32 size;

	tw_feed_read(jobs_of(test), &last, sizeof(last), 0, &size);
	if (size)
		ASSERT_EQ(last.change.head.size, size);
	return size;
}

/* Returns the rest of the round as text, with "+NAME" for a name and "-NAME" for a removal. */
static const char *read_rest(struct kunit *test)
{
	static char text[64];
	int size = 0;

	text[0] = '\0';
	while (read_change(test))
		size += scnprintf(text + size, sizeof(text) - size, "%c%.*s",
				  last.change.head.type == TICKWHEEL_CHANGE_NAME ? '+' : '-',
				  last.change.name_size, last.change.bytes);
	return text;
}

static const char *read_round(struct kunit *test)
{
	tw_feed_begin_round(jobs_of(test));
	return read_rest(test);
}

#define expect_round(text)	KUNIT_EXPECT_STREQ(test, read_round(test), text)

static void expect_bytes(struct kunit *test, const char *text)
{
	EXPECT_EQ(memcmp(last.change.bytes, text, strlen(text)), 0);
}

/* Returns how many slices the @work took. */
static u32 finish(struct kunit *test, bool (*work)(struct tw_jobs *jobs))
{
	u32 slices = 1;

	while (work(jobs_of(test)))
		slices++;
	return slices;
}

static void commit(struct kunit *test)
{
	read_round(test);
	finish(test, tw_feed_acknowledge);
}

static const char *numbered(u32 number)
{
	static char name[16];

	snprintf(name, sizeof(name), "%u", number);
	return name;
}

/* Reads a round, and sets the bit in @seen for each name that is a number. Returns how many. */
static u32 mark_round(struct kunit *test, unsigned long *seen)
{
	u32 count = 0, number;

	tw_feed_begin_round(jobs_of(test));
	while (read_change(test)) {
		last.change.bytes[last.change.name_size] = '\0';
		if (last.change.head.type != TICKWHEEL_CHANGE_NAME ||
		    kstrtou32(last.change.bytes, 10, &number))
			continue;
		__set_bit(number, seen);
		count++;
	}
	return count;
}

static void name_that_changes_many_times_is_read_once(struct kunit *test)
{
	int i;

	for (i = 1; i <= 100; i++)
		put("a", numbered(i), .when_ns = i * SEC);
	EXPECT_EQ(notices, 1);
	expect_round("+a");
	EXPECT_EQ(last.change.deadline_ns, 100 * SEC);
	expect_bytes(test, "a100");
	expect_round("");
	put("a", "");
	EXPECT_EQ(notices, 2);
}

static void name_that_comes_and_goes_unseen_is_not_read(struct kunit *test)
{
	put("a", "");
	done(take_job(test));
	put("b", "");
	cancel("b");
	expect_round("");
	EXPECT_EQ(jobs_of(test)->allocated, 0);
}

static void take_and_renewal_are_no_change(struct kunit *test)
{
	u64 token;

	put("a", "");
	commit(test);
	token = take_job(test);
	EXPECT_EQ(renew(token, SEC), 0);
	EXPECT_EQ(put("b", "", .when_ns = HOUR), 0);
	expect_round("+b");
	done(token);
	expect_round("-a");
}

static void end_of_a_lease_is_a_change(struct kunit *test)
{
	put("a", "");
	take_as(test, worker_of(test), SEC);
	commit(test);
	advance_to(test, SEC);
	expect_round("+a");
	EXPECT_EQ(last.change.cause, TICKWHEEL_CAUSE_LEASE);
	EXPECT_EQ(last.change.failed_ns, SEC);
	EXPECT_EQ(last.change.attempts, 1);
}

static void tombstones_come_before_names(struct kunit *test)
{
	put("a", "");
	commit(test);
	put("b", "");
	cancel("a");
	put("a", "");
	expect_round("-a+b+a");
}

static void tombstone_holds_its_quota_until_it_is_acknowledged(struct kunit *test)
{
	struct tw_quota *quota = &((struct fixture *)test->priv)->quota;

	jobs_of(test)->wheel.quota = quota;
	put("a", "x");
	commit(test);
	atomic64_set(&quota->limit, atomic64_read(&quota->used));
	cancel("a");
	EXPECT_EQ(jobs_of(test)->bytes, 0);
	expect_round("-a");
	EXPECT_EQ(put("b", "x"), -ENOSPC);
	finish(test, tw_feed_acknowledge);
	EXPECT_EQ(atomic64_read(&quota->used), 0);
	EXPECT_EQ(put("b", "x"), 0);
}

static void rewind_offers_again_what_was_read(struct kunit *test)
{
	put("a", "");
	commit(test);
	cancel("a");
	put("a", "");
	put("b", "");
	expect_round("-a+a+b");
	finish(test, tw_feed_rewind);
	expect_round("-a+a+b");

	/* The round that failed may be on the disk all the same, so this needs a tombstone. */
	finish(test, tw_feed_rewind);
	cancel("b");
	expect_round("-b-a+a");
}

static void acknowledgement_covers_only_what_was_read(struct kunit *test)
{
	put("a", "");
	put("b", "");
	put("c", "");
	expect_round("+a+b+c");
	put("a", "later");
	cancel("b");
	finish(test, tw_feed_acknowledge);
	finish(test, tw_feed_rewind);
	expect_round("-b+a");
}

static void rewind_acknowledgement_and_stop_work_in_slices(struct kunit *test)
{
	DECLARE_BITMAP(seen, MANY);
	int i;

	put_many(test, MANY, 0);
	read_round(test);
	ASSERT_LE(MANY / TW_SLICE, finish(test, tw_feed_rewind));
	EXPECT_EQ(mark_round(test, seen), MANY);
	ASSERT_LE(MANY / TW_SLICE, finish(test, tw_feed_acknowledge));
	for (i = 0; i < MANY; i++)
		cancel(numbered(i));
	ASSERT_LE(MANY / TW_SLICE, finish(test, tw_feed_stop));
	EXPECT_EQ(jobs_of(test)->allocated, 0);
}

static void round_ends_under_a_stream_of_changes(struct kunit *test)
{
	u32 count = 0, i;

	put_many(test, 10, 0);
	tw_feed_begin_round(jobs_of(test));
	while (read_change(test)) {
		ASSERT_LE(++count, 10);
		EXPECT_EQ(last.change.bytes[0], '0' + 10 - count);
		for (i = 0; i < 10 + count; i++)
			put(numbered(i), "");
	}
	EXPECT_EQ(count, 10);
}

static void entries_keep_their_place_in_the_feed_when_the_table_shrinks(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	int i;

	put_many(test, MANY, 0);
	put("a", "");
	put("b", "");
	put("c", "");
	put("d", "");
	for (i = 0; i < MANY; i++)
		cancel(numbered(i));
	expect_round("+a+b+c+d");
	put("d", "");
	put("b", "");
	finish(test, tw_jobs_shrink);
	EXPECT_EQ(jobs->table.used, 5);
	finish(test, tw_feed_rewind);
	expect_round("+d+b+a+c");
}

/* One name in ten stays unchanged. The others go, and new ones fill the table again. */
static void copy_misses_no_name_while_the_table_shrinks_and_grows(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	DECLARE_BITMAP(seen, MANY) = {};
	u32 id = 0, step, i;
	bool more = true;
	char name[16];

	put_many(test, MANY, 0);
	commit(test);
	for (step = 0; more; step++) {
		u64 budget = 4 * sizeof(last.change);

		more = tw_feed_copy(jobs, &id, &budget);
		ASSERT_LE(mark_round(test, seen), 4);
		finish(test, tw_feed_acknowledge);
		for (i = 0; step == 5 && i < MANY; i++)
			if (i % 10)
				cancel(numbered(i));
		for (i = 0; step == 20 && i < MANY / 2; i++) {
			snprintf(name, sizeof(name), "new %u", i);
			put(name, "");
		}
		tw_jobs_shrink(jobs);
	}
	ASSERT_LE(20, step);
	for (i = 0; i < MANY; i += 10)
		ASSERT_EQ(test_bit(i, seen), true);
}

static void run_is_read_as_the_due_job_that_it_was(struct kunit *test)
{
	put("a", "x", .when_ns = SEC, .attempts = 2);
	advance_to(test, 2 * SEC);
	take_job(test);
	expect_round("+a");
	EXPECT_EQ(last.change.deadline_ns, SEC);
	EXPECT_EQ(last.change.attempts, 2);
	EXPECT_EQ(last.change.flags, 0);
	expect_bytes(test, "ax");
}

static void periodic_run_is_read_as_one_job_with_its_periods(struct kunit *test)
{
	put("a", "x", .when_ns = SEC, .interval_ns = SEC);
	advance_to(test, 3 * SEC);
	take_job(test);
	expect_round("+a");
	EXPECT_EQ(last.change.deadline_ns, SEC);
	EXPECT_EQ(last.change.interval_ns, SEC);
	EXPECT_EQ(last.change.count, 3);
	EXPECT_EQ(last.change.next_ns, 4 * SEC);
	EXPECT_EQ(last.change.attempts + last.change.flags, 0);
}

static void cancelled_run_is_read_as_gone_or_as_the_put_after_it(struct kunit *test)
{
	put("a", "old");
	commit(test);
	take_job(test);
	cancel("a");
	expect_round("-a");
	put("a", "new");
	expect_round("+a");
	EXPECT_EQ(last.change.flags, 0);
	expect_bytes(test, "anew");
}

static void run_with_a_newer_put_is_read_as_a_pair_until_it_is_superseded(struct kunit *test)
{
	u64 token;

	put("a", "old", .when_ns = SEC, .attempts = 1);
	advance_to(test, SEC);
	token = take_job(test);
	put("a", "newer", .when_ns = HOUR);
	expect_round("+a");
	EXPECT_EQ(last.change.flags, TICKWHEEL_CHANGE_HAS_OLDER);
	EXPECT_EQ(last.change.deadline_ns, SEC + HOUR);
	EXPECT_EQ(last.change.older_deadline_ns, SEC);
	EXPECT_EQ(last.change.older_attempts, 1);
	expect_bytes(test, "anewerold");

	retry(token, TICKWHEEL_NEVER);
	commit(test);
	advance_to(test, SEC + HOUR);
	expect_round("+a");
	EXPECT_EQ(last.change.flags, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(name_that_changes_many_times_is_read_once),
	KUNIT_CASE(name_that_comes_and_goes_unseen_is_not_read),
	KUNIT_CASE(take_and_renewal_are_no_change),
	KUNIT_CASE(end_of_a_lease_is_a_change),
	KUNIT_CASE(tombstones_come_before_names),
	KUNIT_CASE(tombstone_holds_its_quota_until_it_is_acknowledged),
	KUNIT_CASE(rewind_offers_again_what_was_read),
	KUNIT_CASE(acknowledgement_covers_only_what_was_read),
	KUNIT_CASE(rewind_acknowledgement_and_stop_work_in_slices),
	KUNIT_CASE(round_ends_under_a_stream_of_changes),
	KUNIT_CASE(entries_keep_their_place_in_the_feed_when_the_table_shrinks),
	KUNIT_CASE(copy_misses_no_name_while_the_table_shrinks_and_grows),
	KUNIT_CASE(run_is_read_as_the_due_job_that_it_was),
	KUNIT_CASE(periodic_run_is_read_as_one_job_with_its_periods),
	KUNIT_CASE(cancelled_run_is_read_as_gone_or_as_the_put_after_it),
	KUNIT_CASE(run_with_a_newer_put_is_read_as_a_pair_until_it_is_superseded),
	{}
};

struct kunit_suite tw_feed_suite = {
	.name = "tickwheel_feed",
	.init = feed_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
