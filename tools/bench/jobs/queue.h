/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark drives each job queue through this interface. A process measures one queue. */
#ifndef BENCH_QUEUE_H
#define BENCH_QUEUE_H

#include <sys/types.h>

#include "util.h"

#define PIPELINE	100
#define LEASE_S		600

/* A queue whose jobs have no names stores the whole struct as the job's data. */
struct job {
	char name[14];
	char data[64];
};

/* Each call handles @count jobs. That is 1, or up to PIPELINE if the queue has a @server. */
struct queue {
	const char *name;
	/* This replaces the calling process with the server, which listens on @path. */
	void (*server)(const char *path);
	/* Each process calls this once, before it makes any of the calls below. */
	void (*connect)(void);
	void (*put)(const struct job *jobs, const u32 *delays_s, u32 count);
	/* This takes jobs with a lease. It waits if @blocks is set; otherwise they must be due. */
	void (*take)(struct job *jobs, u32 count);
	/* This finishes the jobs that the last take returned. */
	void (*done)(const struct job *jobs, u32 count);
	/* This returns the queue's own count of its jobs, in any state. */
	u64 (*size)(void);
	bool blocks;
};

extern const struct queue queue_tickwheel, queue_beanstalkd, queue_redis;
extern const struct queue *queue;

/* These functions are in main.c. */
void put_jobs(u32 count, u32 least_s, u32 spread_s);
void finish_jobs(u32 count);
void report_begin(const char *workload, u32 batch, u32 jobs);
void report_end(const char *field, double value);

/* These functions are in workers.c. */
void run_failover(u32 rounds);
void run_herd(u32 jobs);

/* These functions are in server.c. Requests are buffered until a reply is read. */
pid_t spawn(void);
void reap(pid_t pid);
void server_start(void);
void server_stop(void);
void server_connect(void);
void send_bytes(const void *bytes, size_t size);
void send_number(u64 number);
/* Returns what follows @start in the next line, and exits if it starts otherwise. */
char *receive_line(const char *start);
/* Reads @size bytes, and the CR LF that must follow them. */
void receive_bytes(void *bytes, size_t size);

static inline void send_text(const char *text)
{
	send_bytes(text, strlen(text));
}

/*
 * Writes @number in decimal so that it ends at @end, and returns its start. printf() would add to
 * the cost that is measured for a server.
 */
static inline char *decimal(char *end, u64 number)
{
	do {
		*--end = '0' + number % 10;
	} while (number /= 10);
	return end;
}

#endif /* BENCH_QUEUE_H */
