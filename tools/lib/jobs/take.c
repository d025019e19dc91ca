// SPDX-License-Identifier: MIT
/* Taking a job, and waiting for one. */
#include "jobs/jobs.h"
#include "served/served.h"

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
		tickwheel_job_snooze(call->tw, job, job->deadline_ns, TICKWHEEL_ABSOLUTE);
}

static int take_cancellably(struct take_call *call, int64_t timeout_ns)
{
	int ret;

	call->old_token = ((struct tickwheel_job *)(uintptr_t)call->arg.job)->token;
	pthread_cleanup_push(give_back, call);
	if (call->tw->served)
		ret = twl_served_take(call->tw, &call->arg, timeout_ns);
	else
		ret = twl_wait_in_kernel(call->tw, TICKWHEEL_IOC_JOB_TAKE, &call->arg.wait,
					 timeout_ns);
	pthread_cleanup_pop(false);
	return ret;
}

static int take(struct take_call *call, int64_t timeout_ns)
{
	if (!timeout_ns || call->tw->local)
		return twl_wait_for(call->tw, try_take, call, timeout_ns);
	return take_cancellably(call, timeout_ns);
}

/* Returns what is left of a timeout. A negative one stays so. */
static int64_t time_left(int64_t timeout_ns, uint64_t began_ns)
{
	int64_t left = timeout_ns;

	if (timeout_ns > 0)
		left -= twl_clock_read(CLOCK_MONOTONIC) - began_ns;
	return timeout_ns > 0 && left < 0 ? 0 : left;
}

/* The wheel was removed. Wait for its path to come back, and take from the wheel there. */
static int take_following(struct take_call *call, int64_t timeout_ns, uint64_t began_ns)
{
	int ret;

	do {
		int64_t left = time_left(timeout_ns, began_ns);

		ret = twl_follow(call->tw, TWL_TO_TAKE);
		if (!ret) {
			call->arg.wait = (struct tickwheel_wait) {};
			ret = take(call, left);
			continue;
		}
		if (ret != -ENOENT || !timeout_ns)
			return ret;
		if (!left)
			return 0;
		if (left < 0 || left > TICKWHEEL_FOLLOW_NS)
			left = TICKWHEEL_FOLLOW_NS;
		ret = twl_sleep_on(call->tw, -1, left) ?: -EIDRM;
	} while (ret == -EIDRM);
	return ret;
}

int tickwheel_job_take(struct tickwheel *tw, struct tickwheel_job *job, uint64_t lease_ns,
		       int64_t timeout_ns)
{
	struct take_call call = {
		.tw = tw,
		.arg.job = (uintptr_t)job,
		.arg.lease_ns = lease_ns,
		.arg.flags = tw->flags & TICKWHEEL_UNTIL_CLOSE,
	};
	uint64_t began_ns = timeout_ns > 0 ? twl_clock_read(CLOCK_MONOTONIC) : 0;
	int64_t left = timeout_ns;
	int ret;

	if (tw->kind != &twl_jobs_kind)
		return -EOPNOTSUPP;
	if (!job)
		return -EFAULT;
	if (tw->origin)
		__atomic_store_n(&twl_jobs_of(tw)->is_worker, true, __ATOMIC_RELAXED);
	for (;; left = time_left(timeout_ns, began_ns)) {
		call.arg.wait = (struct tickwheel_wait) {};
		ret = take(&call, left);
		if (ret == -EIDRM && tw->origin)
			ret = take_following(&call, timeout_ns, began_ns);
		if (ret <= 0 || likely(!job->rule_size) || twl_schedule_begin_run(tw, job))
			return ret;
	}
}
