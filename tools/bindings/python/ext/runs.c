// SPDX-License-Identifier: MIT
/*
 * The calls on a job wheel that begin, renew and end runs. _job.py and _jobs.py wrap them.
 * None of them waits for the disk.
 */
#include "binding.h"

struct take {
	struct tickwheel_job job;
	uint64_t lease_ns;
	bool removed;
};

static int try_take(struct tickwheel *tw, void *arg, int64_t timeout_ns)
{
	struct take *take = arg;
	int ret = tickwheel_job_take(tw, &take->job, take->lease_ns, timeout_ns);

	take->removed = ret == -ENOENT;
	return take->removed ? 0 : ret;
}

static int store_lease_end(PyObject *owner, uint64_t ns)
{
	PyObject *end = ns_or_none(ns);
	int ret = end ? PyDict_SetItemString(owner, "_lease_end_ns", end) : -1;

	Py_XDECREF(end);
	return ret;
}

/*
 * Take a job, and return a word for the outcome. The run is stored in the dict of an
 * object that exists already, so that a KeyboardInterrupt cannot leave it with no owner.
 */
static PyObject *run_take(struct wheel *wheel, PyObject *args)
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
		return PyUnicode_FromString("interrupted");
	if (ret <= 0)
		return ret ? NULL : PyUnicode_FromString(take.removed ? "removed" : "nothing");

	fields = job_fields(&take.job);
	ret = fields ? PyDict_Update(owner, fields) : -1;
	Py_XDECREF(fields);
	ret = ret ?: store_lease_end(owner, take.job.lease_ns);
	/* Give the job back. If that is not possible, closing the descriptor ends the run. */
	if (ret && wheel->tw)
		CALL_UNLOCKED(wheel, tickwheel_job_snooze, &take.job, take.job.deadline_ns,
			      TICKWHEEL_ABSOLUTE);
	return ret ? NULL : PyUnicode_FromString("taken");
}

/* A call on a run returns the library's result, or None if the run has already ended. */
static PyObject *run_result(struct wheel *wheel, int ret)
{
	if (ret == -ESTALE)
		Py_RETURN_NONE;
	return ret < 0 ? wheel_raise(wheel, ret) : PyLong_FromLong(ret);
}

static PyObject *run_done(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job job;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "K", &job.token) || !wheel_check(wheel))
		return NULL;
	return run_result(wheel, CALL_UNLOCKED(wheel, tickwheel_job_done, &job));
}

static PyObject *run_fail(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_policy policy = {};
	struct tickwheel_job job;
	const char *reason;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "KIyO&I", &job.token, &job.attempts, &reason,
			      convert_ns, &policy.backoff_ns, &policy.max_attempts) ||
	    !wheel_check(wheel))
		return NULL;
	policy.backoff_ns = policy.backoff_ns ?: TICKWHEEL_NO_BACKOFF;
	return run_result(wheel,
			  CALL_UNLOCKED(wheel, tickwheel_job_fail, &job, reason, &policy, NULL));
}

static PyObject *run_park_if_spent(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_policy policy = {};
	struct tickwheel_job job;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "KII", &job.token, &job.attempts, &policy.max_attempts) ||
	    !wheel_check(wheel))
		return NULL;
	return run_result(wheel, CALL_UNLOCKED(wheel, tickwheel_job_park_if_spent, &job, &policy));
}

static PyObject *run_retry(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job job;
	unsigned int flags;
	const char *reason;
	uint64_t when_ns;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "KyO&I", &job.token, &reason, convert_ns, &when_ns, &flags) ||
	    !wheel_check(wheel))
		return NULL;
	return run_result(wheel, CALL_UNLOCKED(wheel, tickwheel_job_retry_for, &job, reason,
					       when_ns, flags));
}

static PyObject *run_snooze(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job job;
	unsigned int flags;
	uint64_t when_ns;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "KO&I", &job.token, convert_ns, &when_ns, &flags) ||
	    !wheel_check(wheel))
		return NULL;
	return run_result(wheel, CALL_UNLOCKED(wheel, tickwheel_job_snooze, &job, when_ns, flags));
}

static PyObject *run_renew(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_job job;
	uint64_t lease_ns;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "KO&", &job.token, convert_ns, &lease_ns) ||
	    !wheel_check(wheel))
		return NULL;
	return run_result(wheel, CALL_UNLOCKED(wheel, tickwheel_job_renew, &job, lease_ns));
}

static PyMethodDef methods[] = {
	METHOD("_take", run_take, METH_VARARGS, NULL),
	METHOD("_done", run_done, METH_VARARGS, NULL),
	METHOD("_fail", run_fail, METH_VARARGS, NULL),
	METHOD("_park_if_spent", run_park_if_spent, METH_VARARGS, NULL),
	METHOD("_retry", run_retry, METH_VARARGS, NULL),
	METHOD("_snooze", run_snooze, METH_VARARGS, NULL),
	METHOD("_renew", run_renew, METH_VARARGS, NULL),
	{}
};

/* This type is only a base of JobWheel, which inherits its methods. */
PyTypeObject runs_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.Runs",
	.tp_base = &wheel_type,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = methods,
};
