// SPDX-License-Identifier: GPL-2.0
/*
 * The part of "make demo" that sets a million keys, postpones a third, clears a third, and
 * claims and checks the rest.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tickwheel.h>

#define KEYS		1000000
#define TICKETS		1024
#define SEC		1000000000ULL

/*
 * The first key is due after this long, and the last after twice as long. An emulated CPU
 * needs more time.
 */
static uint64_t spread;
static struct tickwheel *wheel;
/* A deadline here is zero once its key is cleared or claimed. */
static uint64_t deadlines[KEYS];

static int check(int result, const char *what)
{
	if (result < 0) {
		errno = -result;
		err(EXIT_FAILURE, "%s", what);
	}
	return result;
}

static struct tickwheel_info get_info(void)
{
	struct tickwheel_info info;

	check(tickwheel_get_info(wheel, &info), "info");
	return info;
}

static int set_all(void)
{
	uint64_t first = tickwheel_now(wheel) + spread;

	for (int key = 0; key < KEYS; key++) {
		deadlines[key] = first + spread / KEYS * key;
		check(tickwheel_key_set(wheel, key, deadlines[key]), "set");
	}
	return KEYS;
}

static int postpone_a_third(void)
{
	int count = 0;

	for (int key = 1; key < KEYS; key += 3) {
		deadlines[key] += spread / 2;
		count += check(tickwheel_key_set(wheel, key, deadlines[key]), "postpone");
	}
	return count;
}

static int clear_a_third(void)
{
	int count = 0;

	for (int key = 2; key < KEYS; key += 3) {
		deadlines[key] = 0;
		count += check(tickwheel_key_clear(wheel, key), "clear");
	}
	return count;
}

/* A kick is the only system call that setting a key can make, and the wheel counts them. */
static int timed(const char *what, int (*step)(void))
{
	uint64_t rings = get_info().rings, start = tickwheel_now(wheel);
	int count = step();
	uint64_t took = tickwheel_now(wheel) - start;

	printf("  %-10s %7d keys  %4" PRIu64 " ns each, %3" PRIu64 " system calls in all\n", what,
	       count, took / count, (uint64_t)get_info().rings - rings);
	return count;
}

static int compare(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void claim_the_rest(int expected)
{
	static uint64_t late[KEYS];
	struct tickwheel_ticket tickets[TICKETS];
	int total = 0;

	while (total < expected) {
		int count = check(tickwheel_key_wait(wheel, tickets, TICKETS, 30 * SEC), "wait");
		uint64_t now = tickwheel_now(wheel);

		if (!count)
			errx(EXIT_FAILURE, "%d keys never came due", expected - total);
		for (int i = 0; i < count; i++) {
			uint32_t key = tickets[i].key;

			if (tickwheel_key_claim(wheel, &tickets[i], TICKWHEEL_NEVER) != 1)
				continue;
			if (!deadlines[key] || now < deadlines[key])
				errx(EXIT_FAILURE, "key %" PRIu32 " came due out of turn", key);
			late[total++] = now - deadlines[key];
			deadlines[key] = 0;
		}
	}
	qsort(late, total, sizeof(*late), compare);
	printf("  %-10s %7d keys  each once, none early, no cleared one\n", "claimed", total);
	printf("  %-10s median %.2f ms, p99 %.2f ms, max %.2f ms, with a 1 ms tick\n", "late by",
	       late[total / 2] / 1e6, late[total - total / 100] / 1e6, late[total - 1] / 1e6);
}

int main(int argc, char **argv)
{
	bool local = argc > 1 && !strcmp(argv[1], "--local");
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_KEYED | (local ? TICKWHEEL_LOCAL : 0),
		.max_timers = KEYS,
	};
	struct tickwheel_timer left;
	uint64_t cursor = 0;

	spread = local ? SEC : 4 * SEC;
	check(tickwheel_open(&config, &wheel), local ? "open" : TICKWHEEL_DEVICE);
	timed("set", set_all);
	timed("postponed", postpone_a_third);
	claim_the_rest(KEYS - timed("cleared", clear_a_third));

	if (check(tickwheel_list(wheel, &cursor, &left, 1), "list"))
		errx(EXIT_FAILURE, "keys are left over");
	printf("  %-10s %.1f bytes of memory a key\n", "cost",
	       (double)get_info().memory_bytes / KEYS);
	tickwheel_close(wheel);
	return 0;
}
