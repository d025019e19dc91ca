// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * Tests of an id wheel with awkward user buffers: ones that end too soon, come in pieces,
 * vanish during a call or lie inside the wheel's own mapping.
 */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "rival.h"

#define EVENT	sizeof(struct tickwheel_event)
#define TIMERS	100	/* enough for the kernel to copy in several chunks */

/* Makes timers 0 to @count - 1 due, in that order. */
static void make_due(int fd, uint32_t count)
{
	wheel_fill(fd, count, wheel_info(fd).now_ns + 1, MSEC, NULL);
	wheel_advance(fd, count * MSEC);
}

static void assert_events(const struct tickwheel_event *events, uint64_t first, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(events[i].user_data, first + i);
		assert_int_equal(events[i].flags, TICKWHEEL_EVENT_LAST);
	}
}

static void assert_left(int fd, uint64_t first, uint64_t end)
{
	struct tickwheel_event events[TIMERS];

	assert_int_equal(wheel_read(fd, events, TIMERS), (long)(end - first) ?: -EAGAIN);
	assert_events(events, first, end - first);
}

TEST(a_read_that_faults_at_any_byte_takes_only_whole_events)
{
	char *end = (char *)guarded_alloc(TIMERS * EVENT) + TIMERS * EVENT;
	struct tickwheel_event events[TIMERS];
	int fd = wheel_open_manual();

	/*
	 * Fault at every byte of the first events, then at a stride that meets each offset in
	 * an event.
	 */
	for (size_t good = 0; good < TIMERS * EVENT; good += good < 2 * EVENT ? 1 : 2 * EVENT + 1) {
		size_t whole = good / EVENT;

		make_due(fd, whole + 1);
		assert_int_equal(wheel_read(fd, (void *)(end - good), TIMERS),
				 (long)whole ?: -EFAULT);
		memcpy(events, end - good, good);
		assert_events(events, 0, whole);
		assert_left(fd, whole, whole + 1);
	}
}

TEST(a_scattered_read_with_a_bad_piece_loses_nothing)
{
	size_t size = TIMERS * EVENT;
	struct tickwheel_event *events = guarded_alloc(size);
	uint64_t rng = random_seed();
	int fd = wheel_open_manual();

	for (int round = 0; round < 40; round++) {
		size_t bad = random_below(&rng, 60), good = 0;
		struct iovec pieces[61];

		for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
			size_t length = random_below(&rng, 4) ? random_below(&rng, size / 61) : 0;

			pieces[i] = (struct iovec) { (char *)events + good, length };
			good += i < bad ? length : 0;
		}
		pieces[bad] = (struct iovec) { events + TIMERS, EVENT };

		make_due(fd, TIMERS);
		assert_ok(madvise((char *)(events + TIMERS) - getpagesize(), getpagesize(),
				  MADV_DONTNEED));
		assert_int_equal(sys_result(readv(fd, pieces, ARRAY_SIZE(pieces))),
				 (long)(good / EVENT * EVENT) ?: -EFAULT);
		assert_events(events, 0, good / EVENT);
		assert_left(fd, good / EVENT, TIMERS);
	}
}

/* A mapped file that shrinks and grows, so that a page can vanish in the middle of a call. */
struct flicker {
	int file;
	size_t size;
	void *memory;
	struct rival *rival;
};

static void flick(void *arg)
{
	const struct flicker *flicker = arg;

	assert_ok(ftruncate(flicker->file, getpagesize()));
	assert_ok(ftruncate(flicker->file, flicker->size));
}

static void flicker_start(struct flicker *flicker)
{
	flicker->file = memfd_create("flicker", 0);
	flicker->size = 4 * getpagesize();
	assert_ok(ftruncate(flicker->file, flicker->size));
	flicker->memory = mmap(NULL, flicker->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			       flicker->file, 0);
	assert_ptr_not_equal(flicker->memory, MAP_FAILED);
	flicker->rival = rival_start_opposite(flick, flicker);
}

TEST(a_buffer_that_vanishes_during_a_call_loses_nothing)
{
	uint64_t cut_short = 0, calls = 0;
	int fd = wheel_open_manual();
	struct flicker flicker;

	flicker_start(&flicker);
	for_rounds(round, 20, 500 * MSEC) {
		char *edge = (char *)flicker.memory + getpagesize();
		struct tickwheel_event *events = (void *)(edge - EVENT - 8);
		struct tickwheel_op *ops = (struct tickwheel_op *)edge - 1;
		uint64_t cursor = 0;
		int count;

		make_due(fd, TIMERS);
		count = wheel_list(fd, &cursor, (void *)edge, TIMERS);
		assert_true(count == TIMERS || (count == -EFAULT && !cursor));

		count = wheel_read(fd, events, TIMERS);
		assert_in_range(count, 1, TIMERS);
		assert_events(events, 0, 1);
		assert_left(fd, count, TIMERS);
		cut_short += count < TIMERS;

		/* Only the first operation is an add. The others are zeroes, and so invalid. */
		flick(&flicker);
		*ops = OP_ADD();
		count = wheel_batch(fd, ops, TIMERS);
		assert_true(count == -EFAULT || count >= 1);
		assert_int_equal(wheel_take(fd).id, ops->id);
		calls++;
	}
	rival_stop(flicker.rival);
	note("%" PRIu64 " of %" PRIu64 " reads were cut short", cut_short, calls);
}

/* Maps the wheel afresh, so that the call under test must fault the wheel's own page in. */
static void *own_page(int fd, size_t index)
{
	char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			  index * getpagesize());

	assert_ptr_not_equal(page, MAP_FAILED);
	return page;
}

TEST(a_read_into_the_cells_of_its_own_timers_delivers_each_once)
{
	int fd = wheel_open_manual();
	struct tickwheel_event *events = own_page(fd, 0);

	make_due(fd, TIMERS);
	assert_int_equal(wheel_read(fd, events, 80), 80);
	assert_left(fd, 80, TIMERS);
	assert_int_equal(wheel_info(fd).live, 0);
	assert_ok(munmap(events, getpagesize()));
}

TEST(a_listing_or_info_into_the_mapping_leaves_every_timer)
{
	int fd = wheel_open_manual();
	void *for_list = own_page(fd, 0), *for_info = own_page(fd, 0);
	uint64_t cursor = 0;

	make_due(fd, TIMERS);
	assert_int_equal(wheel_list(fd, &cursor, for_list, 64), 64);
	assert_ok(ioctl(fd, TICKWHEEL_IOC_INFO, for_info));
	assert_int_equal(wheel_info(fd).now_ns, TIMERS * MSEC);
	assert_left(fd, 0, TIMERS);
	assert_ok(munmap(for_list, getpagesize()));
	assert_ok(munmap(for_info, getpagesize()));
}

TEST(a_batch_inside_the_mapping_can_grow_the_wheel)
{
	uint32_t count = getpagesize() / sizeof(struct tickwheel_op) - 1, total = 0;
	int fd = wheel_open_manual();
	uint64_t memory = wheel_info(fd).memory_bytes;
	struct tickwheel_op *ops = own_page(fd, 0);

	while (wheel_info(fd).memory_bytes < memory + 4 * getpagesize()) {
		struct tickwheel_op *fresh = own_page(fd, 0);
		uint64_t added;

		for (uint32_t i = 1; i <= count; i++)
			ops[i] = OP_ADD();
		/*
		 * An add may overwrite operations that have yet to run, so only the first is
		 * sure to run.
		 */
		assert_int_equal(wheel_batch(fd, fresh + 1, count), count);
		added = wheel_info(fd).live - total;
		assert_in_range(added, 1, count);
		total += added;
		assert_ok(munmap(fresh, getpagesize()));
	}
	assert_int_equal(wheel_drain(fd), total);
	assert_ok(munmap(ops, getpagesize()));
}

TEST(a_buffer_in_the_mapping_beyond_the_capacity_is_a_fault)
{
	int fd = wheel_open_manual();
	void *beyond = own_page(fd, 100);
	uint64_t cursor = 0;

	make_due(fd, TIMERS);
	assert_int_equal(wheel_read(fd, beyond, 1), -EFAULT);
	assert_int_equal(wheel_list(fd, &cursor, beyond, 1), -EFAULT);
	assert_int_equal(wheel_batch(fd, beyond, 1), -EFAULT);
	assert_errno(ioctl(fd, TICKWHEEL_IOC_INFO, beyond), EFAULT);
	assert_left(fd, 0, TIMERS);
	assert_ok(munmap(beyond, getpagesize()));
}

TEST_MAIN()
