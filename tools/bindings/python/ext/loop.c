// SPDX-License-Identifier: MIT
/*
 * An event loop's time(), call_at() and call_later(), on the library's timeouts.
 */
#include "binding.h"

/* This many leading bits of time() + delay, in nanoseconds, are free of rounding errors. */
#define EXACT_BITS	50

/* The longest sleep, in seconds. epoll refuses a timeout of 25 days or more. */
#define MAX_SLEEP	86400

static bool loop_is_usable(const struct loop *loop)
{
	if (loop->timeouts && !loop_is_inherited(loop))
		return true;
	PyErr_SetString(PyExc_RuntimeError, !loop->timeouts ? "Event loop is closed" :
			"this event loop belongs to the parent process; make a new one after fork");
	return false;
}

static double ns_to_seconds(int64_t ns)
{
	return (double)ns / NSEC_PER_SEC;
}

/* As on asyncio's own loop, time() reads the clock at each call, and works after close(). */
static double loop_now(struct loop *loop)
{
	struct timespec now;

	LOCK_UNTIL_RETURN(loop);
	if (loop->timeouts)
		return ns_to_seconds(tickwheel_timeouts_refresh(loop->timeouts));
	if (loop->clock < 0 || clock_gettime(loop->clock, &now))
		return ns_to_seconds(loop->last_ns);
	return ns_to_seconds(now.tv_sec * NSEC_PER_SEC + now.tv_nsec);
}

static PyObject *loop_time(struct loop *loop, PyObject *Py_UNUSED(args))
{
	return PyFloat_FromDouble(loop_now(loop));
}

/* The arguments of call_at() or call_later(), borrowed; @context is NULL for the current one. */
struct call {
	PyObject *time;
	PyObject *callback;
	PyObject *context;
	PyObject *const *args;
	Py_ssize_t count;
};

static bool parse_keyword(struct call *call, const char *time_name, PyObject *name, PyObject *value)
{
	PyObject **field = NULL;

	if (!PyUnicode_CompareWithASCIIString(name, "context"))
		field = &call->context;
	else if (!PyUnicode_CompareWithASCIIString(name, "callback"))
		field = &call->callback;
	else if (!PyUnicode_CompareWithASCIIString(name, time_name))
		field = &call->time;

	if (!field || *field) {
		PyErr_Format(PyExc_TypeError, "%s argument %R",
			     field ? "multiple values for" : "unexpected keyword", name);
		return false;
	}
	*field = value;
	return true;
}

static inline bool parse_call(struct call *call, const char *time_name, PyObject *const *args,
			      Py_ssize_t count, PyObject *keywords)
{
	*call = (struct call) {
		.time = count > 0 ? args[0] : NULL,
		.callback = count > 1 ? args[1] : NULL,
		.args = count > 2 ? args + 2 : NULL,
		.count = count > 2 ? count - 2 : 0,
	};
	for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++)
		if (!parse_keyword(call, time_name, PyTuple_GET_ITEM(keywords, i), args[count + i]))
			return false;
	if (!call->time || !call->callback) {
		PyErr_Format(PyExc_TypeError, "missing required argument '%s'",
			     call->time ? "callback" : time_name);
		return false;
	}
	if (call->context == Py_None)
		call->context = NULL;
	return true;
}

static PyObject *make_handle(struct loop *loop, const struct call *call, PyObject *when)
{
	PyObject *traceback, *context = NULL, *args = NULL, *handle = NULL;

	if (loop->debug == Py_False)
		traceback = Py_NewRef(Py_None);
	else
		traceback = PyObject_CallMethod((PyObject *)loop, "_check_timer", "(O)",
						call->callback);
	if (traceback)
		context = call->context ? Py_NewRef(call->context) : PyContext_CopyCurrent();
	if (context)
		args = PyTuple_New(call->count);
	if (args) {
		for (Py_ssize_t i = 0; i < call->count; i++)
			PyTuple_SET_ITEM(args, i, Py_NewRef(call->args[i]));
		handle = handle_new(loop, when, call->callback, args, context, traceback);
	}
	Py_XDECREF(args);
	Py_XDECREF(context);
	Py_XDECREF(traceback);
	return handle;
}

static int start_handle(struct loop *loop, PyObject *handle, double when)
{
	uint64_t now_ns, deadline_ns = seconds_to_ns(when);
	int err;

	LOCK_UNTIL_RETURN(loop);
	if (!loop_is_usable(loop))
		return -1;

	/* The manual clock stops exactly on a tick, so rounding must not push a time beyond it. */
	if (loop->clock < 0 && deadline_ns < LATEST_NS)
		deadline_ns -= deadline_ns >> EXACT_BITS;

	/* A float can lose nanoseconds. A time that time() has shown must still count as past. */
	now_ns = tickwheel_timeouts_now(loop->timeouts);
	if (when <= ns_to_seconds(now_ns))
		deadline_ns = Py_MIN(deadline_ns, now_ns);

	err = handle_start(handle, loop, deadline_ns);
	if (err == -ENOSPC)
		PyErr_SetString(PyExc_RuntimeError, "the event loop has a timer on every key");
	else if (err)
		raise_errno(err);
	return err;
}

static PyObject *schedule(struct loop *loop, const struct call *call, PyObject *when,
			  double seconds)
{
	/* This can run Python code that closes the loop, so it comes before the checks. */
	PyObject *handle = make_handle(loop, call, when);

	if (handle && start_handle(loop, handle, seconds))
		Py_CLEAR(handle);
	return handle;
}

static PyObject *loop_call_at(struct loop *loop, PyObject *const *args, Py_ssize_t count,
			      PyObject *keywords)
{
	struct call call;
	double when;

	if (!parse_call(&call, "when", args, count, keywords) || !convert_seconds(call.time, &when))
		return NULL;
	return schedule(loop, &call, call.time, when);
}

static PyObject *loop_call_later(struct loop *loop, PyObject *const *args, Py_ssize_t count,
				 PyObject *keywords)
{
	PyObject *when, *handle;
	struct call call;
	double seconds;

	if (!parse_call(&call, "delay", args, count, keywords) ||
	    !convert_seconds(call.time, &seconds))
		return NULL;
	seconds += loop_now(loop);
	when = PyFloat_FromDouble(seconds);
	if (!when)
		return NULL;
	handle = schedule(loop, &call, when, seconds);
	Py_DECREF(when);
	return handle;
}

static PyObject *loop_queue_due(struct loop *loop, PyObject *Py_UNUSED(args))
{
	int ret;

	LOCK_UNTIL_RETURN(loop);
	if (!loop_is_usable(loop))
		return NULL;
	/* The callbacks start no timeout unless they fail, so this loop ends. */
	do {
		ret = tickwheel_timeouts_run(loop->timeouts, INT_MAX, 0);
		if (PyErr_Occurred())
			return NULL;
	} while (ret > 0);
	return ret ? raise_errno(ret) : Py_NewRef(Py_None);
}

/* Shorten the timeout of a select() to when the timers need their next run. */
static PyObject *loop_limit_sleep(struct loop *loop, PyObject *timeout)
{
	double seconds = MAX_SLEEP;
	uint64_t next_ns;
	int64_t left_ns;

	if (timeout != Py_None && !convert_seconds(timeout, &seconds))
		return NULL;
	LOCK_UNTIL_RETURN(loop);
	if (!loop_is_usable(loop))
		return NULL;
	if (seconds <= 0)
		return Py_NewRef(timeout);

	/* A wheel that is not driven ends the sleep by its descriptor, except for queued timers. */
	if (!loop->driven)
		return tickwheel_timeouts_more(loop->timeouts) ? PyLong_FromLong(0) :
								 Py_NewRef(timeout);
	next_ns = tickwheel_timeouts_next(loop->timeouts);
	if (next_ns == TICKWHEEL_NEVER)
		return Py_NewRef(timeout);

	/* epoll rounds up to milliseconds. Take a tick off, or rounding twice could add one. */
	left_ns = next_ns - tickwheel_timeouts_refresh(loop->timeouts) - TICKWHEEL_MIN_TICK_NS;
	return PyFloat_FromDouble(left_ns > 0 ? Py_MIN(ns_to_seconds(left_ns), seconds) : 0);
}

static PyObject *loop_timer_count(struct loop *loop, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(loop);
	return PyLong_FromSize_t(loop->timeouts ? tickwheel_timeouts_count(loop->timeouts) : 0);
}

/* Raises unless the loop is open and is this process's. */
static PyObject *loop_check(struct loop *loop, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(loop);
	return loop_is_usable(loop) ? Py_NewRef(Py_None) : NULL;
}

/* Return the handles of the pending timers, in no order. */
static PyObject *loop_list(struct loop *loop, PyObject *Py_UNUSED(args))
{
	PyObject *list = PyList_New(0);
	struct tickwheel_timeout *timeout;
	uint32_t cursor = 0;

	LOCK_UNTIL_RETURN(loop);
	while (list && loop->timeouts &&
	       (timeout = tickwheel_timeouts_walk(loop->timeouts, &cursor)))
		if (PyList_Append(list, handle_of(timeout)))
			Py_CLEAR(list);
	return list;
}

/* Return the earliest deadline, or None. This examines every timer. */
static PyObject *loop_earliest(struct loop *loop, PyObject *Py_UNUSED(args))
{
	uint64_t earliest_ns = LATEST_NS, deadline_ns;
	struct tickwheel_timeout *timeout;
	uint32_t cursor = 0;

	LOCK_UNTIL_RETURN(loop);
	if (!loop_is_usable(loop))
		return NULL;
	while ((timeout = tickwheel_timeouts_walk(loop->timeouts, &cursor))) {
		deadline_ns = tickwheel_timeout_deadline(loop->timeouts, timeout);
		earliest_ns = Py_MIN(earliest_ns, deadline_ns);
	}
	if (earliest_ns == LATEST_NS)
		Py_RETURN_NONE;
	return PyLong_FromUnsignedLongLong(earliest_ns);
}

static struct tickwheel *hold_wheel(struct wheel *wheel)
{
	LOCK_UNTIL_RETURN(wheel);
	return wheel_get(wheel);
}

static void release_wheel(struct wheel *wheel)
{
	LOCK_UNTIL_RETURN(wheel);
	wheel_put(wheel);
}

static PyObject *loop_open(struct loop *loop, PyObject *args)
{
	struct wheel *wheel;
	int clock, driven, err;

	LOCK_UNTIL_RETURN(loop);
	if (!PyArg_ParseTuple(args, "O!ip", &keyed_wheel_type, &wheel, &clock, &driven))
		return NULL;
	if (loop->wheel || !loop->ready)
		return PyErr_Format(PyExc_RuntimeError, "an event loop is set up exactly once");
	if (!hold_wheel(wheel))
		return NULL;
	err = tickwheel_timeouts_new(wheel->tw, &loop->timeouts);
	if (err) {
		release_wheel(wheel);
		return raise_errno(err);
	}
	loop->wheel = (struct wheel *)Py_NewRef(wheel);
	loop->clock = clock;
	loop->driven = driven;
	loop->forks = fork_count;
	Py_RETURN_NONE;
}

static void close_timeouts(struct loop *loop)
{
	struct tickwheel_timeouts *timeouts = loop->timeouts;
	struct tickwheel_timeout *timeout;
	uint32_t cursor = 0;

	if (!timeouts)
		return;
	loop->last_ns = tickwheel_timeouts_refresh(timeouts);

	/* Freeing a handle can run any code, which must find the loop closed. */
	loop->timeouts = NULL;
	while ((timeout = tickwheel_timeouts_walk(timeouts, &cursor))) {
		if (!loop_is_inherited(loop))
			tickwheel_timeout_release(timeouts, timeout);
		handle_drop(handle_of(timeout));
	}
	/* Freeing may also clear the parent's keys, so a child keeps the memory until it exits. */
	if (!loop_is_inherited(loop))
		tickwheel_timeouts_free(timeouts);
	release_wheel(loop->wheel);
	Py_CLEAR(loop->wheel);
}

static PyObject *loop_close(struct loop *loop, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(loop);
	close_timeouts(loop);
	Py_RETURN_NONE;
}

/* The wheel is not visited, since it is in no cycle and has to outlive the timeouts. */
static int loop_traverse(struct loop *loop, visitproc visit, void *arg)
{
	struct tickwheel_timeout *timeout;
	uint32_t cursor = 0;

	while (loop->timeouts && (timeout = tickwheel_timeouts_walk(loop->timeouts, &cursor)))
		Py_VISIT(handle_of(timeout));
	Py_VISIT(loop->ready);
	Py_VISIT(loop->debug);
	return 0;
}

static int loop_clear(struct loop *loop)
{
	close_timeouts(loop);
	Py_CLEAR(loop->ready);
	Py_CLEAR(loop->debug);
	return 0;
}

static void loop_dealloc(struct loop *loop)
{
	PyObject_GC_UnTrack(loop);
	loop_clear(loop);
	Py_TYPE(loop)->tp_free(loop);
}

static PyMethodDef methods[] = {
	METHOD("time", loop_time, METH_NOARGS,
	       "time($self, /)\n--\n\n"
	       "The time on the loop's clock, in seconds."),
	METHOD("call_at", loop_call_at, METH_FASTCALL | METH_KEYWORDS,
	       "call_at($self, /, when, callback, *args, context=None)\n--\n\n"
	       "Call callback(*args) once time() has reached when. Returns a TimerHandle."),
	METHOD("call_later", loop_call_later, METH_FASTCALL | METH_KEYWORDS,
	       "call_later($self, /, delay, callback, *args, context=None)\n--\n\n"
	       "Call callback(*args) after delay seconds. Returns a TimerHandle."),
	METHOD("timer_count", loop_timer_count, METH_NOARGS,
	       "timer_count($self, /)\n--\n\n"
	       "How many timers have neither expired nor been cancelled."),
	METHOD("_open_timers", loop_open, METH_VARARGS, NULL),
	METHOD("_close_timers", loop_close, METH_NOARGS, NULL),
	METHOD("_check_timers", loop_check, METH_NOARGS, NULL),
	METHOD("_list_timers", loop_list, METH_NOARGS, NULL),
	METHOD("_earliest_ns", loop_earliest, METH_NOARGS, NULL),
	METHOD("_queue_due_timers", loop_queue_due, METH_NOARGS, NULL),
	METHOD("_limit_sleep", loop_limit_sleep, METH_O, NULL),
	{}
};

/* asyncio sets these as plain attributes. As members they cost C code no look-up. */
static PyMemberDef members[] = {
	{ .name = "_ready", .type = T_OBJECT_EX, .offset = offsetof(struct loop, ready) },
	{ .name = "_debug", .type = T_OBJECT_EX, .offset = offsetof(struct loop, debug) },
	{}
};

PyTypeObject loop_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.Timers",
	.tp_basicsize = sizeof(struct loop),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
	.tp_traverse = (traverseproc)loop_traverse,
	.tp_clear = (inquiry)loop_clear,
	.tp_dealloc = (destructor)loop_dealloc,
	.tp_methods = methods,
	.tp_members = members,
};
