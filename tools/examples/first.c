// SPDX-License-Identifier: MIT
/* This first example starts a timeout, moves it, and waits for it. */
#include <err.h>
#include <stdio.h>
#include <tickwheel.h>

#define MS 1000000LL

static void on_timeout(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	puts("tea is ready");
	tickwheel_timeout_release(loop, timeout);
}

int main(void)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_KEYED | TICKWHEEL_FALLBACK,	/* the module is optional */
	};
	struct tickwheel_timeouts *loop;
	struct tickwheel_timeout tea;
	struct tickwheel *tw;

	if (tickwheel_open(&config, &tw) || tickwheel_timeouts_new(tw, &loop) ||
	    tickwheel_timeout_init(loop, &tea, on_timeout))
		errx(1, "cannot set up the timeout");
	printf("the wheel is in %s\n", tickwheel_is_local(tw) ? "this process" : "the kernel");

	tickwheel_timeout_start(loop, &tea, 100 * MS);
	tickwheel_timeout_start(loop, &tea, 250 * MS);	/* moved, with no system call */
	while (tickwheel_timeouts_count(loop))
		if (tickwheel_timeouts_run(loop, 256, -1) < 0)	/* or poll tickwheel_fd(tw) */
			errx(1, "cannot wait");
	tickwheel_timeouts_free(loop);
	tickwheel_close(tw);
	return 0;
}
