// SPDX-License-Identifier: GPL-2.0
/* A user's program, valid as C and as C++, built against the installed files alone. */
#include <tickwheel.h>

#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct tickwheel_event event;
	struct tickwheel *tw = NULL;
	int ret = argc > 1 ? tickwheel_open_path(argv[1], O_RDWR | O_CREAT, 0600, NULL, &tw) :
			     tickwheel_open(NULL, &tw);

	if (!ret)
		ret = tickwheel_add(tw, 10000000, 0, 42, 0, NULL);
	if (!ret)
		ret = tickwheel_wait(tw, &event, 1, -1);
	tickwheel_close(tw);
	if (ret != 1) {
		fprintf(stderr, "no event: %s\n", strerror(-ret));
		return 1;
	}
	printf("libtickwheel %s: event %d\n", tickwheel_version(), (int)event.user_data);
	return 0;
}
