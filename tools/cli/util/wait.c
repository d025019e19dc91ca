// SPDX-License-Identifier: GPL-2.0
/* The one place where the command sleeps: it polls its inputs, its output and the signals. */
#include <errno.h>
#include <stdlib.h>

#include "util/fail.h"
#include "util/output.h"
#include "util/signals.h"

unsigned int output_wait_three(int first, int second, int third, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = first, .events = POLLIN },
		{ .fd = second, .events = POLLIN },
		{ .fd = third, .events = POLLIN },
		{ .fd = signals_fd(), .events = POLLIN },
		{ .fd = output_fd(), .events = output_ready() ? POLLOUT : 0 },
	};

	if (poll(fds, ARRAY_SIZE(fds), timeout_ms) < 0 && errno != EINTR)
		die(EXIT_FAILURE, "cannot wait: %m");
	if (fds[3].revents)
		signals_read();
	if (fds[4].revents & (POLLERR | POLLHUP))
		output_abandon();
	return (fds[0].revents ? WAIT_FIRST : 0) | (fds[1].revents ? WAIT_SECOND : 0) |
	       (fds[2].revents ? WAIT_THIRD : 0);
}

unsigned int output_wait(int first, int second, int timeout_ms)
{
	return output_wait_three(first, second, -1, timeout_ms);
}

void output_drain(void)
{
	for (output_flush(); output_ready() && !signals_count(); output_flush())
		output_wait(-1, -1, -1);
}
