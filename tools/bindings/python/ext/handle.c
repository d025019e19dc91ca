// SPDX-License-Identifier: MIT
/*
 * What call_at() returns: an asyncio.TimerHandle with a timeout embedded after its slots.
 *
 * Making and cancelling one are most of what a timer costs on the stock loop, so they are
 * done here. Running it, printing it and comparing it are inherited.
 */
#include "binding.h"

/* While the timeout is active, @loop is set and owns a reference to the handle. */
struct timer {
	struct tickwheel_timeout timeout;
	struct loop *loop;
};

enum slot { CALLBACK, ARGS, CANCELLED, LOOP, TRACEBACK, REPR, CONTEXT, SCHEDULED, WHEN, SLOTS };

static const char *const slot_names[SLOTS] = {
	[CALLBACK]	= "_callback",
	[ARGS]		= "_args",
	[CANCELLED]	= "_cancelled",
	[LOOP]		= "_loop",
	[TRACEBACK]	= "_source_traceback",
	[REPR]		= "_repr",
	[CONTEXT]	= "_context",
	[SCHEDULED]	= "_scheduled",
	[WHEN]		= "_when",
};

static PyMemberDef *members[SLOTS];
static Py_ssize_t timer_offset;
static PyTypeObject *base_type, *handle_type;
static PyObject *append_name;

static PyObject **slot(PyObject *handle, enum slot which)
{
	return (PyObject **)((char *)handle + members[which]->offset);
}

/* With no GIL another thread may be reading the slot, which needs the slower PyMember_SetOne(). */
static void slot_set(PyObject *handle, enum slot which, PyObject *value)
{
#ifdef Py_GIL_DISABLED
	PyMember_SetOne((char *)handle, members[which], value);
#else
	Py_XSETREF(*slot(handle, which), Py_NewRef(value));
#endif
}

static struct timer *timer_of(PyObject *handle)
{
	return (struct timer *)((char *)handle + timer_offset);
}

PyObject *handle_of(struct tickwheel_timeout *timeout)
{
	return (PyObject *)((char *)TICKWHEEL_OWNER(timeout, struct timer, timeout) - timer_offset);
}

PyObject *handle_new(struct loop *loop, PyObject *when, PyObject *callback, PyObject *args,
		     PyObject *context, PyObject *traceback)
{
	PyObject *handle = PyType_GenericAlloc(handle_type, 0);

	if (!handle)
		return NULL;
	*slot(handle, CALLBACK) = Py_NewRef(callback);
	*slot(handle, ARGS) = Py_NewRef(args);
	*slot(handle, CANCELLED) = Py_NewRef(Py_False);
	*slot(handle, LOOP) = Py_NewRef(loop);
	*slot(handle, TRACEBACK) = Py_NewRef(traceback);
	*slot(handle, REPR) = Py_NewRef(Py_None);
	*slot(handle, CONTEXT) = Py_NewRef(context);
	/* This slot says whether the handle is in asyncio's heap, which it never is. */
	*slot(handle, SCHEDULED) = Py_NewRef(Py_False);
	*slot(handle, WHEN) = Py_NewRef(when);
	return handle;
}

/* Give up the loop's reference. The library must not touch the timeout again. */
void handle_drop(PyObject *handle)
{
	timer_of(handle)->loop = NULL;
	Py_DECREF(handle);
}

/* Queue the handle for asyncio to run. If that fails it stays due, and the error is left set. */
static void handle_expire(struct tickwheel_timeouts *timeouts, struct tickwheel_timeout *timeout)
{
	PyObject *handle = handle_of(timeout), *result = NULL;
	struct loop *loop = timer_of(handle)->loop;

	/* Appending can release the lock. A cancel meanwhile must not drop the reference too. */
	timer_of(handle)->loop = NULL;
	if (!PyErr_Occurred())
		result = PyObject_CallMethodOneArg(loop->ready, append_name, handle);
	if (!result) {
		timer_of(handle)->loop = loop;
		tickwheel_timeout_start(timeouts, timeout, 0);
		return;
	}
	Py_DECREF(result);
	tickwheel_timeout_release(timeouts, timeout);
	Py_DECREF(handle);
}

/* Returns 0 or a negative errno. */
int handle_start(PyObject *handle, struct loop *loop, uint64_t deadline_ns)
{
	struct timer *timer = timer_of(handle);
	int err = tickwheel_timeout_init(loop->timeouts, &timer->timeout, handle_expire);

	if (err)
		return err;
	tickwheel_timeout_start_at(loop->timeouts, &timer->timeout, deadline_ns);
	timer->loop = loop;
	Py_INCREF(handle);
	return 0;
}

static void handle_stop(PyObject *handle, struct loop *loop)
{
	struct timer *timer = timer_of(handle);

	LOCK_UNTIL_RETURN(loop);
	/* A loop that is closing or inherited drops its handles itself. */
	if (timer->loop == loop && loop->timeouts && !loop_is_inherited(loop)) {
		tickwheel_timeout_release(loop->timeouts, &timer->timeout);
		handle_drop(handle);
	}
}

static PyObject *handle_cancel(PyObject *handle, PyObject *Py_UNUSED(args))
{
	PyObject *owner = *slot(handle, LOOP);
	struct loop *loop = owner && PyObject_TypeCheck(owner, &loop_type) ? (void *)owner : NULL;

	if (loop)
		handle_stop(handle, loop);
	if (!loop || loop->debug != Py_False)
		return PyObject_CallMethod((PyObject *)base_type, "cancel", "O", handle);

	slot_set(handle, CANCELLED, Py_True);
	slot_set(handle, CALLBACK, Py_None);
	slot_set(handle, ARGS, Py_None);
	Py_RETURN_NONE;
}

/* The inherited destructor is slower, since it would look the slots up in three classes. */
static void handle_dealloc(PyObject *handle)
{
	PyObject_GC_UnTrack(handle);
	Py_TRASHCAN_BEGIN(handle, handle_dealloc);
	PyObject_ClearWeakRefs(handle);
	for (int i = 0; i < SLOTS; i++)
		Py_XDECREF(*slot(handle, i));
	PyObject_GC_Del(handle);
	Py_DECREF(handle_type);
	Py_TRASHCAN_END;
}

static PyMethodDef methods[] = {
	METHOD("cancel", handle_cancel, METH_NOARGS,
	       "cancel($self, /)\n--\n\n"
	       "Cancel the callback, unless it has run."),
	{}
};

/* The slots are private to asyncio, so refuse a Python whose slots are not exactly these. */
static int find_slots(void)
{
	Py_ssize_t found = 0, others = base_type->tp_weaklistoffset > 0;

	for (int i = 0; i < SLOTS; i++) {
		PyObject *member = PyObject_GetAttrString((PyObject *)base_type, slot_names[i]);

		if (!member)
			break;
		if (Py_IS_TYPE(member, &PyMemberDescr_Type)) {
			members[i] = ((PyMemberDescrObject *)member)->d_member;
			found++;
		}
		Py_DECREF(member);
	}
	timer_offset = sizeof(PyObject) + (SLOTS + others) * sizeof(PyObject *);
	if (found == SLOTS && timer_offset == base_type->tp_basicsize)
		return 0;
	PyErr_SetString(PyExc_ImportError, "tickwheel does not know this asyncio.TimerHandle");
	return -1;
}

int handle_init(void)
{
	PyType_Slot slots[] = { { Py_tp_methods, methods }, { Py_tp_dealloc, handle_dealloc }, {} };
	PyType_Spec spec = {
		.name = "tickwheel._core.TimerHandle",
		.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
		.slots = slots,
	};

	append_name = PyUnicode_InternFromString("append");
	if (!append_name)
		return -1;
	base_type = (PyTypeObject *)import_from("asyncio", "TimerHandle");
	if (!base_type || find_slots())
		return -1;
	timer_offset += -timer_offset & (__alignof__(struct timer) - 1);
	spec.basicsize = timer_offset + sizeof(struct timer);
	handle_type = (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)base_type);
	return handle_type ? 0 : -1;
}
