// SPDX-License-Identifier: MIT
/*
 * The extension's set-up, and the conversions that its types share.
 */
#include "binding.h"

#include <math.h>
#include <pthread.h>

unsigned long fork_count;
PyTypeObject *ticket_type;

/* Describe an error, with our own words for those where strerror() would mislead. */
static const char *describe(int err)
{
	switch (err) {
	case -ECHILD:
		return "this local wheel belongs to the parent process; open one after fork";
	case -ENOSPC:
		return "the wheel is full, or its file system is";
	case -EBADF:
		return "the descriptor is not open for this call";
	default:
		return strerror(-err);
	}
}

PyObject *raise_errno(int err)
{
	PyObject *args;

	if (err == -ENOMEM)
		return PyErr_NoMemory();
	args = Py_BuildValue("is", -err, describe(err));
	if (args)
		PyErr_SetObject(PyExc_OSError, args);
	Py_XDECREF(args);
	return NULL;
}

PyObject *import_from(const char *module, const char *name)
{
	PyObject *value, *imported = PyImport_ImportModule(module);

	if (!imported)
		return NULL;
	value = PyObject_GetAttrString(imported, name);
	Py_DECREF(imported);
	return value;
}

/* Round to the nearest nanosecond. Rounding up would put 0.1 + 0.2 in the tick after 0.3. */
uint64_t seconds_to_ns(double seconds)
{
	double ns = seconds * NSEC_PER_SEC + 0.5;

	if (ns >= (double)TICKWHEEL_NEVER)
		return LATEST_NS;
	return ns > 0 ? (int64_t)ns : 0;
}

/* Each convert_*() function returns 1, or 0 with an exception set. */
int convert_seconds(PyObject *object, double *seconds)
{
	*seconds = PyFloat_AsDouble(object);
	if (*seconds == -1 && PyErr_Occurred())
		return 0;
	if (isnan(*seconds)) {
		PyErr_SetString(PyExc_ValueError, "a time cannot be NaN");
		return 0;
	}
	return 1;
}

/* None gives TICKWHEEL_NEVER. An integer saturates at both ends, so a negative one gives 0. */
int convert_ns(PyObject *object, void *ns)
{
	long long value = TICKWHEEL_NEVER;
	int overflow = 0;

	if (object != Py_None)
		value = PyLong_AsLongLongAndOverflow(object, &overflow);
	if (value == -1 && PyErr_Occurred())
		return 0;
	*(uint64_t *)ns = overflow > 0 ? TICKWHEEL_NEVER : (uint64_t)Py_MAX(value, 0);
	return 1;
}

/* Convert seconds to nanoseconds. None gives -1, which means no timeout. */
int convert_timeout(PyObject *object, void *ns)
{
	double seconds = 0;

	if (object != Py_None && !convert_seconds(object, &seconds))
		return 0;
	*(int64_t *)ns = object == Py_None ? -1 : (int64_t)seconds_to_ns(seconds);
	return 1;
}

PyObject *ns_or_none(uint64_t ns)
{
	return ns == TICKWHEEL_NEVER ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(ns);
}

static void count_fork(void)
{
	fork_count++;
}

static int add_constants(PyObject *module)
{
	return PyModule_AddStringConstant(module, "VERSION", tickwheel_version()) ||
	       PyModule_AddStringMacro(module, TICKWHEEL_DEVICE) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_NAME_SIZE) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_MIN_TICK_NS) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_DEFAULT_TIMERS) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_CLOCK_BOOTTIME) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_CLOCK_REALTIME) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_CLOCK_MANUAL) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_KEYED) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_DRIVEN) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_JOBS) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_JOB_NAME_MAX) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_JOB_DATA_MAX) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_SCHEDULE_DATA_MAX) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_JOB_FILE) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_FOLLOW) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_FOLLOW_NS) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_ABSOLUTE) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_IF_NEW) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_ANY_DAY) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_IF_PARKED) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_NO_SYNC) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_END_PARKED) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_END_SKIPPED) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_DEFAULT_BACKOFF_NS) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_DEFAULT_ATTEMPTS) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_LOCAL) ||
	       PyModule_AddIntMacro(module, TICKWHEEL_FALLBACK);
}

static PyObject *default_mode(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	return PyLong_FromLong(tickwheel_default_mode());
}

static PyObject *directory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	return PyUnicode_DecodeFSDefault(tickwheel_directory());
}

static PyMethodDef functions[] = {
	METHOD("directory", directory, METH_NOARGS,
	       "directory()\n--\n\n"
	       "Where a wheel's bare name is looked up: $TICKWHEEL_DIR, or else /run/tickwheel."),
	METHOD("default_mode", default_mode, METH_NOARGS, NULL),
	METHOD("schedule_next", schedule_next, METH_VARARGS, NULL),
	{}
};

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "tickwheel._core",
	.m_size = -1,
	.m_methods = functions,
};

PyMODINIT_FUNC PyInit__core(void)
{
	PyObject *module;

	ticket_type = (PyTypeObject *)import_from("tickwheel._types", "Ticket");
	if (!ticket_type || handle_init())
		return NULL;
	if (pthread_atfork(NULL, NULL, count_fork))
		return PyErr_NoMemory();

	/* Only object's tp_new gives an instance the attribute layout that is fastest to read. */
	loop_type.tp_new = PyBaseObject_Type.tp_new;

	module = PyModule_Create(&definition);
	if (module && (add_constants(module) ||
		       PyModule_AddType(module, &wheel_type) ||
		       PyModule_AddType(module, &keyed_wheel_type) ||
		       PyModule_AddType(module, &job_wheel_type) ||
		       PyModule_AddType(module, &loop_type)))
		Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
	if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED))
		Py_CLEAR(module);
#endif
	return module;
}
