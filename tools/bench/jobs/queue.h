/* SPDX-License-Identifier: GPL-2.0 */
/* A service of delayed jobs, as the benchmark of jobs uses it. A process measures only one. */
#ifndef BENCH_QUEUE_H
#define BENCH_QUEUE_H

#include <sys/types.h>

#include "util.h"

#define PIPELINE	100
#define LEASE_S		600

/* To a queue that has no names, all of this is the data. */
struct job {
	char name[14];
	char data[64];
};

/* The calls move @count jobs: one, or up to PIPELINE if the queue has a @server. */
struct queue {
	const char *name;
	/* Replace this process by the server, listening on @path. */
	void (*server)(const char *path);
	/* Once in each process that makes calls. */
	void (*connect)(void);
	void (*put)(const struct job *jobs, const u32 *delays_s, u32 count);
	/* Each with a lease. If it @blocks, it waits for them; else they must be due. */
	void (*take)(struct job *jobs, u32 count);
	/* Those of the last take. */
	void (*done)(const struct job *jobs, u32 count);
	/* How many jobs it says that it has, in any state. */
	u64 (*size)(void);
	bool blocks;
};

extern const struct queue queue_tickwheel, queue_beanstalkd, queue_redis;
extern const struct queue *queue;

/* main.c */
void put_jobs(u32 count, u32 least_s, u32 spread_s);
void finish_jobs(u32 count);
void report_begin(const char *workload, u32 batch, u32 jobs);
void report_end(const char *field, double value);

/* takers.c */
void run_failover(u32 rounds);
void run_herd(u32 jobs);

/* server.c. Requests gather until a reply is read. */
pid_t spawn(void);
void reap(pid_t pid);
void server_start(void);
void server_stop(void);
void server_connect(void);
void send_bytes(const void *bytes, size_t size);
void send_number(u64 number);
/* Returns what follows @start in the next line, and exits if it starts otherwise. */
char *receive_line(const char *start);
/* These are followed by the end of a line. */
void receive_bytes(void *bytes, size_t size);

static inline void send_text(const char *text)
{
	send_bytes(text, strlen(text));
}

/* Write @number so that it ends at @end, and return its start. printf() would slow a peer. */
static inline char *decimal(char *end, u64 number)
{
	do {
		*--end = '0' + number % 10;
	} while (number /= 10);
	return end;
}

#endif /* BENCH_QUEUE_H */
