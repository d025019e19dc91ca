// SPDX-License-Identifier: GPL-2.0
/* POSIX timers, one for each key. Their signals are read in bulk from a signalfd. */
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "poller.h"

static struct posix_timer {
	timer_t id;
	bool exists;
} *timers;
static int signal_fd;

static void posix_open(void)
{
	sigset_t set;

	timers = resident_array(loop.keys, sizeof(*timers));
	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	must(sigprocmask(SIG_BLOCK, &set, NULL), "sigprocmask");
	signal_fd = must(signalfd(-1, &set, SFD_NONBLOCK), "signalfd");
	poller_open();
	poller_watch(signal_fd, EPOLLIN, 0);
}

static void posix_create(u32 key)
{
	struct sigevent event = {
		.sigev_notify = SIGEV_SIGNAL,
		.sigev_signo = SIGRTMIN,
		.sigev_value.sival_int = key,
	};

	must(timer_create(CLOCK_MONOTONIC, &event, &timers[key].id),
	     "timer_create (see ulimit -i)");
	timers[key].exists = true;
}

static void posix_set(u32 key, u64 deadline)
{
	struct itimerspec when = { .it_value = to_timespec(deadline) };

	must(timer_settime(timers[key].id, TIMER_ABSTIME, &when, NULL), "timer_settime");
}

static void posix_arm(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		if (!timers[burst->keys[i]].exists)
			posix_create(burst->keys[i]);
		posix_set(burst->keys[i], loop.now + burst_delay(burst, i));
	}
}

static void posix_cancel(const struct burst *burst)
{
	for (u32 i = 0; i < burst->count; i++) {
		struct posix_timer *timer = &timers[burst->keys[i]];

		if (loop.pooled) {
			posix_set(burst->keys[i], 0);
			continue;
		}
		must(timer_delete(timer->id), "timer_delete");
		timer->exists = false;
	}
}

static void posix_ready(u32 tag)
{
	static struct signalfd_siginfo signals[1024];
	ssize_t bytes = read(signal_fd, signals, sizeof(signals));

	for (ssize_t i = 0; i < bytes / (ssize_t)sizeof(*signals); i++)
		loop_fired(signals[i].ssi_int);
}

static void posix_wait(void)
{
	poller_wait(posix_ready);
}

const struct impl impl_posix = {
	.name = "posix",
	.open = posix_open,
	.add = posix_arm,
	.reset = posix_arm,
	.cancel = posix_cancel,
	.wait = posix_wait,
	.pools = true,
};
