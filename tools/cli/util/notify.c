// SPDX-License-Identifier: GPL-2.0
/* Sends systemd's one datagram of readiness, which is not worth a dependency on its library. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/fail.h"
#include "util/notify.h"

#define READY	"READY=1"

void notify_ready(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	size_t len = path ? strnlen(path, sizeof(address.sun_path)) : 0;
	int fd;

	if (!len)
		return;
	memcpy(address.sun_path, path, len);
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sendto(fd, READY, strlen(READY), 0, (struct sockaddr *)&address,
		   offsetof(struct sockaddr_un, sun_path) + len) < 0)
		complain("cannot tell the service manager that we are ready: %m");
	close(fd);
}
