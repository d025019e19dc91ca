// SPDX-License-Identifier: GPL-2.0
// runs: stock slow
/* Tests ten million keys on one descriptor and the real hrtimer. */
#include <inttypes.h>

#include "keyed.h"

#define KEYS	10000000U
#define SPREAD	(2 * SEC)
#define CHUNK	1024

/* Deadlines mostly rise with the key, as equal timeouts do, but a line's span several ticks. */
static uint64_t deadline_of(uint32_t key, uint64_t first)
{
	uint64_t state = key;

	return first + key * (SPREAD / KEYS) + random_below(&state, 4 * MSEC);
}

static int64_t used_by_cgroup(void)
{
	return file_number("/sys/fs/cgroup/guest/memory.current", "");
}

static void read_in_order(const struct keyed *wheel, uint32_t left, uint64_t first)
{
	struct tickwheel_ticket tickets[CHUNK];
	uint64_t previous = 0, repeats = 0;

	while (left) {
		uint64_t now;
		int count;

		assert_true(wheel_readable(wheel->fd, PATIENCE_MS));
		count = keyed_read(wheel, tickets, CHUNK);
		now = clock_ns(CLOCK_REALTIME);
		for (struct tickwheel_ticket *at = tickets; at < tickets + count; at++) {
			uint64_t due = tick_of(at->deadline_ns, MSEC);

			if (!keyed_claim(wheel, *at, TICKWHEEL_NEVER)) {
				repeats++;
				continue;
			}
			if (due < previous || due > now ||
			    at->deadline_ns != deadline_of(at->key, first))
				fail_msg("key %u is early, out of order or wrong", at->key);
			previous = due;
			left--;
		}
	}
	note("%" PRIu64 " tickets were repeats", repeats);
}

TEST(ten_million_keys_take_12_bytes_each_come_in_order_and_are_trimmed)
{
	int64_t unused = free_bytes(), cgroup = used_by_cgroup(), taken, charged;
	struct keyed wheel = keyed_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t first = clock_ns(CLOCK_REALTIME) + HOUR, step;

	for (uint32_t key = 0; key < KEYS; key++)
		keyed_set(&wheel, key, deadline_of(key, first - SEC));
	taken = unused - free_bytes();
	charged = used_by_cgroup() - cgroup;
	note("bytes a key: %.2f by MemFree, %.2f by the cgroup", (double)taken / KEYS,
	     (double)charged / KEYS);
	assert_at_most(taken, 12ULL * KEYS);
	assert_in_range(charged, wheel_info(wheel.fd).memory_bytes / 100 * 99, 12ULL * KEYS);
	assert_at_most(wheel_info(wheel.fd).rings, KEYS / 1000);

	for (uint32_t key = 0; key < KEYS; key++)
		keyed_set(&wheel, key, key % 4 ? deadline_of(key, first) : TICKWHEEL_NEVER);

	/* However long that took, every deadline lay ahead. A step brings them near. */
	step = first - 2 * SEC - clock_ns(CLOCK_REALTIME);
	step_wall_clock(step);
	read_in_order(&wheel, KEYS / 4 * 3, first);
	step_wall_clock(-step);
	assert_int_equal(keyed_drain(&wheel), 0);
	assert_at_most(wheel_info(wheel.fd).max_slice, 256);

	keyed_trim(&wheel);
	charged = used_by_cgroup() - cgroup;
	note("after a trim: %" PRId64 " bytes by the cgroup, %llu by its own count", charged,
	     wheel_info(wheel.fd).memory_bytes);
	assert_true(charged < 2 << 20);
}

TEST_MAIN()
