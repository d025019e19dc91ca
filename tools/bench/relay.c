// SPDX-License-Identifier: GPL-2.0
/* Passes a baton round a ring of pipes, and stops the clock of a process that waits for it. */
#include <unistd.h>

#include "relay.h"

u64 relay_stopped_ns;

static int pipes[RELAY_MOST][2];
static u32 runners;
static int from_last, to_next;

/* The linker's --wrap sends every call here, those of the libraries under test too. */
typeof(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int result;

	if (!relay_stopped_ns || clock != CLOCK_MONOTONIC)
		return __real_clock_gettime(clock, time);
	result = __real_clock_gettime(clock, time);
	*time = to_timespec(time->tv_sec * SEC + time->tv_nsec - relay_stopped_ns);
	return result;
}

void relay_open(u32 count)
{
	for (runners = 0; runners < count; runners++)
		must(pipe(pipes[runners]), "pipe");
}

/* With no other end left open, a runner that dies ends the next one's wait, and so on round. */
static void close_pipes(void)
{
	for (u32 i = 0; i < runners; i++) {
		close(pipes[i][0]);
		close(pipes[i][1]);
	}
}

static void send_baton(int fd)
{
	must(write(fd, "", 1), "passing the baton");
}

static void await_baton(void)
{
	char baton;

	if (read(from_last, &baton, 1) != 1)
		errx(1, "a rival in the relay has failed");
}

void relay_start(void)
{
	send_baton(pipes[0][1]);
	close_pipes();
}

void relay_join(u32 number)
{
	from_last = must(dup(pipes[number][0]), "dup");
	to_next = must(dup(pipes[(number + 1) % runners][1]), "dup");
	/* Runners leave in order, so the last one's final baton needs someone to hold its pipe. */
	if (number + 1 == runners)
		must(dup(pipes[0][0]), "dup");
	close_pipes();
	await_baton();
}

void relay_pass(void)
{
	u64 stopped = now_ns();

	send_baton(to_next);
	await_baton();
	relay_stopped_ns += now_ns() - stopped;
}

void relay_leave(void)
{
	send_baton(to_next);
}
