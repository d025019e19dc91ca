// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of how much memory a keyed wheel takes, and what a trim gives back. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "keyed.h"
#include "rival.h"

#define KEYS	500000

static uint64_t memory(const struct keyed *wheel)
{
	return wheel_info(wheel->fd).memory_bytes;
}

TEST(memory_comes_as_keys_are_touched)
{
	struct keyed wheel = keyed_open_manual();
	uint64_t empty = memory(&wheel);

	keyed_set(&wheel, TICKWHEEL_DEFAULT_TIMERS - 1, SEC);
	assert_in_range(memory(&wheel) - empty, getpagesize(), 8 * getpagesize());
	keyed_fill(&wheel, KEYS, SEC, USEC);
	assert_in_range(memory(&wheel) - empty, 8 * KEYS, 12 * KEYS);
}

TEST(trim_keeps_every_page_that_has_a_deadline)
{
	struct keyed wheel = keyed_open_manual();
	uint64_t empty = memory(&wheel);

	keyed_fill(&wheel, KEYS, SEC, MSEC);
	/*
	 * Of the keys that stay, the first will be offered, the second only due, and the rest
	 * wait.
	 */
	for (uint32_t key = 0; key < KEYS; key++) {
		if (key % 50000)
			keyed_clear(&wheel, key);
	}
	wheel_advance(wheel.fd, 60 * SEC);
	keyed_trim(&wheel);
	assert_at_most(memory(&wheel), empty + 20 * getpagesize() + KEYS / 8);

	assert_int_equal(keyed_drain(&wheel), 2);
	for (uint32_t key = 100000; key < KEYS; key += 50000)
		keyed_expect_at(&wheel, key, SEC + key * MSEC);
}

TEST(trimmed_page_reads_as_never_in_every_mapping_and_can_be_used_again)
{
	struct keyed wheel = keyed_open_manual(), again;
	uint64_t full;

	again = keyed_adopt(dup(wheel.fd));
	keyed_set(&wheel, 9000, SEC);
	wheel_advance(wheel.fd, MSEC);
	assert_true(keyed_clear(&again, 9000));
	full = memory(&wheel);
	keyed_trim(&wheel);
	assert_at_most(memory(&wheel), full - getpagesize());

	/* The old bound was earlier than this, and must have gone with the page. */
	assert_false(keyed_set(&again, 9000, HOUR));
	assert_int_equal(keyed_get(&wheel, 9000), HOUR);
	keyed_expect_at(&wheel, 9000, HOUR);
}

TEST(trim_between_any_two_steps_of_a_set_loses_nothing)
{
	for (int levels = 0; levels <= TICKWHEEL_MARK_LEVELS; levels++) {
		struct keyed wheel = keyed_open_manual();

		keyed_swap(&wheel, 9000000, SEC);
		keyed_mark(&wheel, 9000000, levels);
		keyed_trim(&wheel);
		/* The setter goes on from where it was, and leaves the lower levels alone. */
		for (int level = levels; level < TICKWHEEL_MARK_LEVELS; level++)
			wheel.marks[level][9000000 / LINE_KEYS >> level * TICKWHEEL_MARK_SHIFT] = 1;
		keyed_expect_at(&wheel, 9000000, SEC);
		keyed_close(&wheel);
	}
}

TEST(trim_of_one_wheel_leaves_anothers_pages_mapped)
{
	struct keyed wheel = keyed_open_manual(), other = keyed_open_manual();
	struct rusage before, after;

	keyed_fill(&wheel, KEYS / 10, TICKWHEEL_NEVER, 0);
	keyed_fill(&other, KEYS / 10, SEC, 0);
	keyed_trim(&wheel);
	assert_ok(getrusage(RUSAGE_SELF, &before));
	keyed_fill(&other, KEYS / 10, HOUR, 0);
	assert_ok(getrusage(RUSAGE_SELF, &after));
	assert_at_most(after.ru_minflt - before.ru_minflt, 2);
}

static void trim(void *wheel)
{
	keyed_trim(wheel);
}

/* The trimmer outlives the sets: a sharer's exit offers due keys again, which repeats tickets. */
TEST(set_that_races_a_trim_is_kept)
{
	struct keyed wheel = keyed_open_manual(.max_timers = 20000);
	struct rival *trimmer = rival_start(trim, &wheel);
	uint64_t last = load(trimmer->steps) + 500;

	for (uint64_t round = 1; load(trimmer->steps) <= last; round++) {
		uint32_t key = round * 997 % 20000;

		assert_false(keyed_set(&wheel, key, round * MSEC));
		keyed_expect_at(&wheel, key, round * MSEC);
		assert_int_equal(waitpid(trimmer->pid, NULL, WNOHANG), 0);
	}
	rival_stop(trimmer);
}

TEST_MAIN()
