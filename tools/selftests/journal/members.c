// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* A member of the mount's group can read nothing of the journal, and can make none of it grow. */
#include "by-hand.h"
#include "files.h"

#define OPTIONS		"journal,mode=3770,gid=900"
#define MB		1000000
#define STORE_SLACK	(32 * MB)
#define WRITER_MEMORY	(32 * MB)
#define WHEEL_COUNT	300

/* The module keeps 1024, and those of the round before. */
#define MOST_REMOVALS	1200

static void as_member(void (*run)(void *arg), void *arg)
{
	as_user(1000, 900, run, arg);
}

static void try_feed(void *arg UNUSED)
{
	static uint64_t buffer[TICKWHEEL_CHANGE_MAX];
	struct tickwheel_feed_read read = { (uintptr_t)buffer, .size = sizeof(buffer) };
	int fd = open(WHEELS, O_RDONLY);

	assert_errno(ioctl(fd, TICKWHEEL_IOC_FEED_ATTACH, buffer), EPERM);
	assert_errno(ioctl(fd, TICKWHEEL_IOC_FEED_READ, &read), EBADF);
	assert_errno(ioctl(fd, TICKWHEEL_IOC_FEED_ACK, buffer), EBADF);
	assert_writer_refuses(WHEELS, "/tmp/own-store", "only the owner");
	shell("rm -rf /tmp/own-store");
}

static void try_store(void *file)
{
	assert_errno(open(STORE "/journal", O_RDONLY), EACCES);
	assert_errno(open(file, O_RDONLY), EACCES);
}

TEST(a_member_can_neither_attach_nor_read_the_feed_or_the_store)
{
	char file[64];

	journal_mount(OPTIONS);
	as_member(try_feed, NULL);
	shell("mkdir -m 755 " STORE " " STORE "/journal");
	writer_start();
	as_member(try_feed, NULL);
	assert_int_equal(sscanf(shell("ls " STORE "/journal/*.log"), "%63s", file), 1);
	as_member(try_store, file);
	assert_string_equal(shell("stat -c %a " STORE "/journal/*"), "600\n");
	writer_end(SIGTERM);
	as_member(try_feed, NULL);
}

static const char *numbered(int number)
{
	static char name[16];

	snprintf(name, sizeof(name), "%d", number);
	return name;
}

static int put_large(struct tickwheel *tw, int number)
{
	static const char data[TICKWHEEL_JOB_DATA_MAX];

	return put(tw, numbered(number), .data = data, .data_size = sizeof(data));
}

/* A saved file is larger than the bytes of its jobs, so this is stricter than the promise. */
static bool store_is_small(struct tickwheel *tw)
{
	return journal_info().store_bytes < 3 * job_info(tw).bytes + STORE_SLACK;
}

/* Each pass is synced, since changes that the writer never sees would take no room. */
static void rewrite_jobs(void *arg UNUSED)
{
	struct tickwheel *tw = jobs_open(AT("tea"), TICKWHEEL_NO_SYNC);

	for (int pass = 0; pass < 24; pass++) {
		for (int i = 0; i < 400; i++)
			assert_ok(put_large(tw, i));
		assert_int_equal(tickwheel_job_sync(tw), 0);
		assert_true(store_is_small(tw));
	}
}

static void fill_and_empty(void *arg UNUSED)
{
	struct tickwheel *tw = jobs_open(AT("tea"), TICKWHEEL_NO_SYNC);
	int count = (STORE_SLACK + MB) / TICKWHEEL_JOB_DATA_MAX;

	for (int i = 0; i < count; i++)
		assert_ok(put_large(tw, i));
	assert_int_equal(tickwheel_job_sync(tw), 0);
	assert_at_least(journal_info().store_bytes, STORE_SLACK);
	for (int i = 10; i < count; i++)
		assert_int_equal(tickwheel_job_cancel(tw, numbered(i)), 0);
	assert_eventually(store_is_small(tw));
}

static int make_wheel(int number)
{
	char path[32];

	snprintf(path, sizeof(path), AT("%d"), number);
	return file_try(path, O_RDWR | O_CREAT,
			&CONFIG(.flags = TICKWHEEL_JOBS, .slots = 2, .levels = 1));
}

static void remove_wheels(int count)
{
	char path[32];

	while (count--) {
		snprintf(path, sizeof(path), AT("%d"), count);
		assert_ok(unlink(path));
	}
}

/* If @sync is not NULL, the writer sees each wheel before it goes. */
static void make_and_remove_wheels(void *sync)
{
	for (int made = 0; made < WHEEL_COUNT; made += 100) {
		for (int i = 0; i < 100; i++)
			assert_int_equal(make_wheel(i), 0);
		if (sync)
			assert_int_equal(journal_sync(), 0);
		remove_wheels(100);
	}
}

static void assert_writer_and_store_are_small(void)
{
	char status[32];

	snprintf(status, sizeof(status), "/proc/%d/status", writer);
	assert_at_most(file_number(status, "VmHWM:") * 1024, WRITER_MEMORY);
	assert_at_most(atoll(shell("du -sk " STORE)) * 1024, STORE_SLACK);
}

TEST(a_flood_of_puts_leaves_the_store_and_the_writer_small)
{
	journal_mount(OPTIONS);
	writer_start();
	as_member(rewrite_jobs, NULL);
	assert_writer_and_store_are_small();
}

TEST(the_store_shrinks_by_itself_after_jobs_and_wheels_go)
{
	journal_mount(OPTIONS);
	writer_start();
	as_member(fill_and_empty, NULL);
	as_member(make_and_remove_wheels, &writer);
	assert_writer_and_store_are_small();

	/*
	 * The last removals did not wait for the disk, and a replay begins by killing the writer.
	 */
	assert_int_equal(journal_sync(), 0);
	journal_replay(OPTIONS);
	assert_string_equal(shell("ls " WHEELS), "tea\n");
	assert_int_equal(any_count(jobs_open(AT("tea"), 0)), 10);
	assert_writer_and_store_are_small();
}

static void come_and_go(void *arg UNUSED)
{
	struct tickwheel *tw = jobs_open(AT("tea"), TICKWHEEL_NO_SYNC);
	int count = 0;

	for (int i = 0; i < 600; i++) {
		assert_int_equal(put_large(tw, i), 0);
		assert_int_equal(tickwheel_job_cancel(tw, numbered(i)), 0);
	}
	while (!put_large(tw, count))
		assert_at_most(++count, 256);
	assert_int_equal(put_large(tw, count), -ENOSPC);
	assert_int_equal(any_drain(tw), count);
}

TEST(floods_with_no_writer_stay_within_the_mount_and_leave_nothing_to_write)
{
	journal_mount(OPTIONS ",size=1m");
	feed_attach();
	feed_ack(.flags = TICKWHEEL_FEED_READY);
	feed_detach();
	as_member(come_and_go, NULL);
	as_member(make_and_remove_wheels, NULL);
	feed_attach();
	assert_commits("[tea]");
}

/* A wheel that was in a failed round may be on the disk, so its removal has to be kept. */
TEST(removals_do_not_pile_up_while_the_disk_fails)
{
	int made = 0, result;

	feed_begin();
	do {
		int count = 0;

		while (count < 100 && !(result = make_wheel(count)))
			count++;
		feed_read_round();
		feed_ack(.error = EIO);
		remove_wheels(count);
		made += count;
		assert_at_most(made, MOST_REMOVALS);
	} while (!result);
	assert_int_equal(result, -EIO);
	assert_int_equal(strlen(feed_read_round()), made * strlen("[]"));
	feed_written();
	assert_int_equal(make_wheel(0), 0);
}

TEST_MAIN()
