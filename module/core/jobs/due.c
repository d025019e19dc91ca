// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The due jobs, as a binary heap from place 1 to wheel->due. A list would not do:
 * a job can be put, or come out from behind a run, with a deadline long past.
 */
#include "jobs.h"

static inline bool tw_due_before(const struct tw_name *a, const struct tw_name *b)
{
	if (a->waiting.deadline != b->waiting.deadline)
		return a->waiting.deadline < b->waiting.deadline;
	return a->order < b->order;
}

static inline void tw_due_place(struct tw_jobs *jobs, u32 place, u32 index)
{
	tw_job_at(jobs, place)->heap = index;
	tw_job_at(jobs, index)->place = place;
}

static void tw_due_rise(struct tw_jobs *jobs, u32 place, u32 index)
{
	const struct tw_name *name = tw_job_at(jobs, index);

	for (; place > 1; place /= 2) {
		u32 parent = tw_job_at(jobs, place / 2)->heap;

		if (!tw_due_before(name, tw_job_at(jobs, parent)))
			break;
		tw_due_place(jobs, place, parent);
	}
	tw_due_place(jobs, place, index);
}

void tw_due_add(struct tw_jobs *jobs, u32 index)
{
	struct tw_wheel *wheel = &jobs->wheel;

	tw_trace(expire, wheel->label, index, tw_job_at(jobs, index)->waiting.deadline, wheel->now);
	tw_due_rise(jobs, ++wheel->due, index);
}

/* The last job most likely belongs near the bottom, so the gap goes there first. */
void tw_due_remove(struct tw_jobs *jobs, struct tw_name *name)
{
	u32 last = jobs->wheel.due--, place = name->place, child;

	name->place = 0;
	if (place == last)
		return;
	for (; (child = 2 * place) < last; place = child) {
		/* Siblings are in one page. */
		const struct tw_name *pair = tw_job_at(jobs, child);
		u32 index = pair[0].heap;

		if (child + 1 < last &&
		    tw_due_before(tw_job_at(jobs, pair[1].heap), tw_job_at(jobs, index))) {
			index = pair[1].heap;
			child++;
		}
		tw_due_place(jobs, place, index);
	}
	tw_due_rise(jobs, place, tw_job_at(jobs, last)->heap);
}
