// SPDX-License-Identifier: GPL-2.0
/* Reading a job's name, time and data from the command line. */
#include <stdio.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "jobs/word.h"
#include "wheel/file.h"

const char *job_name_operand(const struct options *options)
{
	const char *name = options->operands[1];

	if (!name[0] || strlen(name) > TICKWHEEL_JOB_NAME_MAX)
		usage_error(options->command, "a job's name has 1 to %d bytes, and this has %zu",
			    TICKWHEEL_JOB_NAME_MAX, strlen(name));
	return name;
}

const char *job_listed_name_operand(const struct options *options)
{
	static char decoded[TICKWHEEL_JOB_NAME_MAX + 1];
	static struct tickwheel_job job;
	const char *word = options->operands[1];
	int len = word_decode(text_of(word), decoded, TICKWHEEL_JOB_NAME_MAX);
	bool has_literal, has_decoded;
	struct tickwheel *wheel;

	if (len <= 0 || !strchr(word, '\\') || memchr(decoded, '\0', len))
		return job_name_operand(options);
	decoded[len] = '\0';
	if (strlen(word) > TICKWHEEL_JOB_NAME_MAX)
		return decoded;
	/* Someone who cannot read the wheel has not copied the name from a listing. */
	if (tickwheel_open_path(options->operands[0], O_RDONLY, 0, NULL, &wheel))
		return word;
	has_literal = !tickwheel_job_get(wheel, word, &job);
	has_decoded = !tickwheel_job_get(wheel, decoded, &job);
	tickwheel_close(wheel);
	if (has_literal && has_decoded)
		die(EXIT_FAILURE, "that name fits two jobs; write the one's with no escapes, "
		    "or the other's with each backslash escaped, as list prints it");
	return has_decoded ? decoded : word;
}

bool job_warn_if_paused(struct tickwheel *wheel, const char *name)
{
	struct tickwheel_job_info info;
	char *word;

	if (tickwheel_job_get_info(wheel, &info) || !info.paused)
		return false;
	word = shell_quote(name);
	complain("%s is paused, so no job is taken until: tickwheel resume %s", name, word);
	free(word);
	return true;
}

struct when job_when_operand(const struct options *options, int at, unsigned int clock)
{
	const char *text = options->operands[at], *why;
	struct when when;

	if (when_parse(text_of(text), clock, &when, &why))
		usage_error(options->command, "'%s': %s", text, why);
	why = when_check_period(&when, options->every_ns);
	if (why)
		usage_error(options->command, "'%s': %s", text, why);
	return when;
}

/*
 * Without quotes, "2 hours" would be two seconds with the data "hours". A -- between the
 * time and the data says that they are meant as two.
 */
static void refuse_split_time(const struct options *options, int at, const struct when *first)
{
	const char *data = options->operands[at + 1], *why;
	struct when when;
	char both[128];

	if (!data[0] || options->after_dashes == 1 ||
	    (size_t)snprintf(both, sizeof(both), "%s %s", options->operands[at], data) >=
	    sizeof(both) ||
	    when_parse(text_of(both), CLOCK_UNKNOWN, &when, &why) || when.ns == first->ns)
		return;
	usage_error(options->command,
		    "'%s' reads as one time; quote it, or write -- before the data", both);
}

void job_read_data(const char *operand, struct tickwheel_put *put)
{
	static char input[TICKWHEEL_JOB_DATA_MAX + 1];

	put->data = operand;
	put->data_size = strlen(operand);
	if (!strcmp(operand, "-")) {
		put->data = input;
		put->data_size = fread(input, 1, sizeof(input), stdin);
		if (ferror(stdin))
			die(EXIT_FAILURE, "cannot read standard input: %m");
	}
	if (put->schedule && put->data_size > TICKWHEEL_SCHEDULE_DATA_MAX)
		die(EXIT_FAILURE, "a schedule's data is over %d bytes; keep it in a file, and give "
		    "the file's name", TICKWHEEL_SCHEDULE_DATA_MAX);
	if (put->data_size > TICKWHEEL_JOB_DATA_MAX)
		die(EXIT_FAILURE, TOO_MUCH_DATA);
}

struct tickwheel *job_prepare_put(const struct options *options, int at, struct tickwheel_put *put)
{
	/* A mistake should make no wheel, so the time is read before the wheel is opened too. */
	struct when when = job_when_operand(options, at, file_peek_clock(options->operands[0]));
	struct tickwheel *wheel;
	unsigned int clock;

	if (options->operand_count > at + 1) {
		refuse_split_time(options, at, &when);
		job_read_data(options->operands[at + 1], put);
	}
	put->interval_ns = options->every_ns;
	put->max_delay_ns = options->max_delay_ns;
	put->flags = GIVEN(options, IF_NEW) ? TICKWHEEL_IF_NEW : 0;

	wheel = file_open_wheel(options, options->operands[0], O_WRONLY | O_CREAT);
	clock = file_clock(wheel);
	when = job_when_operand(options, at, clock);
	job_schedule(put, &when, wheel, clock);
	return wheel;
}

void job_schedule(struct tickwheel_put *put, const struct when *when, struct tickwheel *wheel,
		  unsigned int clock)
{
	int64_t first = when_on_clock(when, clock), now;

	put->flags |= when_for_wheel(when, clock, &put->when_ns);
	put->flags |= when->any_day ? TICKWHEEL_ANY_DAY : 0;
	if (when->kind != WHEN_DATE || !put->interval_ns)
		return;
	/* A clock that counts from boot has no time for an earlier date, so we give the phase. */
	now = tickwheel_now(wheel);
	if (first < now) {
		put->count = ((uint64_t)now - first) / put->interval_ns + 1;
		put->next_ns = first + put->count * put->interval_ns;
	}
}
