// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as the input of "tickwheel pipe", through its parsers and its table of names. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tickwheel.h>

#include "jobs/word.h"
#include "pipe/names.h"
#include "protocol/request.h"
#include "time/date.h"
#include "util/lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_escaped(struct text text, bool json)
{
	char *escaped = text_escape(malloc(TEXT_ESCAPED_SIZE(text.len)), text, json);

	assert(text_is_utf8(text_of(escaped)));
	for (const char *at = escaped; *at; at++) {
		assert((unsigned char)*at >= ' ' && *at != 0x7f && !(json && *at == '"'));
		if (json && *at == '\\') {
			at++;
			assert(*at && strchr("\"\\u", *at));
		}
	}
	free(escaped);
}

static void check_round_trip(uint64_t ns)
{
	struct label labels[] = { duration_exact(ns), duration_seconds(ns) };
	const char *why;
	uint64_t back;
	struct date date;

	assert(ns < TICKWHEEL_NEVER);
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		assert(!duration_parse(text_of(labels[i].text), &back, &why) && back == ns);
	assert(!date_parse(text_of(date_exact(ns).text), 0, &date, &why) && date.ns == ns);
}

static void toggle_name(struct names *names, struct text text)
{
	struct name *name = names_find(names, text);

	assert(text.len <= NAME_MAX_BYTES && text_is_utf8(text));
	if (name) {
		assert(strlen(name->text) == text.len && !memcmp(name->text, text.at, text.len));
		names_remove(names, name);
		name = NULL;
	} else {
		name = names_add(names, text);
	}
	assert(names_find(names, text) == name);
}

/* Any bytes, written as a job's name and data, must be read back as they were. */
static void check_put(struct text bytes)
{
	static char line[WORD_SIZE(NAME_MAX_BYTES + TICKWHEEL_JOB_DATA_MAX) + 32];
	static char name[WORD_SIZE(NAME_MAX_BYTES)], data[WORD_SIZE(TICKWHEEL_JOB_DATA_MAX)];
	struct text short_name = text_clip(bytes, NAME_MAX_BYTES);
	struct request put;

	bytes = text_clip(bytes, TICKWHEEL_JOB_DATA_MAX);
	if (!short_name.len || memchr(short_name.at, '\0', short_name.len))
		short_name = text_of("a");
	sprintf(line, "put %s 0 data %s", word_of_name(name, short_name),
		word_of_data(data, bytes));
	assert(!request_parse(text_of(line), FOR_JOBS, 0, &put));
	assert(strlen(put.unescaped) == short_name.len);
	assert(!memcmp(put.unescaped, short_name.at, short_name.len));
	assert(put.data_size == bytes.len && !memcmp(put.data, bytes.at, bytes.len));
}

/* A line about jobs gives a whole message, or else strings that end within their room. */
static void check_job_line(struct text line)
{
	struct request request;

	memset(&request, 0xff, sizeof(request));
	if (request_parse(line, FOR_JOBS, 0, &request)) {
		assert(request.message[0] && strlen(request.message) < MESSAGE_SIZE - 1);
	} else if (request.verb == VERB_SCHEDULE) {
		assert(request.rule[0] && memchr(request.rule, '\0', sizeof(request.rule)));
		assert(memchr(request.zone, '\0', sizeof(request.zone)));
		assert(request.data_size <= TICKWHEEL_SCHEDULE_DATA_MAX);
	} else if (request.verb == VERB_LIST_JOBS) {
		assert(memchr(request.selection.glob, '\0', sizeof(request.selection.glob)));
	}
}

static void check_line(struct names *names, struct text line)
{
	/* A copy of the exact size, so that the sanitizer sees a read past its end. */
	char *copy = memcpy(malloc(line.len), line.at, line.len);
	struct request request;

	if (request_parse((struct text){ copy, line.len }, FOR_TIMERS, 0, &request)) {
		assert(request.message[0] && strlen(request.message) < MESSAGE_SIZE - 1);
	} else {
		if (request.when.ns != TICKWHEEL_NEVER)
			check_round_trip(request.when.ns);
		check_round_trip(request.interval_ns);
	}
	if (request.name.len)
		toggle_name(names, request.name);
	check_escaped((struct text){ copy, line.len }, true);
	check_escaped((struct text){ copy, line.len }, false);
	check_job_line((struct text){ copy, line.len });
	check_put((struct text){ copy, line.len });
	free(copy);
}

/* The same lines must come of the input whole and a byte at a time. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text input = { (const char *)data, size }, byte = { input.at, 0 }, line, again;
	struct lines whole = { 0 }, piecemeal = { 0 };
	struct names names = { 0 };

	while (lines_next(&whole, &input, &line)) {
		do {
			byte.len = 1;
		} while (!lines_next(&piecemeal, &byte, &again));
		assert(line.len == again.len && !memcmp(line.at, again.at, line.len));
		check_line(&names, line);
	}
	check_line(&names, lines_rest(&whole));
	names_clear(&names);
	return 0;
}
