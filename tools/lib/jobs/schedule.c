// SPDX-License-Identifier: MIT
/*
 * Jobs on a schedule. The wheel keeps the rule as text and knows no zones, so the times are worked
 * out here: the first when the job is put, and each next one when a run begins.
 */
#include <stdio.h>

#include "calendar/calendar.h"
#include "jobs/jobs.h"

/* A worker that cannot read a zone just now leaves the job to others, or tries again this late. */
#define SHORTAGE_NS	NSEC_PER_SEC

/* Completes @arg, whose data then lies in @room, with the rule after it. */
int twl_schedule_put(struct tickwheel *tw, const struct tickwheel_put *put,
		     struct tickwheel_job_put *arg, char room[TICKWHEEL_JOB_DATA_MAX])
{
	char text[TWL_SCHEDULE_SIZE];
	uint64_t now, first;
	int err;

	if (put->when_ns || put->interval_ns || put->max_delay_ns || put->count || put->next_ns ||
	    (put->flags & (TICKWHEEL_ABSOLUTE | TICKWHEEL_ANY_DAY)))
		return -EINVAL;
	if (put->data_size > TICKWHEEL_SCHEDULE_DATA_MAX)
		return -EMSGSIZE;
	now = tickwheel_now(tw);
	err = twl_schedule_text(put->schedule, put->zone, text, NULL) ?:
	      twl_schedule_times(text, now, now, &first, NULL, NULL);
	if (err)
		return err;

	if (put->data_size)
		memcpy(room, put->data, put->data_size);
	strcpy(room + put->data_size, text);
	arg->data = (uintptr_t)room;
	arg->rule_size = strlen(text);
	arg->when_ns = first;
	arg->flags |= TICKWHEEL_ABSOLUTE;
	return 0;
}

/*
 * Works out the run's count and the next time, as of @now. A count of 0 means that the job is not
 * due after all, because tzdata has put its time later since that was worked out.
 */
static int work_out(const struct tickwheel_job *job, uint64_t now,
		    struct tickwheel_job_plan *plan, char *why)
{
	const char *text = tickwheel_job_schedule(job);
	bool is_on_time = !job->count && job->deadline_ns == job->next_ns;
	uint64_t from = job->next_ns - !!job->next_ns, next, count;
	int err = twl_schedule_times(text, from, from, &next, NULL, why);

	/*
	 * If tzdata has changed, the rule may no longer have the time that the job waited for. Then
	 * the search begins as far before it as the next one lies after it, but not before 1970. So
	 * it finds the nearest time on either side.
	 */
	if (!err && is_on_time && next - job->next_ns < from)
		from -= next - job->next_ns;
	/* A job that was moved has taken its next time along, though that may still lie ahead. */
	if (now < from)
		now = from;
	err = err ?: twl_schedule_times(text, from, now, &next, &count, why);
	if (err)
		return err;
	plan->next_ns = next;
	plan->count = job->count + count ?: !is_on_time;
	return 0;
}

static bool is_lasting(int err)
{
	return err == -EINVAL || err == -ENOENT || err == -EBADMSG || err == -ERANGE ||
	       err == -EACCES;
}

/* Gives the job back, since we cannot tell when it is next due. */
static void give_up(struct tickwheel *tw, const struct tickwheel_job *job, int err, const char *why)
{
	char reason[TICKWHEEL_WHY_SIZE + 64];

	if (!is_lasting(err)) {
		tickwheel_job_snooze(tw, job, SHORTAGE_NS, 0);
		return;
	}
	snprintf(reason, sizeof(reason), "the next time cannot be worked out: %s", why);
	tickwheel_job_retry_for(tw, job, reason, TICKWHEEL_NEVER, 0);
}

/* Tells the wheel the next time of a job that was just taken. Returns true if it is to run now. */
bool twl_schedule_begin_run(struct tickwheel *tw, struct tickwheel_job *job)
{
	struct tickwheel_job_plan plan = { .token = job->token };
	/* A job that is due has reached its deadline, even if the date has stepped back since. */
	uint64_t now = job->since_ns > job->deadline_ns ? job->since_ns : job->deadline_ns;
	char why[TICKWHEEL_WHY_SIZE];
	int state = twl_cancel_off(), err = work_out(job, now, &plan, why);

	if (err) {
		give_up(tw, job, err, why);
	} else {
		err = twl_job_call_on_run(tw, TICKWHEEL_IOC_JOB_PLAN, &plan);
		if (err || !plan.count)
			tickwheel_job_snooze(tw, job, err ? job->deadline_ns : plan.next_ns,
					     TICKWHEEL_ABSOLUTE);
	}
	twl_cancel_restore(state);
	job->count = plan.count;
	job->next_ns = plan.next_ns;
	return !err && plan.count;
}
