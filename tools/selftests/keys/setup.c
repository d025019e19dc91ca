// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of a keyed wheel's set-up, the layout of its mapping, and the calls that it refuses. */
#include "keyed.h"

static const unsigned long plain_calls[] = {
	TICKWHEEL_IOC_RING, TICKWHEEL_IOC_RESCAN, TICKWHEEL_IOC_TRIM,
};

TEST(both_kinds_show_the_feature_bits)
{
	uint32_t all = TICKWHEEL_FEATURE_KEYED | TICKWHEEL_FEATURE_TRIM | TICKWHEEL_FEATURE_NAME |
		       TICKWHEEL_FEATURE_JOBS | TICKWHEEL_FEATURE_JOB_END | TICKWHEEL_FEATURE_WAIT |
		       TICKWHEEL_FEATURE_DRIVEN;

	assert_int_equal(wheel_info(wheel_open()).features, all | TICKWHEEL_FEATURE_MAP);
	/*
	 * A keyed wheel lacks the MAP bit, so that a client of ids does not take its lines for
	 * cells.
	 */
	assert_int_equal(wheel_info(wheel_open(.flags = TICKWHEEL_KEYED)).features, all);
}

TEST(each_kind_refuses_the_others_calls)
{
	int keyed = wheel_open(.flags = TICKWHEEL_KEYED), ids = wheel_open();
	struct tickwheel_op op = OP_ADD();

	assert_int_equal(wheel_op(keyed, &op), -EOPNOTSUPP);
	assert_int_equal(wheel_try(keyed, OP_QUERY(0)), -EOPNOTSUPP);
	assert_int_equal(wheel_batch(keyed, &op, 1), -EOPNOTSUPP);
	assert_errno(ioctl(ids, TICKWHEEL_IOC_RING, 0), EOPNOTSUPP);
	assert_errno(ioctl(ids, TICKWHEEL_IOC_RESCAN, 0), EOPNOTSUPP);
	assert_ok(ioctl(ids, TICKWHEEL_IOC_TRIM, 0));
}

TEST(kick_rescan_and_trim_need_a_set_up_and_take_no_argument)
{
	int bare = wheel_open_bare(), fd = wheel_open(.flags = TICKWHEEL_KEYED);

	for (size_t i = 0; i < ARRAY_SIZE(plain_calls); i++) {
		assert_errno(ioctl(bare, plain_calls[i], 0), EBADFD);
		assert_errno(ioctl(fd, plain_calls[i], 1UL), EINVAL);
		assert_int_equal(ioctl(fd, plain_calls[i], 0UL), 0);
	}
}

static void check_layout(uint32_t keys)
{
	struct keyed wheel = keyed_open_manual(.max_timers = keys);
	const struct tickwheel_key_header *header = wheel.header;
	uint64_t lines = (keys + LINE_KEYS - 1) / LINE_KEYS;
	struct { uint64_t start, size; } region[2 + TICKWHEEL_MARK_LEVELS] = {
		{ 0, sizeof(*header) },
		{ header->lines_offset, lines * sizeof(*wheel.lines) },
	};

	for (int level = 0; level < TICKWHEEL_MARK_LEVELS; level++) {
		region[2 + level].start = header->marks_offset[level];
		region[2 + level].size = ((lines - 1) >> (level * TICKWHEEL_MARK_SHIFT)) + 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(region); i++) {
		assert_at_most(region[i].start + region[i].size, wheel.size);
		for (size_t j = 0; j < i; j++)
			assert_true(region[i].start >= region[j].start + region[j].size ||
				    region[j].start >= region[i].start + region[i].size);
	}
	assert_int_equal(header->lines_offset % sizeof(*wheel.lines), 0);

	assert_false(keyed_set(&wheel, keys - 1, SEC));
	keyed_expect_at(&wheel, keys - 1, SEC);
	keyed_close(&wheel);
}

TEST(regions_do_not_overlap_and_the_last_key_works_at_any_size)
{
	check_layout(1 << 26);
	for (uint32_t lines = 1; lines <= 1 << 18; lines *= 8) {
		check_layout(lines * LINE_KEYS - 14);
		check_layout(lines * LINE_KEYS);
		check_layout(lines * LINE_KEYS + 1);
	}
}

TEST(words_past_the_last_key_are_never_offered)
{
	struct keyed wheel = keyed_open_manual(.max_timers = LINE_KEYS + 1);
	struct tickwheel_timer timers[2 * LINE_KEYS];
	uint64_t cursor = 0;

	keyed_fill(&wheel, 2 * LINE_KEYS, SEC, 0);
	assert_int_equal(wheel_list(wheel.fd, &cursor, timers, ARRAY_SIZE(timers)), LINE_KEYS + 1);
	wheel_advance(wheel.fd, SEC);
	assert_int_equal(keyed_drain(&wheel), LINE_KEYS + 1);
}

TEST(mappings_show_the_same_keys_and_wheels_do_not)
{
	struct keyed wheel = keyed_open_manual(), other = keyed_open_manual(), again;

	again = keyed_adopt(dup(wheel.fd));
	keyed_set(&wheel, 70000, SEC);
	assert_int_equal(keyed_get(&again, 70000), SEC);
	assert_int_equal(keyed_get(&other, 70000), TICKWHEEL_NEVER);
	keyed_close(&wheel);
	keyed_expect_at(&again, 70000, SEC);
}

TEST(deadlines_outlive_every_mapping)
{
	struct keyed wheel = keyed_open_manual();

	keyed_set(&wheel, 70000, SEC);
	unmap(wheel.header, wheel.size);
	wheel_advance(wheel.fd, SEC);
	assert_true(wheel_readable(wheel.fd, 0));
	wheel = keyed_adopt(wheel.fd);
	assert_int_equal(keyed_take(&wheel).key, 70000);
}

TEST_MAIN()
