// SPDX-License-Identifier: MIT
/*
 * A store whose keys expire, and that restarts without losing a timer.
 *
 *	set KEY VALUE [SECONDS | @UNIX_TIME]	get KEY		ttl KEY		persist KEY
 *
 * Each expiry is logged. On SIGHUP the store executes its program again and
 * passes on three descriptors: the socket, a file of keys, and the wheel. The
 * timers are neither saved nor rebuilt: they run on in the kernel meanwhile.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "datagram.h"

#define SECOND	(1000 * MS)

/* It holds no pointer, so a successor can read it as it is. */
struct item {
	char key[MAX_TEXT];	/* first, so that a string can stand for an item in a search */
	char value[MAX_TEXT];
	uint64_t timer;		/* 0 if the key never expires */
};

static struct tickwheel *tw;
static struct tickwheel_loop *timers;
static void *items;

static int by_key(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct item *find(const char *key)
{
	struct item **found = tfind(key, &items, by_key);

	return found ? *found : NULL;
}

static struct item *insert(const char *key)
{
	struct item *item = calloc(1, sizeof(*item));

	if (!item)
		return NULL;
	snprintf(item->key, sizeof(item->key), "%s", key);
	if (tsearch(item, &items, by_key))
		return item;
	free(item);
	return NULL;
}

static void erase(struct item *item)
{
	tdelete(item, &items, by_key);
	free(item);
}

static void on_expiry(struct tickwheel_loop *loop, const struct tickwheel_event *event, void *arg)
{
	struct item *item = arg;

	fputs("expired ", stdout);
	for (const unsigned char *c = (unsigned char *)item->key; *c; c++)
		printf(isprint(*c) && *c != '\\' ? "%c" : "\\x%02x", *c);
	putchar('\n');
	erase(item);
}

static void persist(struct item *item)
{
	if (item->timer)
		check(tickwheel_loop_cancel(timers, item->timer), "cancel");
	item->timer = 0;
}

static int expire_at(struct item *item, uint64_t ns, unsigned int flags)
{
	if (item->timer)
		return tickwheel_loop_reset(timers, &item->timer, ns, 0, flags);
	return tickwheel_loop_call(timers, ns, 0, on_expiry, item, flags, &item->timer);
}

/* Returns the answer. @when may be NULL. */
static const char *set(const char *key, const char *value, const char *when)
{
	struct item *old = find(key), *item;
	bool absolute = when && *when == '@';
	uint64_t seconds = 0;

	if (when && !parse_number(when + absolute, TICKWHEEL_NEVER / SECOND, &seconds))
		return "error expected: SECONDS | @UNIX_TIME";
	item = old ? old : insert(key);
	if (!item)
		return "full";

	if (!when) {
		persist(item);
	} else if (expire_at(item, seconds * SECOND, absolute ? TICKWHEEL_ABSOLUTE : 0)) {
		if (!old)
			erase(item);
		return "full";
	}
	snprintf(item->value, sizeof(item->value), "%s", value);
	return "ok";
}

/* The wheel knows the deadline, so the store keeps no copy. */
static void reply_ttl(const struct client *client, const struct item *item)
{
	uint64_t now = tickwheel_now(tw), left;
	struct tickwheel_timer timer;
	char seconds[32] = "none";

	if (item->timer) {
		check(tickwheel_query(tw, item->timer, &timer), "query");
		left = timer.deadline_ns > now ? timer.deadline_ns - now : 0;
		snprintf(seconds, sizeof(seconds), "%" PRIu64, (uint64_t)(left / SECOND));
	}
	reply(client, "ttl", seconds);
}

static void serve(const struct command *command)
{
	struct item *item = command->words > 1 ? find(command->word[1]) : NULL;
	bool get = command_is(command, "get", 2), ttl = command_is(command, "ttl", 2);
	const struct client *client = &command->client;

	if (command_is(command, "set", 3) || command_is(command, "set", 4)) {
		reply(client, set(command->word[1], command->word[2], command->word[3]), NULL);
	} else if (!get && !ttl && !command_is(command, "persist", 2)) {
		reply(client, "error", "expected: set KEY VALUE [WHEN] | get|ttl|persist KEY");
	} else if (!item) {
		reply(client, "missing", NULL);
	} else if (get) {
		reply(client, "value", item->value);
	} else if (ttl) {
		reply_ttl(client, item);
	} else {
		persist(item);
		reply(client, "ok", NULL);
	}
}

static void save_item(const void *node, VISIT visit, void *file)
{
	if (visit == postorder || visit == leaf)
		fwrite(*(struct item * const *)node, sizeof(struct item), 1, file);
}

static bool pass_on(const char *name, int fd)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", fd);
	return !fcntl(fd, F_SETFD, 0) && !setenv(name, number, 1);
}

/* No event is buffered between dispatches, so none can be lost. Returns only on failure. */
static void restart(char **argv, int socket)
{
	FILE *keys = fdopen(memfd_create("keys", 0), "w");

	if (keys) {
		twalk_r(items, save_item, keys);
		if (!fflush(keys) && !ferror(keys) && pass_on("KEYS_FD", fileno(keys)) &&
		    pass_on("SOCKET_FD", socket) && pass_on("WHEEL_FD", tickwheel_fd(tw)))
			execvp(argv[0], argv);
	}
	warn("cannot restart; carrying on");
	if (keys)
		fclose(keys);
}

/* A timer that fell due meanwhile is live until its event is read, so it attaches too. */
static void take_over(int fd)
{
	FILE *keys = fdopen(fd, "r");
	struct item saved, *item;

	if (!keys)
		err(1, "KEYS_FD");
	rewind(keys);
	while (fread(&saved, sizeof(saved), 1, keys)) {
		item = insert(saved.key);
		if (!item)
			err(1, "KEYS_FD");
		*item = saved;
		if (item->timer)
			check(tickwheel_loop_attach(timers, item->timer, on_expiry, item),
			      "attach");
	}
	fclose(keys);
	puts("restarted");
}

static int catch_hangup(void)
{
	sigset_t hangup;

	sigemptyset(&hangup);
	sigaddset(&hangup, SIGHUP);
	sigprocmask(SIG_BLOCK, &hangup, NULL);
	return check_sys(signalfd(-1, &hangup, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd");
}

int main(int argc, char **argv)
{
	int hangup = catch_hangup(), keys = inherited_fd("KEYS_FD"), socket;
	uint64_t port;

	if (argc != 2 || !parse_number(argv[1], UINT16_MAX, &port))
		errx(2, "usage: ttl PORT");
	setvbuf(stdout, NULL, _IOLBF, 0);
	tw = get_wheel(TICKWHEEL_CLOCK_REALTIME);
	check(tickwheel_loop_new(tw, &timers), "loop");
	socket = keys < 0 ? open_port(SOCK_DGRAM, port) : inherited_fd("SOCKET_FD");
	if (keys >= 0)
		take_over(keys);

	for (;;) {
		struct pollfd fds[] = {
			{ .fd = hangup, .events = POLLIN },
			{ .fd = socket, .events = POLLIN },
			{ .fd = tickwheel_fd(tw), .events = POLLIN },
		};
		struct signalfd_siginfo signal;
		struct command command;

		check_sys(poll(fds, 3, -1), "poll");
		/* Expire first, so that no command sees a key that is due. */
		while (check(tickwheel_loop_dispatch(timers, 0), "dispatch"))
			;
		if (fds[1].revents && receive(socket, &command))
			serve(&command);
		if (fds[0].revents && read(hangup, &signal, sizeof(signal)) > 0)
			restart(argv, socket);
	}
}
