// SPDX-License-Identifier: GPL-2.0
/* This file lists a wheel's jobs as a table or as JSON, and counts them by their time left. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "inspect/jobs.h"
#include "jobs/print.h"
#include "jobs/word.h"
#include "time/clock.h"
#include "util/queue.h"

/* The data and then the name follow these columns. A script finds the name in the last word. */
#define ROW	"%-7s %7s %8s %6s %-*s %-*s "

#define DATE_WIDTH	25
#define DATA_WIDTH	20
#define RUNNER_WIDTH	18

const uint64_t job_span_ns[JOB_SPANS - 1] = {
	NS_PER_S, 10 * NS_PER_S, 60 * NS_PER_S, 600 * NS_PER_S, 3600 * NS_PER_S, NS_PER_DAY,
	7 * NS_PER_DAY,
};

static const int ranks[] = {
	[TICKWHEEL_JOB_RUNNING] = 0,
	[TICKWHEEL_JOB_DUE] = 1,
	[TICKWHEEL_JOB_WAITING] = 2,
	[TICKWHEEL_JOB_PARKED] = 3,
};

/* A row is a compact copy of a job: it allocates only as much as its texts need. */
struct row {
	int64_t deadline_ns, since_ns;
	uint64_t interval_ns;
	uint32_t state, attempts, data_size, rule_size, flags;
	pid_t pid;
	char *name;		/* The job's data follows the name's NUL, and then any schedule. */
};

struct histogram {
	struct job_spans *spans;
	int64_t now_ns;
};

static int tally(const struct tickwheel_job *job, void *arg)
{
	struct histogram *histogram = arg;
	int64_t left_ns = job->deadline_ns - histogram->now_ns;
	size_t span = 0;

	while (span < JOB_SPANS - 1 && left_ns >= (int64_t)job_span_ns[span])
		span++;
	histogram->spans->counts[span] += job->state == TICKWHEEL_JOB_WAITING;
	return 0;
}

int jobs_measure(int fd, struct job_spans *spans)
{
	struct histogram histogram = { .spans = spans };
	struct tickwheel *wheel;
	int err = tickwheel_adopt(fd, 0, &wheel);

	*spans = (struct job_spans){ 0 };
	if (err)
		return err;
	histogram.now_ns = tickwheel_now(wheel);
	err = selection_walk(wheel, &(struct selection){ 0 }, tally, &histogram);
	tickwheel_detach(wheel);
	return err;
}

struct table {
	struct tickwheel *wheel;
	struct queue rows;
	int64_t now_ns;
	unsigned int clock;
	int runner_width, date_width, data_width;
};

static struct text data_of(const struct row *row)
{
	return (struct text){ strchr(row->name, '\0') + 1, row->data_size };
}

static const char *schedule_of(const struct row *row)
{
	return row->rule_size ? data_of(row).at + row->data_size : NULL;
}

static bool has_date(const struct table *table, const struct row *row)
{
	return table->clock != TICKWHEEL_CLOCK_MANUAL && row->deadline_ns != TICKWHEEL_NEVER;
}

static struct label date_of(const struct table *table, const struct row *row)
{
	if (!has_date(table, row))
		return (struct label){ "-" };
	return job_date_label(job_date(row->deadline_ns, table->clock), schedule_of(row));
}

/* A preview is the start of a job's data, escaped and cut to DATA_WIDTH characters. */
struct preview {
	char text[WORD_SIZE(4 * DATA_WIDTH + 4)];
	int width;
};

static void preview_data(struct text data, struct preview *preview)
{
	char *cut = NULL;

	word_of_data(preview->text, data.len ? text_clip(data, 4 * DATA_WIDTH + 4) : text_of("-"));
	preview->width = 0;
	for (char *at = preview->text; *at; at++) {
		if ((*at & 0xc0) == 0x80)
			continue;
		if (preview->width == DATA_WIDTH - 3)
			cut = at;
		if (preview->width == DATA_WIDTH) {
			strcpy(cut, "...");
			return;
		}
		preview->width++;
	}
}

static int add_row(const struct tickwheel_job *job, void *arg)
{
	struct table *table = arg;
	struct row *row = must_have(queue_push(&table->rows, sizeof(*row)));
	size_t size = job->data_size + job->rule_size + !!job->rule_size;
	struct preview preview;

	*row = (struct row){
		.state = job->state,
		.deadline_ns = job->deadline_ns,
		.since_ns = job->since_ns,
		.interval_ns = job->interval_ns,
		.attempts = job->attempts,
		.data_size = job->data_size,
		.rule_size = job->rule_size,
		.flags = job->flags,
		.pid = job->pid,
		.name = must_have(malloc(job->name_size + 1 + size)),
	};
	memcpy(stpcpy(row->name, job->name) + 1, job->data, size);

	/* A column that no job uses is only as wide as its heading. */
	if (row->pid)
		table->runner_width = RUNNER_WIDTH;
	if (has_date(table, row))
		table->date_width = DATE_WIDTH;
	if (table->data_width < DATA_WIDTH) {
		preview_data(data_of(row), &preview);
		table->data_width = MAX(table->data_width, preview.width);
	}
	return 0;
}

static int by_urgency(const void *one, const void *other)
{
	const struct row *a = one, *b = other;

	if (a->state != b->state)
		return ranks[a->state] - ranks[b->state];
	if (a->deadline_ns != b->deadline_ns)
		return a->deadline_ns < b->deadline_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static bool is_running(const struct row *row)
{
	return row->state == TICKWHEEL_JOB_RUNNING;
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
	return job_is_failing(row->flags) &&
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
	      ",\"attempts\":%u,\"interval_ns\":%" PRIu64, job_state_name(row->state),
	      row->deadline_ns, left_ns, row->attempts, row->interval_ns);
	if (has_date(table, row))
		print(",\"date\":\"%s\"", date_of(table, row).text);
	job_print_json_schedule(schedule_of(row));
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
	job_print_json_data(data_of(row));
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
	struct label every = { "-" };
	struct preview preview;

	if (row->deadline_ns != TICKWHEEL_NEVER)
		snprintf(left, sizeof(left), "%s%s", left_ns < 0 ? "-" : "",
			 duration_rough(llabs(left_ns)).text);
	snprintf(attempts, sizeof(attempts), "%u", row->attempts);
	if (row->pid) {
		procfs_read_command(&holder);
		snprintf(worker, sizeof(worker), "%d %s", row->pid,
			 word_of_name(command, text_of(holder.command)));
	}
	if (row->rule_size)
		every = (struct label){ "rule" };
	else if (row->interval_ns)
		every = duration_rough(row->interval_ns);
	preview_data(data_of(row), &preview);
	print(ROW "%s%*s %s\n", job_state_name(row->state), left, attempts, every.text,
	      table->runner_width, worker, table->date_width, date_of(table, row).text,
	      preview.text, table->data_width - preview.width, "",
	      word_of_name(name, text_of(row->name)));
	if (row->rule_size) {
		print("        schedule: ");
		print_text(text_of(schedule_of(row)), false);
		print("\n");
	}
	if ((row->flags & TICKWHEEL_JOB_OLDER) && !is_running(row))
		print("        older job of this name; it is dropped when the newer one is due\n");
	if (find_failure(table, row, &failure)) {
		print("        failed %s ago: ", duration_rough(age(table, failure.time_ns)).text);
		print_text(text_of(failure.reason), false);
		print("\n");
	}
}

int jobs_print_table(struct tickwheel *wheel, const struct selection *selection,
		     const struct view *view, size_t *listed)
{
	struct table table = {
		.wheel = wheel,
		.runner_width = strlen("RUNNER"),
		.date_width = strlen("DATE"),
		.data_width = strlen("DATA"),
	};
	struct tickwheel_info info;
	int err = tickwheel_get_info(wheel, &info);
	struct row *rows;
	size_t count;

	if (err)
		return err;
	table.now_ns = info.now_ns;
	table.clock = info.flags & CLOCK_FLAGS;
	err = selection_walk(wheel, selection, add_row, &table);
	rows = (void *)table.rows.bytes;
	count = table.rows.tail / sizeof(*rows);
	*listed = count;
	if (count)
		qsort(rows, count, sizeof(*rows), by_urgency);
	if (!view->options->json && !err)
		print("%s" ROW "%-*s NAME%s\n", view->style.bold, "STATE", "LEFT", "ATTEMPTS",
		      "EVERY", table.runner_width, "RUNNER", table.date_width, "DATE",
		      table.data_width, "DATA", view->style.plain);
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
