/* SPDX-License-Identifier: MIT */
/* The example servers share these helpers for errors, numbers, the wheel and loopback sockets. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <tickwheel.h>

#define MS	1000000ULL
#define MAX_MS	(TICKWHEEL_NEVER / MS)

/* Exits if @ret is a negative errno, and otherwise returns it. */
static inline int check(int ret, const char *what)
{
	if (ret < 0)
		errx(1, "%s: %s", what, strerror(-ret));
	return ret;
}

/* Does the same as check() for a call that returns -1 and sets errno. */
static inline int check_sys(int ret, const char *what)
{
	return check(ret < 0 ? -errno : ret, what);
}

static inline bool parse_number(const char *text, uint64_t max, uint64_t *value)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	*value = strtoull(text, &end, 10);
	return !*end && *value <= max;
}

/* Returns the descriptor that an environment variable names, or -1 if it is not set. */
static inline int inherited_fd(const char *name)
{
	const char *text = getenv(name);
	uint64_t fd;

	if (!text)
		return -1;
	if (!parse_number(text, INT_MAX, &fd))
		errx(1, "%s is not a descriptor's number", name);
	return fd;
}

/*
 * Opens a new keyed wheel, or adopts the one in $WHEEL_FD. A server sets that variable when it
 * restarts itself, and a test sets it to supply a wheel on the manual clock.
 */
static inline struct tickwheel *get_wheel(unsigned int flags)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_KEYED | flags,
	};
	int fd = inherited_fd("WHEEL_FD");
	struct tickwheel_info info;
	struct tickwheel *tw;

	if (fd < 0) {
		check(tickwheel_open(&config, &tw), TICKWHEEL_DEVICE);
		return tw;
	}
	check(tickwheel_adopt(fd, 0, &tw), "WHEEL_FD");
	check(tickwheel_get_info(tw, &info), "WHEEL_FD");
	if (!(info.flags & TICKWHEEL_KEYED))
		errx(1, "WHEEL_FD: not a keyed wheel");
	return tw;
}

/*
 * Returns a socket that is bound to 127.0.0.1, and prints its address. A stream socket also
 * listens. If @port is 0, the kernel picks a free one.
 */
static inline int open_port(int type, uint16_t port)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int on = 1, fd = check_sys(socket(AF_INET, type | SOCK_NONBLOCK, 0), "socket");
	socklen_t size = sizeof(address);

	if (type == SOCK_STREAM)
		check_sys(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), "setsockopt");
	check_sys(bind(fd, (struct sockaddr *)&address, size), "bind");
	if (type == SOCK_STREAM)
		check_sys(listen(fd, SOMAXCONN), "listen");
	check_sys(getsockname(fd, (struct sockaddr *)&address, &size), "getsockname");
	printf("listening on 127.0.0.1:%u\n", ntohs(address.sin_port));
	fflush(stdout);
	return fd;
}

#endif /* EXAMPLES_COMMON_H */
