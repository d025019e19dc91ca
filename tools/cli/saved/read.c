// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>

#include "jobs/word.h"
#include "pipe/input.h"
#include "pipe/request.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "util/output.h"

#define CUT_SHORT	"the file is cut short"

enum place { AT_START, IN_DUMP, BEFORE_WHEEL, IN_JOBS, AT_END };

struct reader {
	struct saved *saved;
	struct input input;
	struct line line;
	struct text rest;	/* of the line */
	enum place place;
	unsigned int clock;
};

static _Noreturn void refuse(const struct reader *reader, const char *why)
{
	die(EXIT_FAILURE, "%s, line %" PRIu64 ": %s; nothing was restored", reader->input.name,
	    reader->line.number, reader->line.last && reader->place != AT_END ? CUT_SHORT : why);
}

static struct text take_word(struct reader *reader)
{
	struct text word = reader->rest;

	while (reader->rest.len && !text_blank(reader->rest))
		text_skip(&reader->rest, 1);
	word.len -= reader->rest.len;
	text_skip_blanks(&reader->rest);
	return word;
}

static uint64_t take_number(struct reader *reader, unsigned int base, uint64_t most)
{
	struct text word = take_word(reader);
	uint64_t value;

	if (!text_to_number(word, base, most, &value))
		refuse(reader, word.len ? "a number is malformed or too large" :
					  "expected a number");
	return value;
}

static uint64_t take_duration(struct reader *reader)
{
	const char *why;
	uint64_t ns;

	if (duration_parse(take_word(reader), &ns, &why))
		refuse(reader, why);
	return ns;
}

static struct when take_when(struct reader *reader)
{
	struct when when;
	const char *why;

	if (when_parse(take_word(reader), reader->clock, &when, &why))
		refuse(reader, why);
	return when;
}

static char *take_name(struct reader *reader, char name[TICKWHEEL_JOB_NAME_MAX + 1])
{
	int len = word_decode(take_word(reader), name, TICKWHEEL_JOB_NAME_MAX);

	if (len <= 0 || memchr(name, '\0', len))
		refuse(reader, "a name is empty, too long or wrongly escaped");
	name[len] = '\0';
	return name;
}

static bool take_key(struct reader *reader, const char *key)
{
	return text_take(&reader->rest, key);
}

static void expect_key(struct reader *reader, const char *key)
{
	char why[MESSAGE_SIZE];

	if (take_key(reader, key))
		return;
	snprintf(why, sizeof(why), "expected '%s'", key);
	refuse(reader, why);
}

static uint64_t take_field(struct reader *reader, const char *key, unsigned int base, uint64_t most)
{
	expect_key(reader, key);
	return take_number(reader, base, most);
}

/* As in tar, a name that is known here counts before the number. */
static void read_owner(struct reader *reader, struct saved *saved)
{
	char name[TICKWHEEL_JOB_NAME_MAX + 1];
	const struct passwd *user;
	const struct group *group;

	saved->has_owner = true;
	saved->mode = take_field(reader, "mode=", 8, 0777);
	saved->uid = take_field(reader, "uid=", 10, UINT32_MAX - 1);
	saved->gid = take_field(reader, "gid=", 10, UINT32_MAX - 1);
	user = take_key(reader, "user=") ? getpwnam(take_name(reader, name)) : NULL;
	if (user)
		saved->uid = user->pw_uid;
	group = take_key(reader, "group=") ? getgrnam(take_name(reader, name)) : NULL;
	if (group)
		saved->gid = group->gr_gid;
}

static void read_wheel(struct reader *reader)
{
	struct tickwheel_config *config = &reader->saved->config;

	expect_key(reader, "wheel clock=");
	if (!clock_parse(take_word(reader), &reader->clock))
		refuse(reader, "there is no such clock");
	expect_key(reader, "tick=");
	config->tick_ns = take_duration(reader);
	config->slots = take_field(reader, "slots=", 10, TICKWHEEL_MAX_SLOTS);
	config->levels = take_field(reader, "levels=", 10, UINT8_MAX);
	config->max_timers = take_field(reader, "max-timers=", 10, TICKWHEEL_MAX_TIMERS);
	read_owner(reader, reader->saved);
	if (take_key(reader, "now="))
		reader->saved->now_ns = take_duration(reader);
	reader->place = IN_JOBS;
}

static struct saved_job *add_job(struct reader *reader, struct text name)
{
	struct saved_job *job = must_have(calloc(1, sizeof(*job) + name.len + 1));
	struct saved *saved = reader->saved;

	saved->jobs = must_extend(saved->jobs, saved->count, sizeof(job));
	memcpy(job->bytes, name.at, name.len);
	saved->jobs[saved->count++] = job;
	return job;
}

static void read_job(struct reader *reader)
{
	char name[TICKWHEEL_JOB_NAME_MAX + 1];
	struct saved_job *job = add_job(reader, text_of(take_name(reader, name)));

	expect_key(reader, "when=");
	job->when = take_when(reader);
	if (take_key(reader, "attempts="))
		job->attempts = take_number(reader, 10, UINT32_MAX);
	if (!take_key(reader, "every="))
		return;
	job->interval_ns = take_duration(reader);
	job->count = take_field(reader, "count=", 10, UINT64_MAX);
	if (take_key(reader, "next="))
		job->next = take_when(reader);
}

static void read_data(struct reader *reader)
{
	struct saved *saved = reader->saved;
	char data[TICKWHEEL_JOB_DATA_MAX];
	struct saved_job *job;
	size_t used;
	int len;

	if (!saved->count)
		refuse(reader, "this data has no job");
	job = saved->jobs[saved->count - 1];
	len = word_decode(reader->rest, data, sizeof(data) - job->data_size);
	if (len < 0)
		refuse(reader, len == -E2BIG ? "the data is too long" :
					       "the data is wrongly escaped");
	text_skip(&reader->rest, reader->rest.len);

	used = strlen(job->bytes) + 1 + job->data_size;
	job = must_have(realloc(job, sizeof(*job) + used + len));
	memcpy(job->bytes + used, data, len);
	job->data_size += len;
	saved->jobs[saved->count - 1] = job;
}

static void read_jobs_line(struct reader *reader)
{
	if (reader->place == BEFORE_WHEEL)
		read_wheel(reader);
	else if (take_key(reader, "job "))
		read_job(reader);
	else if (take_key(reader, "data "))
		read_data(reader);
	else if (take_key(reader, SAVED_LAST_LINE))
		reader->place = AT_END;
	if (reader->rest.len)
		refuse(reader, "this is not what 'tickwheel save' writes");
}

static void read_dump_line(struct reader *reader)
{
	struct request request;
	struct saved_job *job;
	int err = request_parse(reader->rest, FOR_TIMERS, reader->clock, &request);

	if (reader->place == AT_START && err != -EOPNOTSUPP && request.verb != VERB_DUMP_BEGINS)
		refuse(reader, "this is neither from 'tickwheel save' nor a dump of pipe");
	if (err)
		refuse(reader, request.message);

	if (reader->place == AT_START) {
		reader->clock = request.clock;
		reader->place = IN_DUMP;
	} else if (request.verb == VERB_DUMP_ENDS) {
		reader->place = AT_END;
	} else if (request.verb == VERB_ADVANCE && reader->clock == TICKWHEEL_CLOCK_MANUAL) {
		reader->saved->now_ns = request.when.ns;
	} else if (request.verb == VERB_ADD || request.verb == VERB_SET) {
		job = add_job(reader, request.name);
		job->when = request.when;
		job->interval_ns = request.interval_ns;
	} else if (request.verb != VERB_NONE) {
		refuse(reader, "a dump has only add and advance");
	}
}

static void read_line(struct reader *reader)
{
	struct text *rest = &reader->rest;

	*rest = reader->line.text;
	text_skip_blanks(rest);
	/* Zeros are what a crash leaves in a file that was being copied. */
	if (memchr(rest->at, '\0', rest->len) || rest->len > LINE_MAX_BYTES)
		refuse(reader, "the line is too long or has a NUL");
	/* A blank at the end of data is escaped, so these are an editor's. */
	while (rest->len && (rest->at[rest->len - 1] == ' ' || rest->at[rest->len - 1] == '\t'))
		rest->len--;
	if (!rest->len)
		return;

	if (reader->place == AT_END) {
		refuse(reader, "there is more after the last line");
	} else if (reader->place == AT_START && take_key(reader, SAVED_FIRST_LINE)) {
		if (!text_is_keyword(*rest, SAVED_VERSION))
			refuse(reader, "a file of this version needs a newer tickwheel");
		reader->place = BEFORE_WHEEL;
	} else if (reader->place == AT_START || reader->place == IN_DUMP) {
		read_dump_line(reader);
	} else {
		read_jobs_line(reader);
	}
}

void saved_read(struct saved *saved, const char *path)
{
	struct reader reader = { .saved = saved };

	*saved = (struct saved){ .config.size = sizeof(saved->config) };
	input_open(&reader.input, path);
	while (!reader.input.ended) {
		output_wait(reader.input.fd, -1, -1);
		input_read(&reader.input);
		if (reader.input.failed)
			exit(EXIT_FAILURE);
		while (input_line(&reader.input, &reader.line))
			read_line(&reader);
	}
	if (reader.place != AT_END)
		refuse(&reader, CUT_SHORT);
	input_close(&reader.input);
	saved->config.flags = reader.clock;
}
