// SPDX-License-Identifier: MIT
/* The calls on jobs, in either backend. */
#include "handle.h"

/* Too long is all that the wheel needs to know of a longer one. */
static uint32_t name_size(const char *name)
{
	return name ? strnlen(name, TICKWHEEL_JOB_NAME_MAX + 1) : 0;
}

static int job_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	return tw->kind == &twl_jobs_kind ? twl_call(tw, request, arg) : -EOPNOTSUPP;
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
		.flags = put->flags,
		.attempts = put->attempts,
		.count = put->count,
		.next_ns = put->next_ns,
	};

	for (size_t i = 0; i < sizeof(put->reserved) / sizeof(*put->reserved); i++)
		arg.reserved |= put->reserved[i];
	if (put->data_size && !put->data)
		return -EFAULT;
	return job_call(tw, TICKWHEEL_IOC_JOB_PUT, &arg);
}

struct take_call {
	struct tickwheel *tw;
	struct tickwheel_job_take arg;
	uint64_t old_token;
};

static int try_take(void *context)
{
	struct take_call *call = context;

	return twl_call(call->tw, TICKWHEEL_IOC_JOB_TAKE, &call->arg);
}

/* The thread was cancelled. If that came just after the take, nobody would end the run. */
static void give_back(void *context)
{
	struct take_call *call = context;
	const struct tickwheel_job *job = (void *)(uintptr_t)call->arg.job;

	if (job->token != call->old_token)
		tickwheel_job_retry(call->tw, job, 0, 0);
}

static int take_in_kernel(struct take_call *call, int64_t timeout_ns)
{
	int ret;

	pthread_cleanup_push(give_back, call);
	ret = twl_wait_in_kernel(call->tw, TICKWHEEL_IOC_JOB_TAKE, &call->arg.wait, timeout_ns);
	pthread_cleanup_pop(false);
	return ret;
}

int tickwheel_job_take(struct tickwheel *tw, struct tickwheel_job *job, uint64_t lease_ns,
		       int64_t timeout_ns)
{
	struct take_call call = { tw, { .job = (uintptr_t)job, .lease_ns = lease_ns }, 0 };

	if (tw->kind != &twl_jobs_kind)
		return -EOPNOTSUPP;
	if (!job)
		return -EFAULT;
	if (!timeout_ns || tw->local)
		return twl_wait_for(tw, try_take, &call, timeout_ns);
	call.old_token = job->token;
	return take_in_kernel(&call, timeout_ns);
}

static int run_call(struct tickwheel *tw, unsigned long request, const struct tickwheel_job *job,
		    uint64_t ns, unsigned int flags)
{
	struct tickwheel_job_run run = { .token = job->token, .ns = ns, .flags = flags };

	return job_call(tw, request, &run);
}

int tickwheel_job_done(struct tickwheel *tw, const struct tickwheel_job *job)
{
	return run_call(tw, TICKWHEEL_IOC_JOB_DONE, job, 0, 0);
}

int tickwheel_job_retry(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t when_ns,
			unsigned int flags)
{
	return run_call(tw, TICKWHEEL_IOC_JOB_RETRY, job, when_ns, flags);
}

int tickwheel_job_renew(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t lease_ns)
{
	return run_call(tw, TICKWHEEL_IOC_JOB_RENEW, job, lease_ns, 0);
}

static int name_call(struct tickwheel *tw, unsigned long request, const char *name,
		     struct tickwheel_job *job)
{
	struct tickwheel_job_name arg = {
		.name = (uintptr_t)name,
		.job = (uintptr_t)job,
		.name_size = name_size(name),
	};

	return job_call(tw, request, &arg);
}

int tickwheel_job_cancel(struct tickwheel *tw, const char *name)
{
	return name_call(tw, TICKWHEEL_IOC_JOB_CANCEL, name, NULL);
}

int tickwheel_job_get(struct tickwheel *tw, const char *name, struct tickwheel_job *job)
{
	return job ? name_call(tw, TICKWHEEL_IOC_JOB_GET, name, job) : -EFAULT;
}

int tickwheel_job_list(struct tickwheel *tw, uint64_t *cursor, struct tickwheel_job *jobs,
		       size_t count)
{
	if (tw->kind != &twl_jobs_kind)
		return -EOPNOTSUPP;
	return jobs ? twl_list(tw, TICKWHEEL_IOC_JOB_LIST, cursor, jobs, count) : -EFAULT;
}

int tickwheel_job_get_info(struct tickwheel *tw, struct tickwheel_job_info *info)
{
	return info ? job_call(tw, TICKWHEEL_IOC_JOB_INFO, info) : -EFAULT;
}
