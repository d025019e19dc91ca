// SPDX-License-Identifier: MIT
/*
 * What every kind of wheel has: opening, closing, waiting and the clock.
 */
#include "binding.h"

/*
 * Return the handle for a call that keeps the lock, or raise if the wheel is closed.
 * Convert the arguments first, because that can run Python code that closes the wheel.
 */
struct tickwheel *wheel_check(struct wheel *wheel)
{
	if (wheel->tw && !wheel->closed)
		return wheel->tw;
	PyErr_SetString(PyExc_ValueError, "the wheel is closed");
	return NULL;
}

/* Return the handle, which stays valid until wheel_put() even if the wheel is closed meanwhile. */
struct tickwheel *wheel_get(struct wheel *wheel)
{
	struct tickwheel *tw = wheel_check(wheel);

	if (tw)
		wheel->users++;
	return tw;
}

/* Each waiter that leaves a closed wheel wakes the next, and the last one frees it. */
static void finish_closing(struct wheel *wheel)
{
	if (wheel->users) {
		tickwheel_interrupt(wheel->tw);
	} else {
		tickwheel_close(wheel->tw);
		wheel->tw = NULL;
	}
}

void wheel_put(struct wheel *wheel)
{
	wheel->users--;
	if (wheel->closed)
		finish_closing(wheel);
}

/* These are the two halves of CALL_UNLOCKED(). */
PyThreadState *wheel_unlock(struct wheel *wheel)
{
	wheel->users++;
	return tickwheel_is_local(wheel->tw) ? NULL : PyEval_SaveThread();
}

void wheel_relock(struct wheel *wheel, PyThreadState *thread)
{
	if (thread)
		PyEval_RestoreThread(thread);
	wheel_put(wheel);
}

/* Raise what the wheel's _explain() gives for @err, or else a plain error. Returns NULL. */
PyObject *wheel_raise(struct wheel *wheel, int err)
{
	PyObject *error = PyObject_CallMethod((PyObject *)wheel, "_explain", "i", -err);

	if (error == Py_None)
		raise_errno(err);
	else if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	return NULL;
}

static bool begin_opening(struct wheel *wheel)
{
	if (wheel->tw || wheel->closed) {
		PyErr_SetString(PyExc_RuntimeError, "a wheel can be opened only once");
		return false;
	}
	wheel->forks = fork_count;
	return true;
}

static PyObject *none_or_raise(int err)
{
	return err < 0 ? raise_errno(err) : Py_NewRef(Py_None);
}

/*
 * Finish an open or an adoption that let other threads run, since a fresh mount or a server can
 * keep it waiting. @thread is what PyEval_SaveThread() gave.
 */
static PyObject *finish_opening(struct wheel *wheel, PyThreadState *thread, struct tickwheel *tw,
				int err)
{
	struct tickwheel_info info = {};

	if (!err)
		err = tickwheel_get_info(tw, &info);
	PyEval_RestoreThread(thread);
	if (err)
		return raise_errno(err);
	if (!begin_opening(wheel))
		return NULL;
	wheel->tw = tw;
	wheel->served = info.features & TICKWHEEL_FEATURE_SERVED;
	Py_RETURN_NONE;
}

static PyObject *open_path(struct wheel *wheel, const char *path, int oflag, int mode,
			   const struct tickwheel_config *config)
{
	PyThreadState *thread = PyEval_SaveThread();
	struct tickwheel *tw;
	int err = tickwheel_open_path(path, oflag, mode, config, &tw);
	PyObject *result = finish_opening(wheel, thread, tw, err);

	if (!result)
		tickwheel_close(tw);
	return result;
}

static PyObject *wheel_open(struct wheel *wheel, PyObject *args)
{
	struct tickwheel_config config = { .size = sizeof(config) };
	unsigned long long tick_ns, keys;
	const char *name, *path = NULL;
	int oflag = 0, mode = 0;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "(IyKKII)|yii", &config.flags, &name, &tick_ns, &keys,
			      &config.slots, &config.levels, &path, &oflag, &mode) ||
	    !begin_opening(wheel))
		return NULL;
	config.tick_ns = tick_ns;
	config.max_timers = keys;
	memcpy(config.name, name, strnlen(name, sizeof(config.name)));
	if (path)
		return open_path(wheel, path, oflag, mode, &config);
	return none_or_raise(tickwheel_open(&config, &wheel->tw));
}

static PyObject *wheel_adopt(struct wheel *wheel, PyObject *args)
{
	PyThreadState *thread;
	struct tickwheel *tw;
	PyObject *result;
	int fd, err;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "i", &fd) || !begin_opening(wheel))
		return NULL;
	thread = PyEval_SaveThread();
	err = tickwheel_adopt(fd, 0, &tw);
	result = finish_opening(wheel, thread, tw, err);
	if (!result && tw)
		tickwheel_detach(tw);
	return result;
}

static PyObject *wheel_close(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	wheel->closed = true;
	finish_closing(wheel);
	Py_RETURN_NONE;
}

static void wheel_dealloc(struct wheel *wheel)
{
	tickwheel_close(wheel->tw);
	Py_TYPE(wheel)->tp_free(wheel);
}

static PyObject *wheel_detach(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	int fd;

	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	fd = wheel->users ? -EBUSY : tickwheel_detach(wheel->tw);
	if (fd < 0)
		return raise_errno(fd);
	wheel->tw = NULL;
	wheel->closed = true;
	return PyLong_FromLong(fd);
}

static PyObject *wheel_fileno(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	int fd;

	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	if (!wheel->served)
		return PyLong_FromLong(tickwheel_fd(wheel->tw));
	fd = CALL_UNLOCKED(wheel, tickwheel_fd);
	if (fd < 0)
		return raise_errno(fd);
	return wheel_check(wheel) ? PyLong_FromLong(fd) : NULL;
}

static PyObject *wheel_backend(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	if (wheel->served)
		return PyUnicode_FromString("served");
	return PyUnicode_FromString(tickwheel_is_local(wheel->tw) ? "local" : "kernel");
}

static PyObject *wheel_now_ns(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	PyThreadState *thread;
	uint64_t ns;

	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	if (!wheel->served)
		return PyLong_FromUnsignedLongLong(tickwheel_now(wheel->tw));
	thread = wheel_unlock(wheel);
	ns = tickwheel_now(wheel->tw);
	wheel_relock(wheel, thread);
	return PyLong_FromUnsignedLongLong(ns);
}

static PyObject *wheel_interrupt(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	return wheel_check(wheel) ? none_or_raise(tickwheel_interrupt(wheel->tw)) : NULL;
}

static PyObject *wheel_advance(struct wheel *wheel, PyObject *args)
{
	PyThreadState *thread;
	int absolute, err;
	uint64_t ns;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "O&p", convert_ns, &ns, &absolute) || !wheel_get(wheel))
		return NULL;
	thread = PyEval_SaveThread();
	err = tickwheel_advance(wheel->tw, ns, absolute ? TICKWHEEL_ABSOLUTE : 0);
	PyEval_RestoreThread(thread);
	wheel_put(wheel);
	return err < 0 ? wheel_raise(wheel, err) : Py_NewRef(Py_None);
}

/* Make a call that may take long, and let other threads run meanwhile. */
PyObject *wheel_call(struct wheel *wheel, int (*call)(struct tickwheel *tw))
{
	PyThreadState *thread;
	int err;

	if (!wheel_get(wheel))
		return NULL;
	thread = PyEval_SaveThread();
	err = call(wheel->tw);
	PyEval_RestoreThread(thread);
	wheel_put(wheel);
	return none_or_raise(err);
}

static int64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/*
 * Make a call that waits, while other threads and signal handlers run. Returns its
 * count, -ECANCELED after interrupt(), or -1 with an exception set.
 */
int wheel_wait(struct wheel *wheel, int (*call)(struct tickwheel *, void *, int64_t), void *arg,
	       int64_t timeout_ns)
{
	int64_t left = timeout_ns, start = timeout_ns > 0 ? monotonic_ns() : 0;
	PyThreadState *thread;
	int ret;

	for (;;) {
		if (PyErr_CheckSignals() || !wheel_get(wheel))
			return -1;
		thread = PyEval_SaveThread();
		ret = call(wheel->tw, arg, left);
		PyEval_RestoreThread(thread);
		wheel_put(wheel);

		if (ret >= 0)
			return ret;
		if (ret == -ECANCELED)
			return wheel_check(wheel) ? ret : -1;
		if (ret != -EINTR) {
			wheel_raise(wheel, ret);
			return -1;
		}
		if (timeout_ns > 0) {
			left = timeout_ns - (monotonic_ns() - start);
			left = Py_MAX(left, 0);
		}
	}
}

static PyObject *wheel_trim(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	if (!tickwheel_is_local(wheel->tw))
		return wheel_call(wheel, tickwheel_trim);

	/* A local trim must not overlap the calls on keys. Those all keep our lock. */
	return none_or_raise(tickwheel_trim(wheel->tw));
}

static PyObject *wheel_info(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	struct tickwheel_info info;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	err = CALL_UNLOCKED(wheel, tickwheel_get_info, &info);
	if (err)
		return wheel_raise(wheel, err);
	return Py_BuildValue("Iy{sK sK sI sI sK sK sK sK sK sK sK}", info.flags, info.name,
			     "tick_ns", info.tick_ns, "keys", info.max_timers,
			     "slots", info.slots, "levels", info.levels, "serial", info.serial,
			     "memory_bytes", info.memory_bytes, "due", info.due,
			     "lag_ns", info.lag_ns, "events", info.events,
			     "wakeups", info.wakeups, "rings", info.rings);
}

static PyObject *wheel_closed(struct wheel *wheel, void *Py_UNUSED(closure))
{
	LOCK_UNTIL_RETURN(wheel);
	return PyBool_FromLong(wheel->closed || !wheel->tw);
}

static PyMethodDef methods[] = {
	METHOD("_open", wheel_open, METH_VARARGS, NULL),
	METHOD("_adopt", wheel_adopt, METH_VARARGS, NULL),
	METHOD("_advance", wheel_advance, METH_VARARGS, NULL),
	METHOD("_info", wheel_info, METH_NOARGS, NULL),
	METHOD("_backend", wheel_backend, METH_NOARGS, NULL),
	METHOD("close", wheel_close, METH_NOARGS,
	       "close($self, /)\n--\n\n"
	       "Close the wheel. Waits in other threads end with ValueError."),
	METHOD("detach", wheel_detach, METH_NOARGS,
	       "detach($self, /)\n--\n\n"
	       "Close this object and return its descriptor, still open and with every\n"
	       "deadline. Raises OSError on a local wheel, or while another thread waits."),
	METHOD("fileno", wheel_fileno, METH_NOARGS,
	       "fileno($self, /)\n--\n\n"
	       "A descriptor to poll. When it is readable, call wait(0)."),
	METHOD("interrupt", wheel_interrupt, METH_NOARGS,
	       "interrupt($self, /)\n--\n\n"
	       "Make one wait() return no tickets. If none is in progress, the next one does."),
	METHOD("now_ns", wheel_now_ns, METH_NOARGS,
	       "now_ns($self, /)\n--\n\n"
	       "The time on the wheel's clock."),
	METHOD("trim", wheel_trim, METH_NOARGS,
	       "trim($self, /)\n--\n\n"
	       "Give back the memory that holds no deadline."),
	{}
};

static PyGetSetDef properties[] = {
	{ .name = "closed", .get = (getter)wheel_closed, .doc = "True after close() or detach()." },
	{}
};

PyTypeObject wheel_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.Wheel",
	.tp_basicsize = sizeof(struct wheel),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_new = PyType_GenericNew,
	.tp_dealloc = (destructor)wheel_dealloc,
	.tp_methods = methods,
	.tp_getset = properties,
};
