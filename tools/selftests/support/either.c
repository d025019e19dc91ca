// SPDX-License-Identifier: GPL-2.0
/* Fills and drains an id wheel or a keyed wheel through the same calls. See either.h. */
#include "either.h"

#define CHUNK 256

struct either either_open_with(struct tickwheel_config config)
{
	struct either wheel = { .keyed = config.flags & TICKWHEEL_KEYED, .key_step = 1 };

	config.size = sizeof(config);
	wheel.tw = handle_open_with(config);
	wheel.fd = tickwheel_fd(wheel.tw);
	return wheel;
}

void either_fill(struct either *wheel, uint32_t count, uint64_t first, uint64_t step)
{
	if (!wheel->keyed) {
		wheel_fill(wheel->fd, count, first, step, NULL);
		return;
	}
	for (uint32_t i = 0; i < count; i++, wheel->next_key += wheel->key_step)
		assert_false(tickwheel_key_set(wheel->tw, wheel->next_key, first + i * step));
}

void either_fill_postponed(struct either *wheel, uint32_t count, uint64_t first, uint64_t step,
			   uint64_t later)
{
	uint32_t key = wheel->next_key;
	uint64_t *ids;

	if (wheel->keyed) {
		either_fill(wheel, count, first, step);
		/* This files the lines that are only marked so far. */
		assert_int_equal(tickwheel_key_rescan(wheel->tw), 0);
		for (; key < wheel->next_key; key += wheel->key_step)
			assert_int_equal(tickwheel_key_set(wheel->tw, key, later), 1);
		return;
	}
	ids = calloc(count, sizeof(*ids));
	assert_non_null(ids);
	wheel_fill(wheel->fd, count, first, step, ids);
	assert_int_equal(tickwheel_postpone(wheel->tw, ids, count, later, TICKWHEEL_ABSOLUTE),
			 count);
	free(ids);
}

uint64_t either_drain(const struct either *wheel)
{
	struct tickwheel_ticket tickets[CHUNK];
	struct tickwheel_event events[CHUNK];
	uint64_t total = 0;
	int count;

	while ((count = wheel->keyed ? tickwheel_key_wait(wheel->tw, tickets, CHUNK, 0) :
				       tickwheel_wait(wheel->tw, events, CHUNK, 0)) > 0) {
		uint64_t now = tickwheel_now(wheel->tw);

		for (int i = 0; i < count; i++) {
			assert_at_least(now, wheel->keyed ? tickets[i].deadline_ns :
							    events[i].deadline_ns);
			total += !wheel->keyed ||
				 tickwheel_key_claim(wheel->tw, &tickets[i], TICKWHEEL_NEVER) == 1;
		}
	}
	assert_int_equal(count, 0);
	return total;
}

void either_settle(const struct either *wheel)
{
	assert_int_equal(either_drain(wheel), 0);
	sleep_ns(wheel_info(wheel->fd).tick_ns);
	assert_int_equal(either_drain(wheel), 0);
}

void either_await(const struct either *wheel, uint64_t count)
{
	uint64_t total = 0;

	while (total < count) {
		assert_true(wheel_readable(wheel->fd, PATIENCE_MS));
		total += either_drain(wheel);
	}
	assert_int_equal(total, count);
}
