// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of opening, adopting and closing a handle, and of the simple calls on it. */
#include <sys/resource.h>

#include "fixture.h"

/* This is the smallest config that tickwheel_open() accepts. */
#define FIRST_CONFIG_SIZE	32

TEST(no_config_gives_the_defaults_and_close_on_exec)
{
	struct tickwheel_config local = CONFIG(.flags = TICKWHEEL_LOCAL);
	struct tickwheel_info info;
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open(backend_flag() ? &local : NULL, &tw), 0);
	assert_int_equal(tickwheel_get_info(tw, &info), 0);
	assert_int_equal(info.tick_ns, TICKWHEEL_DEFAULT_TICK_NS);
	assert_int_equal(info.flags, 0);
	for (int fd = tickwheel_fd(tw); fd < lowest_free_fd(); fd++)
		assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	tickwheel_close(tw);
}

TEST(the_config_reaches_the_wheel)
{
	struct tickwheel *tw = handle_open_manual(.tick_ns = SEC, .slots = 8, .levels = 2,
						  .max_timers = 5, .name = "tea \\\n");
	struct tickwheel_info info = handle_info(tw);

	assert_int_equal(info.tick_ns, SEC);
	assert_int_equal(info.slots, 8);
	assert_int_equal(info.levels, 2);
	assert_int_equal(info.max_timers, 5);
	assert_int_equal(info.flags, TICKWHEEL_CLOCK_MANUAL);
	assert_string_equal(info.name, "tea \\\n");
}

TEST(a_bad_config_is_refused_and_leaks_nothing)
{
	const uint32_t size = sizeof(struct tickwheel_config);
	struct tickwheel_config bad[] = {
		{ .size = 0 },
		{ .size = FIRST_CONFIG_SIZE - 1 },
		{ .size = size, .flags = 0x200 },
		{ .size = size, .flags = TICKWHEEL_CLOCK_MANUAL | TICKWHEEL_CLOCK_BOOTTIME },
		{ .size = size, .flags = TICKWHEEL_KEYED | TICKWHEEL_NO_MAP },
		{ .size = size, .tick_ns = 1 },
		{ .size = size, .tick_ns = TICKWHEEL_MAX_TICK_NS + 1 },
		{ .size = size, .slots = TICKWHEEL_MAX_SLOTS + 1 },
		{ .size = size, .levels = TICKWHEEL_MAX_LEVELS + 1 },
		{ .size = size, .slots = TICKWHEEL_MAX_SLOTS, .levels = 4 },
		{ .size = size, .max_timers = TICKWHEEL_MAX_TIMERS + 1ULL },
		{ .size = size, .flags = TICKWHEEL_KEYED, .tick_ns = 1 },
	};
	struct tickwheel_config endless = CONFIG(.flags = backend_flag());

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		bad[i].flags |= backend_flag();
		assert_refused(&bad[i], EINVAL);
	}
	memset(endless.name, 'x', sizeof(endless.name));
	assert_refused(&endless, ENAMETOOLONG);
}

TEST(a_short_config_is_read_no_further_than_its_size)
{
	void *config = guarded_alloc(FIRST_CONFIG_SIZE);
	struct tickwheel_config whole = { FIRST_CONFIG_SIZE, backend_flag(), .levels = 2 };
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open(memcpy(config, &whole, FIRST_CONFIG_SIZE), &tw), 0);
	assert_int_equal(handle_info(tw).levels, 2);
	assert_string_equal(handle_info(tw).name, "");
	tickwheel_close(tw);
}

TEST(a_newer_config_works_unless_it_sets_a_new_field)
{
	struct {
		struct tickwheel_config config;
		uint64_t future;
	} newer = { .config = { .size = sizeof(newer), .flags = backend_flag() } };
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open(&newer.config, &tw), 0);
	tickwheel_close(tw);
	newer.future = 1ULL << 63;
	assert_refused(&newer.config, E2BIG);
}

static void open_in_scarcity(void *arg UNUSED)
{
	struct tickwheel_config ids = CONFIG(.flags = backend_flag());
	struct tickwheel_config keys = CONFIG(.flags = backend_flag() | TICKWHEEL_KEYED);
	struct rlimit one_more = { lowest_free_fd() + 1, lowest_free_fd() + 1 };

	sabotage.no_memory = true;
	assert_refused(&ids, ENOMEM);
	sabotage.no_memory = true;
	assert_refused(&keys, ENOMEM);
	assert_ok(setrlimit(RLIMIT_NOFILE, &one_more));
	assert_refused(&ids, EMFILE);
	assert_refused(&keys, EMFILE);
}

TEST(open_unwinds_without_memory_or_descriptors)
{
	in_child(open_in_scarcity, NULL);
}

TEST(close_releases_the_descriptors_and_the_mapping)
{
	uint64_t users = backend_flag() ? 0 : module_users();
	int fd = lowest_free_fd();

	tickwheel_close(handle_open());
	tickwheel_close(handle_open(.flags = TICKWHEEL_KEYED));
	tickwheel_close(NULL);
	assert_errno(fcntl(fd, F_GETFD), EBADF);
	assert_errno(fcntl(fd + 1, F_GETFD), EBADF);
	assert_errno(fcntl(fd + 2, F_GETFD), EBADF);
	if (!backend_flag())
		assert_int_equal(module_users(), users);
}

TEST(timers_survive_detach_and_adopt_which_leave_the_flags_alone)
{
	struct tickwheel_event event;
	struct tickwheel *tw;
	uint64_t id;
	int fd;

	needs_guest("a local wheel cannot be detached");
	tw = handle_open_manual();
	id = handle_add(tw, SEC);
	fd = tickwheel_detach(tw);
	wheel_set_blocking(fd);
	assert_ok(fcntl(fd, F_SETFD, 0));
	assert_int_equal(tickwheel_adopt(fd, 0, &tw), 0);
	assert_costs(tickwheel_reset(tw, id, 2 * SEC, 0, 0), 0, 0);
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), 0);
	handle_advance(tw, 2 * SEC);
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), 1);
	assert_int_equal(event.id, id);
	assert_false(fcntl(fd, F_GETFL) & O_NONBLOCK);
	assert_int_equal(fcntl(fd, F_GETFD), 0);
	tickwheel_close(tw);
}

TEST(a_failed_adopt_leaves_the_descriptor_open)
{
	int bare, other = open("/dev/null", O_RDWR);
	struct tickwheel *tw;

	assert_int_equal(tickwheel_adopt(-1, 0, &tw), -EBADF);
	assert_int_equal(tickwheel_adopt(other, 0, &tw), -ENOTTY);
	assert_ok(close(other));
	if (backend_flag())
		return;
	bare = wheel_open_bare();
	assert_int_equal(tickwheel_adopt(bare, 0, &tw), -EBADFD);
	assert_int_equal(tickwheel_adopt(wheel_open(), 1, &tw), -EINVAL);
	assert_ok(close(bare));
}

TEST(now_reads_the_clock_of_the_wheel)
{
	static const unsigned int flags[] = {
		[CLOCK_REALTIME] = TICKWHEEL_CLOCK_REALTIME,
		[CLOCK_BOOTTIME] = TICKWHEEL_CLOCK_BOOTTIME,
	};
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME };

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct tickwheel *tw = handle_open(.flags = flags[clocks[i]]);
		uint64_t before = clock_ns(clocks[i]), now = tickwheel_now(tw);

		assert_in_range(now, before, clock_ns(clocks[i]));
		assert_int_equal(tickwheel_advance(tw, SEC, 0), -EOPNOTSUPP);
		tickwheel_close(tw);
	}
	for (unsigned int map = 0; map <= TICKWHEEL_NO_MAP; map += TICKWHEEL_NO_MAP) {
		struct tickwheel *tw = handle_open(.flags = TICKWHEEL_CLOCK_MANUAL | map);

		handle_advance(tw, 5);
		assert_int_equal(tickwheel_advance(tw, 77, TICKWHEEL_ABSOLUTE), 0);
		assert_int_equal(tickwheel_now(tw), 77);
		tickwheel_close(tw);
	}
}

TEST(query_shows_what_add_was_given_until_cancel)
{
	struct tickwheel *tw = handle_open_manual(.max_timers = 1);
	struct tickwheel_timer timer;
	uint64_t id, refused = 1;

	assert_int_equal(tickwheel_add(tw, SEC + 1, 77, 42, TICKWHEEL_KEEP, &id), 0);
	assert_int_equal(tickwheel_add(tw, SEC, 0, 0, 0, &refused), -ENOSPC);
	assert_int_equal(refused, 0);
	assert_int_equal(tickwheel_query(tw, id, &timer), 0);
	assert_int_equal(timer.id, id);
	assert_int_equal(timer.deadline_ns, SEC + 1);
	assert_int_equal(timer.interval_ns, 77);
	assert_int_equal(timer.user_data, 42);
	assert_int_equal(timer.status.state, TICKWHEEL_STATE_PENDING);
	assert_int_equal(timer.status.flags, TICKWHEEL_KEEP);

	assert_int_equal(tickwheel_cancel(tw, id), 0);
	assert_int_equal(tickwheel_cancel(tw, id), -ENOENT);
	assert_int_equal(tickwheel_query(tw, id, &timer), -ENOENT);
}

TEST(list_carries_its_cursor_from_call_to_call)
{
	struct tickwheel *tw = handle_open_manual();
	struct tickwheel_timer timers[4];
	uint64_t cursor = 0, sum = 0;
	int count;

	for (int bit = 0; bit < 10; bit++)
		assert_int_equal(tickwheel_add(tw, SEC, 0, 1 << bit, 0, NULL), 0);
	for (int left = 10; left; left -= count) {
		count = tickwheel_list(tw, &cursor, timers, 4);
		assert_int_equal(count, left < 4 ? left : 4);
		for (int i = 0; i < count; i++)
			sum += timers[i].user_data;
	}
	assert_int_equal(sum, 0x3ff);
	assert_int_equal(tickwheel_list(tw, &cursor, timers, SIZE_MAX / 2 + 2), -EINVAL);
}

TEST(the_version_is_that_of_the_module)
{
	char *version;

	needs_guest("it asks the module");
	version = file_read("/sys/module/tickwheel/version");
	*strchrnul(version, '\n') = '\0';
	assert_string_equal(tickwheel_version(), version);
	free(version);
}

TEST_MAIN()
