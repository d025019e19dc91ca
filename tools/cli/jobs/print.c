// SPDX-License-Identifier: GPL-2.0
/* This file prints a job as an event line, or as members of a JSON object. */
#include <inttypes.h>

#include "jobs/print.h"
#include "jobs/word.h"
#include "time/clock.h"
#include "time/date.h"
#include "time/zone.h"
#include "util/output.h"

const char *job_cause_name(uint32_t cause)
{
	static const char *const names[] = {
		[TICKWHEEL_CAUSE_DEATH] = "death",
		[TICKWHEEL_CAUSE_CLOSE] = "close",
		[TICKWHEEL_CAUSE_LEASE] = "lease",
	};

	return cause && cause < ARRAY_SIZE(names) ? names[cause] : "asked";
}

void job_print_json_name(const char *name)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	print_string("\"name\":\"");
	print_text(text_of(name), true);
	print_string("\",\"escaped_name\":\"");
	print_text(text_of(word_of_name(word, text_of(name))), true);
	print_string("\"");
}

/* A JSON string holds only text, so data that is not UTF-8 is printed in hexadecimal. */
void job_print_json_data(struct text data)
{
	if (text_is_utf8(data)) {
		print_string(",\"data\":\"");
		print_text(data, true);
	} else {
		print_string(",\"data_hex\":\"");
		for (size_t i = 0; i < data.len; i++)
			print("%02x", (unsigned char)data.at[i]);
	}
	print_string("\"");
}

/* A schedule is "RULE ZONE". It comes from whoever wrote the job, so it may lack the space. */
static const char *zone_of(const char *schedule)
{
	const char *space = strrchr(schedule, ' ');

	return space ? space + 1 : strchr(schedule, '\0');
}

void job_print_json_schedule(const char *schedule)
{
	const char *zone;

	if (!schedule)
		return;
	zone = zone_of(schedule);
	print_string(",\"schedule\":\"");
	print_text((struct text){ schedule, zone - schedule - !!zone[0] }, true);
	print_string("\",\"zone\":\"");
	print_text(text_of(zone), true);
	print_string("\"");
}

uint64_t job_date(int64_t time_ns, unsigned int clock)
{
	int64_t date_ns = time_ns;

	if (clock != TICKWHEEL_CLOCK_MANUAL &&
	    __builtin_add_overflow(time_ns, clock_epoch(clock), &date_ns))
		return TICKWHEEL_NEVER;
	return date_ns > 0 ? date_ns : 0;
}

/* A zone that cannot be read leaves the local one chosen. The offset keeps the date right. */
struct label job_date_label(uint64_t date_ns, const char *schedule)
{
	static bool in_local_zone;
	const char *why;

	/* Choosing the local zone costs system calls, which a long listing should not repeat. */
	if (schedule || !in_local_zone)
		zone_load(schedule ? zone_of(schedule) : "", &why);
	in_local_zone = !schedule;
	return date_with_offset(date_ns, zone_offset(date_ns / NS_PER_S));
}

void job_print_head(bool json, const char *event, const struct tickwheel_job *job)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	if (json) {
		print("{\"event\":\"%s\",", event);
		job_print_json_name(job->name);
	} else {
		print("%s %s", event, word_of_name(word, text_of(job->name)));
	}
	print(json ? ",\"attempt\":%u,\"count\":%" PRIu64 : " attempt=%u count=%" PRIu64,
	      job->attempts, (uint64_t)job->count);
}

void job_print_taken(bool json, const struct tickwheel_job *job)
{
	uint64_t deadline = (int64_t)job->deadline_ns > 0 ? job->deadline_ns : 0;
	struct text data = { (const char *)job->data, job->data_size };
	char word[WORD_SIZE(TICKWHEEL_JOB_DATA_MAX)];

	job_print_head(json, "job", job);
	if (json) {
		print(",\"deadline_ns\":%" PRIu64, deadline);
		job_print_json_schedule(tickwheel_job_schedule(job));
		if (job->rule_size)
			print(",\"next_ns\":%" PRIu64, (uint64_t)job->next_ns);
		job_print_json_data(data);
		print_string("}\n");
	} else {
		print(" deadline=%s data=%s\n", duration_seconds(deadline).text,
		      word_of_data(word, data));
	}
}
