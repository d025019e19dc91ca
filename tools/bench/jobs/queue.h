/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark drives each job queue through this interface. A process measures one queue. */
#ifndef BENCH_QUEUE_H
#define BENCH_QUEUE_H

#include <sys/types.h>

#include "util.h"

#define PIPELINE	100
#define LEASE_S		600
#define HOUR_S		3600

/* A queue whose jobs have no names stores the whole struct as the job's data. */
struct job {
	char name[14];
	char data[64];
};

/* Each call handles @count jobs. That is 1, or up to PIPELINE if the queue @batches. */
struct queue {
	const char *name;
	/* The first process calls these before all other calls, and after them. */
	void (*start)(void);
	void (*stop)(void);
	/* For server_start(), this replaces the process with a server that listens on @path. */
	void (*server)(const char *path);
	/* Each process calls this before it makes any of the calls below. */
	void (*connect)(void);
	/* A queue has this if its connection must not be open across a fork. */
	void (*disconnect)(void);
	void (*put)(const struct job *jobs, const u32 *delays_s, u32 count);
	/* This takes jobs with a lease. It waits if @blocks is set; otherwise they must be due. */
	void (*take)(struct job *jobs, u32 count);
	/* This finishes the jobs that the last take returned. */
	void (*done)(const struct job *jobs, u32 count);
	/* This returns the queue's own count of its jobs, in any state. */
	u64 (*size)(void);
	/* A queue has this if a client can choose not to wait for the disk. At first it waits. */
	void (*wait_for_disk)(bool wait);
	/* A queue has this if it writes in the background. It returns when all is written. */
	void (*flush)(void);
	bool batches;
	bool blocks;
	bool needs_store;
};

extern const struct queue queue_tickwheel, queue_served, queue_redis;
extern const struct queue queue_beanstalkd, queue_beanstalkd_relaxed;
extern const struct queue queue_sqlite, queue_sqlite_relaxed;

/* These variables are in main.c. */
extern const struct queue *queue;
/* This is the directory in which the queue keeps its jobs, or NULL if they stay in memory. */
extern const char *store;
/* So many jobs wait for a later time, throughout a workload. */
extern u32 pending;

/* These functions are in jobs.c. */
void make_job(struct job *job, u32 number);
u32 job_number(const struct job *job);
u32 reserve_numbers(u32 count);
void put_jobs(u32 count, u32 least_s, u32 spread_s);
void put_for_later(u32 jobs, u32 batch);
void finish_jobs(u32 count);
void cycle_at_once(u32 jobs, u32 batch);

static inline u32 largest_batch(void)
{
	return queue->batches ? PIPELINE : 1;
}

/* These functions are in main.c. */
void report_begin(const char *workload, u32 batch, u32 jobs);
void report_field(const char *field, double value);
void report_end(const char *field, double value);

/* These are the workloads, in memory.c, workers.c, rates.c, unsynced.c, cost.c and journal.c. */
void run_in_memory(u32 jobs);
void run_failover(u32 rounds);
void run_herd(u32 jobs);
void run_put_rates(u32 jobs);
void run_job_rates(u32 jobs);
void run_unsynced(u32 jobs);
void run_cost(u32 jobs);
void run_unsynced_cost(u32 jobs);
void run_crowd(u32 jobs);
void run_replay(u32 jobs);
void run_compaction(u32 jobs);

/* This function is in workers.c. The worker takes and finishes jobs until it is killed. */
pid_t start_worker(void);

/* These functions are in tickwheel.c. */
pid_t journal_writer(void);
u64 journal_bytes(void);

/* These functions are in server.c. Requests are buffered until a reply is read. */
pid_t spawn(void);
void reap(pid_t pid);
void join(pid_t pid, const char *what);
void server_start(void);
void server_stop(void);
pid_t server_process(void);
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
