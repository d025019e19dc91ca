// SPDX-License-Identifier: MIT
/* Putting, changing and looking at jobs, in either backend. */
#include <stdio.h>
#include <sys/random.h>

#include "jobs/jobs.h"

/* Of a name that is too long, the wheel needs to know only that. */
static uint32_t name_size(const char *name)
{
	return name ? strnlen(name, TICKWHEEL_JOB_NAME_MAX + 1) : 0;
}

/* Returns the flags of a call that may wait for the disk, with the handle's own. */
static unsigned int sync_flags(const struct tickwheel *tw, unsigned int flags)
{
	return flags | (tw->flags & TICKWHEEL_NO_SYNC);
}

static noinline int put_schedule(struct tickwheel *tw, const struct tickwheel_put *put,
				 struct tickwheel_job_put *arg)
{
	char room[TICKWHEEL_JOB_DATA_MAX];

	return twl_schedule_put(tw, put, arg, room) ?:
	       twl_job_call_following(tw, TICKWHEEL_IOC_JOB_PUT, arg, TWL_TO_PUT);
}

int tickwheel_job_put(struct tickwheel *tw, const struct tickwheel_put *put)
{
	struct tickwheel_job_put arg = {
		.name = (uintptr_t)put->name,
		.data = (uintptr_t)put->data,
		.name_size = name_size(put->name),
		.data_size = put->data_size < UINT32_MAX ? put->data_size : UINT32_MAX,
		.when_ns = put->when_ns,
		.interval_ns = put->interval_ns,
		.max_delay_ns = put->max_delay_ns,
		.flags = sync_flags(tw, put->flags),
		.attempts = put->attempts,
		.count = put->count,
		.next_ns = put->next_ns,
	};

	for (size_t i = 0; i < sizeof(put->reserved) / sizeof(*put->reserved); i++)
		arg.reserved |= !!put->reserved[i];
	if (put->data_size && !put->data)
		return -EFAULT;
	if (put->schedule || put->zone)
		return put->schedule ? put_schedule(tw, put, &arg) : -EINVAL;
	return twl_job_call_following(tw, TICKWHEEL_IOC_JOB_PUT, &arg, TWL_TO_PUT);
}

/* With 128 random bits, no two names are ever the same, on any machine or after any restore. */
int tickwheel_job_add(struct tickwheel *tw, const struct tickwheel_put *put,
		      char name[TICKWHEEL_ADDED_NAME_SIZE])
{
	struct tickwheel_put named = *put;
	unsigned long long bits[2];

	if (put->name)
		return -EINVAL;
	if (getentropy(bits, sizeof(bits)))
		return -errno;
	snprintf(name, TICKWHEEL_ADDED_NAME_SIZE, "%016llx%016llx", bits[0], bits[1]);
	named.name = name;
	return tickwheel_job_put(tw, &named);
}

static struct tickwheel_job_put put_of_saved(const struct tickwheel_job *job)
{
	return (struct tickwheel_job_put) {
		.name = (uintptr_t)job->name,
		.data = (uintptr_t)job->data,
		.name_size = name_size(job->name),
		.data_size = job->data_size,
		.when_ns = job->deadline_ns,
		.interval_ns = job->interval_ns,
		.flags = TICKWHEEL_ABSOLUTE,
		/* A run counts itself, but this one has not failed. */
		.attempts = job->attempts - (job->state == TICKWHEEL_JOB_RUNNING && job->attempts),
		.count = job->count,
		.next_ns = job->next_ns,
		.rule_size = job->rule_size,
	};
}

int tickwheel_job_restore(struct tickwheel *tw, const struct tickwheel_job *jobs, size_t count,
			  const struct tickwheel_job_failure *failure, unsigned int flags)
{
	struct tickwheel_job_put puts[2];
	struct tickwheel_job_restore arg = {
		.jobs = (uintptr_t)puts,
		.failure = (uintptr_t)failure,
		.count = count,
		.flags = sync_flags(tw, flags),
	};

	if (!count || count > 2)
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		puts[i] = put_of_saved(&jobs[i]);
	arg.since_ns = jobs[0].since_ns;
	return twl_job_call_following(tw, TICKWHEEL_IOC_JOB_RESTORE, &arg, TWL_TO_PUT);
}

static struct tickwheel_job_name name_argument(const char *name, void *result)
{
	return (struct tickwheel_job_name) {
		.name = (uintptr_t)name,
		.job = (uintptr_t)result,
		.name_size = name_size(name),
	};
}

int tickwheel_job_cancel_with(struct tickwheel *tw, const char *name, unsigned int flags)
{
	struct tickwheel_job_name arg = name_argument(name, NULL);

	arg.flags = sync_flags(tw, flags);
	return twl_job_call_following(tw, TICKWHEEL_IOC_JOB_CANCEL, &arg, TWL_TO_FIND);
}

int tickwheel_job_cancel(struct tickwheel *tw, const char *name)
{
	return tickwheel_job_cancel_with(tw, name, 0);
}

int tickwheel_job_cancel_listed(struct tickwheel *tw, const struct tickwheel_job *job,
				unsigned int flags)
{
	struct tickwheel_job_name arg = name_argument(job->name, NULL);

	arg.flags = sync_flags(tw, flags | TICKWHEEL_IF_SAME);
	arg.stamp = job->stamp;
	return twl_job_call_following(tw, TICKWHEEL_IOC_JOB_CANCEL, &arg, TWL_TO_FIND);
}

static int edit(struct tickwheel *tw, unsigned long request, const char *name, uint64_t when_ns,
		unsigned int flags, uint32_t stamp)
{
	struct tickwheel_job_move arg = {
		.name = (uintptr_t)name,
		.when_ns = when_ns,
		.name_size = name_size(name),
		.flags = sync_flags(tw, flags),
		.stamp = stamp,
	};

	return twl_job_call_following(tw, request, &arg, TWL_TO_FIND);
}

int tickwheel_job_move(struct tickwheel *tw, const char *name, uint64_t when_ns,
		       unsigned int flags)
{
	return edit(tw, TICKWHEEL_IOC_JOB_MOVE, name, when_ns, flags, 0);
}

int tickwheel_job_rerun(struct tickwheel *tw, const char *name, uint64_t when_ns,
			unsigned int flags)
{
	return edit(tw, TICKWHEEL_IOC_JOB_RERUN, name, when_ns, flags, 0);
}

int tickwheel_job_rerun_listed(struct tickwheel *tw, const struct tickwheel_job *job,
			       uint64_t when_ns, unsigned int flags)
{
	return edit(tw, TICKWHEEL_IOC_JOB_RERUN, job->name, when_ns, flags | TICKWHEEL_IF_SAME,
		    job->stamp);
}

int tickwheel_job_pause(struct tickwheel *tw, int paused, unsigned int flags)
{
	struct tickwheel_job_pause arg = { .paused = !!paused, .flags = sync_flags(tw, flags) };

	return twl_job_call_following(tw, TICKWHEEL_IOC_JOB_PAUSE, &arg, TWL_TO_PUT);
}

static int check_showing(const struct tickwheel *tw, const void *result)
{
	if (tw->kind != &twl_jobs_kind)
		return -EOPNOTSUPP;
	return result ? 0 : -EFAULT;
}

/* A removed wheel still answers, so a handle that follows its path must check first. */
static int prepare_to_show(struct tickwheel *tw, const void *result)
{
	int err = check_showing(tw, result);

	return !err && tw->origin ? twl_follow(tw, TWL_TO_FIND) : err;
}

int tickwheel_job_get(struct tickwheel *tw, const char *name, struct tickwheel_job *job)
{
	struct tickwheel_job_name arg = name_argument(name, job);

	return prepare_to_show(tw, job) ?: twl_call(tw, TICKWHEEL_IOC_JOB_GET, &arg);
}

int tickwheel_job_get_failure(struct tickwheel *tw, const char *name,
			      struct tickwheel_job_failure *failure)
{
	struct tickwheel_job_name arg = name_argument(name, failure);

	return prepare_to_show(tw, failure) ?: twl_call(tw, TICKWHEEL_IOC_JOB_FAILURE, &arg);
}

int tickwheel_job_list(struct tickwheel *tw, uint64_t *cursor, struct tickwheel_job *jobs,
		       size_t count)
{
	/* A cursor means nothing on another wheel, so only a new listing follows the path. */
	int ret = cursor && *cursor ? check_showing(tw, jobs) : prepare_to_show(tw, jobs);

	if (ret)
		return ret == -ENOENT ? 0 : ret;
	ret = twl_list(tw, TICKWHEEL_IOC_JOB_LIST, cursor, jobs, count);
	return ret == -EIDRM && tw->origin ? 0 : ret;
}

int tickwheel_job_get_info(struct tickwheel *tw, struct tickwheel_job_info *info)
{
	int err = prepare_to_show(tw, info);

	if (err != -ENOENT)
		return err ?: twl_call(tw, TICKWHEEL_IOC_JOB_INFO, info);
	memset(info, 0, sizeof(*info));
	return 0;
}

int tickwheel_job_sync(struct tickwheel *tw)
{
	if (tw->kind != &twl_jobs_kind)
		return -EOPNOTSUPP;
	return tw->backend->sync ? tw->backend->sync(tw) : 0;
}

int tickwheel_job_get_journal(struct tickwheel *tw, struct tickwheel_journal_info *info)
{
	return check_showing(tw, info) ?: twl_call(tw, TICKWHEEL_IOC_JOURNAL_INFO, info);
}
