// SPDX-License-Identifier: GPL-2.0
/* Catches the stop signals with a signalfd, and counts them. */
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/output.h"
#include "util/signals.h"

static struct {
	int fd;
	unsigned int count;
	int last;
	sigset_t old_mask;
	sighandler_t old_pipe, old_size;
} signals = { .fd = -1 };

void signals_ignore_writes(void)
{
	signals.old_pipe = signal(SIGPIPE, SIG_IGN);
	signals.old_size = signal(SIGXFSZ, SIG_IGN);
}

void signals_catch(void)
{
	static const int stops[] = { SIGTERM, SIGINT, SIGHUP };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		if (!sigaction(stops[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, stops[i]);
	signals.fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (signals.fd < 0 || sigprocmask(SIG_BLOCK, &set, &signals.old_mask))
		die(EXIT_FAILURE, "cannot catch signals: %m");
}

int signals_fd(void)
{
	return signals.fd;
}

void signals_read(void)
{
	struct signalfd_siginfo info;

	while (read(signals.fd, &info, sizeof(info)) == sizeof(info)) {
		signals.count++;
		signals.last = info.ssi_signo;
	}
}

unsigned int signals_count(void)
{
	return signals.count;
}

int signals_last(void)
{
	return signals.last;
}

void signals_restore(void)
{
	signal(SIGPIPE, signals.old_pipe);
	signal(SIGXFSZ, signals.old_size);
	if (signals.fd >= 0)
		sigprocmask(SIG_SETMASK, &signals.old_mask, NULL);
}
