// SPDX-License-Identifier: MIT
/*
 * As much of an id wheel as aiowheel needs, whose interface shows ids and opcodes.
 */
#include "binding.h"

static PyObject *id_operate(struct wheel *wheel, PyObject *args)
{
	unsigned long long id, delay_ns;
	struct tickwheel_op op;
	unsigned int opcode;
	int ret;

	LOCK_UNTIL_RETURN(wheel);
	if (!PyArg_ParseTuple(args, "IKK", &opcode, &id, &delay_ns) || !wheel_check(wheel))
		return NULL;
	tickwheel_prep(&op, opcode, id);
	op.deadline_ns = delay_ns;
	ret = tickwheel_submit(wheel->tw, &op, 1);
	if (ret < 0 || op.result)
		return raise_errno(ret < 0 ? ret : op.result);
	return PyLong_FromUnsignedLongLong(op.id);
}

static PyObject *id_read(struct wheel *wheel, PyObject *Py_UNUSED(args))
{
	struct tickwheel_event events[READ_ROOM];
	int count;

	LOCK_UNTIL_RETURN(wheel);
	if (!wheel_check(wheel))
		return NULL;
	count = tickwheel_wait(wheel->tw, events, READ_ROOM, 0);
	if (count < 0)
		return raise_errno(count);
	return PyBytes_FromStringAndSize((char *)events, count * sizeof(*events));
}

static PyMethodDef methods[] = {
	METHOD("operate", id_operate, METH_VARARGS, NULL),
	METHOD("read", id_read, METH_NOARGS, NULL),
	{}
};

PyTypeObject id_wheel_type = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tickwheel._core.IdWheel",
	.tp_base = &wheel_type,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = methods,
};
