// SPDX-License-Identifier: GPL-2.0
/* The writer's commands, which <linux/tickwheel_feed.h> describes. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "journal.h"

static int tw_writer_check_attach(const struct tw_journal *journal, bool is_empty)
{
	if (journal->writer)
		return -EBUSY;
	return journal->enabled || is_empty ? 0 : -ENOTEMPTY;
}

/* The caller holds the directory's lock, so that a mount which @is_empty stays so. */
int tw_writer_attach(struct tw_journal *journal, struct file *filp, bool is_empty,
		     struct tickwheel_feed_attach *result)
{
	void *buffer = kvmalloc(TW_ROUND_BUFFER, GFP_KERNEL_ACCOUNT);
	bool may_exceed_limits = capable(CAP_SYS_RESOURCE);
	int err;

	if (!buffer)
		return -ENOMEM;
	mutex_lock(&journal->mutex);
	err = tw_writer_check_attach(journal, is_empty);
	if (err) {
		mutex_unlock(&journal->mutex);
		kvfree(buffer);
		return err;
	}
	journal->buffer = buffer;

	spin_lock_bh(&journal->lock);
	if (journal->fresh || !journal->enabled) {
		WRITE_ONCE(journal->replayer, get_pid(task_tgid(current)));
		WRITE_ONCE(journal->waives_limits, may_exceed_limits);
		WRITE_ONCE(journal->fresh, true);
		memset(journal->note, 0, sizeof(journal->note));
	}
	WRITE_ONCE(journal->enabled, true);
	WRITE_ONCE(journal->writer, filp);
	spin_unlock_bh(&journal->lock);

	*result = (struct tickwheel_feed_attach) {
		.flags = journal->fresh ? 0 : TICKWHEEL_FEED_READY,
	};
	memcpy(result->note, journal->note, sizeof(result->note));
	mutex_unlock(&journal->mutex);
	wake_up_all(&journal->waiters);
	return 0;
}

static void tw_writer_forget_replayer(struct tw_journal *journal)
	__must_hold(&journal->lock)
{
	struct pid *replayer = journal->replayer;

	WRITE_ONCE(journal->replayer, NULL);
	WRITE_ONCE(journal->waives_limits, false);
	put_pid(replayer);
}

/* The directory @filp is being closed. If it is the writer, what it has read is offered again. */
void tw_writer_release(struct tw_journal *journal, struct file *filp)
{
	if (READ_ONCE(journal->writer) != filp)
		return;
	mutex_lock(&journal->mutex);
	tw_round_finish(journal, false);
	kvfree(journal->buffer);

	spin_lock_bh(&journal->lock);
	tw_writer_forget_replayer(journal);
	WRITE_ONCE(journal->writer, NULL);
	WRITE_ONCE(journal->error, 0);
	journal->failed = false;
	if (journal->has_acknowledged)
		journal->writer_left = ktime_get_ns();
	journal->has_acknowledged = false;
	spin_unlock_bh(&journal->lock);
	mutex_unlock(&journal->mutex);
	wake_up_all(&journal->waiters);
}

__poll_t tw_writer_poll(struct tw_journal *journal, struct file *filp, poll_table *table)
{
	bool needed;

	if (READ_ONCE(journal->writer) != filp)
		return DEFAULT_POLLMASK;
	poll_wait(filp, &journal->writer_wait, table);
	spin_lock_bh(&journal->lock);
	needed = !list_empty(&journal->dirty) || journal->wanted > journal->written ||
		 journal->round > journal->written;
	spin_unlock_bh(&journal->lock);
	return needed ? EPOLLIN | EPOLLRDNORM : 0;
}

/* Wait for up to @ns, or until a signal, for the next round to have @count callers. */
static void tw_writer_await_callers(struct tw_journal *journal, unsigned int count, u64 ns)
{
	if (ns)
		wait_event_interruptible_hrtimeout(journal->writer_wait,
						   READ_ONCE(journal->callers) >= count,
						   ns_to_ktime(min_t(u64, ns, NSEC_PER_SEC)));
}

/*
 * Let a round fill up before it is cut. Callers that put one job after another are released
 * together, and come back one by one. A round that began with the first of them would make the
 * others wait for two syncs.
 */
static void tw_writer_gather(struct tw_journal *journal, const struct tickwheel_feed_read *read)
{
	u64 age = read->delay_ns;

	spin_lock_bh(&journal->lock);
	if (journal->in_round) {
		spin_unlock_bh(&journal->lock);
		return;
	}
	if (!list_empty(&journal->dirty) && journal->wanted <= journal->written)
		age = min(age, ktime_get_ns() - journal->dirty_since);
	spin_unlock_bh(&journal->lock);

	tw_writer_await_callers(journal, 1, read->delay_ns - age);
	if (READ_ONCE(journal->callers))
		tw_writer_await_callers(journal, READ_ONCE(journal->expected), read->linger_ns);
}

static long tw_writer_read(struct tw_journal *journal, struct tickwheel_feed_read *read)
	__must_hold(&journal->mutex)
{
	long ret = journal->in_round ? 0 : tw_round_cut(journal, read->flags, read->copy_bytes);

	ret = ret ?: tw_round_read(journal, u64_to_user_ptr(read->buffer), read->size);
	read->names = journal->names;
	read->bytes = journal->bytes;
	read->result = 0;
	if (!journal->reading)
		read->result = TICKWHEEL_FEED_END | (journal->copying ? 0 : TICKWHEEL_FEED_COPIED);
	return ret;
}

long tw_writer_read_ioctl(struct tw_journal *journal, struct file *filp, void __user *arg)
{
	struct tickwheel_feed_read read;
	long ret;

	if (READ_ONCE(journal->writer) != filp)
		return -EBADF;
	if (copy_from_user(&read, arg, sizeof(read)))
		return -EFAULT;
	if (read.size < TICKWHEEL_CHANGE_MAX || read.size > INT_MAX ||
	    (read.flags & ~TICKWHEEL_FEED_COPY) || !tw_all_zero(read.reserved))
		return -EINVAL;

	tw_writer_gather(journal, &read);
	ret = mutex_lock_killable(&journal->mutex);
	if (ret)
		return ret;
	ret = tw_writer_read(journal, &read);
	if (ret >= 0 && copy_to_user(arg, &read, sizeof(read)))
		ret = -EFAULT;
	if (ret < 0)
		tw_round_finish(journal, false);
	mutex_unlock(&journal->mutex);
	if (ret < 0)
		wake_up_all(&journal->waiters);
	return ret;
}

static int tw_writer_acknowledge(struct tw_journal *journal, const struct tickwheel_feed_ack *ack)
	__must_hold(&journal->mutex)
{
	bool written = ack->flags & TICKWHEEL_FEED_WRITTEN;

	if (written && (!journal->in_round || journal->reading))
		return -EINVAL;
	tw_round_finish(journal, written);
	memcpy(journal->note, ack->note, sizeof(journal->note));

	spin_lock_bh(&journal->lock);
	WRITE_ONCE(journal->error, ack->error);
	journal->failed |= !written && ack->error;
	journal->store_bytes = ack->store_bytes;
	journal->has_acknowledged = true;
	if (ack->flags & TICKWHEEL_FEED_READY) {
		tw_writer_forget_replayer(journal);
		/* This pairs with the acquire in tw_journal_hides_files(). */
		smp_store_release(&journal->fresh, false);
	}
	spin_unlock_bh(&journal->lock);
	return 0;
}

long tw_writer_ack_ioctl(struct tw_journal *journal, struct file *filp, void __user *arg)
{
	struct tickwheel_feed_ack ack;
	int err;

	if (READ_ONCE(journal->writer) != filp)
		return -EBADF;
	if (copy_from_user(&ack, arg, sizeof(ack)))
		return -EFAULT;
	if ((ack.flags & ~(TICKWHEEL_FEED_WRITTEN | TICKWHEEL_FEED_READY)) ||
	    ack.error > MAX_ERRNO || !tw_all_zero(ack.reserved))
		return -EINVAL;

	err = mutex_lock_killable(&journal->mutex);
	if (err)
		return err;
	err = tw_writer_acknowledge(journal, &ack);
	mutex_unlock(&journal->mutex);
	wake_up_all(&journal->waiters);
	return err;
}
