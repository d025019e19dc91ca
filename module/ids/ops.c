// SPDX-License-Identifier: GPL-2.0
/*
 * Serves the ioctls that add, reset, cancel and query timers. It works a chunk at a time: it
 * copies operations in, runs them under the lock, and copies their results out.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "ids.h"

/* This many operations fit on the stack. */
#define TW_OPS_STACK	4U

struct tw_call {
	struct tw_engine *engine;
	struct tickwheel_op *ops;	/* the current chunk */
	u32 room;			/* the length of @ops */
	s64 offset;			/* the caller's time minus the host's */
	bool read_only;			/* the caller may only query */
	bool starved;			/* the table failed to grow, so do not ask again */
};

/*
 * Copy operations in, and return how many. Each is also written to, at its start and at its
 * last output, so that none runs unless its result can be stored.
 */
static u32 tw_ops_copy_in(struct tickwheel_op *op, struct tickwheel_op __user *from, u32 count)
{
	u32 done = 0;

	if (!user_access_begin(from, count * sizeof(*from)))
		return 0;
	for (; done < count; done++, op++, from++) {
		unsafe_get_user(op->opcode, &from->opcode, out);
		unsafe_get_user(op->flags, &from->flags, out);
		unsafe_get_user(op->id, &from->id, out);
		unsafe_get_user(op->reserved, &from->reserved, out);
		if (op->opcode == TICKWHEEL_OP_QUERY) {
			unsafe_put_user(0, &from->status.flags, out);
		} else if (op->opcode != TICKWHEEL_OP_CANCEL) {
			unsafe_get_user(op->deadline_ns, &from->deadline_ns, out);
			unsafe_get_user(op->interval_ns, &from->interval_ns, out);
			unsafe_get_user(op->user_data, &from->user_data, out);
		}
		unsafe_put_user(op->opcode, &from->opcode, out);
		unsafe_put_user(-EINTR, &from->result, out);
	}
out:
	user_access_end();
	return done;
}

static int tw_ops_copy_out(struct tickwheel_op __user *to, const struct tickwheel_op *op,
			   u32 count)
{
	if (!user_write_access_begin(to, count * sizeof(*to)))
		return -EFAULT;
	for (; count; count--, op++, to++) {
		unsafe_put_user(op->result, &to->result, fault);
		if (op->opcode == TICKWHEEL_OP_ADD) {
			unsafe_put_user(op->id, &to->id, fault);
		} else if (op->opcode == TICKWHEEL_OP_QUERY) {
			unsafe_put_user(op->deadline_ns, &to->deadline_ns, fault);
			unsafe_put_user(op->interval_ns, &to->interval_ns, fault);
			unsafe_put_user(op->user_data, &to->user_data, fault);
			unsafe_put_user(op->status.rounds, &to->status.rounds, fault);
			unsafe_put_user(op->status.slot, &to->status.slot, fault);
			unsafe_put_user(op->status.level, &to->status.level, fault);
			unsafe_put_user(op->status.state, &to->status.state, fault);
			unsafe_put_user(op->status.flags, &to->status.flags, fault);
		}
	}
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

static bool tw_ops_all_queries(const struct tickwheel_op *op, u32 count)
{
	for (; count && op->opcode == TICKWHEEL_OP_QUERY; op++)
		count--;
	return !count;
}

/* Run the chunk. Returns how many ran, which is below @count only if the caller is being killed. */
static u32 tw_ops_run(struct tw_call *call, u32 count)
{
	struct tw_engine *engine = call->engine;
	u32 done = 0;

	for (;;) {
		bool on_time = tw_engine_enter(engine);

		if (likely(on_time))
			done += tw_ids_submit(engine->wheel, call->ops + done, count - done,
					      call->offset, call->starved);
		if (unlikely(!on_time || tw_wheel_lagging(engine->wheel)))
			tw_engine_run(engine, false);
		tw_engine_leave(engine);

		if (done == count)
			return done;
		if (on_time && tw_ids_grow(engine))
			call->starved = true;
		if (tw_yield_killable())
			return done;
	}
}

static long tw_ops_submit(struct tw_call *call, struct tickwheel_op __user *ops, u32 count)
{
	u32 done = 0;

	call->offset = tw_clock_offset(call->engine->wheel->flags);
	while (done < count) {
		u32 chunk = tw_ops_copy_in(call->ops, ops + done, min(count - done, call->room));

		if (!chunk)
			return done ? (long)done : -EFAULT;
		if (unlikely(call->read_only) && !tw_ops_all_queries(call->ops, chunk))
			return -EBADF;
		chunk = tw_ops_run(call, chunk);
		if (tw_ops_copy_out(ops + done, call->ops, chunk))
			return -EFAULT;
		done += chunk;
		if (done < count && tw_yield_killable())
			return done ? (long)done : -EINTR;
	}
	return done;
}

static struct tw_call tw_ops_call(const struct tw_file *file)
{
	return (struct tw_call) { .engine = file->engine, .read_only = file->rights != TW_MAY_ALL };
}

long tw_ops_single_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_op op;
	struct tw_call call = tw_ops_call(file);
	long ran;

	call.ops = &op;
	call.room = 1;
	ran = tw_ops_submit(&call, arg, 1);
	return ran < 0 ? ran : op.result;
}

long tw_ops_batch_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_op stack[TW_OPS_STACK], *heap = NULL;
	struct tw_call call = tw_ops_call(file);
	struct tickwheel_batch batch;
	long ran;

	if (copy_from_user(&batch, arg, sizeof(batch)))
		return -EFAULT;
	if (batch.count > INT_MAX || batch.flags || batch.reserved[0] || batch.reserved[1])
		return -EINVAL;

	/* Without memory a batch is slower, but it must still be able to cancel. */
	if (batch.count > TW_OPS_STACK)
		heap = kmalloc_array(TW_OPS_CHUNK, sizeof(*heap), GFP_NOWAIT | __GFP_NOWARN);
	call.ops = heap ?: stack;
	call.room = heap ? TW_OPS_CHUNK : TW_OPS_STACK;

	ran = tw_ops_submit(&call, u64_to_user_ptr(batch.ops), batch.count);
	kfree(heap);
	return ran;
}
