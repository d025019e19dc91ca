// SPDX-License-Identifier: GPL-2.0
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/param.h>

#include "jobs/word.h"
#include "saved/saved.h"
#include "time/clock.h"

#define BATCH	64

static void write_name(FILE *file, const char *key, const char *name)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	if (name && strlen(name) <= TICKWHEEL_JOB_NAME_MAX)
		fprintf(file, " %s=%s", key, word_of_name(word, text_of(name)));
}

static void write_wheel(FILE *file, const struct tickwheel_info *info, const struct stat *st)
{
	const struct passwd *user = getpwuid(st->st_uid);
	const struct group *group = getgrgid(st->st_gid);
	unsigned int clock = info->flags & CLOCK_FLAGS;

	fprintf(file, "wheel clock=%s tick=%s slots=%u levels=%u max-timers=%" PRIu64
		" mode=%03o uid=%u gid=%u", clock_name(clock), duration_exact(info->tick_ns).text,
		info->slots, info->levels, (uint64_t)info->max_timers, st->st_mode & 0777,
		st->st_uid, st->st_gid);
	write_name(file, "user", user ? user->pw_name : NULL);
	write_name(file, "group", group ? group->gr_name : NULL);
	if (clock == TICKWHEEL_CLOCK_MANUAL)
		fprintf(file, " now=%s", duration_seconds(info->now_ns).text);
	fputc('\n', file);
}

static void write_job(FILE *file, const struct tickwheel_job *job, unsigned int clock)
{
	struct text data = { (const char *)job->data, job->data_size };
	char word[WORD_SIZE(SAVED_CHUNK)];

	fprintf(file, "job %s when=%s", word_of_name(word, text_of(job->name)),
		when_exact(job->deadline_ns, clock).text);
	if (job->attempts)
		fprintf(file, " attempts=%u", job->attempts);
	if (job->interval_ns)
		fprintf(file, " every=%s count=%" PRIu64, duration_exact(job->interval_ns).text,
			(uint64_t)job->count);
	if (job->interval_ns && job->next_ns)
		fprintf(file, " next=%s", when_exact(job->next_ns, clock).text);
	fputc('\n', file);
	while (data.len) {
		struct text chunk = { data.at, MIN(data.len, SAVED_CHUNK) };

		fprintf(file, "data %s\n", word_of_data(word, chunk));
		text_skip(&data, chunk.len);
	}
}

/* As the wheel would if the run's taker died now. */
static void join_run(struct tickwheel_job *waiting, const struct tickwheel_job *run)
{
	waiting->deadline_ns = MIN(waiting->deadline_ns, run->deadline_ns);
	waiting->attempts = run->attempts;
	if (run->interval_ns)
		waiting->count += run->count;
}

/* A job whose name has a run is @held back, since the run may be listed next. */
static void write_listed(FILE *file, const struct tickwheel_job *job, struct tickwheel_job *held,
			 unsigned int clock)
{
	bool skip = job->flags & TICKWHEEL_JOB_CANCELLED;

	if (held->name[0]) {
		if (!skip && job->state == TICKWHEEL_JOB_RUNNING &&
		    !strcmp(job->name, held->name)) {
			join_run(held, job);
			skip = true;
		}
		write_job(file, held, clock);
		held->name[0] = '\0';
	}
	if (job->flags & TICKWHEEL_JOB_BLOCKED)
		*held = *job;
	else if (!skip)
		write_job(file, job, clock);
}

int saved_write(FILE *file, struct tickwheel *wheel, const struct stat *st)
{
	static struct tickwheel_job jobs[BATCH];
	struct tickwheel_job held = { 0 };
	struct tickwheel_info info;
	uint64_t cursor = 0;
	int count = tickwheel_get_info(wheel, &info);

	if (count < 0)
		return count;
	fputs(SAVED_FIRST_LINE SAVED_VERSION "\n", file);
	write_wheel(file, &info, st);
	while ((count = tickwheel_job_list(wheel, &cursor, jobs, BATCH)) > 0)
		for (int i = 0; i < count; i++)
			write_listed(file, &jobs[i], &held, info.flags & CLOCK_FLAGS);
	if (count < 0)
		return count;
	if (held.name[0])
		write_job(file, &held, info.flags & CLOCK_FLAGS);
	fputs(SAVED_LAST_LINE "\n", file);
	return 0;
}
