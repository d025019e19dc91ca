// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of the device node, a wheel's set-up, and the module's parameters. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "wheel.h"

#define PARAMETER(name)	"/sys/module/tickwheel/parameters/" name

static const unsigned long later_commands[] = {
	TICKWHEEL_IOC_INFO, TICKWHEEL_IOC_OP, TICKWHEEL_IOC_BATCH, TICKWHEEL_IOC_LIST,
	TICKWHEEL_IOC_ADVANCE,
};

static int setup_result(struct tickwheel_setup setup)
{
	int fd = wheel_open_bare(), result = wheel_setup(fd, setup);

	close(fd);
	return result;
}

#define try_setup(...) setup_result((struct tickwheel_setup) { __VA_ARGS__ })

static void open_as_nobody(void *arg UNUSED)
{
	assert_ok(access(TICKWHEEL_DEVICE, F_OK));
	assert_errno(open(TICKWHEEL_DEVICE, O_RDONLY), EACCES);
}

TEST(only_root_can_open_the_device)
{
	struct stat node;

	assert_ok(stat(TICKWHEEL_DEVICE, &node));
	assert_int_equal(node.st_mode, S_IFCHR | 0600);
	as_user(NOBODY, NOBODY, open_as_nobody, NULL);
}

TEST(each_open_is_a_private_wheel)
{
	int one = wheel_open_manual(), other = wheel_open_manual();

	wheel_add(one, MSEC, 0);
	wheel_advance(one, SEC);
	assert_true(wheel_readable(one, 0));
	assert_silent(other);
	assert_int_equal(wheel_info(other).live, 0);
	assert_int_equal(wheel_info(other).now_ns, 0);
	assert_int_not_equal(wheel_info(one).serial, wheel_info(other).serial);
}

TEST(calls_before_setup_give_ebadfd)
{
	struct tickwheel_info room = {};
	int fd = wheel_open_bare();

	for (size_t i = 0; i < ARRAY_SIZE(later_commands); i++)
		assert_errno(ioctl(fd, later_commands[i], &room), EBADFD);
	assert_errno(read(fd, &room, sizeof(room)), EBADFD);
	assert_ptr_equal(mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), MAP_FAILED);
	assert_int_equal(errno, EBADFD);
}

TEST(second_setup_gives_ebusy_and_changes_nothing)
{
	int fd = wheel_open(.slots = 8);

	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) { .slots = 16 }), -EBUSY);
	assert_int_equal(wheel_info(fd).slots, 8);
}

TEST(failed_setup_can_be_tried_again)
{
	int fd = wheel_open_bare();

	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) { .levels = 9 }), -EINVAL);
	assert_errno(ioctl(fd, TICKWHEEL_IOC_SETUP, NULL), EFAULT);
	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) { .levels = 2 }), 0);
	assert_int_equal(wheel_info(fd).levels, 2);
}

TEST_EITHER(take_zero_for_the_defaults)
{
	struct tickwheel_info info = wheel_info(wheel_open(.flags = kind));

	assert_int_equal(info.tick_ns, MSEC);
	assert_int_equal(info.slots, 256);
	assert_int_equal(info.levels, 4);
	assert_int_equal(info.max_timers, TICKWHEEL_DEFAULT_TIMERS);
	assert_int_equal(info.flags, kind);
}

TEST(tick_is_any_whole_number_from_10_us_to_an_hour)
{
	static const uint64_t ticks[] = { 10 * USEC, 10007, 16666667, HOUR };

	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		assert_int_equal(wheel_info(wheel_open(.tick_ns = ticks[i])).tick_ns, ticks[i]);
	assert_int_equal(try_setup(.tick_ns = 10 * USEC - 1), -EINVAL);
	assert_int_equal(try_setup(.tick_ns = HOUR + 1), -EINVAL);
	assert_int_equal(try_setup(.tick_ns = UINT64_MAX), -EINVAL);
}

TEST(slots_round_up_to_a_power_of_two)
{
	static const uint32_t rows[][2] = { { 1, 2 }, { 2, 2 }, { 3, 4 }, { 257, 512 },
					    { 65535, 65536 }, { 65536, 65536 } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		int fd = wheel_open(.slots = rows[i][0], .levels = 1);

		assert_int_equal(wheel_info(fd).slots, rows[i][1]);
	}
	assert_int_equal(try_setup(.slots = 65537, .levels = 1), -EINVAL);
	assert_int_equal(try_setup(.slots = UINT32_MAX, .levels = 1), -EINVAL);
}

TEST(levels_end_at_eight)
{
	assert_int_equal(try_setup(.slots = 2, .levels = 8), 0);
	assert_int_equal(try_setup(.slots = 2, .levels = 9), -EINVAL);
}

TEST(span_beyond_64_bits_is_refused)
{
	assert_int_equal(try_setup(.slots = 512, .levels = 7), 0);
	assert_int_equal(try_setup(.slots = 256, .levels = 8), -EINVAL);
	assert_int_equal(try_setup(.slots = 129, .levels = 8), -EINVAL);
	assert_int_equal(try_setup(.slots = 65536, .levels = 4), -EINVAL);
}

TEST(cap_beyond_the_abi_limit_is_refused)
{
	assert_int_equal(try_setup(.max_timers = TICKWHEEL_MAX_TIMERS + 1), -EINVAL);
	assert_int_equal(try_setup(.max_timers = (1ULL << 32) + 1), -EINVAL);
}

TEST(two_clocks_two_kinds_or_an_unknown_flag_are_refused)
{
	assert_int_equal(try_setup(.flags = TICKWHEEL_CLOCK_BOOTTIME | TICKWHEEL_CLOCK_REALTIME),
			 -EINVAL);
	assert_int_equal(try_setup(.flags = TICKWHEEL_CLOCK_MANUAL | TICKWHEEL_CLOCK_REALTIME),
			 -EINVAL);
	assert_int_equal(try_setup(.flags = TICKWHEEL_KEYED | TICKWHEEL_JOBS), -EINVAL);
	for (int bit = 6; bit < 32; bit++)
		assert_int_equal(try_setup(.flags = 1U << bit), -EINVAL);
}

TEST(reserved_setup_words_must_be_zero)
{
	struct tickwheel_setup setup = {};

	for (size_t i = 0; i < ARRAY_SIZE(setup.reserved); i++) {
		setup.reserved[i] = 1;
		assert_int_equal(setup_result(setup), -EINVAL);
		setup.reserved[i] = 0;
	}
}

TEST(unknown_commands_give_enotty)
{
	int fds[] = { wheel_open_bare(), wheel_open() };
	struct tickwheel_info room = {};

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		assert_errno(ioctl(fds[i], _IO(TICKWHEEL_IOC_MAGIC, 0x3f), &room), ENOTTY);
		assert_errno(ioctl(fds[i], _IOR(TICKWHEEL_IOC_MAGIC, 1, __u64), &room), ENOTTY);
		assert_errno(ioctl(fds[i], TCGETS, &room), ENOTTY);
	}
}

TEST(bad_argument_pointers_give_efault)
{
	int fd = wheel_open_manual();

	for (size_t i = 0; i < ARRAY_SIZE(later_commands); i++) {
		assert_errno(ioctl(fd, later_commands[i], NULL), EFAULT);
		assert_errno(ioctl(fd, later_commands[i], -4096L), EFAULT);
		assert_errno(ioctl(fd, later_commands[i], guarded_alloc(8)), EFAULT);
	}
}

TEST(device_cannot_be_written_or_seeked)
{
	int fd = wheel_open();

	assert_errno(write(fd, "x", 1), EINVAL);
	assert_errno(lseek(fd, 0, SEEK_SET), ESPIPE);
}

/* The checks run in a child, so that the parameter is put back even if they fail. */
static void with_parameter(const char *path, unsigned long long value, void (*check)(void *),
			   void *arg)
{
	unsigned long long before = file_number(path, "");
	int status;

	assert_int_equal(file_write(path, "%llu", value), 0);
	status = child_wait(child_start(check, arg));
	assert_int_equal(file_write(path, "%llu", before), 0);
	assert_int_equal(status, 0);
}

static void check_tick_of_5_ms(void *older)
{
	assert_int_equal(try_setup(.tick_ns = 5 * MSEC - 1), -EPERM);
	assert_int_equal(try_setup(.tick_ns = 5 * MSEC), 0);
	assert_int_equal(wheel_info(wheel_open()).tick_ns, 5 * MSEC);
	assert_int_equal(wheel_info(*(int *)older).tick_ns, MSEC);
}

TEST(min_tick_ns_binds_new_wheels_and_their_default)
{
	int older = wheel_open();

	with_parameter(PARAMETER("min_tick_ns"), 5 * MSEC, check_tick_of_5_ms, &older);
}

static void check_cap_of_100(void *older)
{
	assert_int_equal(try_setup(.max_timers = 101), -EPERM);
	assert_int_equal(try_setup(.max_timers = 100), 0);
	assert_int_equal(wheel_info(wheel_open()).max_timers, 100);
	wheel_fill(*(int *)older, 101, TICKWHEEL_NEVER, 0, NULL);
}

TEST(max_timers_binds_new_wheels_and_their_default)
{
	int older = wheel_open();

	with_parameter(PARAMETER("max_timers"), 100, check_cap_of_100, &older);
}

static void check_largest_cap(void *arg UNUSED)
{
	int fd = wheel_open(.max_timers = TICKWHEEL_MAX_TIMERS);

	assert_int_equal(wheel_info(fd).max_timers, TICKWHEEL_MAX_TIMERS);
}

TEST(max_timers_can_be_raised_to_the_abi_limit)
{
	assert_int_equal(try_setup(.max_timers = TICKWHEEL_MAX_TIMERS), -EPERM);
	with_parameter(PARAMETER("max_timers"), TICKWHEEL_MAX_TIMERS, check_largest_cap, NULL);
}

TEST(parameters_keep_their_defaults_when_given_nonsense)
{
	assert_int_equal(file_write(PARAMETER("min_tick_ns"), "9999"), -EINVAL);
	assert_int_equal(file_write(PARAMETER("min_tick_ns"), "%llu", HOUR + 1), -EINVAL);
	assert_int_equal(file_write(PARAMETER("min_tick_ns"), "1ms"), -EINVAL);
	assert_int_equal(file_write(PARAMETER("max_timers"), "0"), -EINVAL);
	assert_int_equal(file_write(PARAMETER("max_timers"), "-1"), -EINVAL);
	assert_int_equal(file_write(PARAMETER("max_timers"), "%d", TICKWHEEL_MAX_TIMERS + 1),
			 -EINVAL);
	assert_int_equal(file_number(PARAMETER("min_tick_ns"), ""), 10000);
	assert_int_equal(file_number(PARAMETER("max_timers"), ""), 67108864);
}

TEST_MAIN()
