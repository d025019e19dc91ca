// SPDX-License-Identifier: GPL-2.0
/* read() and poll(). Records are copied out under the lock, with page faults disabled. */
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "core/read.h"
#include "file.h"

struct tw_read_call {
	struct tw_engine *engine;
	struct iov_iter *to;
};

static void tw_read_account(void *context, const struct tw_slice *slice)
{
	struct tw_read_call *call = context;

	tw_engine_account(call->engine, slice);
}

static u32 tw_read_copy(void *context, u32 count)
{
	struct tw_read_call *call = context;
	const struct tw_wheel *wheel = call->engine->wheel;
	u32 size = wheel->kind->record_size, bytes;

	pagefault_disable();
	bytes = copy_to_iter(wheel->records, count * size, call->to);
	pagefault_enable();

	if (likely(bytes == count * size))
		return count;
	iov_iter_revert(call->to, bytes % size);
	return bytes / size;
}

/* Fault in room for one record, by the same means that will store it. */
static int tw_read_fault_in(struct iov_iter *to, u32 size)
{
	static const struct tickwheel_event blank;
	size_t bytes = copy_to_iter(&blank, size, to);

	iov_iter_revert(to, bytes);
	return bytes == size ? 0 : -EFAULT;
}

/* Store what is due, doing any overdue work that stands before it. Never waits. */
static ssize_t tw_read_due(struct tw_engine *engine, struct iov_iter *to)
{
	struct tw_read_call call = { engine, to };
	const struct tw_reader reader = { tw_read_account, tw_read_copy, &call };
	struct tw_wheel *wheel = engine->wheel;
	u32 size = wheel->kind->record_size;
	struct tw_read read = {
		.room = iov_iter_count(to) / size,
		.offset = tw_clock_offset(wheel->flags),
	};
	int err = 0;

	while (!err) {
		bool more;

		tw_engine_enter(engine);
		more = tw_read_chunk(wheel, &read, reader);
		/* Only a read moves the cascades under backpressure, or if nobody polls. */
		if (!more && (wheel->due || !read.done) && tw_wheel_has_work(wheel))
			tw_engine_run(engine, true);
		tw_engine_leave(engine);
		if (!more)
			break;
		err = (read.faulted ? tw_read_fault_in(to, size) : 0) ?: tw_yield_killable();
	}
	return read.done ? (ssize_t)(read.done * size) : err;
}

static bool tw_read_wanted(const struct tw_engine *engine)
{
	return READ_ONCE(engine->wheel->readable) || tw_engine_needs_help(engine);
}

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct tw_engine *engine = tw_file_engine(iocb->ki_filp);
	ssize_t ret;

	if (!tw_engine_kind(engine))
		return -EBADFD;
	if (iov_iter_count(to) < engine->wheel->kind->record_size)
		return -EINVAL;

	while (!(ret = tw_read_due(engine, to))) {
		if ((iocb->ki_flags & IOCB_NOWAIT) || (iocb->ki_filp->f_flags & O_NONBLOCK))
			return -EAGAIN;
		if (signal_pending(current) ||
		    wait_event_interruptible(engine->wait, tw_read_wanted(engine)))
			return -ERESTARTSYS;
	}
	return ret;
}

__poll_t tw_read_poll(struct file *file, poll_table *wait)
{
	struct tw_engine *engine = tw_file_engine(file);

	/* The wait queue's lock orders what follows against the engine's wake-ups. */
	poll_wait(file, &engine->wait, wait);
	if (!tw_engine_kind(engine))
		return 0;
	if (unlikely(tw_engine_needs_help(engine)))
		tw_engine_serve(engine);
	return READ_ONCE(engine->wheel->readable) ? EPOLLIN | EPOLLRDNORM : 0;
}
