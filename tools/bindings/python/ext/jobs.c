// SPDX-License-Identifier: MIT
/*
 * The calls on a job wheel, in nanoseconds and bytes. _jobs.py gives them their idiom.
 */
#include "binding.h"

/* Jobs that one call lists at most. Each takes over 4 KB. */
#define LIST_ROOM	32

static const char *state_name(uint32_t state)
{
	switch (state) {
	case TICKWHEEL_JOB_DUE:
		return "due";
	case TICKWHEEL_JOB_RUNNING:
		return "running";
	case TICKWHEEL_JOB_PARKED:
		return "parked";
	default:
		return "waiting";
	}
}

/* The attributes of a JobInfo, as a dict. */
static PyObject *job_fields(const struct tickwheel_job *job)
{
	return Py_BuildValue("{sK sN sy# ss sN sK sK sI si}", "_token", job->token,
			     "name", PyUnicode_DecodeFSDefault(job->name),
			     "data", job->data, (Py_ssize_t)job->data_size,
			     "state", state_name(job->state),
			     "deadline_ns", ns_or_none(job->deadline_ns),
			     "interval_ns", job->interval_ns, "count", job->count,
			     "attempts", job->attempts, "pid", job->pid);
}

static PyObject *job_put(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_put put = {};
	int absolute, if_new, ret;
	Py_ssize_t size;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "yy#O&O&O&pp", &put.name, &put.data, &size,
			      convert_ns, &put.when_ns, convert_ns, &put.interval_ns,
			      convert_ns, &put.max_delay_ns, &absolute, &if_new) ||
	    !wheel_check(wheel))
		return NULL;
	put.data_size = size;
	put.flags = (absolute ? TICKWHEEL_ABSOLUTE : 0) | (if_new ? TICKWHEEL_IF_NEW : 0);
	ret = tickwheel_job_put(wheel->tw, &put);
	return ret < 0 ? raise_errno(ret) : PyBool_FromLong(ret);
}

struct take {
	struct tickwheel_job job;
	uint64_t lease_ns;
};

static int try_take(struct tickwheel *tw, void *arg, int64_t timeout_ns)
{
	struct take *take = arg;

	return tickwheel_job_take(tw, &take->job, take->lease_ns, timeout_ns);
}

/*
 * Returns whether it took a job, or None after interrupt(). It fills the dict of an
 * object that exists already, so a KeyboardInterrupt cannot leave the run with no owner.
 */
static PyObject *job_take(struct wheel *wheel, PyObject *args)
{
	PyObject *owner, *fields;
	int64_t timeout_ns;
	struct take take;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "O!O&O&", &PyDict_Type, &owner, convert_ns, &take.lease_ns,
			      convert_timeout, &timeout_ns))
		return NULL;
	ret = wheel_wait(wheel, try_take, &take, timeout_ns);
	if (ret == -ECANCELED)
		Py_RETURN_NONE;
	if (ret <= 0)
		return ret ? NULL : Py_NewRef(Py_False);

	fields = job_fields(&take.job);
	ret = fields ? PyDict_Update(owner, fields) : -1;
	Py_XDECREF(fields);
	/* If the wheel is closed or this fails too, closing gives the job back. */
	if (ret && wheel->tw)
		tickwheel_job_retry(wheel->tw, &take.job, 0, 0);
	return ret ? NULL : Py_NewRef(Py_True);
}

static int done(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t Py_UNUSED(ns))
{
	return tickwheel_job_done(tw, job);
}

static int retry(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t ns)
{
	return tickwheel_job_retry(tw, job, ns, 0);
}

/* Takes a token and nanoseconds. Returns False if the token is stale. */
static PyObject *on_run(struct wheel *wheel, PyObject *args,
			int (*call)(struct tickwheel *, const struct tickwheel_job *, uint64_t))
{
	struct tickwheel_job job;
	uint64_t ns = 0;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "K|O&", &job.token, convert_ns, &ns) || !wheel_check(wheel))
		return NULL;
	err = call(wheel->tw, &job, ns);
	return err && err != -ESTALE ? raise_errno(err) : PyBool_FromLong(!err);
}

static PyObject *job_done(struct wheel *wheel, PyObject *args)
{
	return on_run(wheel, args, done);
}

static PyObject *job_retry(struct wheel *wheel, PyObject *args)
{
	return on_run(wheel, args, retry);
}

static PyObject *job_renew(struct wheel *wheel, PyObject *args)
{
	return on_run(wheel, args, tickwheel_job_renew);
}

static PyObject *job_cancel(struct wheel *wheel, PyObject *args)
{
	const char *name;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "y", &name) || !wheel_check(wheel))
		return NULL;
	ret = tickwheel_job_cancel(wheel->tw, name);
	return ret < 0 && ret != -ENOENT ? raise_errno(ret) : PyBool_FromLong(ret >= 0);
}

static PyObject *job_get(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job job;
	const char *name;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "y", &name) || !wheel_check(wheel))
		return NULL;
	err = tickwheel_job_get(wheel->tw, name, &job);
	if (err == -ENOENT)
		Py_RETURN_NONE;
	return err ? raise_errno(err) : job_fields(&job);
}

/* The next part of a listing, which is empty at the end, and the cursor after it. */
static PyObject *job_list(struct wheel *wheel, PyObject *arg)
{
	uint64_t cursor = PyLong_AsUnsignedLongLong(arg);
	struct tickwheel_job *jobs;
	PyObject *list;
	int count;

	LOCK_UNTIL_RETURN(wheel);
	if (PyErr_Occurred() || !wheel_check(wheel))
		return NULL;
	jobs = PyMem_New(struct tickwheel_job, LIST_ROOM);
	count = jobs ? tickwheel_job_list(wheel->tw, &cursor, jobs, LIST_ROOM) : -ENOMEM;
	list = count < 0 ? raise_errno(count) : PyList_New(count);
	for (int i = 0; list && i < count; i++) {
		PyObject *fields = job_fields(&jobs[i]);

		if (fields)
			PyList_SET_ITEM(list, i, fields);
		else
			Py_CLEAR(list);
	}
	PyMem_Free(jobs);
	return Py_BuildValue("NK", list, (unsigned long long)cursor);
}

static PyObject *job_counts(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	struct tickwheel_job_info info;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	err = tickwheel_job_get_info(wheel->tw, &info);
	if (err)
		return raise_errno(err);
	return Py_BuildValue("{sK sK sK sK sK sK sK sK sK sK sK sK sK}", "waiting", info.waiting,
			     "due", info.due, "running", info.running, "parked", info.parked,
			     "bytes", info.bytes, "oldest_due_ns", info.oldest_due_ns,
			     "puts", info.puts, "takes", info.takes, "done", info.done,
			     "retries_asked", info.retries_asked,
			     "retries_death", info.retries_death,
			     "retries_close", info.retries_close,
			     "retries_lease", info.retries_lease);
}

static PyMethodDef methods[] = {
	METHOD("_put", job_put, METH_VARARGS, NULL),
	METHOD("_take", job_take, METH_VARARGS, NULL),
	METHOD("_done", job_done, METH_VARARGS, NULL),
	METHOD("_retry", job_retry, METH_VARARGS, NULL),
	METHOD("_renew", job_renew, METH_VARARGS, NULL),
	METHOD("_cancel", job_cancel, METH_VARARGS, NULL),
	METHOD("_get", job_get, METH_VARARGS, NULL),
	METHOD("_list", job_list, METH_O, NULL),
	METHOD("_counts", job_counts, METH_NOARGS, NULL),
	{}
};

PyTypeObject job_wheel_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.JobWheel",
	.tp_base = &wheel_type,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = methods,
};
