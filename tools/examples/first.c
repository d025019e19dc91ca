// SPDX-License-Identifier: MIT
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <tickwheel.h>

#define MS 1000000ULL

int main(void)
{
	struct tickwheel_event event;
	struct tickwheel *tw;
	uint64_t id;
	int ret = tickwheel_open(NULL, &tw);

	if (ret < 0)
		errx(1, "%s: %s", TICKWHEEL_DEVICE, strerror(-ret));
	if (tickwheel_add(tw, 100 * MS, 0, 42, 0, &id) ||	/* in 100 ms, carrying 42 */
	    tickwheel_reset(tw, id, 250 * MS, 0, 0))		/* later: no system call */
		errx(1, "cannot set the timer");
	if (tickwheel_wait(tw, &event, 1, -1) == 1)		/* or poll tickwheel_fd(tw) */
		printf("timer %" PRIu64 " fired\n", (uint64_t)event.user_data);
	tickwheel_close(tw);
	return 0;
}
