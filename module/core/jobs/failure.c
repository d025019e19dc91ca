// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A name's last failure. One with no text needs no memory, so a death allocates nothing. */
#include "jobs.h"

void tw_job_forget_failure(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	if (likely(!entry->cause))
		return;
	if (entry->has_reason) {
		jobs->allocated -= entry->reason->allocated;
		jobs->bytes -= entry->reason->size;
		tw_quota_give(jobs->wheel.quota, entry->reason->allocated);
		tw_free_small(entry->reason);
	}
	entry->cause = 0;
	entry->has_reason = false;
	entry->lost_together = false;
	jobs->failing--;
}

/* @reason may be NULL or point to NULL. If the quota has room for it, it is taken and cleared. */
void tw_job_note_failure(struct tw_jobs *jobs, struct tw_job_entry *entry, u32 cause, u64 time,
			 struct tw_reason **reason)
{
	tw_job_forget_failure(jobs, entry);
	jobs->failing++;
	entry->cause = cause;
	entry->has_reason = reason && *reason &&
			    tw_quota_take(jobs->wheel.quota, (*reason)->allocated);
	if (!entry->has_reason) {
		entry->failed_at = time;
		return;
	}
	entry->reason = *reason;
	entry->reason->time = time;
	jobs->allocated += entry->reason->allocated;
	jobs->bytes += entry->reason->size;
	*reason = NULL;
}

int tw_jobs_get_failure(struct tw_jobs *jobs, const struct tw_job_key *key, s64 offset,
			struct tickwheel_job_failure *failure)
{
	static const char words[][32] = {
		[TICKWHEEL_CAUSE_DEATH] = "the worker died",
		[TICKWHEEL_CAUSE_CLOSE] = "the worker closed the wheel",
		[TICKWHEEL_CAUSE_LEASE] = "the lease ended",
		[TICKWHEEL_CAUSE_ASKED] = "no reason was recorded",
	};
	u32 index = tw_jobs_find_key(jobs, key);
	const struct tw_job_entry *entry = tw_job_at(jobs, index);

	if (!entry->cause)
		return index ? 0 : -ENOENT;
	memset(failure, 0, sizeof(*failure));
	failure->time_ns = tw_time_shift(tw_job_failed_at(entry), offset);
	failure->cause = entry->cause;
	failure->flags = entry->lost_together ? TICKWHEEL_JOB_LOST_TOGETHER : 0;
	if (entry->has_reason)
		memcpy(failure->reason, entry->reason->text, entry->reason->size);
	else
		memcpy(failure->reason, words[entry->cause], sizeof(words[0]));
	return 1;
}
