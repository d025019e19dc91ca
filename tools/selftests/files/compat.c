// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests share wheel files with a 32-bit program, and with another time namespace. */
#include "compat.h"
#include "files.h"

#define SHIFT	(1000 * HOUR + 1)

TEST(a_32_bit_program_creates_each_kind_of_file_and_makes_every_job_call)
{
	struct tickwheel_job job;
	struct tickwheel *tw;

	files_mount(NULL);
	run_client32(open(".", O_RDONLY | O_DIRECTORY));
	assert_int_equal(file_try("./keys", O_RDWR, &CONFIG(.flags = TICKWHEEL_KEYED)), 0);
	tw = file_open("./jobs", O_RDWR, NULL);
	wheel_advance_to(tickwheel_fd(tw), COMPAT_DEADLINE);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.deadline_ns, COMPAT_DEADLINE);
	assert_memory_equal(job.data, &(uint64_t) { COMPAT_USER_DATA }, sizeof(uint64_t));
}

static uint32_t shared_kind;

static struct tickwheel *open_shared(void)
{
	return file_create("./tea", .flags = shared_kind | TICKWHEEL_CLOCK_BOOTTIME,
			   .max_timers = 9);
}

static void set_shifted(void *deadline)
{
	assert_int_equal(any_set(open_shared(), 1, *(uint64_t *)deadline + SHIFT), 0);
}

static void take_shifted(void *deadline)
{
	uint64_t here = *(uint64_t *)deadline + SHIFT;

	assert_int_equal(any_take(open_shared(), PATIENCE_NS), here);
	assert_at_least(clock_ns(CLOCK_BOOTTIME), here);
}

TEST_KINDS(wheel_file_shows_each_time_namespace_its_own_time)
{
	uint64_t deadline = clock_ns(CLOCK_BOOTTIME) + 50 * MSEC;
	struct tickwheel *tw;

	files_mount(NULL);
	shared_kind = kind;
	in_time_namespace(0, SHIFT, set_shifted, &deadline);
	tw = open_shared();
	assert_int_equal(any_take(tw, PATIENCE_NS), deadline);
	assert_at_least(clock_ns(CLOCK_BOOTTIME), deadline);

	deadline = clock_ns(CLOCK_BOOTTIME) + 50 * MSEC;
	assert_int_equal(any_set(tw, 2, deadline), 0);
	tickwheel_close(tw);
	in_time_namespace(0, SHIFT, take_shifted, &deadline);
}

TEST_MAIN()
