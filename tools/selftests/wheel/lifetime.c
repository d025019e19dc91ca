// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * Tests in which a wheel, its CPU or the module goes away while the wheel is busy. A use after
 * free shows as a kernel report, which fails the guest.
 */
#include <sys/syscall.h>

#include "files.h"
#include "rival.h"

#define TIMERS		4000
#define MINUTE		(60 * SEC)

/* Timers that were postponed give the wheel visits to make, and no event to hold it back. */
static int open_postponed(uint32_t count, uint64_t step)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME, .tick_ns = 10 * USEC, .slots = 16);
	uint64_t first = clock_ns(CLOCK_REALTIME) + MINUTE;
	struct wheel_map map = wheel_map(fd);
	static uint64_t ids[TIMERS];

	wheel_fill(fd, count, first, step, ids);
	for (uint32_t i = 0; i < count; i++)
		assert_true(wheel_postpone(map, ids[i], first + HOUR));
	wheel_unmap(map);
	step_wall_clock(first - clock_ns(CLOCK_REALTIME));
	return fd;
}

/* Opens a wheel whose hrtimer keeps firing. */
static int open_ticking(void)
{
	return open_postponed(TIMERS / 4, 100 * USEC);
}

/* Opens a throttled wheel. Each poll leaves some of its work, and sets the retry timer for it. */
static int open_working(void)
{
	return open_postponed(TIMERS, 0);
}

static void close_busy_wheels(int (*open_busy)(void))
{
	uint64_t rng = random_seed(), users = module_users();

	for_rounds(round, 6, 500 * MSEC) {
		struct wheel_map map;
		int fd;

		run_on_cpu(1);
		fd = open_busy();
		map = wheel_map(fd);
		run_on_cpu(random_below(&rng, 2));
		if (round % 2)
			wheel_unmap(map);
		sleep_ns(random_below(&rng, MSEC));
		assert_false(wheel_readable(fd, 0));
		assert_ok(close(fd));
		if (round % 2 == 0) {
			assert_int_equal(module_users(), users + 1);
			wheel_unmap(map);
		}
		assert_int_equal(module_users(), users);
	}
	run_on_cpu(-1);
}

TEST(the_last_close_or_unmap_races_with_the_hrtimer)
{
	close_busy_wheels(open_ticking);
}

TEST(the_last_close_or_unmap_races_with_work_that_a_poll_left)
{
	close_busy_wheels(open_working);
}

static void hold_busy_wheels(void *ready)
{
	int fd = open_working();

	wheel_map(open_ticking());
	wheel_set_blocking(fd);
	bump(*(uint64_t *)ready, 1);
	wheel_drain(fd);
}

TEST(a_killed_owner_leaves_no_wheel_behind)
{
	uint64_t *ready = guarded_alloc(sizeof(*ready)), users = module_users();

	for_rounds(round, 3, 500 * MSEC) {
		pid_t pid = child_start(hold_busy_wheels, ready);

		await_count(ready, round + 1);
		assert_int_equal(module_users(), users + 2);
		child_kill(pid);
		assert_int_equal(module_users(), users);
	}
}

TEST(a_timer_outlives_the_cpu_that_armed_it)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t id;
	bool fired;

	run_on_cpu(1);
	id = wheel_add(fd, HOUR, 0);
	run_on_cpu(-1);
	set_cpu_online(1, false);

	/* Stepping the clock makes sure that the deadline comes after the CPU has gone. */
	step_wall_clock(HOUR - 50 * MSEC);
	fired = wheel_readable(fd, PATIENCE_MS);
	step_wall_clock(-HOUR);
	set_cpu_online(1, true);
	assert_true(fired);
	assert_int_equal(wheel_take(fd).id, id);
}

static int unload(void)
{
	return sys_result(syscall(SYS_delete_module, "tickwheel", O_NONBLOCK));
}

/* Only a test guest has this file, so no other machine's module is ever unloaded. */
static int open_module_file(void)
{
	int image = open(MODULE_FILE, O_RDONLY | O_CLOEXEC);

	assert_ok(image);
	return image;
}

TEST(a_descriptor_or_a_mapping_keeps_the_module_loaded)
{
	int fd = wheel_open();
	struct wheel_map map;

	open_module_file();
	assert_ok(umount(TICKWHEEL_DIRECTORY));
	assert_int_equal(unload(), -EWOULDBLOCK);
	map = wheel_map(fd);
	assert_ok(close(fd));
	assert_int_equal(unload(), -EWOULDBLOCK);
	assert_at_least(map.header->capacity, TICKWHEEL_FIRST_CELL);
	wheel_unmap(map);
	shell("mount " TICKWHEEL_DIRECTORY);
}

static void leave_busy(const char *name, uint32_t kind)
{
	struct tickwheel *tw = file_create(name, .flags = kind, .tick_ns = 100 * USEC,
					   .max_timers = 1000);

	for (int i = 0; i < 30; i++)
		assert_int_equal(any_set(tw, i * 30, tickwheel_now(tw) + i * MSEC), 0);
	tickwheel_close(tw);
}

TEST(a_mount_keeps_the_module_loaded_and_takes_its_wheels_with_it)
{
	int image = open_module_file();

	leave_busy("ids", 0);
	leave_busy("keys", TICKWHEEL_KEYED);
	leave_busy("jobs", TICKWHEEL_JOBS);
	assert_int_equal(unload(), -EWOULDBLOCK);
	assert_ok(umount(TICKWHEEL_DIRECTORY));
	assert_int_equal(unload(), 0);
	assert_int_equal(file_try("tea", O_RDWR | O_CREAT, NULL), -ENODEV);
	assert_ok(syscall(SYS_finit_module, image, "", 0));
	assert_string_equal(shell("mount " TICKWHEEL_DIRECTORY " && ls " TICKWHEEL_DIRECTORY), "");
}

static void use_if_loaded(void *uses)
{
	int fd = open(TICKWHEEL_DEVICE, O_RDWR | O_NONBLOCK);

	if (fd < 0) {
		assert_true(errno == ENOENT || errno == ENODEV || errno == ENXIO);
	} else {
		assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) { .tick_ns = 10 * USEC }),
				 0);
		wheel_fill(fd, 300, clock_ns(CLOCK_MONOTONIC) + MSEC, 0, NULL);
		wheel_wait(fd);
		assert_ok(close(fd));
		bump(*(uint64_t *)uses, 1);
	}
	sleep_ns(MSEC);
}

TEST(the_module_loads_and_unloads_in_a_loop_under_a_user)
{
	uint64_t *uses = guarded_alloc(sizeof(*uses));
	int image = open_module_file();
	struct rival *user = rival_start(use_if_loaded, uses);

	assert_ok(umount(TICKWHEEL_DIRECTORY));
	for_rounds(round, 3, SEC) {
		uint64_t end = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
		int err;

		assert_ok(close(open_working()));
		do
			err = unload();
		while (err == -EWOULDBLOCK && clock_ns(CLOCK_MONOTONIC) < end);
		assert_int_equal(err, 0);
		assert_errno(access(TICKWHEEL_DEVICE, F_OK), ENOENT);

		assert_ok(syscall(SYS_finit_module, image, "", 0));
		await_count(uses, load(*uses) + 1);
	}
	rival_stop(user);
	shell("mount " TICKWHEEL_DIRECTORY);
}

TEST_MAIN()
