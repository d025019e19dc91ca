// SPDX-License-Identifier: GPL-2.0
/* Writing a wheel in the format of "tickwheel save". */
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/param.h>

#include "jobs/print.h"
#include "jobs/select.h"
#include "jobs/word.h"
#include "saved/saved.h"
#include "time/clock.h"

static void write_name(FILE *file, const char *key, const char *name)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	if (name && strlen(name) <= TICKWHEEL_JOB_NAME_MAX)
		fprintf(file, " %s=%s", key, word_of_name(word, text_of(name)));
}

static void write_wheel(FILE *file, const struct tickwheel_info *info, const struct stat *st,
			unsigned int clock)
{
	const struct passwd *user = getpwuid(st->st_uid);
	const struct group *group = getgrgid(st->st_gid);

	fprintf(file, "wheel clock=%s tick=%s slots=%u levels=%u max-timers=%" PRIu64
		" mode=%03o uid=%u gid=%u", clock_name(clock), duration_exact(info->tick_ns).text,
		info->slots, info->levels, (uint64_t)info->max_timers, st->st_mode & 0777,
		st->st_uid, st->st_gid);
	write_name(file, "user", user ? user->pw_name : NULL);
	write_name(file, "group", group ? group->gr_name : NULL);
	if (clock == TICKWHEEL_CLOCK_MANUAL)
		fprintf(file, " now=%s", duration_seconds(info->now_ns).text);
}

struct writer {
	FILE *file;
	struct tickwheel *wheel;
	unsigned int clock;
};

static void write_time(const struct writer *writer, const char *key, uint64_t ns)
{
	fprintf(writer->file, " %s=%s", key, when_exact(ns, writer->clock).text);
}

/* A run is saved as due. It has not failed, so it gets its attempt back. */
static uint32_t failures_of(const struct tickwheel_job *job)
{
	return job->attempts - (job->state == TICKWHEEL_JOB_RUNNING);
}

static bool repeats(const struct tickwheel_job *job)
{
	return job->interval_ns || job->rule_size;
}

static void write_job(const struct writer *writer, const struct tickwheel_job *job, bool older)
{
	struct text data = { (const char *)job->data, job->data_size };
	char word[WORD_SIZE(SAVED_CHUNK)];
	FILE *file = writer->file;

	fprintf(file, "job %s", word_of_name(word, text_of(job->name)));
	write_time(writer, "when", job->deadline_ns);
	if (failures_of(job))
		fprintf(file, " attempts=%u", failures_of(job));
	if (repeats(job) && !older) {
		if (job->rule_size)
			write_name(file, "schedule", tickwheel_job_schedule(job));
		else
			fprintf(file, " every=%s", duration_exact(job->interval_ns).text);
		fprintf(file, " count=%" PRIu64, (uint64_t)job->count);
		if (job->next_ns)
			write_time(writer, "next", job->next_ns);
	}
	if (older)
		fputs(" older", file);
	else if (job->since_ns && job->state != TICKWHEEL_JOB_PARKED)
		write_time(writer, "since", job->since_ns);
	if (data.len)
		fprintf(file, " size=%zu", data.len);
	fputc('\n', file);
	while (data.len) {
		struct text chunk = { data.at, MIN(data.len, SAVED_CHUNK) };

		fprintf(file, "data %s\n", word_of_data(word, chunk));
		text_skip(&data, chunk.len);
	}
}

static void write_failure(const struct writer *writer, const char *name)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_REASON_MAX)];
	struct tickwheel_job_failure failure;

	if (tickwheel_job_get_failure(writer->wheel, name, &failure) <= 0)
		return;
	fprintf(writer->file, "failed %s", word_of_name(word, text_of(name)));
	write_time(writer, "when", failure.time_ns);
	fprintf(writer->file, " cause=%s%s", job_cause_name(failure.cause),
		failure.flags & TICKWHEEL_JOB_LOST_TOGETHER ? " together" : "");
	if (failure.cause == TICKWHEEL_CAUSE_ASKED)
		fprintf(writer->file, " reason=%s", word_of_data(word, text_of(failure.reason)));
	fputc('\n', writer->file);
}

/* Writes all that one name holds. @older may be NULL. */
static void write_entry(const struct writer *writer, struct tickwheel_job *newest,
			const struct tickwheel_job *older)
{
	if (older && repeats(older) && repeats(newest) && !(older->flags & TICKWHEEL_JOB_OLDER)) {
		/* A periodic run joins its own next period, as it would after a snooze. */
		newest->deadline_ns = MIN(newest->deadline_ns, older->deadline_ns);
		newest->attempts = failures_of(older);
		newest->count += older->count;
		older = NULL;
	}
	write_job(writer, newest, false);
	if (older)
		write_job(writer, older, true);
	if (newest->flags & TICKWHEEL_JOB_FAILED)
		write_failure(writer, newest->name);
}

static void write_batch(const struct writer *writer, struct tickwheel_job *jobs, int count)
{
	for (int i = 0; i < count; i++) {
		struct tickwheel_job *job = &jobs[i], *older = NULL;

		if (job_has_older(job) && i + 1 < count && !strcmp(job->name, jobs[i + 1].name))
			older = &jobs[++i];
		if (older && older->flags & TICKWHEEL_JOB_CANCELLED)
			older = NULL;
		if (!(job->flags & TICKWHEEL_JOB_CANCELLED))
			write_entry(writer, job, older);
	}
}

int saved_write(FILE *file, struct tickwheel *wheel, const struct stat *st, unsigned int clock)
{
	static struct tickwheel_job jobs[LIST_BATCH];
	struct writer writer = { .file = file, .wheel = wheel };
	struct tickwheel_job_info counts;
	struct tickwheel_info info;
	uint64_t cursor = 0;
	int count = tickwheel_get_info(wheel, &info) ?: tickwheel_job_get_info(wheel, &counts);

	if (count < 0)
		return count;
	writer.clock = info.flags & CLOCK_FLAGS;
	fprintf(file, SAVED_FIRST_LINE "%d\n", SAVED_VERSION);
	write_wheel(file, &info, st, clock);
	fputs(counts.paused ? " paused\n" : "\n", file);
	while ((count = list_whole_names(wheel, &cursor, jobs)) > 0)
		write_batch(&writer, jobs, count);
	if (count < 0)
		return count;
	fputs(SAVED_LAST_LINE "\n", file);
	return 0;
}
