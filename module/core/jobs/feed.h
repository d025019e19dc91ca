/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A job wheel's change feed, from which a journal learns what to write.
 *
 * The feed holds names, not events. A name that changes is queued, once, and the reader gets
 * the state that it has by then. It stays on a second list until the reader has it on disk:
 *
 *               a change              a read
 *     clean -------------> queued -------------> sent ------------> clean
 *                            ^                    |    an acknowledgment
 *                            +--------------------+
 *                           a change, or a rewind
 *
 * When a name that has ever been read loses its last job, that job's body stays behind as a
 * tombstone, which goes through the same two lists. So the feed never allocates.
 *
 * Tombstones are read before any name. A name that was removed and put again therefore
 * reaches the reader in that order, and the reader never has more names than max_timers.
 */
#ifndef TW_FEED_H
#define TW_FEED_H

#include <linux/tickwheel_feed.h>

#include "table.h"

struct tw_jobs;

/* These are the values of an entry's feed_state. */
enum { TW_FEED_CLEAN, TW_FEED_QUEUED, TW_FEED_SENT };

struct tw_feed_list {
	u32 first;
	u32 last;
	u32 count;
	struct tw_body *tombstones;
};

/**
 * struct tw_feed - the changes of one wheel
 * @notify: tells the backend of the first change since a round began. It is called under
 *	the backend's lock, and is NULL if the wheel has no journal.
 * @notified: that has been done
 * @wheel_changed: it has been paused or resumed, or its manual clock has moved, since then
 * @left: how many queued names the present round has yet to read
 * @queued: what has changed since it was last read
 * @sent: what has been read, and is not acknowledged
 */
struct tw_feed {
	void (*notify)(struct tw_jobs *jobs);
	bool notified;
	bool wheel_changed;
	u32 left;
	struct tw_feed_list queued;
	struct tw_feed_list sent;
};

/* feed.c. The rest of the core makes these calls, if the wheel has a journal. */
TW_API void tw_feed_notify(struct tw_jobs *jobs);
TW_API void tw_feed_queue(struct tw_jobs *jobs, u32 index);
TW_API void tw_feed_bury(struct tw_jobs *jobs, struct tw_body *body);
TW_API void tw_feed_unlist(struct tw_jobs *jobs, struct tw_job_entry *entry);
TW_API void tw_feed_relink(struct tw_jobs *jobs, u32 index);

/* The reader makes the rest. */
TW_API bool tw_feed_begin_round(struct tw_jobs *jobs);

/* Each of these does a slice of work, and returns true if more may be left. */
TW_API bool tw_feed_read(struct tw_jobs *jobs, void *buffer, u32 room, s64 offset, u32 *size);
TW_API bool tw_feed_acknowledge(struct tw_jobs *jobs);
TW_API bool tw_feed_rewind(struct tw_jobs *jobs);
TW_API bool tw_feed_copy(struct tw_jobs *jobs, u32 *id, u64 *budget);
TW_API bool tw_feed_stop(struct tw_jobs *jobs);

/* change.c. The last two need room for any change, and return the size of theirs. */
TW_API u32 tw_change_size(const struct tw_job_entry *entry);
TW_API void tw_change_of_wheel(const struct tw_jobs *jobs, struct tickwheel_wheel_change *to);
TW_API u32 tw_change_of_entry(const struct tw_jobs *jobs, const struct tw_job_entry *entry,
			      s64 offset, struct tickwheel_name_change *to);
TW_API u32 tw_change_of_tombstone(const struct tw_jobs *jobs, const struct tw_body *body,
				  struct tickwheel_name_change *to);

#endif /* TW_FEED_H */
