// SPDX-License-Identifier: MIT
/*
 * This key-value store expires its items, and restarts without losing a timer.
 *
 *	set KEY VALUE [SECONDS | @UNIX_TIME]	"ok" or "full"
 *	get KEY					"value VALUE" or "missing"
 *	ttl KEY					"ttl SECONDS", "ttl none" or "missing"
 *	persist KEY				"ok" or "missing"
 *
 * Lifetimes are on the real-time clock, and each expiry prints "expired KEY".
 *
 * On SIGHUP the store executes its program again and passes on three descriptors:
 * the socket, a file of items, and the wheel, whose timers run on in the kernel.
 * If the exec fails the store carries on.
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
#include "keyring.h"

#define SECOND	(1000 * MS)

/* An item holds no pointer, so the restarted program can read it from a file as it is. */
struct item {
	char name[MAX_TEXT];	/* This is first, so a search can use a name as an item. */
	char value[MAX_TEXT];
	uint32_t key;		/* The wheel holds the only copy of this key's deadline. */
};

static struct tickwheel *tw;
static struct keyring keys;
static void *items;

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void erase(struct item *item)
{
	tdelete(item, &items, by_name);
	keyring_give(&keys, item->key);
	free(item);
}

static struct item *insert(const char *name)
{
	struct item *item = calloc(1, sizeof(*item));

	if (!item || !keyring_take(&keys, item, &item->key)) {
		free(item);
		return NULL;
	}
	snprintf(item->name, sizeof(item->name), "%s", name);
	if (tsearch(item, &items, by_name))
		return item;
	erase(item);
	return NULL;
}

static void on_expiry(void *owner)
{
	struct item *item = owner;

	fputs("expired ", stdout);
	for (const unsigned char *c = (unsigned char *)item->name; *c; c++)
		printf(isprint(*c) && *c != '\\' ? "%c" : "\\x%02x", *c);
	putchar('\n');
	erase(item);
}

static uint64_t deadline_of(const struct item *item)
{
	uint64_t deadline;

	check(tickwheel_key_get(tw, item->key, &deadline), "get");
	return deadline;
}

/*
 * Finds an item by name. An item that is past its deadline expires here, so that no command sees it
 * while its ticket is still unread.
 */
static struct item *find_fresh(const char *name)
{
	struct item **found = tfind(name, &items, by_name);

	if (!found)
		return NULL;
	if (deadline_of(*found) > tickwheel_now(tw))
		return *found;
	check(tickwheel_key_clear(tw, (*found)->key), "clear");
	on_expiry(*found);
	return NULL;
}

/* Runs "set" and returns the reply. @item is NULL if @name is new, and @when may be NULL. */
static const char *set(struct item *item, const char *name, const char *value, const char *when)
{
	uint64_t seconds, deadline = TICKWHEEL_NEVER;

	if (when) {
		bool absolute = *when == '@';

		if (!parse_number(when + absolute, TICKWHEEL_NEVER / SECOND, &seconds))
			return "error expected: SECONDS | @UNIX_TIME";
		deadline = seconds * SECOND + (absolute ? 0 : tickwheel_now(tw));
	}
	if (!item)
		item = insert(name);
	if (!item)
		return "full";
	snprintf(item->value, sizeof(item->value), "%s", value);
	check(tickwheel_key_set(tw, item->key, deadline), "set");
	return "ok";
}

static void reply_ttl(const struct client *client, const struct item *item)
{
	uint64_t now = tickwheel_now(tw), deadline = deadline_of(item);
	uint64_t left = deadline > now ? (deadline - now) / SECOND : 0;
	char seconds[32] = "none";

	if (deadline != TICKWHEEL_NEVER)
		snprintf(seconds, sizeof(seconds), "%" PRIu64, left);
	reply(client, "ttl", seconds);
}

static void serve(const struct command *command)
{
	struct item *item = command->words > 1 ? find_fresh(command->word[1]) : NULL;
	bool get = command_is(command, "get", 2), ttl = command_is(command, "ttl", 2);
	const struct client *client = &command->client;

	if (command_is(command, "set", 3) || command_is(command, "set", 4)) {
		reply(client, set(item, command->word[1], command->word[2], command->word[3]),
		      NULL);
	} else if (!get && !ttl && !command_is(command, "persist", 2)) {
		reply(client, "error", "expected: set KEY VALUE [WHEN] | get|ttl|persist KEY");
	} else if (!item) {
		reply(client, "missing", NULL);
	} else if (get) {
		reply(client, "value", item->value);
	} else if (ttl) {
		reply_ttl(client, item);
	} else {
		check(tickwheel_key_clear(tw, item->key), "clear");
		reply(client, "ok", NULL);
	}
}

static bool pass_on(const char *name, int fd)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", fd);
	return !fcntl(fd, F_SETFD, 0) && !setenv(name, number, 1);
}

/* Executes the program again, and passes it the store's state. It returns only on failure. */
static void restart(char **argv, int socket)
{
	FILE *file = fdopen(memfd_create("items", 0), "w");

	if (file) {
		for (uint32_t key = 0; key < keys.used; key++)
			if (keys.owner[key])
				fwrite(keys.owner[key], sizeof(struct item), 1, file);
		if (!fflush(file) && !ferror(file) && pass_on("KEYS_FD", fileno(file)) &&
		    pass_on("SOCKET_FD", socket) && pass_on("WHEEL_FD", tickwheel_fd(tw)))
			execvp(argv[0], argv);
	}
	warn("cannot restart; carrying on");
	if (file)
		fclose(file);
}

/*
 * Loads the items that restart() saved, and gives each the key that it had. A key that fell due
 * during the restart stays due until it is claimed.
 */
static void take_over(int fd)
{
	FILE *file = fdopen(fd, "r");
	struct item saved, *item;

	if (!file)
		err(1, "KEYS_FD");
	rewind(file);
	while (fread(&saved, sizeof(saved), 1, file)) {
		if (saved.key < keys.used || saved.key >= keys.size)
			errx(1, "KEYS_FD: not a file of items");
		keys.used = saved.key;
		item = insert(saved.name);
		if (!item)
			err(1, "KEYS_FD");
		*item = saved;
	}
	for (uint32_t key = 0; key < keys.used; key++)
		if (!keys.owner[key])
			keyring_give(&keys, key);
	fclose(file);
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
	int hangup = catch_hangup(), saved = inherited_fd("KEYS_FD"), socket;
	uint64_t port;

	if (argc != 2 || !parse_number(argv[1], UINT16_MAX, &port))
		errx(2, "usage: ttl PORT");
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* The store does not fall back to a local wheel, since that would not outlive an exec. */
	tw = get_wheel(TICKWHEEL_CLOCK_REALTIME);
	keyring_init(&keys, tw);
	socket = saved < 0 ? open_port(SOCK_DGRAM, port) : inherited_fd("SOCKET_FD");
	if (saved >= 0)
		take_over(saved);

	for (;;) {
		struct pollfd fds[] = {
			{ .fd = hangup, .events = POLLIN },
			{ .fd = socket, .events = POLLIN },
			{ .fd = tickwheel_fd(tw), .events = POLLIN },
		};
		struct signalfd_siginfo signal;
		struct command command;

		check_sys(poll(fds, 3, -1), "poll");
		if (fds[2].revents)
			keyring_expire(&keys, tw, on_expiry);
		if (fds[1].revents && receive(socket, &command))
			serve(&command);
		if (fds[0].revents && read(hangup, &signal, sizeof(signal)) > 0)
			restart(argv, socket);
	}
}
