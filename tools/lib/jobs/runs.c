// SPDX-License-Identifier: MIT
/* Ending or renewing a run, and the policy by which failed jobs are retried. */
#include "jobs/jobs.h"

/* Doubling stops here, though a first back-off may be longer. */
#define LONGEST_DOUBLED_NS	(3600 * NSEC_PER_SEC)

/* Even with its random part, a back-off is then never taken for a time of another clock. */
#define LONGEST_BACKOFF_NS	(20 * 365 * 86400 * NSEC_PER_SEC)

int twl_job_call_on_run(struct tickwheel *tw, unsigned long request, void *arg)
{
	int ret = twl_job_call(tw, request, arg);

	return ret == -ESTALE && tw->origin ? twl_follow_end_run(tw, request, arg) : ret;
}

static int call_with_time(struct tickwheel *tw, unsigned long request,
			  const struct tickwheel_job *job, uint64_t ns, unsigned int flags)
{
	struct tickwheel_job_run run = { .token = job->token, .ns = ns, .flags = flags };

	return twl_job_call_on_run(tw, request, &run);
}

int tickwheel_job_done(struct tickwheel *tw, const struct tickwheel_job *job)
{
	return call_with_time(tw, TICKWHEEL_IOC_JOB_DONE, job, 0, 0);
}

int tickwheel_job_retry(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t when_ns,
			unsigned int flags)
{
	return call_with_time(tw, TICKWHEEL_IOC_JOB_RETRY, job, when_ns, flags);
}

int tickwheel_job_renew(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t lease_ns)
{
	return call_with_time(tw, TICKWHEEL_IOC_JOB_RENEW, job, lease_ns, 0);
}

int tickwheel_job_snooze(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t when_ns,
			 unsigned int flags)
{
	struct tickwheel_job_end end = {
		.token = job->token,
		.when_ns = when_ns,
		.flags = flags | TICKWHEEL_SNOOZE,
	};

	return twl_job_call_on_run(tw, TICKWHEEL_IOC_JOB_END, &end);
}

/* Returns how much of @reason is kept. A cut does not split a character of UTF-8. */
static uint32_t reason_size(const char *reason)
{
	uint32_t size = reason ? strnlen(reason, TICKWHEEL_JOB_REASON_MAX) : 0;

	while (size > TICKWHEEL_JOB_REASON_MAX - 3 && (reason[size] & 0xc0) == 0x80)
		size--;
	return size;
}

int tickwheel_job_retry_for(struct tickwheel *tw, const struct tickwheel_job *job,
			    const char *reason, uint64_t when_ns, unsigned int flags)
{
	struct tickwheel_job_end end = {
		.token = job->token,
		.when_ns = when_ns,
		.reason = (uintptr_t)reason,
		.reason_size = reason_size(reason),
		.flags = flags,
	};

	if (flags & TICKWHEEL_SNOOZE)
		return -EINVAL;
	return twl_job_call_on_run(tw, TICKWHEEL_IOC_JOB_END, &end);
}

/* Copy a policy, which may be NULL, and fill in its defaults. */
static int resolve_policy(struct tickwheel_policy *to, const struct tickwheel_policy *from)
{
	static const struct tickwheel_policy blank;

	*to = from ? *from : blank;
	to->backoff_ns = to->backoff_ns ?: TICKWHEEL_DEFAULT_BACKOFF_NS;
	to->max_attempts = to->max_attempts ?: TICKWHEEL_DEFAULT_ATTEMPTS;
	return memcmp(to->reserved, blank.reserved, sizeof(blank.reserved)) ? -EINVAL : 0;
}

/*
 * The random part keeps jobs that failed together from being retried together. No two runs
 * have the same token, and a wheel's tokens begin at random, so a hash of it will do.
 */
static uint64_t backoff(uint64_t first_ns, const struct tickwheel_job *job)
{
	uint64_t ns = first_ns < LONGEST_BACKOFF_NS ? first_ns : LONGEST_BACKOFF_NS;
	uint32_t random = (job->token >> 32) * 0x9e3779b97f4a7c15ULL >> 32;

	if (first_ns == TICKWHEEL_NO_BACKOFF)
		return 0;
	if (first_ns == TICKWHEEL_NEVER)
		return TICKWHEEL_NEVER;
	for (uint32_t attempt = 1; attempt < job->attempts && ns < LONGEST_DOUBLED_NS; attempt++)
		ns = 2 * ns < LONGEST_DOUBLED_NS ? 2 * ns : LONGEST_DOUBLED_NS;
	return ns + (uint64_t)(ns / 2 * (random / 0x1p32));
}

int tickwheel_job_fail(struct tickwheel *tw, const struct tickwheel_job *job, const char *reason,
		       const struct tickwheel_policy *policy, uint64_t *wait_ns)
{
	struct tickwheel_policy known;
	uint64_t ns = TICKWHEEL_NEVER;
	int ret = resolve_policy(&known, policy);

	if (ret)
		return ret;
	if (job->attempts < known.max_attempts || known.max_attempts == UINT32_MAX)
		ns = backoff(known.backoff_ns, job);
	ret = tickwheel_job_retry_for(tw, job, reason, ns, 0);
	if (wait_ns)
		*wait_ns = ret == TICKWHEEL_END_WAITS ? ns : TICKWHEEL_NEVER;
	return ret;
}

/* The take was no failure, so this is a snooze, and the job keeps the failure that it had. */
int tickwheel_job_park_if_spent(struct tickwheel *tw, const struct tickwheel_job *job,
				const struct tickwheel_policy *policy)
{
	struct tickwheel_policy known;
	int err = resolve_policy(&known, policy);

	if (err || job->attempts <= known.max_attempts)
		return err;
	return tickwheel_job_snooze(tw, job, TICKWHEEL_NEVER, 0);
}
