// SPDX-License-Identifier: GPL-2.0
/* Cuts a round, reads its changes out of the wheels, and finishes it. See journal.h. */
#include <linux/uaccess.h>

#include "journal.h"

/* Run one slice of the core's @work at a time, until it has none left. */
static void tw_round_work(struct tw_engine *engine, bool (*work)(struct tw_jobs *jobs))
{
	bool more;

	do {
		spin_lock_bh(&engine->lock);
		more = work(tw_jobs_of(engine->wheel));
		spin_unlock_bh(&engine->lock);
		cond_resched();
	} while (more);
}

/* Move the copy on to the next wheel, or to the first if there is no copy. */
void tw_round_copy_next(struct tw_journal *journal)
	__must_hold(&journal->mutex)
{
	struct list_head *at = journal->copying ? &journal->copying->in_wheels : &journal->wheels;

	journal->copying = NULL;
	if (!list_is_last(at, &journal->wheels))
		journal->copying = list_entry(at->next, struct tw_journal_wheel, in_wheels);
	journal->copy_id = 0;
}

static void tw_round_begin_copy(struct tw_journal *journal)
	__must_hold(&journal->mutex)
{
	struct tw_journal_wheel *wheel;

	list_for_each_entry(wheel, &journal->wheels, in_wheels) {
		wheel->file_changed = true;
		tw_journal_mark_dirty(wheel);
		cond_resched();
	}
	journal->copying = NULL;
	tw_round_copy_next(journal);
}

/* Queue about @budget bytes of names that the copy has yet to reach. */
static int tw_round_copy(struct tw_journal *journal, u64 budget)
	__must_hold(&journal->mutex)
{
	while (journal->copying && budget) {
		struct tw_engine *engine = journal->copying->engine;
		bool more;

		spin_lock_bh(&engine->lock);
		more = journal->copying->is_jobs &&
		       tw_feed_copy(tw_jobs_of(engine->wheel), &journal->copy_id, &budget);
		spin_unlock_bh(&engine->lock);
		if (!more)
			tw_round_copy_next(journal);
		if (tw_yield_killable())
			return -EINTR;
	}
	return 0;
}

/* Move the first wheel of @cut into the round. Returns false if there is none. */
static bool tw_round_take_wheel(struct tw_journal *journal, struct list_head *cut)
	__must_hold(&journal->mutex)
{
	struct tw_journal_wheel *wheel;

	spin_lock_bh(&journal->lock);
	wheel = list_first_entry_or_null(cut, struct tw_journal_wheel, in_dirty);
	if (wheel)
		list_del_init(&wheel->in_dirty);
	spin_unlock_bh(&journal->lock);
	if (!wheel)
		return false;

	list_add_tail(&wheel->in_round, &journal->unread);
	wheel->known = true;
	wheel->begun = false;
	wheel->send_file = wheel->file_changed;
	if (wheel->file_changed)
		wheel->file_at_cut = wheel->file;
	wheel->file_changed = false;
	return true;
}

/* Begin a round. No other is under way. */
int tw_round_cut(struct tw_journal *journal, bool begin_copy, u64 copy_bytes)
	__must_hold(&journal->mutex)
{
	LIST_HEAD(cut);
	int err;

	if (begin_copy)
		tw_round_begin_copy(journal);
	err = tw_round_copy(journal, copy_bytes);
	if (err)
		return err;

	spin_lock_bh(&journal->lock);
	journal->round++;
	journal->reading = true;
	journal->in_round = true;
	journal->round_since = list_empty(&journal->dirty) ? ktime_get_ns() : journal->dirty_since;
	journal->round_callers = journal->callers;
	WRITE_ONCE(journal->callers, 0);
	list_splice_init(&journal->dirty, &cut);
	spin_unlock_bh(&journal->lock);

	while (tw_round_take_wheel(journal, &cut))
		cond_resched();
	return 0;
}

static u32 tw_round_describe_file(const struct tw_journal_wheel *wheel,
				  struct tickwheel_wheel_change *to)
{
	const struct tw_journal_file *file = &wheel->file_at_cut;

	tw_change_of_wheel(tw_jobs_of(wheel->engine->wheel), to);
	to->uid = from_kuid_munged(current_user_ns(), file->uid);
	to->gid = from_kgid_munged(current_user_ns(), file->gid);
	to->mode = file->mode & S_IALLUGO;
	memcpy(to->name, file->name, sizeof(to->name));
	return sizeof(*to);
}

/* Begin to read a wheel. Returns the size of its own change, or 0 if it has none. */
static u32 tw_round_begin_wheel(struct tw_journal *journal, struct tw_journal_wheel *wheel)
	__must_hold(&wheel->engine->lock)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel->engine->wheel);

	wheel->begun = true;
	journal->names += jobs->wheel.live - wheel->names;
	journal->bytes += jobs->bytes - wheel->bytes;
	wheel->names = jobs->wheel.live;
	wheel->bytes = jobs->bytes;
	if (!tw_feed_begin_round(jobs) && !wheel->send_file)
		return 0;
	/* A rewind must send it again, even if its file is as it was. */
	wheel->send_file = true;
	return tw_round_describe_file(wheel, journal->buffer);
}

/*
 * Fill the buffer with up to @room bytes of the wheel's changes. Returns true if it has more.
 *
 * A wheel that was removed after the cut has its removal in this round too. Its jobs can no longer
 * be read, and a cancel that waits for the round must not be undone. If another wheel was renamed
 * over it, that one gets the name only in the next round.
 */
static bool tw_round_read_wheel(struct tw_journal *journal, struct tw_journal_wheel *wheel,
				u32 room, u32 *size)
	__must_hold(&journal->mutex)
{
	struct tw_engine *engine = wheel->engine;
	bool more = true;

	if (!engine) {
		struct tickwheel_change *gone = journal->buffer;

		*size = sizeof(*gone);
		*gone = (struct tickwheel_change) {
			*size, TICKWHEEL_CHANGE_WHEEL_GONE, wheel->serial,
		};
		wheel->removal_sent = true;
		return false;
	}
	spin_lock_bh(&engine->lock);
	*size = wheel->begun ? 0 : tw_round_begin_wheel(journal, wheel);
	if (!*size)
		more = tw_feed_read(tw_jobs_of(engine->wheel), journal->buffer, room,
				    tw_clock_epoch(engine->wheel->flags), size);
	spin_unlock_bh(&engine->lock);
	return more;
}

static void tw_round_end_reading(struct tw_journal *journal)
{
	bool held_callers;

	spin_lock_bh(&journal->lock);
	journal->reading = false;
	held_callers = journal->holds_callers;
	journal->holds_callers = false;
	spin_unlock_bh(&journal->lock);
	if (held_callers)
		wake_up_all(&journal->waiters);
}

/* Copy as many of the round's changes as fit in @room bytes. Returns their size. */
long tw_round_read(struct tw_journal *journal, void __user *to, u32 room)
	__must_hold(&journal->mutex)
{
	u32 done = 0;

	while (!list_empty(&journal->unread)) {
		struct tw_journal_wheel *wheel;
		u32 size;

		if (room - done < TICKWHEEL_CHANGE_MAX)
			return done;
		wheel = list_first_entry(&journal->unread, struct tw_journal_wheel, in_round);
		if (!tw_round_read_wheel(journal, wheel, min(room - done, TW_ROUND_BUFFER), &size))
			list_move_tail(&wheel->in_round, &journal->unwritten);
		if (copy_to_user(to + done, journal->buffer, size))
			return -EFAULT;
		done += size;
		if (tw_yield_killable())
			return -EINTR;
	}
	tw_round_end_reading(journal);
	return done;
}

static void tw_round_acknowledge_wheel(struct tw_journal_wheel *wheel)
{
	if (wheel->removal_sent)
		tw_journal_free_wheel(wheel);
	else if (wheel->engine)
		tw_round_work(wheel->engine, tw_feed_acknowledge);
}

static void tw_round_rewind_wheel(struct tw_journal_wheel *wheel)
{
	wheel->file_changed |= wheel->send_file;
	wheel->removal_sent = false;
	if (wheel->engine)
		tw_round_work(wheel->engine, tw_feed_rewind);
	tw_journal_mark_dirty(wheel);
}

/*
 * Finish the present round, if there is one. Unless it was @written, its changes will be read
 * again. The caller wakes the waiters.
 */
void tw_round_finish(struct tw_journal *journal, bool written)
	__must_hold(&journal->mutex)
{
	bool had_wheels = !list_empty(&journal->unwritten);
	struct tw_journal_wheel *wheel, *next;

	if (!journal->in_round)
		return;
	list_splice_tail_init(&journal->unread, &journal->unwritten);
	list_for_each_entry_safe(wheel, next, &journal->unwritten, in_round) {
		list_del_init(&wheel->in_round);
		if (written)
			tw_round_acknowledge_wheel(wheel);
		else
			tw_round_rewind_wheel(wheel);
	}

	spin_lock_bh(&journal->lock);
	if (written) {
		journal->written = journal->round;
		journal->commits += had_wheels;
		journal->failed = false;
	} else {
		journal->dirty_since = journal->round_since;
	}
	WRITE_ONCE(journal->expected, journal->round_callers + journal->callers);
	journal->reading = false;
	journal->in_round = false;
	spin_unlock_bh(&journal->lock);
}
