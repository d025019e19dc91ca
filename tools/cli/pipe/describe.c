// SPDX-License-Identifier: GPL-2.0
/* Prints a job or a wheel's counts as an event, in plain form or as JSON. */
#include <inttypes.h>

#include "jobs/print.h"
#include "jobs/word.h"
#include "pipe/describe.h"
#include "protocol/request.h"
#include "time/duration.h"
#include "util/output.h"

static void print_number(bool json, const char *key, uint64_t number)
{
	print(json ? ",\"%s\":%" PRIu64 : " %s=%" PRIu64, key, number);
}

static void print_truth(bool json, const char *key, bool truth)
{
	print(json ? ",\"%s\":%s" : " %s=%s", key, truth ? "true" : "false");
}

/* A time from before the clock's start is shown as 0. */
static void print_time(bool json, const char *key, int64_t ns)
{
	uint64_t time = ns > 0 ? ns : 0;

	if (json)
		print(",\"%s_ns\":%" PRIu64, key, time);
	else
		print(" %s=%s", key,
		      time == TICKWHEEL_NEVER ? "never" : duration_seconds(time).text);
}

/* In the plain form, @value is escaped as a name is, so that it stays one word. */
static void print_word(bool json, const char *key, struct text value)
{
	char word[WORD_SIZE(NAME_MAX_BYTES)];

	if (json) {
		print(",\"%s\":\"", key);
		print_text(value, true);
		print_string("\"");
	} else {
		print(" %s=%s", key, word_of_name(word, text_clip(value, NAME_MAX_BYTES)));
	}
}

static void print_repetition(bool json, const struct tickwheel_job *job)
{
	const char *rule = tickwheel_job_schedule(job), *blank = rule ? strrchr(rule, ' ') : NULL;

	if (job->interval_ns && json)
		print_number(json, "interval_ns", job->interval_ns);
	else if (job->interval_ns)
		print(" every=%s", duration_exact(job->interval_ns).text);
	if (rule)
		print_word(json, "schedule",
			   (struct text){ rule, blank ? (size_t)(blank - rule) : job->rule_size });
	if (blank)
		print_word(json, "zone", text_of(blank + 1));
}

static void print_failure(bool json, const struct tickwheel_job_failure *failure)
{
	if (!failure)
		return;
	print_time(json, "failed", failure->time_ns);
	print_word(json, "cause", text_of(job_cause_name(failure->cause)));
	print_word(json, "reason", text_of(failure->reason));
}

static void end_with_data(bool json, const struct tickwheel_job *job)
{
	struct text data = { (const char *)job->data, job->data_size };
	char word[WORD_SIZE(TICKWHEEL_JOB_DATA_MAX)];

	if (json) {
		job_print_json_data(data);
		print_string("}\n");
	} else {
		print(" data=%s\n", word_of_data(word, data));
	}
}

void describe_taken(bool json, const struct tickwheel_job *job,
		    const struct tickwheel_job_failure *failure)
{
	job_print_head(json, "job", job);
	print_time(json, "deadline", job->deadline_ns);
	print_repetition(json, job);
	if (job->rule_size || job->interval_ns)
		print_time(json, "next", job->next_ns);
	if (job->lease_ns != TICKWHEEL_NEVER)
		print_time(json, "lease", job->lease_ns);
	print_failure(json, failure);
	end_with_data(json, job);
}

void describe_found(bool json, const struct tickwheel_job *job,
		    const struct tickwheel_job_failure *failure)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	if (json) {
		print_string("{\"event\":\"found\",");
		job_print_json_name(job->name);
	} else {
		print("found %s", word_of_name(word, text_of(job->name)));
	}
	print_word(json, "state", text_of(request_state_name(job->state)));
	print_number(json, "attempts", job->attempts);
	print_time(json, "deadline", job->deadline_ns);
	print_time(json, "since", job->since_ns);
	print_repetition(json, job);
	if (job->lease_ns != TICKWHEEL_NEVER)
		print_time(json, "lease", job->lease_ns);
	if (job->pid)
		print_number(json, "pid", job->pid);
	if (job->flags & TICKWHEEL_JOB_CANCELLED)
		print_truth(json, "cancelled", true);
	if (job->flags & TICKWHEEL_JOB_OLDER)
		print_truth(json, "older", true);
	print_failure(json, failure);
	end_with_data(json, job);
}

void describe_end_of_list(bool json, uint64_t count)
{
	print_string(json ? "{\"event\":\"end\",\"name\":\"list\"" : "end list");
	print_number(json, "count", count);
	print_string(json ? "}\n" : "\n");
}

void describe_status(bool json, const struct tickwheel_job_info *info)
{
	print_string(json ? "{\"event\":\"status\"" : "status -");
	print_number(json, "waiting", info->waiting);
	print_number(json, "due", info->due);
	print_number(json, "running", info->running);
	print_number(json, "parked", info->parked);
	print_number(json, "failing", info->failing);
	print_truth(json, "paused", info->paused);
	print_string(json ? "}\n" : "\n");
}
