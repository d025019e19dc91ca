// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* When keys fall due and in what order, by the raw protocol on the manual clock. */
#include "keyed.h"

#define KEYS 600

TEST(deadline_already_past_is_due_by_the_next_tick)
{
	const uint64_t past[] = { 0, 1, HOUR - MSEC, HOUR };
	struct keyed wheel = keyed_open_manual();

	wheel_advance(wheel.fd, HOUR);
	/* The same line each time, with a bound that the last visit left. */
	keyed_set(&wheel, 1, 2 * HOUR);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(past); i++) {
		keyed_set(&wheel, 0, past[i / 2]);
		wheel_advance(wheel.fd, MSEC);
		assert_int_equal(keyed_take(&wheel).deadline_ns, past[i / 2]);
	}
	keyed_close(&wheel);
}

TEST(never_and_reserved_words_are_not_due_at_the_end_of_time)
{
	struct keyed wheel = keyed_open_manual(.tick_ns = HOUR);

	keyed_set(&wheel, 0, TICKWHEEL_NEVER);
	*keyed_word(&wheel, 1) = 1ULL << 63;
	*keyed_word(&wheel, 2) = UINT64_MAX;
	keyed_set(&wheel, 3, TICKWHEEL_NEVER - 1);
	keyed_set(&wheel, 4, TICKWHEEL_NEVER / HOUR * HOUR);
	keyed_expect_at(&wheel, 4, TICKWHEEL_NEVER / HOUR * HOUR);
	wheel_advance_to(wheel.fd, TICKWHEEL_NEVER - 1);
	keyed_rescan(&wheel);
	assert_no_ticket(&wheel);
	assert_int_equal(*keyed_word(&wheel, 2), UINT64_MAX);
	keyed_close(&wheel);
}

/* Keys far enough apart to use every level of the marks, some of them sharing a line. */
static uint32_t spread(uint32_t index)
{
	return index % 40 * 400009 + index / 40 * 4;
}

static void read_in_order(const struct keyed *wheel, uint64_t *deadlines, uint64_t tick_ns,
			  uint64_t now, size_t room)
{
	struct tickwheel_ticket tickets[64];
	uint64_t previous = 0;
	int count;

	while ((count = keyed_read(wheel, tickets, room)) > 0) {
		for (struct tickwheel_ticket *at = tickets; at < tickets + count; at++) {
			uint32_t index = at->key / 400009 + at->key % 400009 / 4 * 40;

			if (!keyed_claim(wheel, *at, TICKWHEEL_NEVER))
				continue;
			assert_int_equal(at->deadline_ns, deadlines[index]);
			assert_in_range(tick_of(at->deadline_ns, tick_ns), previous, now);
			previous = tick_of(at->deadline_ns, tick_ns);
			deadlines[index] = 0;
		}
	}
	for (uint32_t i = 0; i < KEYS; i++)
		assert_true(!deadlines[i] || tick_of(deadlines[i], tick_ns) > now);
}

static void check_geometry(uint64_t tick_ns, uint32_t slots, uint32_t levels, uint64_t *rng)
{
	struct keyed wheel = keyed_open_manual(.tick_ns = tick_ns, .slots = slots,
					       .levels = levels);
	uint64_t deadlines[KEYS] = {}, now = 0;

	for (int round = 0; round <= 20; round++) {
		for (int i = 0; i < KEYS / 5; i++) {
			uint32_t index = random_below(rng, KEYS);

			deadlines[index] = now + 1 + random_below(rng, tick_ns << i % 18);
			keyed_set(&wheel, spread(index), deadlines[index]);
		}
		now += round < 20 ? random_below(rng, tick_ns << round % 14) : tick_ns << 18;
		wheel_advance_to(wheel.fd, now);
		read_in_order(&wheel, deadlines, tick_ns, now, 1 + random_below(rng, 64));
	}
	keyed_close(&wheel);
}

TEST(every_geometry_offers_earlier_ticks_first_and_nothing_early_or_late)
{
	uint64_t rng = random_seed();

	check_geometry(MSEC, 256, 4, &rng);
	check_geometry(SEC, 8, 1, &rng);
	check_geometry(TICKWHEEL_MIN_TICK_NS, 2, 1, &rng);
	check_geometry(10007, 2, TICKWHEEL_MAX_LEVELS, &rng);
	check_geometry(MSEC, 4, 3, &rng);
	check_geometry(MSEC, TICKWHEEL_MAX_SLOTS, 1, &rng);
	check_geometry(TICKWHEEL_MAX_TICK_NS, 64, 2, &rng);
}

TEST(order_holds_when_more_lines_are_marked_than_a_slice_takes)
{
	const uint32_t lines = 3000;
	struct keyed wheel = keyed_open_manual();

	/* No kick, and the last line that a pass reaches has the first deadline. */
	for (uint32_t line = 0; line < lines; line++) {
		keyed_swap(&wheel, line * LINE_KEYS, (lines - line) * MSEC);
		keyed_mark(&wheel, line * LINE_KEYS, TICKWHEEL_MARK_LEVELS);
	}
	wheel_advance(wheel.fd, HOUR);
	for (uint32_t line = lines; line--;)
		assert_int_equal(keyed_take(&wheel).key, line * LINE_KEYS);
	keyed_close(&wheel);
}

TEST_MAIN()
