// SPDX-License-Identifier: GPL-2.0
/*
 * Reads events and tickets. They are copied out under the lock, with page faults disabled.
 * If a copy faults, the buffer is faulted in without the lock, and the read goes on.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "core/read.h"
#include "read.h"
#include "wait.h"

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
	size_t bytes = copy_to_iter(page_address(ZERO_PAGE(0)), size, to);

	iov_iter_revert(to, bytes);
	return bytes == size ? 0 : -EFAULT;
}

/*
 * Store the records that are due, first doing any overdue work that they need. Returns the
 * bytes stored, or an error if there are none. This never waits for a timer.
 */
static long tw_read_due(struct tw_file *file, void *to)
{
	struct tw_engine *engine = file->engine;
	struct tw_read_call call = { engine, to };
	const struct tw_reader reader = { tw_read_account, tw_read_copy, &call };
	struct tw_wheel *wheel = engine->wheel;
	u32 size = wheel->kind->record_size;
	struct tw_read read = {
		.room = iov_iter_count(to) / size,
		.offset = tw_clock_offset(wheel->flags),
	};
	int err = 0;

	tw_file_note_reader(file);
	while (!err) {
		bool more;

		tw_engine_enter(engine);
		more = tw_read_chunk(wheel, &read, reader);
		/* Under backpressure, or if nobody polls, only a read keeps cascades moving. */
		if (!more && (wheel->due || !read.done) && tw_wheel_has_work(wheel))
			tw_engine_run(engine, true);
		tw_engine_leave(engine);
		if (!more)
			break;
		err = (read.faulted ? tw_read_fault_in(to, size) : 0) ?: tw_yield_killable();
	}
	return read.done ? (long)(read.done * size) : err;
}

static int tw_read_check(const struct tw_engine *engine, size_t room)
{
	if (!tw_engine_kind(engine))
		return -EBADFD;
	if (!engine->wheel->kind->record_size)
		return -EOPNOTSUPP;
	return room < engine->wheel->kind->record_size ? -EINVAL : 0;
}

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct tw_file *file = iocb->ki_filp->private_data;
	struct tickwheel_wait wait = { .timeout_ns = -1 };
	int err = tw_read_check(file->engine, iov_iter_count(to));

	if (err)
		return err;
	if ((iocb->ki_flags & IOCB_NOWAIT) || (iocb->ki_filp->f_flags & O_NONBLOCK))
		return tw_read_due(file, to) ?: -EAGAIN;
	return tw_wait(file, &wait, tw_read_due, to);
}

long tw_read_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_read __user *user = arg;
	struct tickwheel_read read;
	struct iov_iter to;
	struct iovec iov;
	int err;

	if (copy_from_user(&read, user, sizeof(read)))
		return -EFAULT;
	err = tw_read_check(file->engine, read.size);
	if (err)
		return err;
	if (read.size > INT_MAX || read.reserved)
		return -EINVAL;
	iov = (struct iovec) { u64_to_user_ptr(read.buffer), read.size };
	if (!access_ok(iov.iov_base, iov.iov_len))
		return -EFAULT;
	iov_iter_init(&to, READ, &iov, 1, iov.iov_len);
	return tw_wait_ioctl(file, &read.wait, &user->wait, tw_read_due, &to);
}
