// SPDX-License-Identifier: GPL-2.0
/* Reading a file of "tickwheel save", of any version, or a dump of pipe. */
#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/param.h>

#include "jobs/print.h"
#include "jobs/word.h"
#include "protocol/dump_reader.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "util/input.h"
#include "util/output.h"

#define CUT_SHORT	"the file is cut short"

enum place { AT_START, IN_TIMERS, BEFORE_WHEEL, IN_JOBS, AT_END };

struct reader {
	struct saved *saved;
	struct input input;
	struct line line;
	struct text rest;	/* of the line */
	enum place place;
	struct dump_reader dump;
	unsigned int clock;
	uint64_t version;
	struct saved_job *job;	/* The job that data belongs to, or NULL. */
	size_t room;		/* How much more data it must have, or in version 1 may have. */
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
	struct text word = take_word(reader);
	const char *why;
	uint64_t ns;

	/* The longest period that a put accepts is one more than a person may type. */
	if (text_is_keyword(word, duration_exact(TICKWHEEL_NEVER).text))
		return TICKWHEEL_NEVER;
	if (duration_parse(word, &ns, &why))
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

static bool take_flag(struct reader *reader, const char *flag)
{
	struct text rest = reader->rest;

	if (text_is_keyword(take_word(reader), flag))
		return true;
	reader->rest = rest;
	return false;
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
	reader->saved->paused = take_flag(reader, "paused");
	reader->place = IN_JOBS;
}

static struct saved_job *copy_job(const struct saved_job *fields, struct text name, size_t room)
{
	struct saved_job *job = must_have(calloc(1, sizeof(*job) + name.len + 1 + room));

	*job = *fields;
	memcpy(job->bytes, name.at, name.len);
	return job;
}

static void append_job(struct saved *saved, struct saved_job *job)
{
	saved->jobs = must_extend(saved->jobs, saved->count, sizeof(job));
	saved->jobs[saved->count++] = job;
}

/* Returns the job that was read last if it has this name, and otherwise NULL. */
static struct saved_job *last_job(const struct saved *saved, const char *name)
{
	struct saved_job *job = saved->count ? saved->jobs[saved->count - 1] : NULL;

	return job && !strcmp(job->bytes, name) ? job : NULL;
}

static void read_job(struct reader *reader)
{
	char name[TICKWHEEL_JOB_NAME_MAX + 1];
	struct saved_job fields = { 0 }, *newer = last_job(reader->saved, take_name(reader, name));

	expect_key(reader, "when=");
	fields.when = take_when(reader);
	if (take_key(reader, "attempts="))
		fields.attempts = take_number(reader, 10, UINT32_MAX);
	if (reader->version > 1 && take_key(reader, "schedule=")) {
		char rule[TICKWHEEL_JOB_RULE_MAX + 1];

		fields.rule = must_have(strdup(take_name(reader, rule)));
		reader->saved->has_schedules = true;
	}
	if (fields.rule || take_key(reader, "every=")) {
		fields.interval_ns = fields.rule ? 0 : take_duration(reader);
		fields.count = take_field(reader, "count=", 10, UINT64_MAX);
		if (take_key(reader, "next="))
			fields.next = take_when(reader);
	}
	if (reader->version == 1 || !take_flag(reader, "older"))
		newer = NULL;
	if (take_key(reader, "since="))
		fields.since = take_when(reader);
	if (take_key(reader, "size="))
		reader->room = take_number(reader, 10, fields.rule ? TICKWHEEL_SCHEDULE_DATA_MAX :
								     TICKWHEEL_JOB_DATA_MAX);

	reader->job = copy_job(&fields, text_of(name), reader->room);
	if (newer && newer->older)
		refuse(reader, "a name has at most two jobs");
	if (newer)
		newer->older = reader->job;
	else
		append_job(reader->saved, reader->job);
}

/* Version 1 gave no size. But only a job's last line of data was ever shorter than a chunk. */
static void make_room_in_version_1(struct reader *reader, size_t len)
{
	struct saved_job *job = reader->job;

	if (job->data_size % SAVED_CHUNK)
		return;
	reader->room = MIN(len, TICKWHEEL_JOB_DATA_MAX - job->data_size);
	job = must_have(realloc(job, sizeof(*job) + strlen(job->bytes) + 1 + job->data_size + len));
	reader->saved->jobs[reader->saved->count - 1] = job;
	reader->job = job;
}

/* Decodes the rest of the line into @out, and returns its length. */
static size_t take_text(struct reader *reader, char *out, size_t room)
{
	int len = word_decode(reader->rest, out, room);

	if (len < 0)
		refuse(reader, len == -E2BIG ? "the text is too long" :
					       "the text is wrongly escaped");
	text_skip(&reader->rest, reader->rest.len);
	return len;
}

static void read_data(struct reader *reader)
{
	char data[TICKWHEEL_JOB_DATA_MAX];
	size_t len = take_text(reader, data, sizeof(data));
	struct saved_job *job;

	if (reader->job && reader->version == 1)
		make_room_in_version_1(reader, len);
	if (!reader->room)
		refuse(reader, "this data has no job; to drop a job, delete its data lines too");
	if (len > reader->room)
		refuse(reader, "there is more data than the job's size= says, or than 4096 bytes");
	job = reader->job;
	memcpy(job->bytes + strlen(job->bytes) + 1 + job->data_size, data, len);
	job->data_size += len;
	reader->room -= len;
}

static uint32_t take_cause(struct reader *reader)
{
	struct text word;

	expect_key(reader, "cause=");
	word = take_word(reader);
	for (uint32_t cause = TICKWHEEL_CAUSE_DEATH; cause <= TICKWHEEL_CAUSE_ASKED; cause++)
		if (text_is_keyword(word, job_cause_name(cause)))
			return cause;
	refuse(reader, "there is no such cause");
}

static void read_failure(struct reader *reader)
{
	char name[TICKWHEEL_JOB_NAME_MAX + 1], reason[TICKWHEEL_JOB_REASON_MAX + 1] = "";
	struct saved_job *job = last_job(reader->saved, take_name(reader, name));
	struct saved_failure fields = { 0 };

	if (!job || job->failure)
		refuse(reader, "this failure has no job; to drop a job, delete this line too");
	expect_key(reader, "when=");
	fields.when = take_when(reader);
	fields.cause = take_cause(reader);
	fields.flags = take_flag(reader, "together") ? TICKWHEEL_JOB_LOST_TOGETHER : 0;
	if (take_key(reader, "reason="))
		take_text(reader, reason, TICKWHEEL_JOB_REASON_MAX);

	job->failure = must_have(malloc(sizeof(fields) + strlen(reason) + 1));
	*job->failure = fields;
	strcpy(job->failure->reason, reason);
	reader->job = NULL;
}

static void read_jobs_line(struct reader *reader)
{
	if (reader->place == BEFORE_WHEEL)
		read_wheel(reader);
	else if (take_key(reader, "data "))
		read_data(reader);
	else if (reader->room)
		refuse(reader, "the job before this line has less data than its size= says");
	else if (take_key(reader, "job "))
		read_job(reader);
	else if (take_key(reader, "failed "))
		read_failure(reader);
	else if (take_key(reader, SAVED_LAST_LINE))
		reader->place = AT_END;
	if (reader->rest.len)
		refuse(reader, "this is not what 'tickwheel save' writes");
}

static void read_dump_line(struct reader *reader)
{
	struct request request;
	const char *why = dump_read_line(&reader->dump, reader->rest, &request);

	if (reader->dump.place == BEFORE_DUMP)
		refuse(reader, "this is neither from 'tickwheel save' nor a dump of pipe");
	if (why)
		refuse(reader, why);
	reader->clock = reader->dump.clock;
	reader->place = reader->dump.place == AFTER_DUMP ? AT_END : IN_TIMERS;

	if (request.verb == VERB_ADVANCE) {
		reader->saved->now_ns = request.when.ns;
	} else if (request.verb == VERB_ADD || request.verb == VERB_SET) {
		struct saved_job job = { .when = request.when, .interval_ns = request.interval_ns };

		append_job(reader->saved, copy_job(&job, request.name, 0));
	}
}

/* The first and last lines of a file begin with # too, and both name the product. */
static bool is_comment(struct text line)
{
	if (!text_take(&line, "#"))
		return false;
	text_skip_blanks(&line);
	if (text_take(&line, "end"))
		return !memmem(line.at, line.len, "tickwheel", strlen("tickwheel"));
	return !text_take(&line, "tickwheel") ||
	       !memmem(line.at, line.len, "version", strlen("version"));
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
	if (!rest->len || is_comment(*rest))
		return;

	if (reader->place == AT_END) {
		refuse(reader, "there is more after the last line");
	} else if (reader->place == AT_START && take_key(reader, SAVED_FIRST_LINE)) {
		if (!text_to_number(*rest, 10, SAVED_VERSION, &reader->version) || !reader->version)
			refuse(reader, "a file of this version needs a newer tickwheel");
		reader->place = BEFORE_WHEEL;
	} else if (reader->place == AT_START || reader->place == IN_TIMERS) {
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

void saved_free(struct saved *saved)
{
	for (size_t i = 0; i < saved->count; i++) {
		if (saved->jobs[i]->older)
			free(saved->jobs[i]->older->rule);
		free(saved->jobs[i]->older);
		free(saved->jobs[i]->rule);
		free(saved->jobs[i]->failure);
		free(saved->jobs[i]);
	}
	free(saved->jobs);
}
