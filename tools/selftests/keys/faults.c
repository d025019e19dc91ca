// SPDX-License-Identifier: GPL-2.0
// runs: debug
/*
 * Tests of a keyed wheel's calls and page faults under fault injection, with each allocation
 * or user copy failing in turn.
 */
#include "keyed.h"
#include "sweep.h"

#define KEYS	100
/* This key's line and its first two marks are on pages that nothing else touches. */
#define FAR_KEY	16000000

static void try_setup(int other UNUSED)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL };
	int fd = wheel_open_bare();
	struct keyed wheel;

	if (with_fault(wheel_setup(fd, setup))) {
		assert_errno(ioctl(fd, TICKWHEEL_IOC_RING, 0), EBADFD);
		assert_int_equal(wheel_setup(fd, setup), 0);
	}
	wheel = keyed_adopt(fd);
	keyed_set(&wheel, FAR_KEY, SEC);
	keyed_expect_at(&wheel, FAR_KEY, SEC);
	keyed_close(&wheel);
}

TEST(a_failed_set_up_can_be_tried_again)
{
	at_each_site(try_setup, .nomem = 3, .fault = 1);
}

static void try_first_touch(int other UNUSED)
{
	struct keyed wheel = keyed_open_manual();

	assert_int_equal(with_fault(keyed_set(&wheel, FAR_KEY, SEC)), 0);
	keyed_expect_at(&wheel, FAR_KEY, SEC);
	keyed_close(&wheel);
}

TEST(a_set_whose_page_fault_finds_no_memory_tries_again)
{
	/* The set needs a page of lines, their links, and a page of marks. */
	at_each_site(try_first_touch, .survived = 3);
}

static long kick_rescan_and_trim(int fd)
{
	return sys_result(ioctl(fd, TICKWHEEL_IOC_RING, 0) ?: ioctl(fd, TICKWHEEL_IOC_RESCAN, 0) ?:
			  ioctl(fd, TICKWHEEL_IOC_TRIM, 0));
}

static void try_upkeep(int other UNUSED)
{
	struct keyed wheel = keyed_open_manual();

	keyed_fill(&wheel, 100 * KEYS, 0, MSEC);
	keyed_set(&wheel, FAR_KEY, SEC);
	keyed_clear(&wheel, FAR_KEY);
	assert_int_equal(with_fault(kick_rescan_and_trim(wheel.fd)), 0);
	wheel_advance(wheel.fd, HOUR);
	assert_int_equal(keyed_drain(&wheel), 100 * KEYS);
	keyed_close(&wheel);
}

TEST(kick_rescan_and_trim_need_no_memory)
{
	at_each_site(try_upkeep);
	assert_int_equal(tally.nomem + tally.fault, 0);
}

static void try_read(int other UNUSED)
{
	struct tickwheel_ticket *tickets = guarded_alloc(getpagesize());
	struct keyed wheel = keyed_open_manual();
	int count, won = 0;

	keyed_fill(&wheel, KEYS, 1, MSEC);
	wheel_advance(wheel.fd, SEC);
	count = with_fault(keyed_read(&wheel, tickets, KEYS));
	for (int i = 0; i < count; i++)
		won += keyed_claim(&wheel, tickets[i], TICKWHEEL_NEVER);
	assert_true(won == KEYS || wheel_readable(wheel.fd, 0));
	assert_int_equal(won + keyed_drain(&wheel), KEYS);
	keyed_close(&wheel);
}

TEST(a_failed_copy_loses_no_ticket)
{
	at_each_site(try_read, .fault = 1, .survived = 1);
}

TEST_MAIN()
