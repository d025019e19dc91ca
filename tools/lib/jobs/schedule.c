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

/* No update of tzdata moves a time further than this. */
#define MAX_SHIFT_NS	(26 * 3600 * (uint64_t)NSEC_PER_SEC)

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

/* Finds the schedule's time that is nearest to @wanted. They differ only if tzdata has changed. */
static int find_nearest(const char *text, uint64_t wanted, uint64_t *nearest, char *why)
{
	uint64_t at = wanted - !!wanted, reach;
	int err = twl_schedule_times(text, at, at, nearest, NULL, why);

	if (err || *nearest == wanted)
		return err;
	reach = *nearest - wanted < MAX_SHIFT_NS ? *nearest - wanted : MAX_SHIFT_NS;
	at = at > reach ? at - reach : 0;
	for (;;) {
		err = twl_schedule_times(text, at, at, &at, NULL, why);
		if (err || at >= wanted)
			return err;
		*nearest = at;
	}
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
	/* A move takes a time along in the job's count, and leaves next_ns just after that time. */
	bool was_moved = job->next_ns % NSEC_PER_SEC == 1;
	uint64_t nearest, from, next, count;
	int err = find_nearest(text, job->next_ns - was_moved, &nearest, why);

	if (err)
		return err;
	/* That time may still lie ahead, and none before it is due. */
	from = was_moved ? nearest : nearest - 1;
	err = twl_schedule_times(text, from, now > from ? now : from, &next, &count, why);
	if (err)
		return err;
	plan->next_ns = next;
	plan->count = job->count + count ?: !is_on_time;
	return 0;
}

static bool is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EAGAIN ||
	       err == -EINTR;
}

/* Gives the job back, since we cannot tell when it is next due. */
static void give_up(struct tickwheel *tw, const struct tickwheel_job *job, int err, const char *why)
{
	char reason[TICKWHEEL_WHY_SIZE + 64];

	if (is_shortage(err)) {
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
