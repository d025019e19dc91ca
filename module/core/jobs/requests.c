// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checking a caller's request and fetching what it points to, before the lock is taken. */
#include "jobs.h"

#define TW_PUT_FLAGS \
	(TICKWHEEL_ABSOLUTE | TICKWHEEL_IF_NEW | TICKWHEEL_ANY_DAY | TICKWHEEL_NO_SYNC)
#define TW_RESTORE_FLAGS	(TICKWHEEL_REPLACE | TICKWHEEL_NO_SYNC)

static int tw_check_name_size(u32 size)
{
	if (size > TICKWHEEL_JOB_NAME_MAX)
		return -ENAMETOOLONG;
	return size ? 0 : -EINVAL;
}

static int tw_fetch_text(char *to, u64 from, u32 size, tw_fetch_fn *fetch)
{
	return fetch(to, from, size) ?: memchr(to, '\0', size) ? -EINVAL : 0;
}

static int tw_check_rule(const struct tw_jobs *jobs, const struct tickwheel_job_put *arg)
{
	if (arg->rule_size > TICKWHEEL_JOB_RULE_MAX || arg->data_size > TICKWHEEL_SCHEDULE_DATA_MAX)
		return -EMSGSIZE;
	if (arg->interval_ns)
		return -EINVAL;
	return jobs->wheel.flags & (TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL) ? 0 : -EDOM;
}

int tw_jobs_fetch_put(const struct tw_jobs *jobs, struct tw_put *put, tw_fetch_fn *fetch)
{
	const struct tickwheel_job_put *arg = &put->arg;
	int err = tw_check_name_size(arg->name_size);
	struct tw_body *body;
	size_t size;

	put->body = NULL;
	if (err)
		return err;
	if (arg->data_size > TICKWHEEL_JOB_DATA_MAX)
		return -EMSGSIZE;
	err = arg->rule_size ? tw_check_rule(jobs, arg) : 0;
	if (err)
		return err;
	if ((arg->flags & ~TW_PUT_FLAGS) || arg->reserved)
		return -EINVAL;

	size = offsetof(struct tw_body, bytes) + arg->name_size + arg->data_size + arg->rule_size;
	size = max(size, sizeof(*body));
	body = tw_alloc_small(size);
	if (!body)
		return -ENOMEM;
	body->interval = tw_saturate(arg->interval_ns);
	body->allocated = tw_alloc_size(body, size);
	body->data_size = arg->data_size;
	body->name_size = arg->name_size;
	body->rule_size = arg->rule_size;
	put->body = body;

	err = tw_fetch_text(body->bytes, arg->name, arg->name_size, fetch);
	if (err)
		return err;
	put->hash = tw_job_table_hash(&jobs->table, body->bytes, arg->name_size);
	err = arg->data_size ? fetch(body->bytes + arg->name_size, arg->data, arg->data_size) : 0;
	if (err || !arg->rule_size)
		return err;
	return tw_fetch_text(body->bytes + arg->name_size + arg->data_size,
			     arg->data + arg->data_size, arg->rule_size, fetch);
}

static int tw_jobs_fetch_key(const struct tw_jobs *jobs, u64 name, u32 size,
			     struct tw_job_key *key, tw_fetch_fn *fetch)
{
	int err = tw_check_name_size(size) ?: tw_fetch_text(key->name, name, size, fetch);

	if (err)
		return err;
	key->size = size;
	key->hash = tw_job_table_hash(&jobs->table, key->name, size);
	return 0;
}

static bool tw_stamp_valid(u32 flags, u32 stamp)
{
	return !stamp || (flags & TICKWHEEL_IF_SAME);
}

int tw_jobs_fetch_name(const struct tw_jobs *jobs, const struct tickwheel_job_name *arg,
		       struct tw_job_key *key, tw_fetch_fn *fetch)
{
	u32 flags = TICKWHEEL_NO_SYNC | TICKWHEEL_IF_SAME;

	if (arg->flags & TICKWHEEL_IF_SAME)
		flags |= TICKWHEEL_IF_PARKED;
	/* Only a cancel has no result to store, and only it may have flags. */
	if ((arg->flags & ~(arg->job ? 0 : flags)) || !tw_stamp_valid(arg->flags, arg->stamp) ||
	    arg->reserved)
		return -EINVAL;
	return tw_jobs_fetch_key(jobs, arg->name, arg->name_size, key, fetch);
}

int tw_jobs_fetch_move(const struct tw_jobs *jobs, const struct tickwheel_job_move *arg,
		       struct tw_job_key *key, tw_fetch_fn *fetch)
{
	if (!tw_stamp_valid(arg->flags, arg->stamp) || !tw_all_zero(arg->reserved))
		return -EINVAL;
	return tw_jobs_fetch_key(jobs, arg->name, arg->name_size, key, fetch);
}

/* Returns NULL if there is no memory. The caller fills in the text. */
static struct tw_reason *tw_reason_new(u32 size)
{
	struct tw_reason *reason = tw_alloc_small(sizeof(*reason) + size);

	if (reason) {
		reason->allocated = tw_alloc_size(reason, sizeof(*reason) + size);
		reason->size = size;
	}
	return reason;
}

/* A worker must be able to end its run when memory is short, so then the reason is left out. */
int tw_jobs_fetch_end(const struct tickwheel_job_end *arg, struct tw_reason **reason,
		      tw_fetch_fn *fetch)
{
	*reason = NULL;
	if ((arg->flags & ~(TICKWHEEL_ABSOLUTE | TICKWHEEL_SNOOZE)) || !tw_all_zero(arg->reserved))
		return -EINVAL;
	if (!arg->reason_size)
		return 0;
	if (arg->flags & TICKWHEEL_SNOOZE)
		return -EINVAL;
	if (arg->reason_size > TICKWHEEL_JOB_REASON_MAX)
		return -EMSGSIZE;
	*reason = tw_reason_new(arg->reason_size);
	return *reason ? tw_fetch_text((*reason)->text, arg->reason, arg->reason_size, fetch) : 0;
}

static int tw_jobs_fetch_failure(struct tw_restore *restore, tw_fetch_fn *fetch)
{
	struct tickwheel_job_failure failure;
	int err = fetch(&failure, restore->arg.failure, sizeof(failure));
	size_t size;

	if (err)
		return err;
	size = strnlen(failure.reason, sizeof(failure.reason));
	if (!failure.cause || failure.cause > TICKWHEEL_CAUSE_ASKED ||
	    (failure.flags & ~TICKWHEEL_JOB_LOST_TOGETHER) || !tw_all_zero(failure.reserved) ||
	    size > TICKWHEEL_JOB_REASON_MAX)
		return -EINVAL;
	restore->failed_at = failure.time_ns;
	restore->cause = failure.cause;
	restore->lost_together = failure.flags;
	if (failure.cause != TICKWHEEL_CAUSE_ASKED || !size)
		return 0;
	restore->reason = tw_reason_new(size);
	if (!restore->reason)
		return -ENOMEM;
	memcpy(restore->reason->text, failure.reason, size);
	return 0;
}

static int tw_jobs_fetch_saved(const struct tw_jobs *jobs, struct tw_put *put, u64 from,
			       tw_fetch_fn *fetch)
{
	int err = fetch(&put->arg, from, sizeof(put->arg));

	if (err)
		return err;
	if ((put->arg.flags & ~TICKWHEEL_ABSOLUTE) || put->arg.max_delay_ns)
		return -EINVAL;
	return tw_jobs_fetch_put(jobs, put, fetch);
}

/* All of @restore but its argument is zero. */
int tw_jobs_fetch_restore(const struct tw_jobs *jobs, struct tw_restore *restore,
			  tw_fetch_fn *fetch)
{
	const struct tickwheel_job_restore *arg = &restore->arg;
	struct tw_put *newest = &restore->newest, *older = &restore->older;
	int err;

	if (!arg->count || arg->count > 2 || (arg->flags & ~TW_RESTORE_FLAGS) ||
	    !tw_all_zero(arg->reserved))
		return -EINVAL;
	err = tw_jobs_fetch_saved(jobs, newest, arg->jobs, fetch);
	if (!err && arg->failure)
		err = tw_jobs_fetch_failure(restore, fetch);
	if (err || arg->count == 1)
		return err;

	err = tw_jobs_fetch_saved(jobs, older, arg->jobs + sizeof(newest->arg), fetch);
	if (err)
		return err;
	if (older->body->name_size != newest->body->name_size ||
	    memcmp(older->body->bytes, newest->body->bytes, newest->body->name_size))
		return -EINVAL;
	return 0;
}

void tw_jobs_free_restore(struct tw_restore *restore)
{
	tw_free_small(restore->newest.body);
	tw_free_small(restore->older.body);
	tw_free_small(restore->reason);
}
