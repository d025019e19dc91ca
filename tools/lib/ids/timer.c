// SPDX-License-Identifier: MIT
/* The calls on one id, and those that list ids and wait for their events. */
#include "map.h"

static int run(struct tickwheel *tw, struct tickwheel_op *op)
{
	return twl_call(tw, TICKWHEEL_IOC_OP, op);
}

int tickwheel_add(struct tickwheel *tw, uint64_t deadline_ns, uint64_t interval_ns,
		  uint64_t user_data, unsigned int flags, uint64_t *id)
{
	struct tickwheel_op op;
	int err;

	tickwheel_prep_add(&op, deadline_ns, interval_ns, user_data, flags);
	err = run(tw, &op);
	if (id)
		*id = err ? 0 : op.id;
	return err;
}

/* This is out of line, so that tickwheel_reset() needs no stack frame. */
static noinline int reset_slow(struct tickwheel *tw, uint64_t id, uint64_t deadline_ns,
			       uint64_t interval_ns, unsigned int flags)
{
	struct tickwheel_op op;

	if (twl_map_exists(tw) && twl_map_suits(deadline_ns, interval_ns, flags)) {
		uint64_t when = flags ? deadline_ns :
					twl_add_saturating(tickwheel_now(tw), deadline_ns);

		if (twl_map_try(tw, id, when))
			return 0;
	}
	tickwheel_prep_reset(&op, id, deadline_ns, interval_ns, flags);
	return run(tw, &op);
}

int tickwheel_reset(struct tickwheel *tw, uint64_t id, uint64_t deadline_ns,
		    uint64_t interval_ns, unsigned int flags)
{
	struct twl_view view;

	if (flags != TICKWHEEL_ABSOLUTE || interval_ns)
		return reset_slow(tw, id, deadline_ns, interval_ns, flags);

	view = twl_map_view(tw);
	if (likely(twl_map_postpone(&view, id, deadline_ns)))
		return 0;
	return reset_slow(tw, id, deadline_ns, 0, TICKWHEEL_ABSOLUTE);
}

int tickwheel_cancel(struct tickwheel *tw, uint64_t id)
{
	struct tickwheel_op op;

	tickwheel_prep_cancel(&op, id);
	return run(tw, &op);
}

int tickwheel_query(struct tickwheel *tw, uint64_t id, struct tickwheel_timer *timer)
{
	struct tickwheel_op op;
	int err;

	tickwheel_prep(&op, TICKWHEEL_OP_QUERY, id);
	err = run(tw, &op);
	if (err)
		return err;

	*timer = (struct tickwheel_timer) {
		.id = id,
		.user_data = op.user_data,
		.deadline_ns = op.deadline_ns,
		.interval_ns = op.interval_ns,
		.status = op.status,
	};
	return 0;
}

int tickwheel_list(struct tickwheel *tw, uint64_t *cursor, struct tickwheel_timer *timers,
		   size_t count)
{
	return twl_list(tw, TICKWHEEL_IOC_LIST, cursor, timers, count);
}

int tickwheel_wait(struct tickwheel *tw, struct tickwheel_event *events, size_t count,
		   int64_t timeout_ns)
{
	if (tw->kind != &twl_ids_kind)
		return -EOPNOTSUPP;
	return twl_wait(tw, events, count, sizeof(*events), timeout_ns);
}
