// SPDX-License-Identifier: MIT
/* Runs many operations on ids at once: through the mapping where possible, and else by ioctl. */
#include "map.h"

/* Cells are prefetched this far ahead, which is about as many misses as a CPU keeps in flight. */
#define PREFETCH_AHEAD	16

/* tickwheel_postpone() gathers this many resets on the stack for one ioctl. */
#define FALLBACK_OPS	64

static int run_batch(struct tickwheel *tw, struct tickwheel_op *ops, size_t count)
{
	struct tickwheel_batch batch = { .ops = (uintptr_t)ops, .count = count };

	return twl_call(tw, TICKWHEEL_IOC_BATCH, &batch);
}

static bool is_postpone(const struct tickwheel_op *op)
{
	return op->opcode == TICKWHEEL_OP_RESET && !op->reserved &&
	       twl_map_suits(op->deadline_ns, op->interval_ns, op->flags);
}

/*
 * Do the postpones at the start of @ops through the mapping, and return how many. This stops
 * at the first operation that needs the kernel, since those after it may depend on it.
 */
static size_t postpone_leading(struct tickwheel *tw, struct tickwheel_op *ops, size_t count)
{
	struct twl_view view = twl_map_view(tw);
	bool have_now = false;
	uint64_t now = 0;
	size_t done;

	if (!count || !is_postpone(ops) || !twl_map_exists(tw))
		return 0;
	for (size_t i = 1; i < count && i < PREFETCH_AHEAD; i++)
		twl_map_prefetch(&view, ops[i].id);

	for (done = 0; done < count && is_postpone(&ops[done]); done++) {
		struct tickwheel_op *op = &ops[done];
		uint64_t when = op->deadline_ns;

		if (done + PREFETCH_AHEAD < count)
			twl_map_prefetch(&view, op[PREFETCH_AHEAD].id);
		if (!op->flags) {
			if (!have_now)
				now = tickwheel_now(tw);
			have_now = true;
			when = twl_add_saturating(now, when);
		}
		if (unlikely(!twl_map_postpone(&view, op->id, when))) {
			if (!twl_map_try(tw, op->id, when))
				break;
			view = twl_map_view(tw);
		}
		op->result = 0;
	}
	return done;
}

int tickwheel_submit(struct tickwheel *tw, struct tickwheel_op *ops, size_t count)
{
	int done, ret;

	if (count > INT_MAX)
		return -EINVAL;
	done = postpone_leading(tw, ops, count);
	if ((size_t)done == count)
		return done;

	ret = run_batch(tw, ops + done, count - done);
	if (ret < 0)
		return done ? done : ret;
	return done + ret;
}

/* Returns how many of the resets failed. */
static int run_fallback(struct tickwheel *tw, struct tickwheel_op *ops, int count)
{
	int failed = 0, ran = run_batch(tw, ops, count);

	if (ran < count)
		return ran < 0 ? ran : -EINTR;
	for (int i = 0; i < count; i++)
		failed += ops[i].result != 0;
	return failed;
}

/*
 * Postpone ids from @id on. Returns the first that it could not postpone, or @end. This hot
 * loop is out of line, so that all that it needs stays in registers.
 */
static noinline const uint64_t *postpone_run(const struct tickwheel *tw, const uint64_t *id,
					     const uint64_t *end, uint64_t when)
{
	const uint64_t *tail = end - id > PREFETCH_AHEAD ? end - PREFETCH_AHEAD : id;
	struct twl_view view = twl_map_view(tw);
	uint64_t host_ns;

	if (!twl_map_host_time(&view, when, &host_ns))
		return id;
	for (; id < tail; id++) {
		twl_map_prefetch(&view, id[PREFETCH_AHEAD]);
		if (!twl_map_swap(&view, *id, host_ns))
			return id;
	}
	while (id < end && twl_map_swap(&view, *id, host_ns))
		id++;
	return id;
}

int tickwheel_postpone(struct tickwheel *tw, const uint64_t *ids, size_t count,
		       uint64_t deadline_ns, unsigned int flags)
{
	bool mapped = twl_map_exists(tw) && twl_map_suits(deadline_ns, 0, flags);
	struct twl_view view = twl_map_view(tw);
	struct tickwheel_op ops[FALLBACK_OPS];
	uint64_t when = deadline_ns;
	int queued = 0, failed = 0;

	if (count > INT_MAX || (flags & ~TICKWHEEL_ABSOLUTE))
		return -EINVAL;
	for (size_t i = 0; i < count && i < PREFETCH_AHEAD; i++)
		twl_map_prefetch(&view, ids[i]);
	if (mapped && !flags)
		when = twl_add_saturating(tickwheel_now(tw), deadline_ns);

	for (size_t i = 0; i < count; i++) {
		if (mapped)
			i = postpone_run(tw, ids + i, ids + count, when) - ids;
		if (i < count && !(mapped && twl_map_try(tw, ids[i], when)))
			tickwheel_prep_reset(&ops[queued++], ids[i], deadline_ns, 0, flags);
		if (queued == FALLBACK_OPS || (queued && i + 1 >= count)) {
			int ret = run_fallback(tw, ops, queued);

			if (ret < 0)
				return ret;
			failed += ret;
			queued = 0;
		}
	}
	return count - failed;
}
