// SPDX-License-Identifier: MIT
/*
 * This server holds each request until it is completed or times out, as Kafka's "purgatory" does.
 * It uses plain epoll and keys.
 *
 *	wait NAME MILLISECONDS	is answered later: "completed NAME" or "timeout NAME";
 *				or at once: "duplicate NAME" or "full NAME"
 *	done NAME		completes the request: "ok NAME", or "unknown NAME"
 *
 * A request cannot both complete and time out, and no flag is needed for that. Completing it clears
 * its key, after which no claim succeeds. Timing out removes it from the table.
 */
#include <search.h>
#include <sys/epoll.h>

#include "datagram.h"
#include "keyring.h"

struct request {
	const char *name;
	struct client client;
	uint32_t key;
	char storage[];
};

static struct tickwheel *tw;
static struct keyring keys;
static void *pending;

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct request *)a)->name, ((const struct request *)b)->name);
}

static struct request *find(const char *name)
{
	struct request **found = tfind(&(struct request) { .name = name }, &pending, by_name);

	return found ? *found : NULL;
}

static void finish(struct request *request, const char *outcome)
{
	reply(&request->client, outcome, request->name);
	tdelete(request, &pending, by_name);
	keyring_give(&keys, request->key);
	free(request);
}

static void on_timeout(void *request)
{
	finish(request, "timeout");
}

static void hold(const struct client *client, const char *name, uint64_t timeout_ns)
{
	struct request *request;

	if (find(name)) {
		reply(client, "duplicate", name);
		return;
	}
	request = malloc(sizeof(*request) + strlen(name) + 1);
	if (!request || !keyring_take(&keys, request, &request->key)) {
		free(request);
		reply(client, "full", name);
		return;
	}
	request->name = memcpy(request->storage, name, strlen(name) + 1);
	request->client = *client;
	if (tsearch(request, &pending, by_name))
		check(tickwheel_key_set(tw, request->key, tickwheel_now(tw) + timeout_ns), "set");
	else
		finish(request, "full");
}

static void complete(const struct client *client, const char *name)
{
	struct request *request = find(name);

	if (!request) {
		reply(client, "unknown", name);
		return;
	}
	check(tickwheel_key_clear(tw, request->key), "clear");
	finish(request, "completed");
	reply(client, "ok", name);
}

static void serve(int socket)
{
	struct command command;
	uint64_t ms;

	if (!receive(socket, &command))
		return;
	if (command_is(&command, "wait", 3) && parse_number(command.word[2], MAX_MS, &ms))
		hold(&command.client, command.word[1], ms * MS);
	else if (command_is(&command, "done", 2))
		complete(&command.client, command.word[1]);
	else
		reply(&command.client, "error", "expected: wait NAME MILLISECONDS | done NAME");
}

static void watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	check_sys(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

int main(int argc, char **argv)
{
	int epoll = check_sys(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
	uint64_t port;

	if (argc != 2 || !parse_number(argv[1], UINT16_MAX, &port))
		errx(2, "usage: purgatory PORT");
	tw = get_wheel(TICKWHEEL_FALLBACK);
	keyring_init(&keys, tw);
	watch(epoll, tickwheel_fd(tw));
	watch(epoll, open_port(SOCK_DGRAM, port));

	for (;;) {
		struct epoll_event ready[2];
		int count = epoll_wait(epoll, ready, 2, -1);

		if (count < 0 && errno != EINTR)
			err(1, "epoll_wait");
		for (int i = 0; i < count; i++) {
			if (ready[i].data.fd == tickwheel_fd(tw))
				keyring_expire(&keys, tw, on_timeout);
			else
				serve(ready[i].data.fd);
		}
	}
}
