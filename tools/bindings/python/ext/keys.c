// SPDX-License-Identifier: MIT
/*
 * The calls on a keyed wheel.
 */
#include "binding.h"

/* The most tickets that one call takes. */
#define READ_ROOM	256

/* A number that does not fit in 32 bits becomes a key that is out of range for any wheel. */
static int convert_key(PyObject *object, void *key)
{
	int overflow;
	long long value = PyLong_AsLongLongAndOverflow(object, &overflow);

	if (value == -1 && PyErr_Occurred())
		return 0;
	*(uint32_t *)key = Py_MIN((unsigned long long)value, UINT32_MAX);
	return 1;
}

static PyObject *bool_or_raise(int ret, PyObject *key)
{
	if (ret == -ERANGE)
		return PyErr_Format(PyExc_IndexError, "key %R is out of range", key);
	return ret < 0 ? raise_errno(ret) : PyBool_FromLong(ret);
}

/*
 * Raise unless a deadline that is set now can fire. In a forked child, a local wheel
 * would store it in the child's copy of the table, which nothing scans.
 */
static bool can_fire(struct wheel *wheel)
{
	if (!wheel_check(wheel))
		return false;
	if (wheel->forks == fork_count || !tickwheel_is_local(wheel->tw))
		return true;
	raise_errno(-ECHILD);
	return false;
}

static PyObject *key_set(struct wheel *wheel, PyObject *const *args, Py_ssize_t count)
{
	uint64_t deadline_ns;
	uint32_t key;

	LOCK_UNTIL_RETURN(wheel);
	if (count != 2)
		return PyErr_Format(PyExc_TypeError, "set() takes a key and a deadline");
	if (!convert_key(args[0], &key) || !convert_ns(args[1], &deadline_ns) || !can_fire(wheel))
		return NULL;
	return bool_or_raise(tickwheel_key_set(wheel->tw, key, deadline_ns), args[0]);
}

static PyObject *key_clear(struct wheel *wheel, PyObject *arg)
{
	uint32_t key;

	LOCK_UNTIL_RETURN(wheel);
	if (!convert_key(arg, &key) || !wheel_check(wheel))
		return NULL;
	return bool_or_raise(tickwheel_key_clear(wheel->tw, key), arg);
}

static PyObject *key_get(struct wheel *wheel, PyObject *arg)
{
	uint64_t deadline_ns;
	uint32_t key;
	int err;

	LOCK_UNTIL_RETURN(wheel);
	if (!convert_key(arg, &key) || !wheel_check(wheel))
		return NULL;
	err = tickwheel_key_get(wheel->tw, key, &deadline_ns);
	return err ? bool_or_raise(err, arg) : ns_or_none(deadline_ns);
}

static PyObject *key_claim(struct wheel *wheel, PyObject *args, PyObject *keywords)
{
	static char *const names[] = { "", "next_ns", NULL };
	uint64_t deadline_ns, next_ns = TICKWHEEL_NEVER;
	struct tickwheel_ticket ticket = {};
	PyObject *given, *key;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!|O&:claim", (char **)names,
					 ticket_type, &given, convert_ns, &next_ns) ||
	    !PyArg_ParseTuple(given, "OO&:Ticket", &key, convert_ns, &deadline_ns) ||
	    !convert_key(key, &ticket.key) || !can_fire(wheel))
		return NULL;
	ticket.deadline_ns = deadline_ns;
	return bool_or_raise(tickwheel_key_claim(wheel->tw, &ticket, next_ns), key);
}

static PyObject *ticket_new(const struct tickwheel_ticket *ticket)
{
	PyObject *made, *args = Py_BuildValue("((IK))", ticket->key, ticket->deadline_ns);

	if (!args)
		return NULL;
	/* Calling Ticket() would run Python code for each one. */
	made = PyTuple_Type.tp_new(ticket_type, args, NULL);
	Py_DECREF(args);
	return made;
}

static PyObject *ticket_list(const struct tickwheel_ticket *tickets, int count)
{
	PyObject *list = PyList_New(count);

	for (int i = 0; list && i < count; i++) {
		PyObject *ticket = ticket_new(&tickets[i]);

		if (ticket)
			PyList_SET_ITEM(list, i, ticket);
		else
			Py_CLEAR(list);
	}
	return list;
}

struct tickets {
	struct tickwheel_ticket taken[READ_ROOM];
	Py_ssize_t room;
};

static int try_wait(struct tickwheel *tw, void *arg, int64_t timeout_ns)
{
	struct tickets *tickets = arg;

	return tickwheel_key_wait(tw, tickets->taken, Py_MIN(tickets->room, READ_ROOM), timeout_ns);
}

static PyObject *key_wait(struct wheel *wheel, PyObject *args, PyObject *keywords)
{
	static char *const names[] = { "timeout", "max_tickets", NULL };
	struct tickets tickets;
	int64_t timeout_ns = -1;
	int count;

	LOCK_UNTIL_RETURN(wheel);
	tickets.room = READ_ROOM;
	if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O&$n:wait", (char **)names,
					 convert_timeout, &timeout_ns, &tickets.room))
		return NULL;
	if (tickets.room < 1)
		return PyErr_Format(PyExc_ValueError, "max_tickets must be at least 1");
	count = wheel_wait(wheel, try_wait, &tickets, timeout_ns);
	if (count == -ECANCELED)
		count = 0;
	return count < 0 ? NULL : ticket_list(tickets.taken, count);
}

static PyObject *key_rescan(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	LOCK_UNTIL_RETURN(wheel);
	return wheel_call(wheel, tickwheel_key_rescan);
}

/* Return the next part of a listing, which is empty at the end, and the cursor after it. */
static PyObject *key_list(struct wheel *wheel, PyObject *arg)
{
	uint64_t cursor = PyLong_AsUnsignedLongLong(arg);
	struct tickwheel_ticket tickets[READ_ROOM];
	struct tickwheel_timer timers[READ_ROOM];
	int count;

	LOCK_UNTIL_RETURN(wheel);
	if (PyErr_Occurred() || !wheel_check(wheel))
		return NULL;
	count = tickwheel_list(wheel->tw, &cursor, timers, READ_ROOM);
	if (count < 0)
		return raise_errno(count);
	for (int i = 0; i < count; i++) {
		tickets[i].key = timers[i].id;
		tickets[i].deadline_ns = timers[i].deadline_ns;
	}
	return Py_BuildValue("NK", ticket_list(tickets, count), (unsigned long long)cursor);
}

static PyMethodDef methods[] = {
	METHOD("_list", key_list, METH_O, NULL),
	METHOD("set", key_set, METH_FASTCALL,
	       "set($self, key, deadline_ns, /)\n--\n\n"
	       "Replace the key's deadline, and return whether it had one. None clears it."),
	METHOD("clear", key_clear, METH_O,
	       "clear($self, key, /)\n--\n\n"
	       "Remove the key's deadline, and return whether it had one."),
	METHOD("get", key_get, METH_O,
	       "get($self, key, /)\n--\n\n"
	       "The key's deadline, or None."),
	METHOD("claim", key_claim, METH_VARARGS | METH_KEYWORDS,
	       "claim($self, ticket, /, next_ns=None)\n--\n\n"
	       "If the key still holds the ticket's deadline, store next_ns and return True.\n\n"
	       "For each deadline exactly one claim(), clear() or set() wins."),
	METHOD("wait", key_wait, METH_VARARGS | METH_KEYWORDS,
	       "wait($self, /, timeout=None, *, max_tickets=256)\n--\n\n"
	       "Return tickets for some due keys, waiting up to timeout seconds for the first.\n\n"
	       "None waits for ever, and zero or less does not wait. The list is empty after\n"
	       "the timeout or interrupt(). A ticket may be stale or repeated: act on it\n"
	       "only if claim() returns True."),
	METHOD("rescan", key_rescan, METH_NOARGS,
	       "rescan($self, /)\n--\n\n"
	       "Offer every due key again, as after tickets were dropped unclaimed."),
	{}
};

PyTypeObject keyed_wheel_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.KeyedWheel",
	.tp_base = &wheel_type,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = methods,
};
