// SPDX-License-Identifier: GPL-2.0
/* This file lists a wheel's jobs as a table or as JSON, and counts them by their time left. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "inspect/jobs.h"
#include "jobs/print.h"
#include "jobs/word.h"
#include "util/queue.h"

#define CHUNK	64

/* The name follows these columns, so it never has to be truncated. */
#define ROW	"%-7s %7s %8s %6s %-22s "

const uint64_t job_span_ns[JOB_SPANS - 1] = {
	NS_PER_S, 10 * NS_PER_S, 60 * NS_PER_S, 600 * NS_PER_S, 3600 * NS_PER_S, NS_PER_DAY,
	7 * NS_PER_DAY,
};

static const struct state {
	const char *name;
	int rank;
} states[] = {
	[TICKWHEEL_JOB_RUNNING] = { "running", 0 },
	[TICKWHEEL_JOB_DUE] = { "due", 1 },
	[TICKWHEEL_JOB_WAITING] = { "waiting", 2 },
	[TICKWHEEL_JOB_PARKED] = { "parked", 3 },
};

/* A row is a compact copy of a job: it allocates only as much as the name and the data need. */
struct row {
	const struct state *state;
	int64_t deadline_ns, since_ns;
	uint64_t interval_ns;
	uint32_t attempts, data_size, flags;
	pid_t pid;
	char *name;		/* The job's data follows the name's NUL. */
};

typedef void (*job_fn)(const struct tickwheel_job *job, int64_t now_ns, void *arg);

/* Calls @fn for each job, with the time at which the listing began. */
static int walk_jobs(struct tickwheel *wheel, job_fn fn, void *arg)
{
	static struct tickwheel_job jobs[CHUNK];
	struct tickwheel_job_info counts;
	struct tickwheel_info info;
	uint64_t cursor = 0;
	/* Counting makes the wheel find its due jobs, so that the listed states are current. */
	int count = tickwheel_job_get_info(wheel, &counts) ?: tickwheel_get_info(wheel, &info);

	while (count >= 0 && (count = tickwheel_job_list(wheel, &cursor, jobs, CHUNK)) > 0)
		for (int i = 0; i < count; i++)
			fn(&jobs[i], info.now_ns, arg);
	return count;
}

static void tally(const struct tickwheel_job *job, int64_t now_ns, void *arg)
{
	int64_t left_ns = job->deadline_ns - now_ns;
	struct job_spans *spans = arg;
	size_t span = 0;

	while (span < JOB_SPANS - 1 && left_ns >= (int64_t)job_span_ns[span])
		span++;
	spans->counts[span] += job->state == TICKWHEEL_JOB_WAITING;
}

int jobs_measure(int fd, struct job_spans *spans)
{
	struct tickwheel *wheel;
	int err = tickwheel_adopt(fd, 0, &wheel);

	*spans = (struct job_spans){ 0 };
	if (err)
		return err;
	err = walk_jobs(wheel, tally, spans);
	tickwheel_detach(wheel);
	return err;
}

struct table {
	struct tickwheel *wheel;
	struct queue rows;
	int64_t now_ns;
};

static void add_row(const struct tickwheel_job *job, int64_t now_ns, void *arg)
{
	struct table *table = arg;
	struct row *row = must_have(queue_push(&table->rows, sizeof(*row)));

	table->now_ns = now_ns;
	*row = (struct row){
		.state = &states[job->state],
		.deadline_ns = job->deadline_ns,
		.since_ns = job->since_ns,
		.interval_ns = job->interval_ns,
		.attempts = job->attempts,
		.data_size = job->data_size,
		.flags = job->flags,
		.pid = job->pid,
		.name = must_have(malloc(job->name_size + 1 + job->data_size)),
	};
	memcpy(stpcpy(row->name, job->name) + 1, job->data, job->data_size);
}

static int by_urgency(const void *one, const void *other)
{
	const struct row *a = one, *b = other;

	if (a->state != b->state)
		return a->state->rank - b->state->rank;
	if (a->deadline_ns != b->deadline_ns)
		return a->deadline_ns < b->deadline_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static bool is_running(const struct row *row)
{
	return row->state == &states[TICKWHEEL_JOB_RUNNING];
}

/* Returns how long ago @time_ns was, or 0 if it came after the listing began. */
static uint64_t age(const struct table *table, int64_t time_ns)
{
	return table->now_ns > time_ns ? table->now_ns - time_ns : 0;
}

/*
 * Returns whether @row shows a failure, and fetches it. A failure belongs to a name, which may have
 * several rows, so only the job that ran last shows it.
 */
static bool find_failure(const struct table *table, const struct row *row,
			 struct tickwheel_job_failure *failure)
{
	return (row->flags & TICKWHEEL_JOB_FAILED) &&
	       !(row->flags & (TICKWHEEL_JOB_NEWER | TICKWHEEL_JOB_BLOCKED)) &&
	       tickwheel_job_get_failure(table->wheel, row->name, failure) > 0;
}

static void print_json(const struct table *table, const struct row *row)
{
	struct tickwheel_job_failure failure;
	int64_t left_ns = row->deadline_ns;

	if (left_ns != TICKWHEEL_NEVER)
		left_ns -= table->now_ns;
	print("{");
	job_print_json_name(row->name);
	print(",\"state\":\"%s\",\"deadline_ns\":%" PRId64 ",\"left_ns\":%" PRId64
	      ",\"attempts\":%u,\"interval_ns\":%" PRIu64, row->state->name, row->deadline_ns,
	      left_ns, row->attempts, row->interval_ns);
	if (row->pid)
		print(",\"pid\":%d", row->pid);
	if (is_running(row))
		print(",\"running_ns\":%" PRIu64, age(table, row->since_ns));
	if (row->flags & TICKWHEEL_JOB_OLDER)
		print(",\"older\":true");
	if (find_failure(table, row, &failure)) {
		print(",\"failed_ns\":%" PRIu64 ",\"cause\":\"%s\",\"reason\":\"",
		      (uint64_t)failure.time_ns, job_cause_name(failure.cause));
		print_text(text_of(failure.reason), true);
		print("\"");
	}
	job_print_json_data((struct text){ strchr(row->name, '\0') + 1, row->data_size });
	print("}\n");
}

static void print_row(const struct table *table, const struct row *row)
{
	int64_t left_ns = is_running(row) ? -(int64_t)age(table, row->since_ns) :
					    row->deadline_ns - table->now_ns;
	char left[48] = "-", attempts[16], worker[96] = "-";
	char name[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)], command[WORD_SIZE(16)];
	struct holder holder = { .pid = row->pid };
	struct tickwheel_job_failure failure;

	if (row->deadline_ns != TICKWHEEL_NEVER)
		snprintf(left, sizeof(left), "%s%s", left_ns < 0 ? "-" : "",
			 duration_rough(llabs(left_ns)).text);
	snprintf(attempts, sizeof(attempts), "%u", row->attempts);
	if (row->pid) {
		procfs_read_command(&holder);
		snprintf(worker, sizeof(worker), "%d %s", row->pid,
			 word_of_name(command, text_of(holder.command)));
	}
	print(ROW "%s\n", row->state->name, left, attempts,
	      row->interval_ns ? duration_rough(row->interval_ns).text : "-", worker,
	      word_of_name(name, text_of(row->name)));
	if ((row->flags & TICKWHEEL_JOB_OLDER) && !is_running(row))
		print("        older job of this name; it is dropped when the newer one is due\n");
	if (find_failure(table, row, &failure)) {
		print("        failed %s ago: ", duration_rough(age(table, failure.time_ns)).text);
		print_text(text_of(failure.reason), false);
		print("\n");
	}
}

int jobs_print_table(struct tickwheel *wheel, const struct view *view)
{
	struct table table = { .wheel = wheel };
	int err = walk_jobs(wheel, add_row, &table);
	size_t count = table.rows.tail / sizeof(struct row);
	struct row *rows = (void *)table.rows.bytes;

	if (count)
		qsort(rows, count, sizeof(*rows), by_urgency);
	if (!view->options->json && !err)
		print("%s" ROW "NAME%s\n", view->style.bold, "STATE", "LEFT", "ATTEMPTS", "EVERY",
		      "RUNNER", view->style.plain);
	for (size_t i = 0; i < count; i++) {
		if (view->options->json)
			print_json(&table, &rows[i]);
		else
			print_row(&table, &rows[i]);
		free(rows[i].name);
	}
	free(rows);
	return err;
}
