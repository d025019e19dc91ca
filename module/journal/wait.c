// SPDX-License-Identifier: GPL-2.0
/*
 * Makes callers wait for the journal. As in fsync(), only a fatal signal ends a wait. But a
 * writer that is not there may never come, so its absence counts against a time limit.
 */
#include "journal.h"
#include "port/compat.h"

#define TW_NO_WRITER_NS	(10ULL * NSEC_PER_SEC)

/* Returns 1 to go on waiting, or else the result of the wait. It has the journal's lock. */
typedef int tw_verdict_fn(const struct tw_journal *journal, u64 round);

/* The writer is frozen when the machine suspends, so those who wait for it must freeze too. */
static int tw_journal_wait(struct tw_journal *journal, tw_verdict_fn *verdict, u64 round)
{
	long patience = nsecs_to_jiffies(TW_NO_WRITER_NS);
	DEFINE_WAIT(entry);
	bool has_writer;
	int ret;

	for (;;) {
		spin_lock_bh(&journal->lock);
		ret = verdict(journal, round);
		has_writer = journal->writer;
		if (ret > 0)
			prepare_to_wait(&journal->waiters, &entry, TW_TASK_KILLABLE_FREEZABLE);
		spin_unlock_bh(&journal->lock);

		if (ret > 0 && fatal_signal_pending(current))
			ret = -EINTR;
		else if (ret > 0 && !has_writer && !patience)
			ret = -ENOTCONN;
		if (ret <= 0)
			break;
		if (has_writer)
			tw_schedule_timeout_freezable(MAX_SCHEDULE_TIMEOUT);
		else
			patience = tw_schedule_timeout_freezable(patience);
	}
	finish_wait(&journal->waiters, &entry);
	return ret;
}

static int tw_until_replayed(const struct tw_journal *journal, u64 unused)
{
	return journal->fresh;
}

int tw_journal_await_replay(struct tw_journal *journal)
{
	return tw_journal_wait(journal, tw_until_replayed, 0);
}

static int tw_until_admitted(const struct tw_journal *journal, u64 unused)
{
	if (!journal->writer)
		return 1;
	return journal->error ? -EIO : 0;
}

/*
 * Returns 0 if a change with these @flags may be made. A call that would wait for the disk
 * waits for a writer here, so that it changes nothing if none comes. Any other call is let in
 * for as long after the writer's exit as the first kind would wait.
 */
int tw_journal_admit(struct tw_journal *journal, u32 flags)
{
	int ret;

	if (likely(READ_ONCE(journal->writer) && !READ_ONCE(journal->error)))
		return 0;
	if (!(flags & TICKWHEEL_NO_SYNC))
		return tw_journal_wait(journal, tw_until_admitted, 0);

	spin_lock_bh(&journal->lock);
	ret = tw_until_admitted(journal, 0);
	if (ret > 0)
		ret = ktime_get_ns() - journal->writer_left < TW_NO_WRITER_NS ? 0 : -ENOTCONN;
	spin_unlock_bh(&journal->lock);
	return ret;
}

static int tw_until_read(const struct tw_journal *journal, u64 round)
{
	return journal->reading && journal->round == round;
}

static int tw_until_written(const struct tw_journal *journal, u64 round)
{
	if (journal->written >= round)
		return 0;
	return journal->failed ? -EREMOTEIO : 1;
}

/*
 * Wait until all that has happened on the mount is on the disk. With TICKWHEEL_NO_SYNC in @flags,
 * wait only until no round that lacks it is being read; see "Rounds" in journal.h.
 */
int tw_journal_sync(struct tw_journal *journal, u32 flags)
{
	bool wake = false, reading;
	u64 round;
	int err;

	spin_lock_bh(&journal->lock);
	round = journal->round;
	reading = journal->reading;
	if (flags & TICKWHEEL_NO_SYNC) {
		journal->holds_callers |= reading;
	} else if (!list_empty(&journal->dirty)) {
		journal->wanted = ++round;
		WRITE_ONCE(journal->callers, journal->callers + 1);
		wake = journal->callers == 1 || journal->callers == journal->expected;
	}
	spin_unlock_bh(&journal->lock);

	if (flags & TICKWHEEL_NO_SYNC)
		return reading ? tw_journal_wait(journal, tw_until_read, round) : 0;
	if (wake)
		wake_up_interruptible_poll(&journal->writer_wait, EPOLLIN | EPOLLRDNORM);
	err = tw_journal_wait(journal, tw_until_written, round);
	return err == -ENOTCONN ? -EREMOTEIO : err;
}
