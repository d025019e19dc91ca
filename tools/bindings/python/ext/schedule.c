// SPDX-License-Identifier: MIT
/*
 * The times of a schedule, which need no wheel. _schedule.py wraps them.
 */
#include "binding.h"

#include "calendar/zone.h"

/* Python's zoneinfo may read other files than the library does, so the offset comes from here. */
static int find_offset(const char *name, uint64_t ns, int *offset, char *why)
{
	struct twl_zone *zone;
	int err = twl_zone_get(name, &zone, why);

	if (err)
		return err;
	*offset = twl_zone_span(zone, ns / NSEC_PER_SEC).offset;
	twl_zone_put(zone);
	return 0;
}

/* Return 0, the next time and the zone's offset then, and no words; or an errno and its words. */
PyObject *schedule_next(PyObject *Py_UNUSED(module), PyObject *args)
{
	char why[TICKWHEEL_WHY_SIZE] = "";
	uint64_t after_ns, next_ns = 0;
	const char *rule, *zone;
	PyThreadState *thread;
	int offset = 0, err;

	if (!PyArg_ParseTuple(args, "szO&", &rule, &zone, convert_ns, &after_ns))
		return NULL;
	thread = PyEval_SaveThread();
	err = tickwheel_schedule_next(rule, zone, after_ns, &next_ns, why) ?:
	      find_offset(zone, next_ns, &offset, why);
	PyEval_RestoreThread(thread);
	return Py_BuildValue("iKis", -err, next_ns, offset, err ? why : "");
}
