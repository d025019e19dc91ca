// SPDX-License-Identifier: GPL-2.0
/* This file prints a job as an event line, or as members of a JSON object. */
#include <inttypes.h>

#include "jobs/print.h"
#include "jobs/word.h"
#include "time/duration.h"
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
		job_print_json_data(data);
		print_string("}\n");
	} else {
		print(" deadline=%s data=%s\n", duration_seconds(deadline).text,
		      word_of_data(word, data));
	}
}
