// SPDX-License-Identifier: GPL-2.0
/* Keeps track of a mount's wheels, and of which ones have changes for the journal. */
#include <linux/slab.h>

#include "journal.h"

/* While no round can be written, no file is made once this many removals are waiting for one. */
#define TW_MOST_REMOVED	1024

void tw_journal_init(struct tw_journal *journal, bool enabled)
{
	mutex_init(&journal->mutex);
	spin_lock_init(&journal->lock);
	INIT_LIST_HEAD(&journal->wheels);
	INIT_LIST_HEAD(&journal->unread);
	INIT_LIST_HEAD(&journal->unwritten);
	INIT_LIST_HEAD(&journal->dirty);
	init_waitqueue_head(&journal->waiters);
	init_waitqueue_head(&journal->writer_wait);
	journal->enabled = enabled;
	journal->fresh = enabled;
}

/* The mount is gone, and so are its engines. With no writer, every removed wheel is dirty. */
void tw_journal_destroy(struct tw_journal *journal)
{
	struct tw_journal_wheel *wheel, *next;

	list_for_each_entry_safe(wheel, next, &journal->dirty, in_dirty)
		tw_journal_free_wheel(wheel);
	list_for_each_entry_safe(wheel, next, &journal->wheels, in_wheels)
		tw_journal_free_wheel(wheel);
	mutex_destroy(&journal->mutex);
}

void tw_journal_free_wheel(struct tw_journal_wheel *wheel)
{
	spin_lock_bh(&wheel->journal->lock);
	list_del(&wheel->in_dirty);
	spin_unlock_bh(&wheel->journal->lock);
	list_del(&wheel->in_wheels);
	list_del(&wheel->in_round);
	wheel->journal->removed -= !wheel->engine;
	kfree(wheel);
}

/* Have the next round read the wheel, if it is a job wheel. */
void tw_journal_mark_dirty(struct tw_journal_wheel *wheel)
{
	struct tw_journal *journal = wheel->journal;
	bool first = false;

	spin_lock_bh(&journal->lock);
	if (wheel->is_jobs && list_empty(&wheel->in_dirty)) {
		first = list_empty(&journal->dirty);
		if (first)
			journal->dirty_since = ktime_get_ns();
		list_add_tail(&wheel->in_dirty, &journal->dirty);
	}
	spin_unlock_bh(&journal->lock);
	if (first)
		wake_up_interruptible_poll(&journal->writer_wait, EPOLLIN | EPOLLRDNORM);
}

/* The engine's job wheel has just been set up, or its feed has a change. */
void tw_journal_note_change(struct tw_engine *engine)
	__must_hold(&engine->lock)
{
	struct tw_journal_wheel *wheel = engine->in_journal;

	if (!wheel)
		return;
	if (unlikely(!wheel->is_jobs)) {
		spin_lock(&wheel->journal->lock);
		wheel->is_jobs = true;
		spin_unlock(&wheel->journal->lock);
	}
	tw_journal_mark_dirty(wheel);
}

/* Add the engine of a new file, which nobody can open yet. */
int tw_journal_add(struct tw_journal *journal, struct tw_engine *engine)
	__must_hold(&journal->mutex)
{
	struct tw_journal_wheel *wheel;

	if (!journal->enabled)
		return 0;
	if (journal->failed && journal->removed >= TW_MOST_REMOVED)
		return -EIO;
	wheel = kzalloc(sizeof(*wheel), GFP_KERNEL_ACCOUNT);
	if (!wheel)
		return -ENOMEM;
	wheel->journal = journal;
	wheel->engine = engine;
	wheel->serial = engine->label.serial;
	INIT_LIST_HEAD(&wheel->in_dirty);
	INIT_LIST_HEAD(&wheel->in_round);
	/* A copy goes towards the end of the list. It need not see a wheel that is all new. */
	list_add(&wheel->in_wheels, &journal->wheels);
	engine->journal = journal;
	engine->in_journal = wheel;
	return 0;
}

/* Record the file's owner and mode, and its @name unless that is NULL. Call with the mutex. */
void tw_journal_set_file(struct tw_engine *engine, const struct inode *inode, const char *name)
{
	struct tw_journal_wheel *wheel = engine->in_journal;

	if (!wheel)
		return;
	lockdep_assert_held(&wheel->journal->mutex);
	if (!name && uid_eq(wheel->file.uid, inode->i_uid) &&
	    gid_eq(wheel->file.gid, inode->i_gid) && wheel->file.mode == inode->i_mode)
		return;
	wheel->file.uid = inode->i_uid;
	wheel->file.gid = inode->i_gid;
	wheel->file.mode = inode->i_mode;
	if (name)
		strscpy_pad(wheel->file.name, name, sizeof(wheel->file.name));
	wheel->file_changed = true;
	tw_journal_mark_dirty(wheel);
}

/* The file has lost its name, and its jobs no longer count. Call with the mutex. */
void tw_journal_remove(struct tw_engine *engine)
{
	struct tw_journal_wheel *wheel = engine->in_journal;
	struct tw_journal *journal = engine->journal;

	if (!wheel)
		return;
	lockdep_assert_held(&journal->mutex);
	/*
	 * This comes first, so that a call whose change is no longer noted waits for the removal.
	 */
	tw_journal_mark_dirty(wheel);
	spin_lock_bh(&engine->lock);
	engine->in_journal = NULL;
	spin_unlock_bh(&engine->lock);

	if (journal->copying == wheel)
		tw_round_copy_next(journal);
	list_del_init(&wheel->in_wheels);
	journal->names -= wheel->names;
	journal->bytes -= wheel->bytes;
	wheel->engine = NULL;
	journal->removed++;
	if (!wheel->known)
		tw_journal_free_wheel(wheel);
}
