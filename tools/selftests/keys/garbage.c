// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/* Tests of a keyed wheel whose mapping gets garbage in each region while the library uses it. */
#include <tickwheel.h>

#include "keyed.h"
#include "rival.h"

#define KEYS	20000
#define LINES	((KEYS + LINE_KEYS - 1) / LINE_KEYS)

enum region { HEADER, WORDS, BOUNDS, MARKS, ANYWHERE, REGIONS };

struct scribbler {
	struct keyed view;
	enum region region;
	uint64_t rng;
};

/*
 * Random bits are nearly always a time centuries away, so most of the garbage is a well-formed
 * wrong time.
 */
static uint64_t garbage(uint64_t *rng)
{
	uint64_t noise = random_next(rng), now = clock_ns(CLOCK_MONOTONIC);
	uint64_t words[] = {
		0, 1, noise, UINT64_MAX, 1ULL << 63, TICKWHEEL_NEVER, 0x0101010101010101,
		TICKWHEEL_NEVER - now - noise % MSEC, TICKWHEEL_NEVER - now + noise % MSEC,
	};

	return words[random_below(rng, ARRAY_SIZE(words))];
}

static void scribble(void *arg)
{
	struct scribbler *scribbler = arg;
	const struct keyed *view = &scribbler->view;
	uint64_t *rng = &scribbler->rng, *all = (void *)view->header, value = garbage(rng);
	uint32_t line = random_below(rng, LINES), level = line % TICKWHEEL_MARK_LEVELS;

	switch (scribbler->region) {
	case HEADER:
		all[random_below(rng, sizeof(*view->header) / sizeof(*all))] = value;
		break;
	case WORDS:
		view->lines[line].word[random_below(rng, LINE_KEYS)] = value;
		keyed_mark(view, line * LINE_KEYS, TICKWHEEL_MARK_LEVELS);
		break;
	case BOUNDS:
		view->lines[line].bound = value;
		break;
	case MARKS:
		view->marks[level][line >> (level * TICKWHEEL_MARK_SHIFT)] = value;
		break;
	default:
		all[random_below(rng, view->size / sizeof(*all))] = value;
	}
}

/* Every call must return, and the kernel must name no key that does not exist. */
static void use(struct tickwheel *tw, uint64_t *rng)
{
	struct tickwheel_ticket tickets[32];
	struct tickwheel_timer timers[8];
	uint64_t cursor = 0;
	int count;

	for (int i = 0; i < 20; i++) {
		uint64_t deadline = tickwheel_now(tw) + random_below(rng, MSEC);

		assert_in_range(tickwheel_key_set(tw, random_below(rng, KEYS), deadline), 0, 1);
	}
	count = tickwheel_key_wait(tw, tickets, ARRAY_SIZE(tickets), 0);
	assert_in_range(count, 0, ARRAY_SIZE(tickets));
	while (count--) {
		assert_at_most(tickets[count].deadline_ns, tickwheel_now(tw));
		assert_in_range(tickwheel_key_claim(tw, &tickets[count], TICKWHEEL_NEVER), 0, 1);
	}
	count = tickwheel_list(tw, &cursor, timers, ARRAY_SIZE(timers));
	assert_in_range(count, 0, ARRAY_SIZE(timers));
	while (count--)
		assert_at_most(timers[count].id, KEYS - 1);
	if (!random_below(rng, 16))
		assert_int_equal(tickwheel_trim(tw), 0);
	if (!random_below(rng, 16))
		assert_int_equal(tickwheel_key_rescan(tw), 0);
}

/* Once the garbage has stopped, a rescan must make the wheel work again. */
static void assert_recovers(struct tickwheel *tw)
{
	struct tickwheel_ticket tickets[64];

	for (uint32_t key = 0; key < KEYS; key++)
		tickwheel_key_clear(tw, key);
	assert_int_equal(tickwheel_key_rescan(tw), 0);
	while (tickwheel_key_wait(tw, tickets, ARRAY_SIZE(tickets), 0) > 0)
		;
	for (uint32_t line = 0; line < LINES; line++)
		assert_int_equal(tickwheel_key_set(tw, line * LINE_KEYS, tickwheel_now(tw)), 0);
	for (uint32_t won = 0; won < LINES;) {
		int count = tickwheel_key_wait(tw, tickets, ARRAY_SIZE(tickets), PATIENCE_NS);

		assert_in_range(count, 1, ARRAY_SIZE(tickets));
		while (count--)
			won += tickwheel_key_claim(tw, &tickets[count], TICKWHEEL_NEVER);
	}
}

TEST(garbage_in_any_region_holds_up_no_call_and_spares_other_wheels)
{
	struct scribbler *scribbler = guarded_alloc(sizeof(*scribbler));
	struct keyed neighbour = keyed_open();
	uint64_t rng = random_seed();

	scribbler->rng = ~rng;
	for_rounds(round, REGIONS, SEC) {
		uint64_t probe = clock_ns(CLOCK_MONOTONIC) + 20 * MSEC;
		struct tickwheel *tw;
		struct rival *rival;

		scribbler->region = round % REGIONS;
		scribbler->view = keyed_open(.tick_ns = 50 * USEC, .max_timers = KEYS, .slots = 4,
					     .levels = 1 + round % 4);
		assert_int_equal(tickwheel_adopt(dup(scribbler->view.fd), 0, &tw), 0);
		rival = rival_start_opposite(scribble, scribbler);
		keyed_set(&neighbour, 0, probe);
		for (int i = 0; i < 100; i++)
			use(tw, &rng);
		assert_int_equal(keyed_wait(&neighbour).deadline_ns, probe);
		assert_at_least(clock_ns(CLOCK_MONOTONIC), probe);
		rival_stop(rival);

		assert_recovers(tw);
		assert_at_most(wheel_info(scribbler->view.fd).max_slice, 256);
		tickwheel_close(tw);
		keyed_close(&scribbler->view);
	}
}

TEST(a_mapping_full_of_one_byte_can_be_read_to_its_end_and_adopted)
{
	static const uint8_t fills[] = { 0x01, 0x7f, 0x80, 0xff };

	for (size_t i = 0; i < ARRAY_SIZE(fills); i++) {
		struct keyed view = keyed_open(.max_timers = KEYS);
		struct tickwheel *tw;

		memset(view.header, fills[i], view.size);
		assert_ok(ioctl(view.fd, TICKWHEEL_IOC_RING, 0));
		assert_int_equal(keyed_drain(&view), 0);
		assert_int_equal(tickwheel_adopt(dup(view.fd), 0, &tw), 0);
		assert_recovers(tw);
		tickwheel_close(tw);
		keyed_close(&view);
	}
}

static void mark_everything(void *arg)
{
	const struct keyed *view = arg;

	for (uint32_t key = 0; key < KEYS; key += LINE_KEYS)
		keyed_mark(view, key, TICKWHEEL_MARK_LEVELS);
}

TEST(endless_marks_hold_up_neither_a_call_nor_a_due_key)
{
	struct keyed view = keyed_open(.max_timers = KEYS, .tick_ns = 50 * USEC);
	struct rival *rival = rival_start_opposite(mark_everything, &view);

	for_rounds(round, 10, 300 * MSEC) {
		keyed_set(&view, KEYS - 1, clock_ns(CLOCK_MONOTONIC) + MSEC);
		assert_ok(ioctl(view.fd, TICKWHEEL_IOC_RING, 0));
		assert_int_equal(keyed_wait(&view).key, KEYS - 1);
		assert_int_equal(keyed_drain(&view), 0);
	}
	rival_stop(rival);
}

TEST_MAIN()
