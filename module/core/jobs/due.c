// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The entries that have a due job, as a binary heap from place 1 to jobs->due. A list would
 * not do, because a job can be put, or come out from behind a run, with a deadline long past.
 */
#include "jobs.h"

static inline bool tw_due_before(const struct tw_job_entry *a, const struct tw_job_entry *b)
{
	u64 deadline_a = tw_job_to_run(a)->deadline, deadline_b = tw_job_to_run(b)->deadline;

	if (deadline_a != deadline_b)
		return deadline_a < deadline_b;
	/* Orders wrap around. */
	return (int)(a->order - b->order) < 0;
}

static inline void tw_due_place(struct tw_jobs *jobs, u32 place, u32 index)
{
	tw_job_at(jobs, place)->heap = index;
	tw_job_at(jobs, index)->heap_place = place;
}

static void tw_due_rise(struct tw_jobs *jobs, u32 place, u32 index)
{
	const struct tw_job_entry *entry = tw_job_at(jobs, index);

	for (; place > 1; place /= 2) {
		u32 parent = tw_job_at(jobs, place / 2)->heap;

		if (!tw_due_before(entry, tw_job_at(jobs, parent)))
			break;
		tw_due_place(jobs, place, parent);
	}
	tw_due_place(jobs, place, index);
}

void tw_due_add(struct tw_jobs *jobs, u32 index)
{
	const struct tw_job_entry *entry = tw_job_at(jobs, index);
	struct tw_wheel *wheel = &jobs->wheel;

	tw_trace(expire, wheel->label, entry->id, tw_job_to_run(entry)->deadline, wheel->now);
	wheel->due += !jobs->paused;
	tw_due_rise(jobs, ++jobs->due, index);
}

/* The last entry most likely belongs near the bottom, so the gap is moved there first. */
void tw_due_remove(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	u32 last = jobs->due--, place = entry->heap_place, child;

	jobs->wheel.due -= !jobs->paused;
	entry->heap_place = 0;
	if (place == last)
		return;
	for (; (child = 2 * place) < last; place = child) {
		u32 index = tw_job_at(jobs, child)->heap;
		u32 sibling = child + 1 < last ? tw_job_at(jobs, child + 1)->heap : 0;

		if (sibling && tw_due_before(tw_job_at(jobs, sibling), tw_job_at(jobs, index))) {
			index = sibling;
			child++;
		}
		tw_due_place(jobs, place, index);
	}
	tw_due_rise(jobs, place, tw_job_at(jobs, last)->heap);
}
