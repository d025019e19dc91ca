// SPDX-License-Identifier: GPL-2.0
// runs: disk
/*
 * These tests put the store on an ext4 that fails or fills, and then recovers.
 *
 * ext4 turns read-only for good once a write to its own journal fails. So that journal has a
 * device to itself, and a case chooses whether it fails too.
 */
#include <sys/mount.h>

#include "machine.h"
#include "mapper.h"

#define MAX_JOBS	30000
#define FIRST_JOBS	100
#define HOG		DISK "/hog"

static const struct part ext4_journal = { "ext4-journal", 0, 8 };
static const struct part ext4_data = { "ext4-data", 8, 64 };

static struct tickwheel *wheel;
/* Each job's data is filled with one byte. This has that byte, or 0 if there is no job. */
static uint8_t expected[MAX_JOBS];

static const char *name_of(unsigned int number)
{
	static char name[16];

	snprintf(name, sizeof(name), "%u", number);
	return name;
}

/* Returns 0, -EREMOTEIO or -EIO. The job is due at once. */
static int put(unsigned int number, unsigned int flags)
{
	uint8_t fill = expected[number] % 255 + 1, data[TICKWHEEL_JOB_DATA_MAX];
	int result = tickwheel_job_put(wheel, &(struct tickwheel_put) {
		.name = name_of(number),
		.data = memset(data, fill, sizeof(data)),
		.data_size = sizeof(data),
		.flags = flags,
	});

	if (result == -EIO)
		return result;
	assert_true(result >= 0 || result == -EREMOTEIO);
	expected[number] = fill;
	return result < 0 ? result : 0;
}

static int cancel(unsigned int number)
{
	expected[number] = 0;
	return tickwheel_job_cancel(wheel, name_of(number));
}

/* Does one job, and returns false if there was none. */
static bool work(void)
{
	struct tickwheel_job job;
	int taken = tickwheel_job_take(wheel, &job, 0, 0);

	assert_in_range(taken, 0, 1);
	if (taken) {
		assert_int_equal(tickwheel_job_done(wheel, &job), 0);
		expected[atoi(job.name)] = 0;
	}
	return taken;
}

static void assert_jobs_as_expected(void)
{
	uint8_t data[TICKWHEEL_JOB_DATA_MAX];
	struct tickwheel_job_info info;
	struct tickwheel_job job;
	uint64_t count = 0;

	for (unsigned int number = 0; number < MAX_JOBS; number++) {
		if (!expected[number])
			continue;
		assert_int_equal(tickwheel_job_get(wheel, name_of(number), &job), 0);
		assert_int_equal(job.data_size, sizeof(data));
		assert_true(!memcmp(job.data, memset(data, expected[number], sizeof(data)),
				    sizeof(data)));
		count++;
	}
	assert_int_equal(tickwheel_job_get_info(wheel, &info), 0);
	assert_int_equal(info.waiting + info.due + info.running + info.parked, count);
}

static void boot(void)
{
	disk_mount("/dev/ext4-data");
	wheels_mount();
	writer_start(NULL);
	wheel = jobs_open();
}

static void set_both(enum health health)
{
	part_set(&ext4_journal, health);
	part_set(&ext4_data, health);
}

/* Nothing more reaches the disk, and the unmount drops its page cache. */
static void cut_power(void *object UNUSED, size_t size UNUSED)
{
	set_both(DROPS_WRITES);
	writer_stop(SIGKILL);
	tickwheel_close(wheel);
	wheel = NULL;
	umount2(MOUNT, MNT_DETACH);
	umount(DISK);
	set_both(HEALTHY);
}

static void assert_jobs_survive_a_cut(void)
{
	cut_power(NULL, 0);
	boot();
	assert_jobs_as_expected();
	assert_int_equal(count_paths(STORE "/damaged.*"), 0);
}

static void set_up(void)
{
	must_run(MKFS " -O journal_dev /dev/ext4-journal >/dev/null && "
		 MKFS " -J device=/dev/ext4-journal /dev/ext4-data >/dev/null");
	memset(expected, 0, sizeof(expected));
	release_at_end(cut_power, expected, 0);
	boot();
	for (unsigned int number = 0; number < FIRST_JOBS; number++)
		assert_int_equal(put(number, TICKWHEEL_NO_SYNC), 0);
	assert_int_equal(tickwheel_job_sync(wheel), 0);
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_OK);
}

/* Returns the result of the cancel, which depends on whether it could still be written. */
static int assert_only_puts_are_refused(void)
{
	struct tickwheel_job before, after;
	int cancelled;

	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_FAILING);
	assert_int_equal(put(0, 0), -EIO);
	assert_int_equal(put(MAX_JOBS - 1, 0), -EIO);
	assert_int_equal(put(MAX_JOBS - 1, TICKWHEEL_NO_SYNC), -EIO);
	assert_int_equal(tickwheel_job_get(wheel, name_of(0), &before), 0);
	assert_int_equal(tickwheel_job_move(wheel, name_of(0), HOUR, 0), -EIO);
	assert_int_equal(tickwheel_job_get(wheel, name_of(0), &after), 0);
	assert_int_equal(after.deadline_ns, before.deadline_ns);

	cancelled = cancel(1);
	assert_true(!cancelled || cancelled == -EREMOTEIO);
	for (int i = 0; i < 10; i++)
		assert_true(work());
	assert_jobs_as_expected();
	return cancelled;
}

/* No call prompts the writer, and all that was done meanwhile is on the disk once it is OK. */
static void assert_recovers(void)
{
	assert_eventually(journal_info().state == TICKWHEEL_JOURNAL_OK);
	assert_int_equal(journal_info().error, 0);
	assert_int_equal(put(MAX_JOBS - 1, 0), 0);
	assert_jobs_survive_a_cut();
}

TEST(a_failing_disk_refuses_puts_and_recovers_by_itself)
{
	set_up();
	part_set(&ext4_data, FAILS_WRITES);
	assert_int_equal(put(FIRST_JOBS, 0), -EREMOTEIO);
	assert_int_equal(journal_info().error, EIO);
	assert_int_equal(assert_only_puts_are_refused(), -EREMOTEIO);
	assert_int_equal(tickwheel_job_sync(wheel), -EREMOTEIO);
	/* Let the writer try again in vain. */
	sleep_ns(2 * SEC);
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_FAILING);
	assert_at_least(journal_info().lag_ns, 2 * SEC);

	part_set(&ext4_data, HEALTHY);
	assert_recovers();
}

TEST(a_cut_while_the_disk_fails_loses_nothing_that_returned)
{
	set_up();
	part_set(&ext4_data, FAILS_WRITES);
	assert_int_equal(put(FIRST_JOBS, 0), -EREMOTEIO);
	expected[FIRST_JOBS] = 0;
	sleep_ns(2 * SEC);
	assert_jobs_survive_a_cut();
}

TEST(a_new_writer_catches_up_after_ext4_has_turned_read_only)
{
	set_up();
	set_both(FAILS_WRITES);
	assert_int_equal(put(FIRST_JOBS, 0), -EREMOTEIO);
	must_run("! { touch " HOG " && sync " HOG "; } 2>/dev/null");
	assert_errno(creat(HOG "2", 0600), EROFS);
	assert_int_equal(assert_only_puts_are_refused(), -EREMOTEIO);

	assert_int_not_equal(writer_stop(SIGTERM), 0);
	disk_unmount();
	set_both(HEALTHY);
	disk_mount("/dev/ext4-data");
	writer_start(NULL);
	assert_recovers();
}

/* Puts jobs until the journal says that the disk is full, under so many names in turn. */
static void put_until_full(unsigned int names)
{
	unsigned int count = 0;

	while (!put(count % names, count % 50 ? TICKWHEEL_NO_SYNC : 0))
		assert_at_most(++count, MAX_JOBS - 2);
	assert_int_equal(journal_info().error, ENOSPC);
	note("the disk was full after %u puts", count);
}

static void fill_with_another_file(void)
{
	int fd = creat(HOG, 0600);
	off_t size = 0;

	assert_ok(fd);
	for (off_t step = 1 << 24; step >= 4096; step /= 2) {
		while (!fallocate(fd, 0, size, step))
			size += step;
		assert_int_equal(errno, ENOSPC);
	}
	assert_ok(fsync(fd));
	close(fd);
}

TEST(a_disk_that_another_file_fills_recovers_when_that_goes)
{
	set_up();
	fill_with_another_file();
	put_until_full(FIRST_JOBS);
	assert_only_puts_are_refused();
	assert_ok(unlink(HOG));
	assert_recovers();
}

TEST(a_boot_with_a_full_disk_still_gives_workers_their_jobs)
{
	set_up();
	fill_with_another_file();
	assert_jobs_survive_a_cut();
	put_until_full(FIRST_JOBS);
	assert_only_puts_are_refused();
	assert_ok(unlink(HOG));
	assert_recovers();
}

TEST(a_disk_that_the_jobs_fill_recovers_as_they_are_done)
{
	struct tickwheel_job_info info;

	set_up();
	put_until_full(MAX_JOBS);
	assert_int_equal(assert_only_puts_are_refused(), 0);
	assert_int_equal(tickwheel_job_get_info(wheel, &info), 0);
	for (uint64_t left = info.waiting + info.due; left > FIRST_JOBS; left--)
		assert_true(work());
	assert_recovers();
}

int main(int argc, char **argv)
{
	part_create(&ext4_journal);
	part_create(&ext4_data);
	return selftest_main(argc, argv);
}
