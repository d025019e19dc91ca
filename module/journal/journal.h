/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's side of a mount's journal. It gathers the change feeds of the mount's job
 * wheels for the writer, which is a process, and makes callers wait until the writer has their
 * changes on disk. The kernel itself does no file I/O.
 *
 * Rounds
 * ------
 *
 * The writer reads the changes in numbered rounds, and makes one commit of each. A round begins
 * with a cut, which takes all wheels off the dirty list. A caller that has made a change needs
 * the next round if any wheel is dirty, and otherwise the last one that was cut. A round that
 * fails is rewound, so any later one will do as well.
 *
 * A round is not a snapshot, because names go on changing while it is read. So it may show the
 * end of a run that came after the cut, and lack a put that came between the two. That would
 * lose work which the run had handed on, if the put had returned. A put that waits for the disk
 * cannot have returned by then. One that does not wait is held until the round has been read.
 *
 * Locking
 * -------
 *
 *   1. the directory's i_rwsem
 *   2. journal->mutex    The writer holds it during a read or an acknowledgment. It keeps
 *                        the engines that are being read from being freed.
 *   3. the locks of an engine, from mmap_lock on; see engine.h
 *   4. journal->lock     Changes take it under an engine's lock, in softirq too.
 *
 * Callers wait with none of these.
 */
#ifndef TW_JOURNAL_H
#define TW_JOURNAL_H

#include <linux/poll.h>

#include "core/jobs/jobs.h"
#include "engine/engine.h"

/* The writer's changes are copied through a buffer of this size, one hold of a lock at a time. */
#define TW_ROUND_BUFFER	(3U * TICKWHEEL_CHANGE_MAX)

/**
 * struct tw_journal - one mount's journal
 * @mutex: guards the fields from here to @lock
 * @wheels: every file of the mount
 * @unread: the wheels of the present round that have yet to be read to their end
 * @unwritten: the other wheels of that round
 * @copying: the wheel at which a copy goes on, or NULL
 * @copy_id: the place in that wheel
 * @buffer: changes on their way to the writer
 * @names: the number of names in all wheels, as of each one's last round
 * @bytes: their text, likewise
 * @removed: the number of removed wheels whose removal is not on the disk yet
 * @note: the writer's, for the next writer
 * @lock: guards the rest. Waiters read single fields without it. The fields from @enabled
 *	to @reading change under @mutex too, and so does @failed.
 * @enabled: the mount has a journal; never cleared
 * @fresh: it has yet to be replayed
 * @writer: the open directory that has attached, or NULL
 * @replayer: the process that attached it, while the mount is fresh. Lookups only compare
 *	with this.
 * @waives_limits: it may exceed the mount's and the module's limits, so that no job is lost
 *	if they have been lowered
 * @round: the number of the last round that was cut
 * @written: that of the last round that is on the disk
 * @in_round: @round is being read or written
 * @reading: the writer has not read it to its end
 * @holds_callers: someone waits for that
 * @has_acknowledged: the present writer has got as far as that
 * @writer_left: when the last such writer went
 * @error: the errno for which puts are refused, or 0
 * @failed: the writer could not write its last round
 * @dirty: the wheels that need another round
 * @wanted: the latest round that a caller has waited for
 * @callers: how many have waited for the next round
 * @round_callers: how many waited for @round, when it was cut
 * @expected: how many the next round will have if the callers of the last one all come back
 * @dirty_since: the time of the oldest change that needs the next round
 * @round_since: the same for @round
 * @commits: the rounds that were written and had any wheel
 * @store_bytes: as the writer last said
 * @waiters: callers and lookups
 * @writer_wait: the writer, in poll() or before a cut
 */
struct tw_journal {
	struct mutex mutex;	/* see above */
	struct list_head wheels;
	struct list_head unread;
	struct list_head unwritten;
	struct tw_journal_wheel *copying;
	u32 copy_id;
	void *buffer;
	u64 names;
	u64 bytes;
	unsigned int removed;
	u8 note[TICKWHEEL_FEED_NOTE_SIZE];

	spinlock_t lock;	/* see above */
	bool enabled;
	bool fresh;
	struct file *writer;
	struct pid *replayer;
	bool waives_limits;
	u64 round;
	u64 written;
	bool in_round;
	bool reading;
	bool holds_callers;
	bool has_acknowledged;
	u64 writer_left;
	u32 error;
	bool failed;
	struct list_head dirty;
	u64 wanted;
	unsigned int callers;
	unsigned int round_callers;
	unsigned int expected;
	u64 dirty_since;
	u64 round_since;
	u64 commits;
	u64 store_bytes;
	wait_queue_head_t waiters;
	wait_queue_head_t writer_wait;
};

/* What the journal keeps of a wheel's directory entry and inode. */
struct tw_journal_file {
	kuid_t uid;
	kgid_t gid;
	umode_t mode;
	char name[NAME_MAX + 1];
};

/**
 * struct tw_journal_wheel - a file of a mount that has a journal
 * @journal: the mount's
 * @engine: the file's, or NULL once the file is removed. This struct then stays until the
 *	writer has that on disk.
 * @serial: the engine's
 * @in_dirty: in the journal's dirty list, or empty; under its lock
 * @is_jobs: it has been set up as a job wheel, and so may be dirty; under that lock
 * @in_wheels: in the journal's list of all, unless it is removed
 * @in_round: in the unread or the unwritten list, or empty
 * @known: it has been in a round, so the writer must hear of its removal
 * @file_changed: @file has to go in the next round
 * @send_file: @file_at_cut goes in the present round
 * @begun: the writer has begun to read it in the present round
 * @removal_sent: the present round has its removal
 * @names: its share of the journal's count
 * @bytes: likewise
 * @file: as it is now
 * @file_at_cut: as it was at the cut, so that no two wheels have one name in any round
 *
 * The journal's mutex guards all that names no other lock.
 */
struct tw_journal_wheel {
	struct tw_journal *journal;
	struct tw_engine *engine;
	u64 serial;
	struct list_head in_dirty;
	bool is_jobs;
	struct list_head in_wheels;
	struct list_head in_round;
	bool known;
	bool file_changed;
	bool send_file;
	bool begun;
	bool removal_sent;
	u64 names;
	u64 bytes;
	struct tw_journal_file file;
	struct tw_journal_file file_at_cut;
};

/* wheels.c. The calls that take an engine do nothing if its mount has no journal. */
void tw_journal_init(struct tw_journal *journal, bool enabled);
void tw_journal_destroy(struct tw_journal *journal);
int tw_journal_add(struct tw_journal *journal, struct tw_engine *engine)
	__must_hold(&journal->mutex);
void tw_journal_set_file(struct tw_engine *engine, const struct inode *inode, const char *name);
void tw_journal_remove(struct tw_engine *engine);
void tw_journal_note_change(struct tw_engine *engine) __must_hold(&engine->lock);
void tw_journal_mark_dirty(struct tw_journal_wheel *wheel);
void tw_journal_free_wheel(struct tw_journal_wheel *wheel);

/* wait.c */
int tw_journal_await_replay(struct tw_journal *journal);
int tw_journal_admit(struct tw_journal *journal, u32 flags);
int tw_journal_sync(struct tw_journal *journal, u32 flags);

/* round.c */
void tw_round_copy_next(struct tw_journal *journal) __must_hold(&journal->mutex);
int tw_round_cut(struct tw_journal *journal, bool begin_copy, u64 copy_bytes)
	__must_hold(&journal->mutex);
long tw_round_read(struct tw_journal *journal, void __user *to, u32 room)
	__must_hold(&journal->mutex);
void tw_round_finish(struct tw_journal *journal, bool written) __must_hold(&journal->mutex);

/* writer.c */
int tw_writer_attach(struct tw_journal *journal, struct file *filp, bool is_empty,
		     struct tickwheel_feed_attach *result);
void tw_writer_release(struct tw_journal *journal, struct file *filp);
long tw_writer_read_ioctl(struct tw_journal *journal, struct file *filp, void __user *arg);
long tw_writer_ack_ioctl(struct tw_journal *journal, struct file *filp, void __user *arg);
__poll_t tw_writer_poll(struct tw_journal *journal, struct file *filp, poll_table *table);

/* inspect.c. @journal may be NULL. */
long tw_journal_info_ioctl(struct tw_journal *journal, void __user *arg);
void tw_journal_show(struct seq_file *m, struct tw_journal *journal);

/* Whether the current task must wait for the replay before it looks at the mount's files. */
static inline bool tw_journal_hides_files(const struct tw_journal *journal)
{
	/* This pairs with the release in tw_writer_acknowledge(). */
	return unlikely(smp_load_acquire(&journal->fresh)) &&
	       READ_ONCE(journal->replayer) != task_tgid(current);
}

#endif /* TW_JOURNAL_H */
