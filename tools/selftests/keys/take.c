// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of TICKWHEEL_IOC_TAKE and TICKWHEEL_IOC_TRIM_KEYS, without the library. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "keyed.h"

#define NEVER	TICKWHEEL_NEVER
#define SCAN	TICKWHEEL_TAKE_LOOK

static struct tickwheel_ticket tickets[16];
static struct tickwheel_take last;

static int take_into(const struct keyed *wheel, void *buffer, uint32_t flags)
{
	last = (struct tickwheel_take) {
		.tickets = (uintptr_t)buffer, .count = ARRAY_SIZE(tickets), .flags = flags,
	};
	return sys_result(ioctl(wheel->fd, TICKWHEEL_IOC_TAKE, &last));
}

static int trim_keys(const struct keyed *wheel, uint32_t first, uint32_t count)
{
	struct tickwheel_key_range range = { .first = first, .count = count };

	return sys_result(ioctl(wheel->fd, TICKWHEEL_IOC_TRIM_KEYS, &range));
}

TEST(a_take_reports_the_time_up_to_which_all_keys_were_offered)
{
	struct keyed wheel = keyed_open_manual();
	uint64_t taken = 0;

	keyed_fill(&wheel, 100, MSEC, MSEC);
	wheel_advance(wheel.fd, SEC);
	for (uint32_t flags = SCAN; flags || last.done_ns != NEVER; flags = 0) {
		int count = take_into(&wheel, tickets, flags);

		assert_in_range(count, 0, ARRAY_SIZE(tickets));
		taken += count;
		assert_true(last.done_ns <= taken * MSEC + MSEC - 1 || taken == 100);
	}
	assert_int_equal(taken, 100);
}

TEST(an_early_take_gives_the_next_tick_and_no_more)
{
	struct keyed wheel = keyed_open_manual();

	keyed_fill(&wheel, 2, MSEC, 1);
	assert_int_equal(take_into(&wheel, tickets, SCAN), 0);
	assert_int_equal(take_into(&wheel, tickets, SCAN | TICKWHEEL_TAKE_EARLY), 1);
	assert_int_equal(tickets[0].key, 0);
	assert_int_equal(last.done_ns, NEVER);
	assert_int_equal(take_into(&wheel, tickets, SCAN), 0);
	keyed_expect_at(&wheel, 1, 2 * MSEC);
}

TEST(a_bad_take_loses_no_ticket_and_a_fresh_buffer_is_faulted_in)
{
	struct keyed wheel = keyed_open_manual();
	struct tickwheel_ticket *fresh = guarded_alloc(getpagesize());

	keyed_fill(&wheel, 1, MSEC, 0);
	wheel_advance(wheel.fd, MSEC);
	assert_int_equal(take_into(&wheel, NULL, SCAN), -EFAULT);
	assert_int_equal(take_into(&wheel, tickets, 0x4), -EINVAL);
	last = (struct tickwheel_take) { .reserved = 1 };
	assert_errno(ioctl(wheel.fd, TICKWHEEL_IOC_TAKE, &last), EINVAL);
	assert_errno(ioctl(wheel.fd, TICKWHEEL_IOC_TAKE, NULL), EFAULT);
	assert_int_equal(take_into(&wheel, fresh, SCAN) ?: take_into(&wheel, fresh, 0), 1);
	assert_int_equal(fresh->deadline_ns, MSEC);
}

TEST(a_range_is_trimmed_and_nothing_else)
{
	uint32_t page_keys = getpagesize() / sizeof(struct tickwheel_line) * LINE_KEYS;
	struct keyed wheel = keyed_open_manual(.max_timers = 8 * page_keys);
	uint64_t before;

	if (!(wheel_info(wheel.fd).features & TICKWHEEL_FEATURE_TRIM))
		skip();
	keyed_fill(&wheel, 8 * page_keys, NEVER, 0);
	keyed_set(&wheel, 3 * page_keys, SEC);
	before = wheel_info(wheel.fd).memory_bytes;
	assert_int_equal(trim_keys(&wheel, page_keys, 8 * page_keys), -ERANGE);
	assert_int_equal(trim_keys(&wheel, UINT32_MAX, 2), -ERANGE);
	assert_int_equal(trim_keys(&wheel, 1, 0), 0);
	assert_int_equal(trim_keys(&wheel, 2 * page_keys, 3 * page_keys), 0);
	assert_int_equal(wheel_info(wheel.fd).memory_bytes, before - 2 * getpagesize());
	keyed_expect_at(&wheel, 3 * page_keys, SEC);
}

TEST_MAIN()
