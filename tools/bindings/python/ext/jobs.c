// SPDX-License-Identifier: MIT
/*
 * The calls on a job wheel that name or list jobs, in nanoseconds and bytes. _jobs.py wraps them.
 */
#include "binding.h"

/* The most jobs that one call lists. Each takes over 4 KB. */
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

static const char *cause_name(uint32_t cause)
{
	switch (cause) {
	case TICKWHEEL_CAUSE_DEATH:
		return "death";
	case TICKWHEEL_CAUSE_CLOSE:
		return "close";
	case TICKWHEEL_CAUSE_LEASE:
		return "lease";
	default:
		return "asked";
	}
}

static PyObject *text_or_none(const char *text, size_t size)
{
	return text ? PyUnicode_DecodeUTF8(text, size, "replace") : Py_NewRef(Py_None);
}

/* Return the attributes of a JobInfo, as a dict. */
PyObject *job_fields(const struct tickwheel_job *job)
{
	/* A schedule is "RULE ZONE". It comes from whoever wrote the job, so it may lack a zone. */
	const char *rule = tickwheel_job_schedule(job);
	const char *space = rule ? memrchr(rule, ' ', job->rule_size) : NULL;
	size_t rule_size = space ? (size_t)(space - rule) : job->rule_size;

	return Py_BuildValue("{sK sI sN sy# ss sN sK sK sI si sN sN sN sN sN}",
			     "_token", job->token, "_stamp", job->stamp,
			     "name", PyUnicode_DecodeFSDefault(job->name),
			     "data", job->data, (Py_ssize_t)job->data_size,
			     "state", state_name(job->state),
			     "deadline_ns", ns_or_none(job->deadline_ns),
			     "interval_ns", job->interval_ns, "count", job->count,
			     "attempts", job->attempts, "pid", job->pid,
			     "rule", text_or_none(rule, rule_size),
			     "zone", text_or_none(space ? space + 1 : NULL,
						  job->rule_size - rule_size - 1),
			     "older", PyBool_FromLong(job->flags & TICKWHEEL_JOB_OLDER),
			     "newer", PyBool_FromLong(job->flags & TICKWHEEL_JOB_NEWER),
			     "_failed", PyBool_FromLong(job->flags & TICKWHEEL_JOB_FAILED));
}

static PyObject *job_put(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_put put = {};
	Py_ssize_t size;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "yy#O&O&O&I", &put.name, &put.data, &size,
			      convert_ns, &put.interval_ns, convert_ns, &put.max_delay_ns,
			      convert_ns, &put.when_ns, &put.flags) ||
	    !wheel_check(wheel))
		return NULL;
	put.data_size = size;
	ret = CALL_UNLOCKED(wheel, tickwheel_job_put, &put);
	return ret < 0 ? wheel_raise(wheel, ret) : PyBool_FromLong(ret);
}

static PyObject *job_schedule(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_put put = {};
	Py_ssize_t size;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "yy#szI", &put.name, &put.data, &size, &put.schedule,
			      &put.zone, &put.flags) ||
	    !wheel_check(wheel))
		return NULL;
	put.data_size = size;
	ret = CALL_UNLOCKED(wheel, tickwheel_job_put, &put);
	return ret < 0 ? wheel_raise(wheel, ret) : PyBool_FromLong(ret);
}

static PyObject *job_add(struct wheel *wheel, PyObject *args)
{
	char name[TICKWHEEL_ADDED_NAME_SIZE];
	struct tickwheel_put put = {};
	Py_ssize_t size;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "y#O&O&I", &put.data, &size, convert_ns, &put.interval_ns,
			      convert_ns, &put.when_ns, &put.flags) ||
	    !wheel_check(wheel))
		return NULL;
	put.data_size = size;
	ret = CALL_UNLOCKED(wheel, tickwheel_job_add, &put, name);
	if (ret == -EREMOTEIO || ret == -ECONNRESET)
		return PyObject_CallMethod((PyObject *)wheel, "_raise_unconfirmed", "is", -ret,
					   name);
	return ret < 0 ? wheel_raise(wheel, ret) : PyUnicode_FromString(name);
}

/* Give a named job a new time. Returns False if the name has no job that @call applies to. */
static PyObject *reschedule(struct wheel *wheel, PyObject *args,
			    int (*call)(struct tickwheel *, const char *, uint64_t, unsigned int))
{
	unsigned int flags;
	const char *name;
	uint64_t when_ns;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "yO&I", &name, convert_ns, &when_ns, &flags) ||
	    !wheel_check(wheel))
		return NULL;
	ret = CALL_UNLOCKED(wheel, call, name, when_ns, flags);
	if (ret == -ENOENT || ret == -EBUSY || ret == -EALREADY)
		Py_RETURN_FALSE;
	return ret < 0 ? wheel_raise(wheel, ret) : Py_NewRef(Py_True);
}

static PyObject *job_move(struct wheel *wheel, PyObject *args)
{
	return reschedule(wheel, args, tickwheel_job_move);
}

static PyObject *job_rerun(struct wheel *wheel, PyObject *args)
{
	return reschedule(wheel, args, tickwheel_job_rerun);
}

static PyObject *job_cancel(struct wheel *wheel, PyObject *args)
{
	unsigned int flags;
	const char *name;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "yI", &name, &flags) || !wheel_check(wheel))
		return NULL;
	ret = CALL_UNLOCKED(wheel, tickwheel_job_cancel_with, name, flags);
	return ret < 0 && ret != -ENOENT ? wheel_raise(wheel, ret) : PyBool_FromLong(ret >= 0);
}

/* Change the job that has a name and a stamp, with no wait for the disk. Returns if it did. */
static PyObject *change_listed(struct wheel *wheel, PyObject *args,
			       int (*call)(struct tickwheel *, const struct tickwheel_job *,
					   unsigned int))
{
	struct tickwheel_job job;
	unsigned int flags;
	const char *name;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "yII", &name, &job.stamp, &flags) || !wheel_check(wheel))
		return NULL;
	if (snprintf(job.name, sizeof(job.name), "%s", name) >= (int)sizeof(job.name))
		return raise_errno(-ENAMETOOLONG);
	ret = CALL_UNLOCKED(wheel, call, &job, flags | TICKWHEEL_NO_SYNC);
	if (ret == -ENOENT || ret == -EBUSY || ret == -EALREADY)
		Py_RETURN_FALSE;
	/* The sync that follows the last change reports any that may not be on the disk. */
	return ret < 0 && ret != -EREMOTEIO ? wheel_raise(wheel, ret) : Py_NewRef(Py_True);
}

static PyObject *job_cancel_listed(struct wheel *wheel, PyObject *args)
{
	return change_listed(wheel, args, tickwheel_job_cancel_listed);
}

static int rerun_now(struct tickwheel *tw, const struct tickwheel_job *job, unsigned int flags)
{
	return tickwheel_job_rerun_listed(tw, job, 0, flags);
}

static PyObject *job_rerun_listed(struct wheel *wheel, PyObject *args)
{
	return change_listed(wheel, args, rerun_now);
}

/* Returns whether the wheel was paused before. */
static PyObject *job_pause(struct wheel *wheel, PyObject *args)
{
	unsigned int flags;
	int paused, ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "pI", &paused, &flags) || !wheel_check(wheel))
		return NULL;
	ret = CALL_UNLOCKED(wheel, tickwheel_job_pause, paused, flags);
	return ret < 0 ? wheel_raise(wheel, ret) : PyBool_FromLong(ret);
}

static PyObject *job_get(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job job;
	const char *name;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "y", &name) || !wheel_check(wheel))
		return NULL;
	err = CALL_UNLOCKED(wheel, tickwheel_job_get, name, &job);
	if (err == -ENOENT)
		Py_RETURN_NONE;
	return err ? wheel_raise(wheel, err) : job_fields(&job);
}

/* Return the attributes of a Failure as a dict, or None. */
static PyObject *job_get_failure(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job_failure failure;
	const char *name;
	PyObject *reason;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "y", &name) || !wheel_check(wheel))
		return NULL;
	ret = CALL_UNLOCKED(wheel, tickwheel_job_get_failure, name, &failure);
	if (!ret || ret == -ENOENT)
		Py_RETURN_NONE;
	if (ret < 0)
		return wheel_raise(wheel, ret);
	reason = PyUnicode_DecodeUTF8(failure.reason, strlen(failure.reason), "replace");
	return Py_BuildValue("{sK ss sN}", "time_ns", failure.time_ns,
			     "cause", cause_name(failure.cause), "reason", reason);
}

/* Return the next part of a listing, which is empty at the end, and the cursor after it. */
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
	if (!jobs)
		return PyErr_NoMemory();
	count = CALL_UNLOCKED(wheel, tickwheel_job_list, &cursor, jobs, LIST_ROOM);
	list = count < 0 ? wheel_raise(wheel, count) : PyList_New(count);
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
	err = CALL_UNLOCKED(wheel, tickwheel_job_get_info, &info);
	if (err)
		return wheel_raise(wheel, err);
	return Py_BuildValue("{sK sK sK sK sK sK sK sK sK sK sK sK sK sK sK sK sK sK sN}",
			     "waiting", info.waiting,
			     "due", info.due, "running", info.running, "parked", info.parked,
			     "bytes", info.bytes, "oldest_due_ns", info.oldest_due_ns,
			     "puts", info.puts, "takes", info.takes, "done", info.done,
			     "retries_asked", info.retries_asked,
			     "retries_death", info.retries_death,
			     "retries_close", info.retries_close,
			     "retries_lease", info.retries_lease, "snoozes", info.snoozes,
			     "superseded", info.superseded, "skipped", info.skipped,
			     "failing", info.failing, "oldest_run_ns", info.oldest_run_ns,
			     "paused", PyBool_FromLong(info.paused));
}

static PyMethodDef methods[] = {
	METHOD("_put", job_put, METH_VARARGS, NULL),
	METHOD("_schedule", job_schedule, METH_VARARGS, NULL),
	METHOD("_add", job_add, METH_VARARGS, NULL),
	METHOD("_move", job_move, METH_VARARGS, NULL),
	METHOD("_rerun", job_rerun, METH_VARARGS, NULL),
	METHOD("_cancel", job_cancel, METH_VARARGS, NULL),
	METHOD("_cancel_listed", job_cancel_listed, METH_VARARGS, NULL),
	METHOD("_rerun_listed", job_rerun_listed, METH_VARARGS, NULL),
	METHOD("_pause", job_pause, METH_VARARGS, NULL),
	METHOD("_get", job_get, METH_VARARGS, NULL),
	METHOD("_get_failure", job_get_failure, METH_VARARGS, NULL),
	METHOD("_list", job_list, METH_O, NULL),
	METHOD("_counts", job_counts, METH_NOARGS, NULL),
	{}
};

PyTypeObject job_wheel_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.JobWheel",
	.tp_base = &journalled_type,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = methods,
};
