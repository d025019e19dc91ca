// SPDX-License-Identifier: MIT
/*
 * The calls on a job wheel that concern its journal. _jobs.py wraps them.
 *
 * A task's put and its sync are two calls, and close() must not come between them. So the task
 * holds the wheel, which keeps its handle alive, and the calls here work for as long as that is.
 */
#include "binding.h"

static bool has_handle(struct wheel *wheel)
{
	return wheel->tw || wheel_check(wheel);
}

static PyObject *journal_hold(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	return wheel_get(wheel) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *journal_release(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	wheel_put(wheel);
	Py_RETURN_NONE;
}

static PyObject *journal_sync(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!has_handle(wheel))
		return NULL;
	err = CALL_UNLOCKED(wheel, tickwheel_job_sync);
	return err ? wheel_raise(wheel, err) : Py_NewRef(Py_None);
}

static const char *state_name(uint32_t state)
{
	switch (state) {
	case TICKWHEEL_JOURNAL_NONE:
		return "none";
	case TICKWHEEL_JOURNAL_OK:
		return "ok";
	case TICKWHEEL_JOURNAL_NO_WRITER:
		return "no-writer";
	default:
		return "failing";
	}
}

/* Return the attributes of a Journal, as a dict. */
static PyObject *journal_info(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	struct tickwheel_journal_info info;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!has_handle(wheel))
		return NULL;
	err = CALL_UNLOCKED(wheel, tickwheel_job_get_journal, &info);
	if (err)
		return raise_errno(err);
	return Py_BuildValue("{ss sI sK sK sK}", "state", state_name(info.state),
			     "error", info.error, "lag_ns", info.lag_ns, "commits", info.commits,
			     "store_bytes", info.store_bytes);
}

static PyMethodDef methods[] = {
	METHOD("_hold", journal_hold, METH_NOARGS, NULL),
	METHOD("_release", journal_release, METH_NOARGS, NULL),
	METHOD("_sync", journal_sync, METH_NOARGS, NULL),
	METHOD("_journal", journal_info, METH_NOARGS, NULL),
	{}
};

/* This type is only a base of JobWheel, which inherits its methods. */
PyTypeObject journalled_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.Journalled",
	.tp_base = &runs_type,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = methods,
};
