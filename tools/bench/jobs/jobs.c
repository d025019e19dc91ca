// SPDX-License-Identifier: GPL-2.0
/* This file makes the jobs that the workloads put, and checks those that they take. */
#include "queue.h"

#define PREFIX	"job-"

/*
 * Jobs are numbered as they are put. Those that fall due during the run do so in that order, and
 * have higher numbers than those that were put for later.
 */
static u32 next_put, next_due;

void make_job(struct job *job, u32 number)
{
	memcpy(job->name, PREFIX "0000000000", sizeof(job->name));
	decimal(job->name + sizeof(job->name), number);
	memset(job->data, 'a' + number % 26, sizeof(job->data));
}

/* Exits unless @job is one that make_job() makes. */
u32 job_number(const struct job *job)
{
	struct job wanted;
	u32 number = 0;

	for (size_t i = strlen(PREFIX); i < sizeof(job->name); i++)
		number = number * 10 + job->name[i] - '0';
	make_job(&wanted, number);
	if (memcmp(job, &wanted, sizeof(wanted)))
		errx(1, "%s gave a job that was never put", queue->name);
	return number;
}

/* Returns the first of @count numbers, for jobs that the caller puts and finishes by itself. */
u32 reserve_numbers(u32 count)
{
	next_put += count;
	next_due = next_put;
	return next_put - count;
}

void put_jobs(u32 count, u32 least_s, u32 spread_s)
{
	struct job jobs[PIPELINE];
	u32 delays[PIPELINE];

	for (u32 i = 0; i < count; i++) {
		make_job(&jobs[i], next_put++);
		delays[i] = least_s + random_below(spread_s);
	}
	queue->put(jobs, delays, count);
}

void put_for_later(u32 jobs, u32 batch)
{
	for (u32 i = 0; i < jobs; i += batch)
		put_jobs(batch, HOUR_S, HOUR_S);
	next_due = next_put;
}

void finish_jobs(u32 count)
{
	struct job jobs[PIPELINE], wanted;

	queue->take(jobs, count);
	for (u32 i = 0; i < count; i++) {
		make_job(&wanted, next_due++);
		if (memcmp(&jobs[i], &wanted, sizeof(wanted)))
			errx(1, "%s gave %.14s where %.14s was due, or other data", queue->name,
			     jobs[i].name, wanted.name);
	}
	queue->done(jobs, count);
}

void cycle_at_once(u32 jobs, u32 batch)
{
	for (u32 i = 0; i < jobs; i += batch) {
		put_jobs(batch, 0, 0);
		finish_jobs(batch);
	}
}
