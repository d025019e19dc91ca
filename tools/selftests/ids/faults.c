// SPDX-License-Identifier: GPL-2.0
// runs: debug
/*
 * Tests of an id wheel under fault injection. Each call is made with its first allocation or
 * user copy failing, then its second, and so on until it has no more. It must give an errno or
 * cope, and leave the wheel whole. The guest's leak check finds what it fails to free.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "sweep.h"

#define TIMERS	100
#define REPEATS	250

static void assert_holds(int fd, uint64_t timers)
{
	assert_int_equal(wheel_info(fd).live, timers);
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), timers);
}

static void try_open(int other UNUSED)
{
	int fd = with_fault(sys_result(open(TICKWHEEL_DEVICE, O_RDWR)));

	if (fd >= 0)
		assert_ok(close(fd));
}

TEST(open_fails_cleanly)
{
	at_each_site(try_open, .nomem = 2);
}

static void try_setup(int other UNUSED)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_CLOCK_MANUAL };
	int fd = wheel_open_bare();

	if (with_fault(wheel_setup(fd, setup))) {
		assert_int_equal(wheel_try(fd, OP_ADD()), -EBADFD);
		assert_int_equal(wheel_setup(fd, setup), 0);
	}
	wheel_add(fd, SEC, 0);
	assert_holds(fd, 1);
	assert_ok(close(fd));
}

TEST(a_failed_set_up_can_be_tried_again)
{
	/* The set-up allocates a page of entries, a page of cells, and a directory for each. */
	at_each_site(try_setup, .nomem = 4, .fault = 1);
}

/* kmemleak does not track whole pages, so this checks the cgroup's charge, which does. */
static void repeat_setup(int other UNUSED)
{
	struct tickwheel_setup setup = { .slots = 2 };
	const char *charged = "/sys/fs/cgroup/guest/memory.current";
	uint64_t before = file_number(charged, "");
	int fd = wheel_open_bare();

	for (int failures = 0, others = 0; failures < REPEATS && others < 5 + failures;) {
		if (with_fault(wheel_setup(fd, setup)) == -ENOMEM) {
			failures++;
			continue;
		}
		others++;
		assert_ok(close(fd));
		fd = wheel_open_bare();
	}
	assert_ok(close(fd));
	assert_at_most(file_number(charged, ""), before + REPEATS * getpagesize() * 2 / 3);
}

TEST(failed_set_ups_leak_no_page)
{
	at_each_site(repeat_setup, .nomem = 4 * REPEATS);
}

static void try_growth(int fd)
{
	/* This many adds outgrow both page directories. */
	static struct tickwheel_op ops[2100];
	uint32_t added = 0, last = ARRAY_SIZE(ops) - 1;
	int ran;

	for (uint32_t i = 0; i < last; i++)
		ops[i] = OP_ADD(.deadline_ns = SEC, .id = 1);
	ops[last] = OP_CANCEL(wheel_add(fd, SEC, 0));

	arm();
	ran = wheel_batch(fd, ops, ARRAY_SIZE(ops));
	if (disarm(ran < 0 ? ran : ops[last - 1].result) == -EFAULT) {
		assert_int_equal(wheel_info(fd).live, 1);
		return;
	}

	assert_int_equal(ran, ARRAY_SIZE(ops));
	assert_int_equal(ops[last].result, 0);
	for (uint32_t i = 0; i < last; i++) {
		assert_int_equal(ops[i].result, ops[i].id ? 0 : -ENOMEM);
		added += !ops[i].result;
	}
	/* The cancel made room for one timer, and the second needs the growth that failed. */
	wheel_fill(fd, 2, 0, 0, NULL);
	assert_holds(fd, added + 2);
}

TEST(a_batch_that_cannot_grow_the_wheel_still_cancels)
{
	/*
	 * The batch allocates 14 pages of entries, 8 of cells and 2 directories. It survives a
	 * failure to allocate its bounce buffer.
	 */
	at_each_site(try_growth, .nomem = 24, .fault = 1, .survived = 1);
}

static void try_adds(int fd)
{
	uint64_t memory = wheel_info(fd).memory_bytes, added = 0;
	int err;

	do {
		struct tickwheel_op op = OP_ADD(.deadline_ns = SEC);

		err = with_fault(wheel_op(fd, &op));
		assert_int_equal(op.result, err);
		assert_int_equal(!op.id, !!err);
		added += !err;
	} while (!err && wheel_info(fd).memory_bytes == memory);
	assert_holds(fd, added);
}

TEST(an_add_without_memory_adds_nothing)
{
	at_each_site(try_adds, .nomem = 1);
}

/* Leaves holes where @count timers were. Returns the id of one from their middle. */
static uint64_t make_holes(int fd, uint32_t count)
{
	uint64_t ids[count];

	wheel_fill(fd, count, 0, 0, ids);
	assert_int_equal(wheel_drain(fd), count);
	wheel_trim(fd);
	return ids[count / 2];
}

static void try_refill(int fd)
{
	static struct tickwheel_op ops[1000];
	static unsigned int attempts;
	uint64_t dead = make_holes(fd, ARRAY_SIZE(ops)), added = 0;
	int ran;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		ops[i] = OP_ADD(.deadline_ns = SEC);
	arm();
	ran = wheel_batch(fd, ops, ARRAY_SIZE(ops));
	disarm(ran < 0 ? ran : ops[ARRAY_SIZE(ops) - 1].result);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		added += !!ops[i].id;
	/* Every other time, a trim finds the hole half filled. The same growth then succeeds. */
	if (attempts++ % 2)
		wheel_trim(fd);
	wheel_fill(fd, ARRAY_SIZE(ops), SEC, 0, NULL);
	assert_int_equal(wheel_cancel(fd, dead), -ENOENT);
	assert_holds(fd, added + ARRAY_SIZE(ops));
}

TEST(a_hole_that_cannot_be_refilled_can_be_tried_again)
{
	/* The refill allocates five pages of entries and two of cells. */
	at_each_site(try_refill, .nomem = 7);
}

static void try_list(int fd)
{
	static struct tickwheel_timer timers[TIMERS];
	uint64_t cursor = 0;
	int count;

	wheel_fill(fd, TIMERS, SEC, 0, NULL);
	count = with_fault(wheel_list(fd, &cursor, timers, TIMERS));
	if (count < 0)
		count = wheel_list(fd, &cursor, timers, TIMERS);
	assert_int_equal(count, TIMERS);
	assert_holds(fd, TIMERS);
}

TEST(a_failed_listing_keeps_its_cursor)
{
	at_each_site(try_list, .nomem = 1, .fault = 3);
}

static void try_advance(int fd)
{
	int err;

	wheel_fill(fd, TIMERS, 1, 9 * MSEC, NULL);
	err = with_fault(wheel_try_advance(fd, SEC, 0));
	assert_int_equal(wheel_info(fd).now_ns, err ? 0 : SEC);
	assert_int_equal(wheel_drain(fd), err ? 0 : TIMERS);
}

TEST(a_failed_advance_leaves_the_clock_and_expiry_allocates_nothing)
{
	at_each_site(try_advance, .fault = 1);
	assert_int_equal(tally.nomem + tally.survived, 0);
}

static void try_read(int fd)
{
	size_t size = 2 * getpagesize();
	struct tickwheel_event *events = guarded_alloc(size);
	int count;

	/* The pages are untouched, so the faults also reach the path that brings them in. */
	wheel_fill(fd, TIMERS, 1, MSEC, NULL);
	wheel_advance(fd, SEC);
	count = with_fault(wheel_read(fd, events, TIMERS));
	if (count < 0)
		count = 0;
	if (count < TIMERS)
		assert_int_equal(wheel_read(fd, events + count, TIMERS), TIMERS - count);
	for (int i = 0; i < TIMERS; i++)
		assert_int_equal(events[i].user_data, i);
	assert_holds(fd, 0);
}

TEST(a_failed_copy_loses_no_event)
{
	at_each_site(try_read, .fault = 1, .survived = 4);
}

/* Maps the wheel far from other mappings, so that the fault needs page tables of its own. */
static long map_and_touch(int fd, struct wheel_map *map)
{
	void *far = (void *)(1UL << 45);

	map->cells = mmap(far, map->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map->cells == MAP_FAILED)
		return -errno;
	return __atomic_load_n(&map->header->capacity, __ATOMIC_RELAXED);
}

static void try_map(int fd)
{
	struct wheel_map map = { .size = getpagesize() };
	uint64_t id = wheel_add(fd, SEC, 0);

	if (with_fault(map_and_touch(fd, &map)) < 0)
		map = wheel_map(fd);
	assert_true(wheel_postpone(map, id, 2 * SEC));
	wheel_unmap(map);
	wheel_expect_at(fd, id, 2 * SEC);
}

TEST(a_failed_mapping_or_page_fault_can_be_tried_again)
{
	at_each_site(try_map, .nomem = 1, .survived = 1);
}

TEST_MAIN()
