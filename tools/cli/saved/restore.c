// SPDX-License-Identifier: GPL-2.0
/* Putting the jobs of a saved file in a wheel, and giving a wheel back to its owner. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "saved/saved.h"
#include "time/clock.h"
#include "util/fail.h"
#include "util/memory.h"

struct entry {
	int64_t deadline_ns;	/* negative if it was before the wheel's clock began */
	size_t index;
};

/*
 * The group comes before the mode, so that no other group has a moment's access. What we
 * may not give away stays the caller's alone.
 */
void saved_give_away(const char *name, int fd, uid_t uid, gid_t gid, mode_t mode)
{
	if (fchown(fd, -1, gid)) {
		complain("%s is not shared, as we cannot give it to the group %u: %m", name, gid);
		mode &= ~S_IRWXG;
	}
	if (fchmod(fd, mode))
		die(EXIT_FAILURE, "cannot set the mode of %s: %m", name);
	if (fchown(fd, uid, -1))
		complain("%s stays yours, as we cannot give it to the user %u: %m", name, uid);
}

bool saved_is_strangers(const struct saved *saved, int fd)
{
	struct stat st;

	return saved->has_owner && !fstat(fd, &st) && st.st_uid && st.st_uid != geteuid() &&
	       st.st_uid != saved->uid;
}

/*
 * Only the manual clock has no dates, so any other clock can take the jobs of any other.
 * But a schedule needs the real-time clock.
 */
bool saved_suits_clock(const struct saved *saved, unsigned int clock)
{
	if (saved->has_schedules && !(clock & (TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL)))
		return false;
	return (saved->config.flags == TICKWHEEL_CLOCK_MANUAL) ==
	       !!(clock & TICKWHEEL_CLOCK_MANUAL);
}

static int set_clock(struct tickwheel *wheel, const struct saved *saved,
		     struct tickwheel_info *info)
{
	int err = tickwheel_get_info(wheel, info);

	if (err)
		return err;
	if (!saved_suits_clock(saved, info->flags))
		return -EINVAL;
	if (!(info->flags & TICKWHEEL_CLOCK_MANUAL) || saved->now_ns <= info->now_ns)
		return 0;
	info->now_ns = saved->now_ns;
	return tickwheel_advance(wheel, saved->now_ns, TICKWHEEL_ABSOLUTE);
}

static int64_t time_of(const struct when *when, const struct tickwheel_info *info)
{
	if (when->kind == WHEN_DELAY)
		return MIN(info->now_ns + when->ns, TICKWHEEL_NEVER - 1);
	return when_on_clock(when, info->flags & CLOCK_FLAGS);
}

static int compare_entries(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	if (a->deadline_ns != b->deadline_ns)
		return a->deadline_ns < b->deadline_ns ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* Jobs from before the clock began all get its start, and keep their order by being put in it. */
static struct entry *sort_jobs(const struct saved *saved, const struct tickwheel_info *info)
{
	struct entry *entries = must_have(calloc(saved->count + 1, sizeof(*entries)));

	for (size_t i = 0; i < saved->count; i++)
		entries[i] = (struct entry){ time_of(&saved->jobs[i]->when, info), i };
	qsort(entries, saved->count, sizeof(*entries), compare_entries);
	return entries;
}

static bool is_given(const struct when *when)
{
	return when->kind != WHEN_DELAY || when->ns;
}

void saved_set_period(struct tickwheel_job *to, uint64_t interval_ns, uint64_t count,
		      int64_t next_ns)
{
	uint64_t missed = next_ns > 0 || !interval_ns ? 0 : -(uint64_t)next_ns / interval_ns + 1;

	to->interval_ns = interval_ns;
	to->next_ns = next_ns + missed * interval_ns;
	to->count = MIN(count, UINT32_MAX) + missed;
}

static void convert_job(struct tickwheel_job *to, const struct saved_job *job, int64_t deadline_ns,
			const struct tickwheel_info *info)
{
	memset(to, 0, offsetof(struct tickwheel_job, name));
	strcpy(to->name, job->bytes);
	to->data_size = job->data_size;
	memcpy(to->data, job->bytes + strlen(job->bytes) + 1, job->data_size);
	if (job->rule) {
		to->rule_size = strlen(job->rule);
		memcpy(to->data + job->data_size, job->rule, to->rule_size);
	}
	to->deadline_ns = MAX(deadline_ns, 0);
	to->attempts = job->attempts;
	/* To the wheel, a time of 0 here would mean now. */
	if (is_given(&job->since))
		to->since_ns = MAX(time_of(&job->since, info), 1);
	if (job->interval_ns || job->rule)
		saved_set_period(to, job->interval_ns, job->count,
				 is_given(&job->next) ? time_of(&job->next, info) : deadline_ns);
}

static int restore_name(struct tickwheel *wheel, const struct tickwheel_info *info,
			const struct saved_job *job, int64_t deadline_ns)
{
	struct tickwheel_job_failure failure = { 0 };
	static struct tickwheel_job jobs[2];

	convert_job(&jobs[0], job, deadline_ns, info);
	if (job->older)
		convert_job(&jobs[1], job->older, time_of(&job->older->when, info), info);
	if (job->failure) {
		failure.time_ns = MAX(time_of(&job->failure->when, info), 0);
		failure.cause = job->failure->cause;
		failure.flags = job->failure->flags;
		strcpy(failure.reason, job->failure->reason);
	}
	return tickwheel_job_restore(wheel, jobs, job->older ? 2 : 1,
				     job->failure ? &failure : NULL, TICKWHEEL_NO_SYNC);
}

/*
 * Jobs that were held back must not run merely because they have been restored. But a wheel that
 * has jobs of its own is in use, and an old backup must not stop it.
 */
static int pause_if_empty(struct tickwheel *wheel)
{
	struct tickwheel_job_info info;
	int err = tickwheel_job_get_info(wheel, &info);

	if (err || info.waiting || info.due || info.running || info.parked)
		return err;
	return tickwheel_job_pause(wheel, true, TICKWHEEL_NO_SYNC);
}

int saved_restore(const struct saved *saved, struct tickwheel *wheel,
		  struct saved_progress *progress)
{
	struct tickwheel_info info;
	struct entry *entries;
	int ret = set_clock(wheel, saved, &info);

	*progress = (struct saved_progress){ 0 };
	if (!ret && saved->paused)
		ret = pause_if_empty(wheel);
	if (ret < 0)
		return ret;
	entries = sort_jobs(saved, &info);
	for (; progress->done < saved->count; progress->done++) {
		const struct entry *entry = &entries[progress->done];

		ret = restore_name(wheel, &info, saved->jobs[entry->index], entry->deadline_ns);
		if (ret < 0)
			break;
		progress->kept += ret;
	}
	free(entries);
	return MIN(ret, 0);
}
