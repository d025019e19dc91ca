// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/*
 * A client of the device that knows only 1.0.0's uapi header. Each output ends
 * at an inaccessible page, so a struct that had grown would fault.
 */
#include <fcntl.h>
#include <linux/tickwheel.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "selftest.h"

#ifdef TICKWHEEL_KEYED
#error "this must be compiled against the headers of 1.0.0"
#endif

static int open_wheel(uint32_t clock)
{
	struct tickwheel_setup setup = { .flags = clock };
	int fd = open(TICKWHEEL_DEVICE, O_RDWR | O_NONBLOCK);

	assert_ok(fd);
	assert_ok(ioctl(fd, TICKWHEEL_IOC_SETUP, &setup));
	return fd;
}

static uint64_t add(int fd, uint64_t delay, uint64_t interval, uint64_t user_data)
{
	struct tickwheel_op op = {
		.opcode = TICKWHEEL_OP_ADD,
		.deadline_ns = delay,
		.interval_ns = interval,
		.user_data = user_data,
	};

	assert_ok(ioctl(fd, TICKWHEEL_IOC_OP, &op));
	return op.id;
}

static void advance_to(int fd, uint64_t ns)
{
	struct tickwheel_advance advance = { .ns = ns, .flags = TICKWHEEL_ABSOLUTE };

	assert_ok(ioctl(fd, TICKWHEEL_IOC_ADVANCE, &advance));
}

static struct tickwheel_event take(int fd)
{
	struct tickwheel_event *event = guarded_alloc(sizeof(*event));

	assert_int_equal(read(fd, event, sizeof(*event)), sizeof(*event));
	return *event;
}

static void assert_quiet(int fd)
{
	struct pollfd poller = { .fd = fd, .events = POLLIN };
	struct tickwheel_event event;

	assert_int_equal(poll(&poller, 1, 0), 0);
	assert_errno(read(fd, &event, sizeof(event)), EAGAIN);
}

static struct tickwheel_info *info_of(int fd)
{
	struct tickwheel_info *info = guarded_alloc(sizeof(*info));

	assert_ok(ioctl(fd, TICKWHEEL_IOC_INFO, info));
	return info;
}

TEST(defaults_and_counters_keep_their_values)
{
	int fd = open_wheel(TICKWHEEL_CLOCK_MANUAL);
	struct tickwheel_info *info;

	add(fd, MSEC, 0, 0);
	add(fd, HOUR, 0, 0);
	advance_to(fd, MSEC);
	take(fd);
	info = info_of(fd);
	assert_int_equal(info->tick_ns, TICKWHEEL_DEFAULT_TICK_NS);
	assert_int_equal(info->max_timers, TICKWHEEL_DEFAULT_TIMERS);
	assert_int_equal(info->slots, TICKWHEEL_DEFAULT_SLOTS);
	assert_int_equal(info->levels, TICKWHEEL_DEFAULT_LEVELS);
	assert_int_equal(info->flags, TICKWHEEL_CLOCK_MANUAL);
	assert_true(info->features & TICKWHEEL_FEATURE_MAP);
	assert_int_equal(info->now_ns, MSEC);
	assert_int_equal(info->live, 1);
	assert_int_equal(info->ops, 2);
	assert_int_equal(info->events, 1);
}

TEST(every_real_clock_wakes_a_poller_and_never_early)
{
	static const struct { uint32_t flag; clockid_t id; } clocks[] = {
		{ 0, CLOCK_MONOTONIC },
		{ TICKWHEEL_CLOCK_BOOTTIME, CLOCK_BOOTTIME },
		{ TICKWHEEL_CLOCK_REALTIME, CLOCK_REALTIME },
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct pollfd poller = { .fd = open_wheel(clocks[i].flag), .events = POLLIN };
		uint64_t due = clock_ns(clocks[i].id) + 20 * MSEC;

		add(poller.fd, 20 * MSEC, 0, i);
		assert_int_equal(poll(&poller, 1, 60000), 1);
		assert_at_least(clock_ns(clocks[i].id), due);
		assert_int_equal(take(poller.fd).user_data, i);
	}
}

TEST(a_batch_runs_every_opcode_and_a_listing_shows_it)
{
	int fd = open_wheel(TICKWHEEL_CLOCK_MANUAL);
	uint64_t moved = add(fd, MSEC, 0, 7), gone = add(fd, MSEC, 0, 8);
	struct tickwheel_op ops[] = {
		{ .opcode = TICKWHEEL_OP_RESET, .id = moved, .deadline_ns = 5 * MSEC },
		{ .opcode = TICKWHEEL_OP_CANCEL, .id = gone },
		{ .opcode = TICKWHEEL_OP_CANCEL, .id = gone },
		{ .opcode = TICKWHEEL_OP_QUERY, .id = moved },
	};
	struct tickwheel_batch batch = { .ops = (uintptr_t)ops, .count = ARRAY_SIZE(ops) };
	struct tickwheel_timer *timers = guarded_alloc(2 * sizeof(*timers));
	struct tickwheel_list list = { .timers = (uintptr_t)timers, .count = 2 };

	assert_int_equal(ioctl(fd, TICKWHEEL_IOC_BATCH, &batch), ARRAY_SIZE(ops));
	assert_int_equal(ops[1].result, 0);
	assert_int_equal(ops[2].result, -ENOENT);
	assert_int_equal(ops[3].deadline_ns, 5 * MSEC);
	assert_int_equal(ops[3].status.state, TICKWHEEL_STATE_PENDING);
	assert_int_equal(ops[3].status.slot, 5);

	assert_int_equal(ioctl(fd, TICKWHEEL_IOC_LIST, &list), 1);
	assert_int_equal(timers[0].id, moved);
	assert_int_equal(timers[0].user_data, 7);
}

TEST(a_periodic_event_counts_the_periods_that_passed)
{
	int fd = open_wheel(TICKWHEEL_CLOCK_MANUAL);
	uint64_t id = add(fd, 10 * MSEC, 10 * MSEC, 0);
	struct tickwheel_event event;

	advance_to(fd, 35 * MSEC);
	event = take(fd);
	assert_int_equal(event.id, id);
	assert_int_equal(event.deadline_ns, 10 * MSEC);
	assert_int_equal(event.count, 3);
	assert_int_equal(event.flags & TICKWHEEL_EVENT_LAST, 0);
	assert_quiet(fd);
}

/* The four steps of the header, for one thread on the manual clock. */
static bool postpone(void *map, uint64_t id, uint64_t deadline)
{
	struct tickwheel_cell *cell = (struct tickwheel_cell *)map + TICKWHEEL_ID_CELL(id);
	struct tickwheel_map_header *header = map;
	__u64 word;

	assert_in_range(TICKWHEEL_ID_CELL(id), TICKWHEEL_FIRST_CELL, header->capacity - 1);
	word = __atomic_load_n(&cell->word, __ATOMIC_ACQUIRE);
	return cell->tag == TICKWHEEL_ID_TAG(id) && word - TICKWHEEL_ID_SALT(id) <= deadline &&
	       deadline > header->floor_ns &&
	       __sync_bool_compare_and_swap(&cell->word, word, deadline + TICKWHEEL_ID_SALT(id));
}

TEST(the_mapping_postpones_live_timers_on_every_page_and_no_dead_one)
{
	int fd = open_wheel(TICKWHEEL_CLOCK_MANUAL);
	void *map = mmap(NULL, info_of(fd)->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	static struct tickwheel_event events[5000];
	static uint64_t ids[ARRAY_SIZE(events)];
	size_t taken = 0;

	assert_ptr_not_equal(map, MAP_FAILED);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ids[i] = add(fd, MSEC, 0, i);
		assert_true(postpone(map, ids[i], SEC));
	}
	advance_to(fd, SEC - 1);
	assert_int_equal(((struct tickwheel_map_header *)map)->manual_ns, SEC - 1);
	assert_quiet(fd);

	advance_to(fd, SEC);
	while (taken < ARRAY_SIZE(ids)) {
		ssize_t size = read(fd, events + taken, sizeof(events) - taken * sizeof(*events));

		assert_ok(size);
		taken += size / sizeof(*events);
	}
	for (size_t i = 0; i < taken; i++) {
		assert_int_equal(events[i].id, ids[events[i].user_data]);
		assert_int_equal(events[i].deadline_ns, SEC);
		assert_false(postpone(map, events[i].id, HOUR));
	}
	assert_quiet(fd);
}

TEST_MAIN()
