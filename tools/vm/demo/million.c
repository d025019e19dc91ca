// SPDX-License-Identifier: GPL-2.0
/* Arm a million timers, postpone a third, cancel a third, read the rest and check each. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tickwheel.h>

#define TIMERS		1000000
#define BATCH		250
#define SEC		1000000000ULL
#define FIRST_DUE	(4 * SEC)
#define SPREAD		(4 * SEC)
#define POSTPONE_BY	(2 * SEC)

static struct tickwheel *wheel;
static uint64_t ids[TIMERS];
/* Zero once the timer is cancelled or read. */
static uint64_t deadlines[TIMERS];

static int check(int result, const char *what)
{
	if (result < 0) {
		errno = -result;
		err(EXIT_FAILURE, "%s", what);
	}
	return result;
}

static void submit(struct tickwheel_op *ops, int count)
{
	if (check(tickwheel_submit(wheel, ops, count), "submit") != count)
		errx(EXIT_FAILURE, "a batch was cut short");
	for (int i = 0; i < count; i++)
		check(ops[i].result, "an operation");
}

static int add_all(void)
{
	uint64_t first = tickwheel_now(wheel) + FIRST_DUE;
	struct tickwheel_op ops[BATCH];

	for (int base = 0; base < TIMERS; base += BATCH) {
		for (int i = 0, timer = base; i < BATCH; i++, timer++) {
			deadlines[timer] = first + SPREAD / TIMERS * timer;
			tickwheel_prep_add(&ops[i], deadlines[timer], 0, timer, TICKWHEEL_ABSOLUTE);
		}
		submit(ops, BATCH);
		for (int i = 0; i < BATCH; i++)
			ids[base + i] = ops[i].id;
	}
	return TIMERS;
}

static int postpone_a_third(void)
{
	int count = 0;

	for (int timer = 1; timer < TIMERS; timer += 3, count++) {
		deadlines[timer] += POSTPONE_BY;
		check(tickwheel_reset(wheel, ids[timer], deadlines[timer], 0, TICKWHEEL_ABSOLUTE),
		      "postpone");
	}
	return count;
}

static int cancel_a_third(void)
{
	struct tickwheel_op ops[BATCH];
	int count = 0;

	for (int timer = 2; timer < TIMERS; timer += 3) {
		deadlines[timer] = 0;
		tickwheel_prep_cancel(&ops[count++ % BATCH], ids[timer]);
		if (count % BATCH == 0)
			submit(ops, BATCH);
	}
	submit(ops, count % BATCH);
	return count;
}

static int timed(const char *what, int (*step)(void), const char *how)
{
	uint64_t start = tickwheel_now(wheel);
	int count = step();

	printf("  %-10s %7d timers  %5" PRIu64 " ns each, %s\n", what, count,
	       (tickwheel_now(wheel) - start) / count, how);
	return count;
}

static int compare(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void read_the_rest(int expected)
{
	static uint64_t late[TIMERS];
	struct tickwheel_event events[BATCH];
	int total = 0;

	while (total < expected) {
		int count = check(tickwheel_wait(wheel, events, BATCH, 30 * SEC), "wait");
		uint64_t now = tickwheel_now(wheel);

		if (!count)
			errx(EXIT_FAILURE, "%d timers never fired", expected - total);
		for (int i = 0; i < count; i++) {
			uint64_t timer = events[i].user_data;

			if (timer >= TIMERS || !deadlines[timer] || now < deadlines[timer])
				errx(EXIT_FAILURE, "timer %" PRIu64 " fired out of turn", timer);
			late[total++] = now - deadlines[timer];
			deadlines[timer] = 0;
		}
	}
	qsort(late, total, sizeof(*late), compare);
	printf("  %-10s %7d timers  each once, none early, no cancelled one\n", "read", total);
	printf("  %-10s median %.2f ms, p99 %.2f ms, max %.2f ms, with a 1 ms tick\n", "late by",
	       late[total / 2] / 1e6, late[total - total / 100] / 1e6, late[total - 1] / 1e6);
}

int main(void)
{
	struct tickwheel_info info;
	int cancelled;

	check(tickwheel_open(NULL, &wheel), "/dev/tickwheel");
	timed("added", add_all, "in batches");
	timed("postponed", postpone_a_third, "with no system call");
	cancelled = timed("cancelled", cancel_a_third, "in batches");
	read_the_rest(TIMERS - cancelled);

	check(tickwheel_get_info(wheel, &info), "info");
	if (info.live)
		errx(EXIT_FAILURE, "timers are left over");
	printf("  %-10s %.1f bytes of kernel memory a timer, %" PRIu64 " hrtimer expiries\n",
	       "cost", (double)info.memory_bytes / TIMERS, (uint64_t)info.expiries);
	tickwheel_close(wheel);
	return 0;
}
