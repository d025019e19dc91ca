// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests check how much wheel files may take of their mount, of a cgroup and of the CPU. */
#include "cgroup.h"
#include "files.h"

#define CREATE	(O_RDWR | O_CREAT)
#define MB	(1 << 20)

static const struct tickwheel_config *capped(uint32_t kind, uint32_t cap)
{
	static struct tickwheel_config config;

	config = CONFIG(.flags = kind | TICKWHEEL_CLOCK_MANUAL, .max_timers = cap);
	return &config;
}

static void reserve_the_cap(uint32_t kind, uint32_t cap)
{
	struct tickwheel *tw;
	uint64_t reserved;

	files_mount("size=1m");
	tw = file_open("./tea", CREATE, capped(kind, cap));
	reserved = files_used();
	assert_in_range(reserved, MB / 2 + 1, MB);
	assert_int_equal(file_try("./toast", CREATE, capped(kind, cap)), -ENOSPC);
	assert_int_equal(files_used(), reserved);

	any_fill(tw, cap, SEC);
	/* The memory of an empty file is not reserved, because nr_inodes limits it. */
	assert_at_most(wheel_info(tickwheel_fd(tw)).memory_bytes, reserved + getpagesize());
	assert_int_equal(files_used(), reserved);
	assert_int_equal(any_count(tw), cap);
	tickwheel_close(tw);

	assert_ok(unlink("tea"));
	assert_int_equal(file_try("./toast", CREATE, capped(kind, cap)), 0);
}

TEST(ids_reserve_their_cap_at_set_up)
{
	reserve_the_cap(0, 12000);
}

TEST(keys_reserve_their_cap_at_set_up)
{
	reserve_the_cap(TICKWHEEL_KEYED, 60000);
}

TEST_KINDS(wheel_file_with_the_default_cap_fits_a_default_mount)
{
	files_mount(NULL);
	assert_int_equal(file_try("./tea", CREATE, &CONFIG(.flags = kind)), 0);
}

static int put_bytes(int fd, uint32_t number, uint32_t size)
{
	static const char data[TICKWHEEL_JOB_DATA_MAX];
	char name[16];
	struct tickwheel_job_put put = {
		.name = (uintptr_t)name,
		.name_size = snprintf(name, sizeof(name), "%u", number),
		.data = (uintptr_t)data,
		.data_size = size,
		.when_ns = SEC,
	};

	return sys_result(ioctl(fd, TICKWHEEL_IOC_JOB_PUT, &put));
}

TEST(jobs_count_their_bytes_and_a_full_mount_loses_none)
{
	struct tickwheel *tw, *other;
	struct tickwheel_job job;
	uint32_t count = 1;
	uint64_t empty;
	int fd, err;

	files_mount("size=1m");
	tw = file_open("./tea", CREATE, capped(TICKWHEEL_JOBS, 0));
	other = file_open("./toast", CREATE, capped(TICKWHEEL_JOBS, 0));
	fd = tickwheel_fd(tw);
	empty = files_used();
	assert_int_equal(put_bytes(fd, 0, 1), 0);
	while (!(err = put_bytes(fd, count, 4000)))
		assert_at_most(++count, MB / 4000);
	assert_int_equal(err, -ENOSPC);
	assert_at_least(count, (MB - empty) / 4500);
	assert_int_equal(put_bytes(tickwheel_fd(other), 0, 4000), -ENOSPC);

	/* A job that cannot grow stays as it was, and work goes on. */
	assert_int_equal(put_bytes(fd, 0, TICKWHEEL_JOB_DATA_MAX), -ENOSPC);
	assert_int_equal(tickwheel_job_get(tw, "0", &job), 0);
	assert_int_equal(job.data_size, 1);
	wheel_advance(fd, SEC);
	assert_int_equal(tickwheel_job_take(tw, &job, SEC, 0), 1);
	assert_int_equal(tickwheel_job_retry(tw, &job, 0, 0), 0);
	assert_int_equal(any_drain(tw), count);

	assert_at_most(files_used(), empty + MB / 16);
	assert_int_equal(put_bytes(tickwheel_fd(other), 0, 4000), 0);
	tickwheel_close(tw);
	tickwheel_close(other);
	shell("rm tea toast");
	assert_int_equal(files_used(), 0);
}

TEST(nr_inodes_bounds_the_files_and_one_that_is_open_still_counts)
{
	char name[16];
	int count = 0, held;

	files_mount("nr_inodes=5");
	held = open("held", CREATE, 0600);
	do
		snprintf(name, sizeof(name), "%d", ++count);
	while (count < 9 && !mknod(name, S_IFREG | 0600, 0));
	assert_int_equal(errno, ENOSPC);
	assert_int_equal(count, 5);

	assert_ok(unlink("held"));
	assert_int_equal(file_try("./tea", CREATE, NULL), -ENOSPC);
	assert_ok(close(held));
	assert_int_equal(file_try("./tea", CREATE, NULL), 0);
}

static void fill_as_member(void *arg UNUSED)
{
	int fd;

	cgroup_join();
	fd = tickwheel_fd(file_open("./tea", CREATE, capped(TICKWHEEL_JOBS, 0)));
	for (uint32_t i = 0; wheel_info(fd).memory_bytes < 2 * MB; i++)
		assert_int_equal(put_bytes(fd, i, 4000), 0);
}

/* neighbour/memory.c tests the charge of ids and keys. */
TEST(jobs_stay_charged_to_the_cgroup_that_put_them_until_their_file_is_removed)
{
	files_mount(NULL);
	in_child(fill_as_member, NULL);
	assert_at_least(cgroup_charged(), 2 * MB - MB / 4);
	assert_ok(unlink("tea"));
	/* Charges come back in batches, and some after a grace period. */
	assert_eventually(cgroup_charged() <= MB);
	cgroup_remove();
}

static int put_until_refused(int fd)
{
	int err;

	for (uint32_t number = 0; !(err = put_bytes(fd, number, 2000)); number++)
		;
	return err;
}

TEST(a_full_cgroup_refuses_a_put_and_loses_no_job)
{
	struct tickwheel_job_info info;
	struct tickwheel *tw;

	files_mount(NULL);
	tw = file_open("./tea", CREATE, capped(TICKWHEEL_JOBS, 0));
	cgroup_limit(MB);
	assert_int_equal(as_member(put_until_refused,
				   wheel_open(.flags = TICKWHEEL_JOBS, .max_timers = 1),
				   tickwheel_fd(tw)), -ENOMEM);
	assert_int_equal(tickwheel_job_get_info(tw, &info), 0);
	assert_in_range(info.puts, 100, MB / 2000);
	assert_file_holds("./tea", info.puts);
	tickwheel_close(tw);
	assert_ok(unlink("tea"));
	assert_int_equal(files_used(), 0);
	assert_int_equal(cgroup_remove(), 0);
}

#define LARGEST_JOB	(8 + 2100)

/*
 * Fills a wheel with the most memory that each name can hold: a failure's reason, and two jobs that
 * are just too large for a slab size. It then allocates a quarter of the limit, as a worker might.
 */
static void fill_and_work_as_member(void *limit)
{
	uint32_t cap = *(uint64_t *)limit / 2 / (1024 + 4 * LARGEST_JOB), count = 0;
	static struct tickwheel_job job;
	struct tickwheel *tw;
	char reason[256] = "";
	int err;

	cgroup_join();
	memset(reason, 'x', sizeof(reason) - 1);
	tw = file_open("./tea", CREATE, capped(TICKWHEEL_JOBS, cap));
	for (; !(err = put_bytes(tickwheel_fd(tw), count, 2100)); count++) {
		wheel_advance(tickwheel_fd(tw), SEC);
		assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
		assert_int_equal(put_bytes(tickwheel_fd(tw), count, 2100), 0);
		assert_int_equal(tickwheel_job_move(tw, job.name, HOUR, 0), 0);
		assert_int_equal(tickwheel_job_retry_for(tw, &job, reason, TICKWHEEL_NEVER, 0),
				 TICKWHEEL_END_PARKED);
	}
	assert_int_equal(err, -ENOSPC);
	memset(guarded_alloc(*(uint64_t *)limit / 4), 1, *(uint64_t *)limit / 4);
}

/* docs/limits.md gives the rule for choosing the cap. */
TEST(a_cap_chosen_as_the_manual_says_leaves_a_worker_room_in_the_same_cgroup)
{
	uint64_t limit = 8 * MB;

	/* KASAN pads every allocation, which the rule does not allow for. */
	if (*shell("grep -m 1 -w kasan_report /proc/kallsyms || true"))
		skip();
	files_mount(NULL);
	cgroup_limit(limit);
	in_child(fill_and_work_as_member, &limit);
	assert_ok(unlink("tea"));
	assert_int_equal(cgroup_remove(), 0);
}

/*
 * With two slots, a running wheel takes an interrupt for each of these timers, to fire it or only
 * to search its slot. The test must hold the file to read its counters, and the machine may pause
 * just then, so it passes if any of several tries is quiet.
 */
TEST_KINDS(wheel_file_takes_no_interrupt_while_nobody_holds_it)
{
	for (int try = 0;; try++) {
		struct tickwheel *tw;
		uint64_t expiries;

		files_mount(NULL);
		tw = file_create("./tea", .flags = kind, .slots = 2, .levels = 1);
		for (int i = 1; i <= 10; i++)
			assert_false(any_set(tw, i * 30, tickwheel_now(tw) + (5 + i) * 10 * MSEC));
		expiries = wheel_info(tickwheel_fd(tw)).expiries;
		tickwheel_close(tw);

		sleep_ns(160 * MSEC);
		tw = file_open("./tea", O_RDWR, NULL);
		expiries = wheel_info(tickwheel_fd(tw)).expiries - expiries;
		assert_int_equal(any_drain(tw), 10);
		tickwheel_close(tw);
		if (expiries <= 1)
			return;
		assert_at_most(try, 5);
	}
}

TEST_MAIN()
