// SPDX-License-Identifier: MIT
/* Serves the calls on a job wheel in the local backend. */
#include "jobs/local.h"
#include "jobs/jobs.h"

static void *pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

static int fetch(void *to, u64 from, size_t size)
{
	memcpy(to, pointer(from), size);
	return 0;
}

/* Make room for one more name, if the table has none. */
static int grow(struct tw_jobs *jobs)
{
	int err = tw_job_table_add_page(&jobs->table, jobs->wheel.quota);

	if (!err)
		jobs->table.capacity += TW_JOBS_PER_PAGE;
	return err;
}

static int put(struct tw_jobs *jobs, const struct tickwheel_job_put *arg)
{
	struct tw_put request = { .arg = *arg };
	int ret = tw_jobs_fetch_put(jobs, &request, fetch) ?: tw_jobs_put(jobs, &request, 0);

	if (ret == -ENOBUFS)
		ret = grow(jobs) ?: tw_jobs_put(jobs, &request, 0);
	tw_free_small(request.body);
	if (tw_wheel_lagging(&jobs->wheel))
		twl_local_run(&jobs->wheel, false);
	return ret;
}

static int restore(struct tw_jobs *jobs, const struct tickwheel_job_restore *arg)
{
	struct tw_restore request = { .arg = *arg };
	int ret = tw_jobs_fetch_restore(jobs, &request, fetch) ?:
		  tw_jobs_restore(jobs, &request, 0);

	if (ret == -ENOBUFS)
		ret = grow(jobs) ?: tw_jobs_restore(jobs, &request, 0);
	tw_jobs_free_restore(&request);
	return ret;
}

static void store(struct twl_local_jobs *local, struct tickwheel_job *to,
		  const struct tw_worker *worker)
{
	struct tickwheel_job *out = &local->jobs.out;

	out->pid = worker ? ((const struct twl_worker *)worker)->pid : 0;
	memcpy(to, out, tw_job_head_size(out));
	memcpy(to->data, out->data, tw_job_tail_size(out));
}

static int take(struct twl_local_jobs *local, const struct tickwheel_job_take *arg)
{
	struct tw_jobs *jobs = &local->jobs;

	while (tw_wheel_has_work(&jobs->wheel) && twl_local_run(&jobs->wheel, true) &&
	       tw_jobs_unsorted(jobs))
		;
	if (!jobs->wheel.due)
		return 0;
	tw_jobs_offer(jobs, arg->lease_ns, 0);
	store(local, pointer(arg->job), &local->taker->worker);
	tw_jobs_take(jobs, &local->taker->worker, arg->lease_ns);
	return 1;
}

static int end(struct tw_jobs *jobs, const struct tickwheel_job_end *arg)
{
	struct tw_reason *reason;
	int ret = tw_jobs_fetch_end(arg, &reason, fetch) ?: tw_jobs_end(jobs, arg, &reason, 0);

	tw_free_small(reason);
	return ret;
}

static int by_name(struct twl_local_jobs *local, unsigned long request,
		   const struct tickwheel_job_name *arg)
{
	struct tw_jobs *jobs = &local->jobs;
	struct tw_worker *worker;
	struct tw_job_key key;
	int err = tw_jobs_fetch_name(jobs, arg, &key, fetch);

	if (err)
		return err;
	if (request == TICKWHEEL_IOC_JOB_CANCEL)
		return tw_jobs_cancel(jobs, &key, arg);
	if (request == TICKWHEEL_IOC_JOB_FAILURE)
		return tw_jobs_get_failure(jobs, &key, 0, pointer(arg->job));
	err = tw_jobs_get(jobs, &key, 0, &worker);
	if (!err)
		store(local, pointer(arg->job), worker);
	return err;
}

static int edit(struct tw_jobs *jobs, const struct tickwheel_job_move *arg,
		typeof(tw_jobs_move) *call)
{
	struct tw_job_key key;

	return tw_jobs_fetch_move(jobs, arg, &key, fetch) ?: call(jobs, &key, arg, 0);
}

static int list(struct twl_local_jobs *local, struct tickwheel_list *arg)
{
	struct tickwheel_job *to = pointer(arg->timers);
	struct tw_worker *worker;
	u32 done = 0;

	if (!tw_list_valid(arg))
		return -EINVAL;
	while (done < arg->count && !tw_jobs_list_done(arg->cursor)) {
		if (tw_jobs_list(&local->jobs, &arg->cursor, 0, &worker))
			store(local, &to[done++], worker);
	}
	return done;
}

/* Shorten the table by one slice. Returns true if it could be shorter still. */
static bool shrink(struct tw_jobs *jobs)
{
	bool more = tw_jobs_shrink(jobs);

	tw_job_table_free_pages(&jobs->table, jobs->wheel.quota);
	return more;
}

static int dispatch(struct tickwheel *tw, struct twl_local_jobs *local, unsigned long request,
		    void *arg)
{
	struct tw_jobs *jobs = &local->jobs;

	switch (request) {
	case TICKWHEEL_IOC_JOB_PUT:
		return put(jobs, arg);
	case TICKWHEEL_IOC_JOB_RESTORE:
		return restore(jobs, arg);
	case TICKWHEEL_IOC_JOB_TAKE:
		return take(local, arg);
	case TICKWHEEL_IOC_JOB_DONE:
		return tw_jobs_done(jobs, arg, 0);
	case TICKWHEEL_IOC_JOB_END:
		return end(jobs, arg);
	case TICKWHEEL_IOC_JOB_RETRY:
		return tw_jobs_retry(jobs, arg, 0);
	case TICKWHEEL_IOC_JOB_RENEW:
		return tw_jobs_renew(jobs, arg, 0);
	case TICKWHEEL_IOC_JOB_PLAN:
		return tw_jobs_plan(jobs, arg);
	case TICKWHEEL_IOC_JOB_PAUSE:
		return tw_jobs_pause(jobs, arg);
	case TICKWHEEL_IOC_JOB_CANCEL:
	case TICKWHEEL_IOC_JOB_GET:
	case TICKWHEEL_IOC_JOB_FAILURE:
		return by_name(local, request, arg);
	case TICKWHEEL_IOC_JOB_MOVE:
		return edit(jobs, arg, tw_jobs_move);
	case TICKWHEEL_IOC_JOB_RERUN:
		return edit(jobs, arg, tw_jobs_rerun);
	case TICKWHEEL_IOC_JOB_LIST:
		return list(local, arg);
	case TICKWHEEL_IOC_JOB_INFO:
		while (tw_wheel_behind(&jobs->wheel))
			twl_local_run(&jobs->wheel, false);
		tw_jobs_count(jobs, arg);
		return 0;
	case TICKWHEEL_IOC_JOURNAL_INFO:
		memset(arg, 0, sizeof(struct tickwheel_journal_info));
		return 0;
	case TICKWHEEL_IOC_TRIM:
		while (shrink(jobs))
			;
		return 0;
	default:
		return twl_local_shared_call(tw, request, arg);
	}
}

static int call(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct twl_local_jobs *local = twl_local_jobs_of(tw);
	bool takes = request == TICKWHEEL_IOC_JOB_TAKE;
	int ret;

	twl_local_read_clock(tw);
	ret = dispatch(tw, local, request, arg);
	if (tw_jobs_oversized(&local->jobs))
		shrink(&local->jobs);
	twl_local_publish_and_arm(tw, takes && !local->jobs.wheel.due);
	return takes && !ret ? __atomic_load_n(&tw->local->error, __ATOMIC_RELAXED) : ret;
}

static void attach(struct tickwheel *tw)
{
	struct twl_local_jobs *local = twl_local_jobs_of(tw);

	local->process.pid = getpid();
	local->taker = &local->process;
}

const struct twl_kind twl_jobs_kind = {
	.core = &tw_jobs_kind,
	.size = sizeof(struct twl_local_jobs),
	.handle_size = sizeof(struct twl_jobs),
	.handle_flags = TICKWHEEL_UNTIL_CLOSE | TICKWHEEL_FOLLOW | TICKWHEEL_NO_SYNC,
	.release = twl_follow_release,
	.local_attach = attach,
	.local_call = call,
};
