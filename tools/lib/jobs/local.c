// SPDX-License-Identifier: MIT
/* Job wheels in the local backend. The process is the one taker, and cannot outlive itself. */
#include "backend/local.h"
#include "../../../module/core/jobs/all.c"

struct local_jobs {
	struct tw_jobs jobs;
	struct tw_taker taker;
	pid_t pid;
};

static void *pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

static int put(struct tw_jobs *jobs, const struct tickwheel_job_put *arg)
{
	struct tw_body *body;
	u32 hash;
	int ret = tw_jobs_new_body(arg, &body);

	if (ret)
		return ret;
	memcpy(body->bytes, pointer(arg->name), arg->name_size);
	if (arg->data_size)
		memcpy(body->bytes + arg->name_size, pointer(arg->data), arg->data_size);
	hash = tw_names_hash(&jobs->names, body->bytes, body->name_size);

	while ((ret = tw_jobs_put(jobs, arg, &body, hash, 0)) == -ENOBUFS) {
		ret = tw_names_add_page(&jobs->names, NULL);
		if (ret)
			break;
		jobs->names.capacity += TW_NAMES_PER_PAGE;
	}
	tw_free_small(body);
	if (tw_wheel_lagging(&jobs->wheel))
		twl_local_run(&jobs->wheel, false);
	return ret;
}

static void store(struct local_jobs *local, struct tickwheel_job *to, bool running)
{
	struct tickwheel_job *out = &local->jobs.out;

	out->pid = running ? local->pid : 0;
	memcpy(to, out, tw_job_head_size(out));
	memcpy(to->data, out->data, out->data_size);
}

static int take(struct local_jobs *local, const struct tickwheel_job_take *arg)
{
	struct tw_jobs *jobs = &local->jobs;

	while (tw_wheel_has_work(&jobs->wheel) && twl_local_run(&jobs->wheel, true) &&
	       tw_jobs_unsorted(jobs))
		;
	if (!jobs->wheel.due)
		return 0;
	tw_jobs_offer(jobs, arg->lease_ns, 0);
	store(local, pointer(arg->job), true);
	tw_jobs_take(jobs, &local->taker, arg->lease_ns);
	return 1;
}

static int by_name(struct local_jobs *local, const struct tickwheel_job_name *arg, bool cancel)
{
	const char *name = pointer(arg->name);
	struct tw_jobs *jobs = &local->jobs;
	int err = tw_jobs_check_name(name, arg->name_size);
	struct tw_taker *taker;
	u32 hash;

	if (err)
		return err;
	hash = tw_names_hash(&jobs->names, name, arg->name_size);
	if (cancel)
		return tw_jobs_cancel(jobs, name, arg->name_size, hash);
	err = tw_jobs_get(jobs, name, arg->name_size, hash, 0, &taker);
	if (!err)
		store(local, pointer(arg->job), taker);
	return err;
}

static int list(struct local_jobs *local, struct tickwheel_list *arg)
{
	struct tickwheel_job *to = pointer(arg->timers);
	struct tw_taker *taker;
	u32 done = 0;

	if (!tw_list_valid(arg))
		return -EINVAL;
	while (done < arg->count && !tw_jobs_list_done(&local->jobs, arg->cursor)) {
		if (tw_jobs_list(&local->jobs, &arg->cursor, 0, &taker))
			store(local, &to[done++], taker);
	}
	return done;
}

static int shrink(struct tw_names *names)
{
	while (tw_names_shrink(names))
		;
	tw_names_free_pages(names, NULL);
	return 0;
}

static int dispatch(struct tickwheel *tw, struct local_jobs *local, unsigned long request,
		    void *arg)
{
	struct tw_jobs *jobs = &local->jobs;

	switch (request) {
	case TICKWHEEL_IOC_JOB_PUT:
		return put(jobs, arg);
	case TICKWHEEL_IOC_JOB_TAKE:
		return take(local, arg);
	case TICKWHEEL_IOC_JOB_DONE:
		return tw_jobs_done(jobs, arg, 0);
	case TICKWHEEL_IOC_JOB_RETRY:
		return tw_jobs_retry(jobs, arg, 0);
	case TICKWHEEL_IOC_JOB_RENEW:
		return tw_jobs_renew(jobs, arg, 0);
	case TICKWHEEL_IOC_JOB_CANCEL:
	case TICKWHEEL_IOC_JOB_GET:
		return by_name(local, arg, request == TICKWHEEL_IOC_JOB_CANCEL);
	case TICKWHEEL_IOC_JOB_LIST:
		return list(local, arg);
	case TICKWHEEL_IOC_JOB_INFO:
		while (tw_wheel_behind(&jobs->wheel))
			twl_local_run(&jobs->wheel, false);
		tw_jobs_count(jobs, arg);
		return 0;
	case TICKWHEEL_IOC_TRIM:
		return shrink(&jobs->names);
	default:
		return twl_local_shared_call(tw, request, arg);
	}
}

static int call(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct local_jobs *local = (struct local_jobs *)tw->local->wheel;
	bool takes = request == TICKWHEEL_IOC_JOB_TAKE;
	int ret;

	twl_local_read_clock(tw);
	ret = dispatch(tw, local, request, arg);
	if (tw_jobs_oversized(&local->jobs))
		shrink(&local->jobs.names);
	twl_local_settle(tw, takes && !local->jobs.wheel.due);
	return takes && !ret ? __atomic_load_n(&tw->local->error, __ATOMIC_RELAXED) : ret;
}

static void attach(struct tickwheel *tw)
{
	((struct local_jobs *)tw->local->wheel)->pid = getpid();
}

const struct twl_kind twl_jobs_kind = {
	.core = &tw_jobs_kind,
	.size = sizeof(struct local_jobs),
	.handle_size = sizeof(struct tickwheel),
	.local_attach = attach,
	.local_call = call,
};
