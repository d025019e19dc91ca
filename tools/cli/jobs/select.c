// SPDX-License-Identifier: GPL-2.0
/* Choosing jobs by a name, --state, --match or --all, and going through the chosen ones. */
#include <fnmatch.h>
#include <locale.h>

#include "jobs/job.h"
#include "jobs/select.h"
#include "jobs/word.h"

/* A job that is failing is in one of the wheel's own states too. */
#define STATE_FAILING	(TICKWHEEL_JOB_PARKED + 1)

static const char *const state_names[] = {
	[TICKWHEEL_JOB_WAITING] = "waiting",
	[TICKWHEEL_JOB_DUE] = "due",
	[TICKWHEEL_JOB_RUNNING] = "running",
	[TICKWHEEL_JOB_PARKED] = "parked",
	[STATE_FAILING] = "failing",
};

unsigned int selection_state_bit(struct text word)
{
	for (size_t state = TICKWHEEL_JOB_WAITING; state < ARRAY_SIZE(state_names); state++)
		if (text_is_keyword(word, state_names[state]))
			return 1U << state;
	return 0;
}

const char *job_state_name(uint32_t state)
{
	return state_names[state];
}

bool job_is_failing(uint32_t flags)
{
	return (flags & TICKWHEEL_JOB_FAILED) &&
	       !(flags & (TICKWHEEL_JOB_NEWER | TICKWHEEL_JOB_BLOCKED));
}

struct selection selection_of(const struct options *options)
{
	struct selection selection = { .glob = options->match, .states = options->states };

	if (options->operand_count > 1 && (options->given & TAKES_SELECTION))
		usage_error(options->command, "unexpected '%s'; %s", options->operands[1],
			    options->match ? "quote the pattern, as in --match 'basket-*'" :
					     "give a name, or else --state or --all");
	if (options->operand_count > 1)
		selection.name = job_listed_name_operand(options);
	/* A ? must match the same characters in every verb, so that list previews the others. */
	setlocale(LC_CTYPE, "");
	return selection;
}

struct selection selection_require(const struct options *options)
{
	if (options->operand_count < 2 && !(options->given & TAKES_SELECTION))
		usage_error(options->command, "%s needs a NAME, or else --state, --match or --all",
			    options->command->name);
	return selection_of(options);
}

/* A pattern that has an escape in it was copied from a listing. */
static bool matches(const char *glob, const char *name)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	if (strstr(glob, "\\x"))
		return !fnmatch(glob, word_of_name(word, text_of(name)), FNM_NOESCAPE);
	return !fnmatch(glob, name, 0);
}

static bool is_selected(const struct selection *selection, const struct tickwheel_job *job)
{
	unsigned int states = 1U << job->state | job_is_failing(job->flags) << STATE_FAILING;

	return (!selection->states || (selection->states & states)) &&
	       (!selection->name || !strcmp(selection->name, job->name)) &&
	       (!selection->glob || matches(selection->glob, job->name));
}

bool job_has_older(const struct tickwheel_job *job)
{
	return job->flags & (TICKWHEEL_JOB_BLOCKED | TICKWHEEL_JOB_NEWER);
}

int list_whole_names(struct tickwheel *wheel, uint64_t *cursor, struct tickwheel_job *jobs)
{
	uint64_t start = *cursor;
	int room = LIST_BATCH, count;

	while ((count = tickwheel_job_list(wheel, cursor, jobs, room)) == room &&
	       job_has_older(&jobs[count - 1])) {
		*cursor = start;
		room = room == LIST_BATCH ? LIST_BATCH - 1 : LIST_BATCH;
	}
	return count;
}

int selection_walk(struct tickwheel *wheel, const struct selection *selection,
		   int (*fn)(const struct tickwheel_job *job, void *arg), void *arg)
{
	static struct tickwheel_job jobs[LIST_BATCH];
	struct tickwheel_job_info counts;
	uint64_t cursor = 0;
	/* Counting makes the wheel find its due jobs, so that the listed states are current. */
	int count, err = tickwheel_job_get_info(wheel, &counts);

	while (!err && (count = list_whole_names(wheel, &cursor, jobs))) {
		if (count < 0)
			return count;
		for (int i = 0; i < count && !err; i++)
			if (is_selected(selection, &jobs[i]))
				err = fn(&jobs[i], arg);
	}
	return err;
}
