// SPDX-License-Identifier: GPL-2.0
/*
 * This file drives beanstalkd. With a store it syncs its log at each change, or if it is relaxed at
 * most every 50 ms, which is as long as our journal lets unsynced changes gather.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "queue.h"

static u64 reserved[PIPELINE];

static void beanstalkd_server(const char *path)
{
	const char *sync = queue == &queue_beanstalkd_relaxed ? "-f50" : "-f0";
	char address[PATH_MAX];

	snprintf(address, sizeof(address), "unix:%s", path);
	if (store)
		execlp("beanstalkd", "beanstalkd", "-l", address, "-b", store, sync, NULL);
	else
		execlp("beanstalkd", "beanstalkd", "-l", address, NULL);
}

static void beanstalkd_put(const struct job *jobs, const u32 *delays_s, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		send_text("put 0 ");
		send_number(delays_s[i]);
		send_text(" ");
		send_number(LEASE_S);
		send_text(" ");
		send_number(sizeof(*jobs));
		send_text("\r\n");
		send_bytes(&jobs[i], sizeof(*jobs));
		send_text("\r\n");
	}
	while (count--)
		receive_line("INSERTED ");
}

static void beanstalkd_take(struct job *jobs, u32 count)
{
	for (u32 i = 0; i < count; i++)
		send_text("reserve\r\n");
	for (u32 i = 0; i < count; i++) {
		reserved[i] = strtoull(receive_line("RESERVED "), NULL, 10);
		receive_bytes(&jobs[i], sizeof(*jobs));
	}
}

static void beanstalkd_done(const struct job *jobs, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		send_text("delete ");
		send_number(reserved[i]);
		send_text("\r\n");
	}
	while (count--)
		receive_line("DELETED");
}

static u64 beanstalkd_size(void)
{
	static const char *const keys[] = { "jobs-ready: ", "jobs-reserved: ", "jobs-delayed: " };
	char stats[4096] = "";
	u64 jobs = 0;

	send_text("stats-tube default\r\n");
	receive_bytes(stats, smaller(atoi(receive_line("OK ")), sizeof(stats) - 1));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *found = strstr(stats, keys[i]);

		if (!found)
			errx(1, "beanstalkd's statistics lack '%s'", keys[i]);
		jobs += atoi(found + strlen(keys[i]));
	}
	return jobs;
}

const struct queue queue_beanstalkd = {
	.name = "beanstalkd",
	.start = server_start,
	.stop = server_stop,
	.server = beanstalkd_server,
	.connect = server_connect,
	.put = beanstalkd_put,
	.take = beanstalkd_take,
	.done = beanstalkd_done,
	.size = beanstalkd_size,
	.batches = true,
	.blocks = true,
};

const struct queue queue_beanstalkd_relaxed = {
	.name = "beanstalkd-relaxed",
	.start = server_start,
	.stop = server_stop,
	.server = beanstalkd_server,
	.connect = server_connect,
	.put = beanstalkd_put,
	.take = beanstalkd_take,
	.done = beanstalkd_done,
	.size = beanstalkd_size,
	.batches = true,
	.blocks = true,
	.needs_store = true,
};
