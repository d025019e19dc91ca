// SPDX-License-Identifier: MIT
/* The loop layer for ids: buffers events, so that a cancel or a reset can still withdraw them. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "callbacks.h"
#include "handle.h"

#define BUFFER_EVENTS	256

/*
 * What the loop knows of a buffered event. The callback is copied here because
 * a one-shot's cell, and with it the table's entry, may be reused at once.
 */
struct slot {
	tickwheel_callback fn;
	void *arg;
	struct slot *chain;
};

/**
 * struct tickwheel_loop - the state of one dispatching thread
 * @tw: the wheel
 * @callbacks: the callbacks of the timers that are live in the wheel
 * @head: the next event to hand out
 * @tail: the end of the last read
 * @events: the events of that read; an id of 0 marks one that was handed out or withdrawn
 * @slots: one for each of @events
 * @buckets: chains of @slots by cell, so that a cancel need not scan the buffer
 */
struct tickwheel_loop {
	struct tickwheel *tw;
	struct twl_callbacks callbacks;
	unsigned int head;
	unsigned int tail;
	struct tickwheel_event events[BUFFER_EVENTS];
	struct slot slots[BUFFER_EVENTS];
	struct slot *buckets[BUFFER_EVENTS];
};

int tickwheel_loop_new(struct tickwheel *tw, struct tickwheel_loop **loop)
{
	*loop = NULL;
	if (tw->kind != &twl_ids_kind)
		return -EOPNOTSUPP;
	*loop = calloc(1, sizeof(**loop));
	if (!*loop)
		return -ENOMEM;
	(*loop)->tw = tw;
	return 0;
}

void tickwheel_loop_free(struct tickwheel_loop *loop)
{
	if (!loop)
		return;
	twl_callbacks_destroy(&loop->callbacks);
	free(loop);
}

static struct slot **bucket_of(struct tickwheel_loop *loop, uint64_t id)
{
	return &loop->buckets[TICKWHEEL_ID_CELL(id) % BUFFER_EVENTS];
}

static struct tickwheel_event *event_of(struct tickwheel_loop *loop, const struct slot *slot)
{
	return &loop->events[slot - loop->slots];
}

/* Returns the newest buffered event of @id, or NULL. A periodic timer can have several. */
static struct slot *buffer_find(struct tickwheel_loop *loop, uint64_t id)
{
	struct slot *slot = id && loop->head < loop->tail ? *bucket_of(loop, id) : NULL;

	while (slot && event_of(loop, slot)->id != id)
		slot = slot->chain;
	return slot;
}

/* Whether @slot, which may be NULL, has the last event of a timer that has ended. */
static bool is_last(struct tickwheel_loop *loop, const struct slot *slot)
{
	return slot && (event_of(loop, slot)->flags & TICKWHEEL_EVENT_LAST);
}

static void buffer_withdraw(struct tickwheel_loop *loop, uint64_t id)
{
	struct slot *slot;

	while ((slot = buffer_find(loop, id)))
		event_of(loop, slot)->id = 0;
}

/* Whether an event is left, in which case it is at the head. */
static bool buffer_peek(struct tickwheel_loop *loop)
{
	while (loop->head < loop->tail && !loop->events[loop->head].id)
		loop->head++;
	return loop->head < loop->tail;
}

static void buffer_take(struct tickwheel_loop *loop, struct tickwheel_event *event)
{
	*event = loop->events[loop->head];
	loop->events[loop->head++].id = 0;
}

/* Read, unless events are left. Returns a positive value if there are some now. */
static int buffer_fill(struct tickwheel_loop *loop, int64_t timeout_ns)
{
	int count;

	if (buffer_peek(loop))
		return 1;
	count = tickwheel_wait(loop->tw, loop->events, BUFFER_EVENTS, timeout_ns);
	if (count <= 0)
		return count;

	memset(loop->buckets, 0, sizeof(loop->buckets));
	for (int i = 0; i < count; i++) {
		uint64_t id = loop->events[i].id;
		struct twl_callback *entry = twl_callbacks_find(&loop->callbacks, id);
		struct slot **bucket = bucket_of(loop, id);

		loop->slots[i] = (struct slot) {
			.fn = entry ? entry->fn : NULL,
			.arg = entry ? entry->arg : NULL,
			.chain = *bucket,
		};
		*bucket = &loop->slots[i];
	}
	loop->head = 0;
	loop->tail = count;
	return count;
}

/* Add a timer, and its callback if it has one. After a failure neither is there. */
static int add(struct tickwheel_loop *loop, struct tickwheel_op *op, tickwheel_callback fn,
	       void *arg)
{
	int err = tickwheel_submit(loop->tw, op, 1);

	if (err < 0)
		return err;
	if (op->result || !fn)
		return op->result;

	err = twl_callbacks_set(&loop->callbacks, op->id, fn, arg);
	if (err)
		tickwheel_cancel(loop->tw, op->id);
	return err;
}

int tickwheel_loop_call(struct tickwheel_loop *loop, uint64_t deadline_ns, uint64_t interval_ns,
			tickwheel_callback callback, void *arg, unsigned int flags, uint64_t *id)
{
	struct tickwheel_op op;
	int err;

	tickwheel_prep_add(&op, deadline_ns, interval_ns, 0, flags);
	err = callback ? add(loop, &op, callback, arg) : -EINVAL;
	if (id)
		*id = err ? 0 : op.id;
	return err;
}

int tickwheel_loop_attach(struct tickwheel_loop *loop, uint64_t id, tickwheel_callback callback,
			  void *arg)
{
	struct slot *slot = buffer_find(loop, id);

	if (!callback)
		return -EINVAL;
	if (!is_last(loop, slot)) {
		struct tickwheel_timer timer;
		int err = tickwheel_query(loop->tw, id, &timer);

		if (!err)
			err = twl_callbacks_set(&loop->callbacks, id, callback, arg);
		if (err)
			return err;
	}
	for (; slot; slot = slot->chain) {
		if (event_of(loop, slot)->id == id) {
			slot->fn = callback;
			slot->arg = arg;
		}
	}
	return 0;
}

int tickwheel_loop_reset(struct tickwheel_loop *loop, uint64_t *id, uint64_t deadline_ns,
			 uint64_t interval_ns, unsigned int flags)
{
	struct slot *slot = buffer_find(loop, *id);
	struct tickwheel_op op;
	int err;

	if (!is_last(loop, slot)) {
		err = tickwheel_reset(loop->tw, *id, deadline_ns, interval_ns, flags);
		if (!err && slot)
			buffer_withdraw(loop, *id);
		return err;
	}

	if (flags & ~TICKWHEEL_ABSOLUTE)
		return -EINVAL;
	tickwheel_prep_add(&op, deadline_ns, interval_ns, event_of(loop, slot)->user_data, flags);
	err = add(loop, &op, slot->fn, slot->arg);
	if (err)
		return err;
	buffer_withdraw(loop, *id);
	*id = op.id;
	return 0;
}

/* The table's entry stays: no event will carry a dead id, and the cell's next timer replaces it. */
int tickwheel_loop_cancel(struct tickwheel_loop *loop, uint64_t id)
{
	struct slot *slot = buffer_find(loop, id);
	int err = is_last(loop, slot) ? 0 : tickwheel_cancel(loop->tw, id);

	if (!slot || (err && err != -ENOENT))
		return err;
	buffer_withdraw(loop, id);
	return 0;
}

int tickwheel_loop_next(struct tickwheel_loop *loop, struct tickwheel_event *event,
			int64_t timeout_ns)
{
	int ret = buffer_fill(loop, timeout_ns);

	if (ret <= 0)
		return ret;
	buffer_take(loop, event);
	return 1;
}

int tickwheel_loop_dispatch(struct tickwheel_loop *loop, int64_t timeout_ns)
{
	int ran, ret = buffer_fill(loop, timeout_ns);

	if (ret <= 0)
		return ret;
	for (ran = 0; buffer_peek(loop); ran++) {
		const struct slot *slot = &loop->slots[loop->head];
		struct tickwheel_event event;

		if (!slot->fn)
			return -ENOMSG;
		/* Pass a copy, because the callback may dispatch too and refill the buffer. */
		buffer_take(loop, &event);
		slot->fn(loop, &event, slot->arg);
	}
	return ran;
}
