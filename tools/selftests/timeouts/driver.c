// SPDX-License-Identifier: GPL-2.0
/*
 * The program that strace.sh traces. It runs a driven loop on a local wheel, between two calls
 * of getppid() that mark the trace.
 */
#include <err.h>
#include <stdio.h>
#include <tickwheel.h>
#include <time.h>
#include <unistd.h>

#define COUNT	50000
#define MSEC	1000000

static struct tickwheel_timeout timeouts[COUNT];
static unsigned int runs;

static void on_timeout(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	if (++runs <= COUNT / 2)
		tickwheel_timeout_start(loop, timeout, runs % 3 * MSEC);
	else
		tickwheel_timeout_release(loop, timeout);
}

static void drive(struct tickwheel *tw, struct tickwheel_timeouts *loop)
{
	for (uint64_t next; (next = tickwheel_timeouts_next(loop)) != TICKWHEEL_NEVER;) {
		struct timespec until = { next / (1000 * MSEC), next % (1000 * MSEC) };

		if (next)
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
		if (tickwheel_timeouts_run_at(loop, tickwheel_now(tw), 256) < 0)
			errx(1, "cannot run");
	}
}

int main(void)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_KEYED | TICKWHEEL_LOCAL | TICKWHEEL_DRIVEN,
	};
	struct tickwheel_timeouts *loop;
	struct tickwheel *tw;

	getppid();
	if (tickwheel_open(&config, &tw) || tickwheel_timeouts_new(tw, &loop))
		errx(1, "cannot open");
	for (int i = 0; i < COUNT; i++) {
		if (tickwheel_timeout_init(loop, &timeouts[i], on_timeout))
			errx(1, "cannot set up");
		tickwheel_timeout_start(loop, &timeouts[i], (50 - i % 50) * MSEC);
	}
	drive(tw, loop);
	tickwheel_timeouts_free(loop);
	tickwheel_close(tw);
	getppid();
	printf("%u\n", runs);
	return 0;
}
