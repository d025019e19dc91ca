// SPDX-License-Identifier: GPL-2.0
/* tickwheel restore: puts the jobs of a saved file in a wheel. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "command.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "wheel/file.h"
#include "wheel/module.h"

struct entry {
	int64_t deadline_ns;	/* negative if it was before the wheel's clock began */
	size_t index;
};

/*
 * The group comes before the mode, so that no other group has a moment's access. What we
 * may not give away stays the caller's alone.
 */
static void give_away(const char *name, int fd, const struct saved *saved)
{
	mode_t mode = saved->mode;

	if (fchown(fd, -1, saved->gid)) {
		complain("%s is not shared, as we cannot give it to the group %u: %m", name,
			 saved->gid);
		mode &= ~S_IRWXG;
	}
	if (fchmod(fd, mode))
		die(EXIT_FAILURE, "cannot set the mode of %s: %m", name);
	if (fchown(fd, saved->uid, -1))
		complain("%s stays yours, as we cannot give it to the user %u: %m", name,
			 saved->uid);
}

/* Only the manual clock has no dates, so any other clock can take the jobs of any other. */
static void check_clock(const struct saved *saved, unsigned int clock)
{
	bool manual = saved->config.flags == TICKWHEEL_CLOCK_MANUAL;

	if (manual != !!(clock & TICKWHEEL_CLOCK_MANUAL))
		die(EXIT_FAILURE, "these jobs need a wheel on %s clock",
		    manual ? "the manual" : "a real");
}

/* The jobs must come back even if the module's limits are stricter than they were. */
static struct tickwheel_config fit_to_module(struct tickwheel_config config)
{
	uint64_t most = module_parameter("max_timers");

	if (most)
		config.max_timers = MIN(config.max_timers, most);
	if (config.tick_ns)
		config.tick_ns = MAX(config.tick_ns, module_parameter("min_tick_ns"));
	return config;
}

/* Whoever owns a wheel can read its jobs, so they must not go to one that a stranger made. */
static void check_owner(const char *name, int fd, const struct saved *saved)
{
	struct stat st;

	if (saved->has_owner && !fstat(fd, &st) && st.st_uid && st.st_uid != geteuid() &&
	    st.st_uid != saved->uid)
		die(EXIT_FAILURE, "%s belongs to user %u, and these jobs to user %u; remove it, or "
		    "use chown", name, st.st_uid, saved->uid);
}

static struct tickwheel *open_wheel(const struct options *options, const struct saved *saved)
{
	struct tickwheel_config config = fit_to_module(saved->config);
	const char *name = options->operands[0];
	struct tickwheel *wheel;

	if (GIVEN(options, CLOCK))
		config.flags = options->config.flags;
	check_clock(saved, config.flags);
	wheel = file_open_as(name, O_RDWR | O_CREAT | O_EXCL,
			     saved->has_owner ? 0600 : tickwheel_default_mode(), config);
	if (!wheel) {
		wheel = file_open_wheel(options, name, O_RDWR | O_CREAT);
		check_owner(name, tickwheel_fd(wheel), saved);
	} else if (saved->has_owner) {
		give_away(name, tickwheel_fd(wheel), saved);
	}
	return wheel;
}

static void set_clock(struct tickwheel *wheel, const struct saved *saved,
		      struct tickwheel_info *info)
{
	must(tickwheel_get_info(wheel, info), "look at the wheel");
	check_clock(saved, info->flags & CLOCK_FLAGS);
	if (info->flags & TICKWHEEL_CLOCK_MANUAL && saved->now_ns > info->now_ns) {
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

static bool is_given(const struct when *when)
{
	return when->kind != WHEN_DELAY || when->ns;
}

/* Periods from before the clock began are counted here, which keeps the phase. */
static void set_period(struct tickwheel_job *to, const struct saved_job *job, int64_t next_ns)
{
	uint64_t missed = next_ns > 0 ? 0 : -(uint64_t)next_ns / job->interval_ns + 1;

	to->interval_ns = job->interval_ns;
	to->next_ns = next_ns + missed * job->interval_ns;
	to->count = MIN(job->count, UINT32_MAX) + missed;
}

static void convert_job(struct tickwheel_job *to, const struct saved_job *job, int64_t deadline_ns,
			const struct tickwheel_info *info)
{
	memset(to, 0, offsetof(struct tickwheel_job, name));
	strcpy(to->name, job->bytes);
	to->data_size = job->data_size;
	memcpy(to->data, job->bytes + strlen(job->bytes) + 1, job->data_size);
	to->deadline_ns = MAX(deadline_ns, 0);
	to->attempts = job->attempts;
	/* To the wheel, a time of 0 here would mean now. */
	if (is_given(&job->since))
		to->since_ns = MAX(time_of(&job->since, info), 1);
	if (job->interval_ns)
		set_period(to, job, is_given(&job->next) ? time_of(&job->next, info) : deadline_ns);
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
				     job->failure ? &failure : NULL, 0);
}

static void run_restore(const struct options *options)
{
	const char *path = options->operands[1];
	struct tickwheel_info info;
	struct tickwheel *wheel;
	struct entry *entries;
	struct saved saved;
	size_t kept = 0;

	saved_read(&saved, strcmp(path, "-") ? path : NULL);
	wheel = open_wheel(options, &saved);
	set_clock(wheel, &saved, &info);
	entries = sort_jobs(&saved, &info);
	for (size_t i = 0; i < saved.count; i++) {
		const struct entry *entry = &entries[i];
		int err = restore_name(wheel, &info, saved.jobs[entry->index], entry->deadline_ns);

		kept += err > 0;
		if (err >= 0)
			continue;
		complain("%s", file_strerror(wheel, -err));
		die(EXIT_FAILURE, "%zu of %zu jobs are restored; restoring again adds the rest", i,
		    saved.count);
	}
	if (kept)
		complain("%s already had %zu of the %zu names, and keeps its own jobs for those",
			 options->operands[0], kept, saved.count);
}

const struct command restore_command = {
	.name = "restore",
	.operands = " WHEEL FILE",
	.summary = "Put the jobs of a saved file in a wheel",
	.details = "FILE is from save, or a dump of pipe; - is standard input. A torn one is\n"
		   "refused. A missing wheel is made as it was. One that exists keeps its options,\n"
		   "its owner and every job that it has. --clock makes it on another clock.\n"
		   WHEEL_HELP,
	.example = "tickwheel restore mail backup.jobs",
	.takes = TAKES(CLOCK),
	.min_operands = 2,
	.max_operands = 2,
	.run = run_restore,
};
