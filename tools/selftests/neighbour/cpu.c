// SPDX-License-Identifier: GPL-2.0
// runs: icount
/*
 * Tests that a user's wheels cannot take the CPU from other tasks. TW_FULL_SIZE=1 runs the
 * loads larger and for longer.
 */
#include <inttypes.h>
#include <sys/epoll.h>

#include "meter.h"

#define MOST_BUSY	10.0
#define FINE_TICK	(10 * USEC)

struct load {
	struct either *wheels;
	uint32_t count;
	uint64_t start;		/* the first deadline */
	pid_t reader;
};

/* Each wheel gets @timers timers, @step apart. The first is due once all are there. */
static struct load load_open(uint32_t count, struct tickwheel_config config, uint32_t timers,
			     uint64_t step, uint32_t key_step)
{
	struct load load = { .wheels = calloc(count, sizeof(*load.wheels)), .count = count };

	meter_prepare();
	config.max_timers = timers * key_step;
	for (uint32_t i = 0; i < count; i++) {
		struct either *wheel = &load.wheels[i];

		*wheel = either_open_with(config);
		wheel->key_step = key_step;
		load.start = load.start ?: tickwheel_now(wheel->tw) + 60 * SEC;
		either_fill(wheel, timers, load.start, step);
		either_settle(wheel);
	}
	return load;
}

static void read_for_ever(void *arg)
{
	int epoll = epoll_create1(0);
	struct load *load = arg;

	for (uint32_t i = 0; i < load->count; i++) {
		struct epoll_event event = { .events = EPOLLIN, .data.u32 = i };

		assert_ok(epoll_ctl(epoll, EPOLL_CTL_ADD, load->wheels[i].fd, &event));
	}
	for (;;) {
		struct epoll_event event;

		if (epoll_wait(epoll, &event, 1, -1) == 1)
			either_drain(&load->wheels[event.data.u32]);
	}
}

static void load_add_reader(struct load *load, bool capped)
{
	load->reader = child_start(read_for_ever, load);
	child_await_sleep(load->reader);
	if (capped)
		cap_cpu(load->reader);
}

/* Sleeps until @lead before the first deadline. */
static void load_await(const struct load *load, uint64_t lead)
{
	uint64_t now = tickwheel_now(load->wheels->tw);

	assert_at_most(now, load->start - lead);
	sleep_ns(load->start - lead - now);
}

/* Sums a counter from fdinfo, because reading that does not restart a throttled wheel. */
static uint64_t load_total(const struct load *load, const char *key)
{
	uint64_t total = 0;

	for (uint32_t i = 0; i < load->count; i++)
		total += wheel_fdinfo(load->wheels[i].fd, key);
	return total;
}

static void load_close(struct load *load)
{
	if (load->reader)
		kill_child(load->reader);
	for (uint32_t i = 0; i < load->count; i++)
		tickwheel_close(load->wheels[i].tw);
	free(load->wheels);
}

static void assert_mostly_idle(struct load *load, uint64_t ns)
{
	uint64_t expiries = load_total(load, "expiries"), visits = load_total(load, "visits");
	double busy;

	load_await(load, 10 * MSEC);
	busy = busy_percent(ns);
	expiries = load_total(load, "expiries") - expiries;
	visits = load_total(load, "visits") - visits;
	note("%.2f%% busy; %" PRIu64 " expiries, %" PRIu64 " visits, %" PRIu64 " read", busy,
	     expiries, visits, load_total(load, "events"));
	assert_true(busy <= MOST_BUSY);
	assert_at_least(expiries, load->count);
	if (load->reader) {
		assert_at_least(load_total(load, "events"), 1);
	} else {
		/* Each wheel stops at its first event, or at the end of its first slice. */
		assert_int_equal(expiries, load->count);
		assert_at_most(visits, expiries * SLICE);
	}
	load_close(load);
}

/* Opens a wheel with a timer in every tick, each of which costs a visit to an eighth of all. */
static struct load open_crowded(uint32_t flags)
{
	struct tickwheel_config config = { .flags = flags, .slots = 8, .levels = 1 };

	return load_open(1, config, 100000, 600 * USEC, 1);
}

TEST_EITHER(crowded_and_unread_leave_the_cpu_idle)
{
	struct load load = open_crowded(kind | TICKWHEEL_CLOCK_REALTIME);

	assert_mostly_idle(&load, 60 * SEC);
}

TEST_EITHER(crowded_and_read_cost_little_beyond_the_readers_cap)
{
	struct load load = open_crowded(kind);

	load_add_reader(&load, true);
	assert_mostly_idle(&load, sized(3, 60) * SEC);
}

/*
 * Opens wheels with a timer in each of @ticks ticks. They are on the real-time clock, where
 * nothing is cascaded ahead of time.
 */
static struct load open_ticking(uint32_t kind, uint32_t count, uint32_t ticks)
{
	struct tickwheel_config config = {
		.flags = kind | TICKWHEEL_CLOCK_REALTIME,
		.tick_ns = FINE_TICK,
		.slots = 2,
		.levels = 1,
	};

	while (config.slots < ticks && config.slots < TICKWHEEL_MAX_SLOTS)
		config.slots *= 2;
	return load_open(count, config, ticks, FINE_TICK, 1);
}

TEST_EITHER(due_in_every_tick_and_unread_leave_the_cpu_idle)
{
	uint32_t ticks = sized(10000, 100000);
	struct load load = open_ticking(kind, 8, ticks);

	assert_mostly_idle(&load, ticks * FINE_TICK);
}

TEST_EITHER(due_in_every_tick_and_read_cost_little_beyond_the_readers_cap)
{
	uint32_t ticks = sized(30000, 100000);
	struct load load = open_ticking(kind, 8, ticks);

	load_add_reader(&load, true);
	assert_mostly_idle(&load, ticks * FINE_TICK);
}

static void delay_neighbour(uint32_t kind, bool read)
{
	uint32_t ticks = sized(64, 1000);
	struct load load = open_ticking(kind, 1000, ticks);
	uint64_t late;

	if (read)
		load_add_reader(&load, true);
	load_await(&load, 10 * MSEC);
	late = neighbour_lateness(300 * MSEC);
	note("%s: the neighbour was at most %.2f ms late", read ? "read" : "unread",
	     (double)late / MSEC);
	assert_at_most(late, 5 * MSEC);
	if (!read)
		assert_int_equal(load_total(&load, "expiries"), load.count);
	load_close(&load);
}

TEST_EITHER(on_a_thousand_wheels_hardly_delay_a_real_time_neighbour)
{
	delay_neighbour(kind, false);
	delay_neighbour(kind, true);
}

static void share_one_tick(uint32_t kind, uint32_t timers, bool read)
{
	struct tickwheel_config config = { .flags = kind, .slots = 16, .levels = 1 };
	struct load load = load_open(sized(1000, 10000), config, timers, 0, 1);
	uint64_t visits = load_total(&load, "visits"), longest;

	if (read)
		load_add_reader(&load, true);
	/* Switching the trace on takes a few grace periods. */
	load_await(&load, 500 * MSEC);
	longest = longest_softirq(600 * MSEC);
	note("%u wheels of %u, %s: the longest softirq took %.2f ms", load.count, timers,
	     read ? "in an epoll" : "unread", (double)longest / MSEC);
	assert_at_most(longest, load.count * USEC);
	/* The budget covers a few wheels, and the others are left for their owners. */
	if (!read)
		assert_in_range(load_total(&load, "visits") - visits, 1, 64 * SLICE);
	load_close(&load);
}

TEST_EITHER(on_many_wheels_due_together_make_a_short_softirq)
{
	share_one_tick(kind, SLICE, false);
	share_one_tick(kind, sized(16, SLICE), true);
}

TEST_EITHER(added_while_the_reader_is_away_get_few_visits)
{
	struct either wheel = either_open(.flags = kind, .slots = 256, .levels = 1);
	uint64_t timers = 0, ms = sized(8000, 30000), catch_up, visits;

	meter_prepare();
	for (; timers < 20 * ms; timers += 20) {
		either_fill(&wheel, 20, clock_ns(CLOCK_MONOTONIC) + 100 * MSEC, 0);
		sleep_ns(MSEC - clock_ns(CLOCK_MONOTONIC) % MSEC);
	}
	catch_up = busy_ns();
	either_await(&wheel, timers);
	catch_up = busy_ns() - catch_up;
	visits = wheel_info(wheel.fd).visits;
	note("%.2f visits a timer; %.0f ms to catch up", (double)visits / timers,
	     (double)catch_up / MSEC);
	assert_at_most(visits, 4 * timers);
}

struct owner {
	uint32_t kind, wheels;
	bool busy;
};

/* Each wheel has seconds of visits to make, and the owner keeps all of them working. */
static void own_busy_wheels(void *arg)
{
	struct owner *owner = arg;
	struct tickwheel_config config = {
		.flags = owner->kind | TICKWHEEL_CLOCK_REALTIME,
		.tick_ns = FINE_TICK,
		.slots = 2,
		.levels = 1,
	};
	struct load load = load_open(owner->wheels, config, sized(4000, 50000), FINE_TICK,
				     owner->kind ? 4 : 1);

	load_await(&load, 10 * MSEC);
	owner->busy = true;
	read_for_ever(&load);
}

static uint64_t time_to_kill(uint32_t kind, uint32_t wheels)
{
	struct owner *owner = guarded_alloc(sizeof(*owner));
	pid_t pid;

	*owner = (struct owner) { .kind = kind, .wheels = wheels };
	pid = child_start(own_busy_wheels, owner);
	for (int naps = 0; !__atomic_load_n(&owner->busy, __ATOMIC_RELAXED); naps++) {
		assert_at_most(naps, 10000);
		sleep_ns(20 * MSEC);
	}
	sleep_ns(10 * MSEC);
	assert_true(busy_percent(20 * MSEC) > 90);
	return kill_child(pid);
}

TEST_EITHER(on_busy_wheels_die_with_their_owner_in_linear_time)
{
	uint64_t few = time_to_kill(kind, 16), many = time_to_kill(kind, 64);

	note("%.2f ms to kill the owner of 16 wheels, %.2f ms for 64", (double)few / MSEC,
	     (double)many / MSEC);
	/* Linear cost would be 4 times as much and quadratic 16. Runs vary by a third. */
	assert_at_most(many, 8 * few);
}

TEST_MAIN()
