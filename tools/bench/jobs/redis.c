// SPDX-License-Identifier: GPL-2.0
/*
 * This file drives Redis in the cheapest way: one sorted set has whole jobs as its members and
 * deadlines as its scores. A take is a script that moves the deadline to the end of the lease. A
 * batch goes in one command, which costs less than a pipeline of commands. With a store, Redis
 * syncs its append-only file before it replies.
 */
#include <stdlib.h>
#include <unistd.h>

#include "queue.h"

#define KEY		"$1\r\nq\r\n"
#define SHA_SIZE	40
#define TAKE_TRIES	1000

/* The script's arguments are the current time, the end of the lease and the number of jobs. */
#define FIND_DUE "local due = redis.call('zrange', KEYS[1], '0', ARGV[1], 'byscore', 'limit', '0', ARGV[3]) "

static const char take_one[] = FIND_DUE
	"if due[1] then redis.call('zadd', KEYS[1], ARGV[2], due[1]) end "
	"return due";
static const char take_many[] = FIND_DUE
	"local moves = {} "
	"for i = 1, #due do moves[2 * i - 1] = ARGV[2]; moves[2 * i] = due[i] end "
	"if due[1] then redis.call('zadd', KEYS[1], unpack(moves)) end "
	"return due";

static char take_one_sha[SHA_SIZE], take_many_sha[SHA_SIZE];

static void redis_server(const char *path)
{
	execlp("redis-server", "redis-server", "--port", "0", "--unixsocket", path, "--save", "",
	       "--appendonly", store ? "yes" : "no", "--appendfsync", "always",
	       "--dir", store ?: ".", "--latency-tracking", "no", "--loglevel", "warning", NULL);
}

static void send_head(const char *type, u64 size)
{
	send_bytes(type, 1);
	send_number(size);
	send_text("\r\n");
}

static void send_string(const void *bytes, size_t size)
{
	send_head("$", size);
	send_bytes(bytes, size);
	send_text("\r\n");
}

static void send_integer(u64 number)
{
	char text[20], *end = text + sizeof(text), *start = decimal(end, number);

	send_string(start, end - start);
}

static void expect_count(const char *type, u32 count)
{
	u32 got = atoi(receive_line(type));

	if (got != count)
		errx(1, "redis counts %u, not %u", got, count);
}

static void receive_string(void *bytes, size_t size)
{
	receive_line("$");
	receive_bytes(bytes, size);
}

static void load_script(const char *script, char *sha)
{
	send_text("*3\r\n$6\r\nSCRIPT\r\n$4\r\nLOAD\r\n");
	send_string(script, strlen(script));
	receive_string(sha, SHA_SIZE);
}

static void redis_connect(void)
{
	server_connect();
	load_script(take_one, take_one_sha);
	load_script(take_many, take_many_sha);
}

static void redis_put(const struct job *jobs, const u32 *delays_s, u32 count)
{
	u64 now = now_ns();

	send_head("*", 2 + 2 * count);
	send_text("$4\r\nZADD\r\n" KEY);
	for (u32 i = 0; i < count; i++) {
		send_integer((now + delays_s[i] * SEC) / MSEC);
		send_string(&jobs[i], sizeof(*jobs));
	}
	expect_count(":", count);
}

/* Returns how many jobs follow in the reply. */
static u32 ask_for_due(u32 count)
{
	u64 now = now_ns();

	send_text("*7\r\n$7\r\nEVALSHA\r\n");
	send_string(count == 1 ? take_one_sha : take_many_sha, SHA_SIZE);
	send_text("$1\r\n1\r\n" KEY);
	send_integer(now / MSEC);
	send_integer((now + LEASE_S * SEC) / MSEC);
	send_integer(count);
	return atoi(receive_line("*"));
}

static void redis_take(struct job *jobs, u32 count)
{
	u32 got = ask_for_due(count);

	/* Another process may have taken our job, and left one that fell due after we asked. */
	for (int tries = 1; !got && tries < TAKE_TRIES; tries++)
		got = ask_for_due(count);
	if (got != count)
		errx(1, "redis has %u jobs due, not %u", got, count);
	for (u32 i = 0; i < count; i++)
		receive_string(&jobs[i], sizeof(*jobs));
}

static void redis_done(const struct job *jobs, u32 count)
{
	send_head("*", 2 + count);
	send_text("$4\r\nZREM\r\n" KEY);
	for (u32 i = 0; i < count; i++)
		send_string(&jobs[i], sizeof(*jobs));
	expect_count(":", count);
}

static u64 redis_size(void)
{
	send_text("*2\r\n$5\r\nZCARD\r\n" KEY);
	return atoi(receive_line(":"));
}

const struct queue queue_redis = {
	.name = "redis",
	.start = server_start,
	.stop = server_stop,
	.server = redis_server,
	.connect = redis_connect,
	.put = redis_put,
	.take = redis_take,
	.done = redis_done,
	.size = redis_size,
	.batches = true,
};
