/* SPDX-License-Identifier: MIT */
/*
 * Declarations that the files of the extension, tickwheel._core, share.
 */
#ifndef TICKWHEEL_BINDING_H
#define TICKWHEEL_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include <stdbool.h>

#include <tickwheel.h>

#define NSEC_PER_SEC	1000000000LL

/* Seconds saturate here, below TICKWHEEL_NEVER, so that a timeout at infinity is still active. */
#define LATEST_NS	(TICKWHEEL_NEVER - 1)

/* A method table holds functions of several signatures. */
#define METHOD(name, function, flags, doc) \
	{ name, (PyCFunction)(void (*)(void))(function), flags, PyDoc_STR(doc) }

/*
 * Guard an object's fields until the function returns. The lock is the GIL, or in a
 * free-threaded build the object's critical section. Either is released while the
 * thread blocks, and may be released while it runs Python code.
 */
#ifdef Py_GIL_DISABLED
#define LOCK_UNTIL_RETURN(object) \
	struct PyCriticalSection section __attribute__((cleanup(PyCriticalSection_End))); \
	PyCriticalSection_Begin(&section, (PyObject *)(object))
#else
#define LOCK_UNTIL_RETURN(object) ((void)(object))
#endif

/*
 * Call a function of the library on a wheel that has a handle, and give its result. Other threads
 * run meanwhile, unless the wheel is local and so cannot block. One of them may close the wheel,
 * so its handle can be gone afterwards.
 */
#define CALL_UNLOCKED(object, function, ...) ({			\
	struct wheel *held = (object);				\
	PyThreadState *thread = wheel_unlock(held);		\
	int result = (function)(held->tw, ##__VA_ARGS__);	\
								\
	wheel_relock(held, thread);				\
	result;							\
})

/**
 * struct wheel - an open wheel of any kind
 * @ob_base: the object
 * @tw: NULL once it is closed and has no users
 * @users: how many event loops, tasks, and calls that run without the GIL, keep @tw alive
 * @closed: no new call may start
 * @served: a server has the wheel, so even reading its clock can be a round trip
 * @forks: the value of fork_count in the process that opened it
 */
struct wheel {
	PyObject ob_base;
	struct tickwheel *tw;
	unsigned int users;
	bool closed;
	bool served;
	unsigned long forks;
};

/**
 * struct loop - the timers of an event loop; a base class beside asyncio's own
 * @ob_base: the object
 * @timeouts: NULL unless the loop is open. Each active one owns a reference to its handle.
 * @wheel: what @timeouts runs on
 * @ready: asyncio's queue of handles to run, which it knows as _ready
 * @debug: asyncio's _debug
 * @last_ns: the time at closing, which the manual clock shows from then on
 * @clock: what to read after closing, or -1 for the manual clock
 * @driven: the wheel sets no timer, and the selector's timeout ends a sleep
 * @forks: the value of fork_count in the process that opened it
 */
struct loop {
	PyObject ob_base;
	struct tickwheel_timeouts *timeouts;
	struct wheel *wheel;
	PyObject *ready;
	PyObject *debug;
	uint64_t last_ns;
	clockid_t clock;
	bool driven;
	unsigned long forks;
};

/* module.c */
extern unsigned long fork_count;
extern PyTypeObject *ticket_type;
PyMODINIT_FUNC PyInit__core(void);
PyObject *raise_errno(int err);
PyObject *import_from(const char *module, const char *name);
uint64_t seconds_to_ns(double seconds);
int convert_seconds(PyObject *object, double *seconds);
int convert_ns(PyObject *object, void *ns);
int convert_timeout(PyObject *object, void *ns);
PyObject *ns_or_none(uint64_t ns);

/* wheel.c; the caller locks the wheel */
extern PyTypeObject wheel_type;
struct tickwheel *wheel_check(struct wheel *wheel);
struct tickwheel *wheel_get(struct wheel *wheel);
void wheel_put(struct wheel *wheel);
PyThreadState *wheel_unlock(struct wheel *wheel);
void wheel_relock(struct wheel *wheel, PyThreadState *thread);
PyObject *wheel_raise(struct wheel *wheel, int err);
PyObject *wheel_call(struct wheel *wheel, int (*call)(struct tickwheel *tw));
int wheel_wait(struct wheel *wheel, int (*call)(struct tickwheel *, void *, int64_t), void *arg,
	       int64_t timeout_ns);

/* keys.c, jobs.c, journal.c and runs.c */
extern PyTypeObject keyed_wheel_type, job_wheel_type, journalled_type, runs_type;
PyObject *job_fields(const struct tickwheel_job *job);

/* schedule.c */
PyObject *schedule_next(PyObject *module, PyObject *args);

/* handle.c */
int handle_init(void);
PyObject *handle_new(struct loop *loop, PyObject *when, PyObject *callback, PyObject *args,
		     PyObject *context, PyObject *traceback);
int handle_start(PyObject *handle, struct loop *loop, uint64_t deadline_ns);
PyObject *handle_of(struct tickwheel_timeout *timeout);
void handle_drop(PyObject *handle);

/* loop.c */
extern PyTypeObject loop_type;

/* A forked child shares a kernel wheel with its parent, and must leave the parent's keys alone. */
static inline bool loop_is_inherited(const struct loop *loop)
{
	return loop->forks != fork_count;
}

#endif /* TICKWHEEL_BINDING_H */
