// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "command.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "wheel/file.h"

struct entry {
	int64_t deadline_ns;	/* negative if it was before the wheel's clock began */
	size_t index;
};

/* The mode comes last, so that no other group has a moment's access. */
static void give_away(const char *name, int fd, const struct saved *saved)
{
	mode_t mode = saved->mode;

	if (fchown(fd, -1, saved->gid)) {
		complain("warning: cannot give %s to the group %u: %m", name, saved->gid);
		mode &= ~S_IRWXG;
	}
	if (fchmod(fd, mode))
		die(EXIT_FAILURE, "cannot set the mode of %s: %m", name);
	if (fchown(fd, saved->uid, -1))
		complain("warning: cannot give %s to the user %u: %m", name, saved->uid);
}

static struct tickwheel *open_wheel(const char *name, const struct saved *saved)
{
	struct tickwheel *wheel = file_open(name, O_RDWR | O_CREAT | O_EXCL,
					    saved->has_owner ? 0600 : FILE_MODE, &saved->config);

	if (!wheel)
		return file_open(name, O_RDWR | O_CREAT, FILE_MODE, NULL);
	if (saved->has_owner)
		give_away(name, tickwheel_fd(wheel), saved);
	return wheel;
}

static void set_clock(struct tickwheel *wheel, const struct saved *saved,
		      struct tickwheel_info *info)
{
	bool manual = saved->config.flags == TICKWHEEL_CLOCK_MANUAL;

	must(tickwheel_get_info(wheel, info), "look at the wheel");
	if (manual != !!(info->flags & TICKWHEEL_CLOCK_MANUAL))
		die(EXIT_FAILURE, "these jobs need a wheel on %s clock",
		    manual ? "the manual" : "a real");
	if (manual && saved->now_ns > info->now_ns) {
		must(tickwheel_advance(wheel, saved->now_ns, TICKWHEEL_ABSOLUTE), "set the clock");
		info->now_ns = saved->now_ns;
	}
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

/* Periods from before the clock began are counted here, which keeps the phase. */
static void set_period(struct tickwheel_put *put, const struct saved_job *job, int64_t next_ns)
{
	uint64_t missed = next_ns > 0 ? 0 : -(uint64_t)next_ns / job->interval_ns + 1;

	put->interval_ns = job->interval_ns;
	put->next_ns = next_ns + missed * job->interval_ns;
	put->count = MIN(job->count, UINT32_MAX) + missed;
}

static int put_job(struct tickwheel *wheel, const struct tickwheel_info *info,
		   const struct saved_job *job, int64_t deadline_ns)
{
	bool has_next = job->next.kind != WHEN_DELAY || job->next.ns;
	struct tickwheel_put put = {
		.name = job->bytes,
		.data = job->bytes + strlen(job->bytes) + 1,
		.data_size = job->data_size,
		.when_ns = MAX(deadline_ns, 0),
		.flags = TICKWHEEL_ABSOLUTE | TICKWHEEL_IF_NEW,
		.attempts = job->attempts,
	};
	struct tickwheel_job present;
	/* TICKWHEEL_IF_NEW alone would have a job that is running run once more. */
	int err = tickwheel_job_get(wheel, put.name, &present);

	if (err != -ENOENT)
		return err;
	if (job->interval_ns)
		set_period(&put, job, has_next ? time_of(&job->next, info) : deadline_ns);
	return tickwheel_job_put(wheel, &put);
}

static void run_restore(const struct options *options)
{
	const char *path = options->operands[1];
	struct tickwheel_info info;
	struct tickwheel *wheel;
	struct entry *entries;
	struct saved saved;

	saved_read(&saved, strcmp(path, "-") ? path : NULL);
	wheel = open_wheel(options->operands[0], &saved);
	set_clock(wheel, &saved, &info);
	entries = sort_jobs(&saved, &info);
	for (size_t i = 0; i < saved.count; i++) {
		const struct entry *entry = &entries[i];
		int err = put_job(wheel, &info, saved.jobs[entry->index], entry->deadline_ns);

		if (err >= 0)
			continue;
		complain("%s", file_strerror(wheel, -err));
		die(EXIT_FAILURE, "%zu of %zu jobs are restored; restoring again adds the rest", i,
		    saved.count);
	}
}

const struct command restore_command = {
	.name = "restore",
	.operands = " WHEEL FILE",
	.summary = "Put the jobs of a saved file in a wheel",
	.details = "FILE is from save, or a dump of pipe; - is standard input. A torn one is\n"
		   "refused. A missing wheel is made as it was. One that exists keeps its options,\n"
		   "its owner and every job that it has.\n"
		   WHEEL_HELP,
	.example = "tickwheel restore mail backup.jobs",
	.min_operands = 2,
	.max_operands = 2,
	.run = run_restore,
};
