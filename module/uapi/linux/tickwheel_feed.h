/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * The change feed of a mount, from which "tickwheel journal" keeps job wheels on disk.
 * Programs that use jobs need only <linux/tickwheel.h>.
 *
 * The mount's owner opens its directory and attaches, which makes that open file the mount's
 * one writer. On a fresh mount it first replays its store, with the ordinary calls. Then it
 * works in rounds:
 *
 *  1. Read the changes, until a read says that the round has ended.
 *  2. Write them to the disk, so that all of them survive or none, and sync.
 *  3. Acknowledge the round, which lets the callers that waited for it return.
 *
 * A change is the present state of one name or wheel, and replaces all that was read of it
 * before. A wheel's first change comes before those of its names. What is read and not
 * acknowledged is offered again, to this writer or the next.
 *
 * poll() on the writer's file reports EPOLLIN when a round is needed.
 *
 * Errors of every command, besides EFAULT, EINVAL and EINTR as in <linux/tickwheel.h>:
 *	EBADF	the file has not attached
 */
#ifndef _UAPI_LINUX_TICKWHEEL_FEED_H
#define _UAPI_LINUX_TICKWHEEL_FEED_H

#include <linux/tickwheel.h>

/* Types of change. */
#define TICKWHEEL_CHANGE_WHEEL		1	/* a struct tickwheel_wheel_change */
#define TICKWHEEL_CHANGE_WHEEL_GONE	2	/* a struct tickwheel_change alone */
#define TICKWHEEL_CHANGE_NAME		3	/* a struct tickwheel_name_change */
#define TICKWHEEL_CHANGE_NAME_GONE	4	/* the same, with nothing but the name */

/**
 * struct tickwheel_change - the start of every change
 * @size: of the whole change, which is a multiple of 8
 * @type: TICKWHEEL_CHANGE_*
 * @wheel: the wheel's serial
 */
struct tickwheel_change {
	__u32 size;
	__u32 type;
	__aligned_u64 wheel;
};

/**
 * struct tickwheel_wheel_change - a job wheel's file and options
 * @head: see above
 * @setup: the options in force
 * @now_ns: the manual clock, or 0 on any other
 * @identity: zeros from the module. A server notes here which file is the wheel's.
 * @uid: the file's owner, as the writer sees it
 * @gid: its group
 * @mode: its permissions
 * @paused: 1 if the wheel is paused, else 0
 * @name: its name, padded with NULs
 */
struct tickwheel_wheel_change {
	struct tickwheel_change head;
	struct tickwheel_setup setup;
	__aligned_u64 now_ns;
	__aligned_u64 identity[3];
	__u32 uid;
	__u32 gid;
	__u32 mode;
	__u32 paused;
	char name[256];
};

/* Flags of a name's change, beside TICKWHEEL_JOB_LOST_TOGETHER. */
#define TICKWHEEL_CHANGE_HAS_OLDER	0x1

/**
 * struct tickwheel_name_change - all that one name holds
 * @head: see above
 * @deadline_ns: of the newest job
 * @interval_ns: its period, or 0
 * @next_ns: for a periodic job, the time of the first period that is not in @count; else 0
 * @since_ns: when it began to wait, or 0 if it is parked
 * @older_deadline_ns: of the older job, or 0
 * @failed_ns: the time of the last failure, or 0
 * @count: the periods that the newest job has missed
 * @attempts: how often it has failed
 * @older_attempts: the same for the older job
 * @data_size: of the newest job
 * @older_data_size: of the older one
 * @name_size: the length of the name
 * @reason_size: the length of the last failure's text
 * @cause: its TICKWHEEL_CAUSE_*, or 0 if there is none
 * @flags: see above
 * @rule_size: the length of the newest job's rule, or 0
 * @reserved: zero
 * @bytes: the name, the newest job's data and rule, the older one's data, and the reason
 *
 * A run appears as the due job that it was before its take, so a take is no change. Times
 * are dates on the real-time clock, unless the wheel is on the manual one.
 */
struct tickwheel_name_change {
	struct tickwheel_change head;
	__aligned_u64 deadline_ns;
	__aligned_u64 interval_ns;
	__aligned_u64 next_ns;
	__aligned_u64 since_ns;
	__aligned_u64 older_deadline_ns;
	__aligned_u64 failed_ns;
	__u32 count;
	__u32 attempts;
	__u32 older_attempts;
	__u16 data_size;
	__u16 older_data_size;
	__u8 name_size;
	__u8 reason_size;
	__u8 cause;
	__u8 flags;
	__u8 rule_size;
	__u8 reserved[3];
	char bytes[];
};

/* No change is larger than this. */
#define TICKWHEEL_CHANGE_MAX		9216

#define TICKWHEEL_FEED_NOTE_SIZE	64

/**
 * struct tickwheel_feed_attach - result of TICKWHEEL_IOC_FEED_ATTACH
 * @note: as given to the last acknowledgment that had one; zeros on a fresh mount
 * @flags: TICKWHEEL_FEED_READY, unless the mount is fresh
 * @reserved: zero
 *
 * Until a fresh mount is ready, only the writer's process can look up or list its files.
 * If that has CAP_SYS_RESOURCE, neither the mount's limits nor the module's apply meanwhile.
 * Files that are there already are from a replay that did not finish.
 *
 * A mount that lacks the option "journal" gets it, if it has no files.
 *
 * Errors:
 *	EPERM	the caller does not own the mount's directory
 *	EBUSY	the mount has a writer
 *	ENOTEMPTY	it has files, and no journal
 */
struct tickwheel_feed_attach {
	__u8 note[TICKWHEEL_FEED_NOTE_SIZE];
	__u32 flags;
	__u32 reserved[7];
};

/* Flags of the feed's commands. */
#define TICKWHEEL_FEED_READY		0x1	/* the replay is over */
#define TICKWHEEL_FEED_WRITTEN		0x2	/* the round is on the disk */
#define TICKWHEEL_FEED_COPY		0x4	/* begin a copy */
#define TICKWHEEL_FEED_COPIED		0x8	/* no copy is left unfinished */
#define TICKWHEEL_FEED_END		0x10	/* the round has no more changes */

/**
 * struct tickwheel_feed_read - argument of TICKWHEEL_IOC_FEED_READ
 * @buffer: the address at which to store whole changes
 * @size: the room there: TICKWHEEL_CHANGE_MAX to INT_MAX bytes
 * @flags: 0 or TICKWHEEL_FEED_COPY
 * @delay_ns: while no caller waits, let changes gather until the oldest has this age
 * @linger_ns: wait up to this long for the callers of the last round to call again
 * @copy_bytes: add about this many bytes of changes from the copy
 * @names: set to the number of names in the mount's job wheels
 * @bytes: set to the size of their names, data and reasons
 * @result: set to TICKWHEEL_FEED_END, if so, and with it perhaps TICKWHEEL_FEED_COPIED
 * @reserved: zero
 *
 * Returns the number of bytes stored. @flags and the three fields after it count only in
 * a round's first read. A signal shortens the two waits. A read that fails abandons the round.
 *
 * A copy offers every wheel at once, and every name in the course of later rounds, whether
 * or not it has changed. So all that was read before a finished copy began can be forgotten.
 */
struct tickwheel_feed_read {
	__aligned_u64 buffer;
	__u32 size;
	__u32 flags;
	__aligned_u64 delay_ns;
	__aligned_u64 linger_ns;
	__aligned_u64 copy_bytes;
	__aligned_u64 names;
	__aligned_u64 bytes;
	__u32 result;
	__u32 reserved[5];
};

/**
 * struct tickwheel_feed_ack - argument of TICKWHEEL_IOC_FEED_ACK
 * @note: what the next writer needs to know. The mount only keeps it.
 * @store_bytes: the size of the store, for TICKWHEEL_IOC_JOURNAL_INFO
 * @flags: TICKWHEEL_FEED_WRITTEN and TICKWHEEL_FEED_READY
 * @error: 0, or a positive errno for which puts are refused until the next acknowledgment
 * @reserved: zero
 *
 * Without TICKWHEEL_FEED_WRITTEN the round is abandoned. If there is an @error too, calls that
 * wait for the disk fail until a round is written.
 *
 * Errors:
 *	EINVAL	TICKWHEEL_FEED_WRITTEN, for a round that was not read to its end
 */
struct tickwheel_feed_ack {
	__u8 note[TICKWHEEL_FEED_NOTE_SIZE];
	__aligned_u64 store_bytes;
	__u32 flags;
	__u32 error;
	__aligned_u64 reserved[2];
};

#define TICKWHEEL_IOC_FEED_ATTACH _IOR(TICKWHEEL_IOC_MAGIC, 0x31, struct tickwheel_feed_attach)
#define TICKWHEEL_IOC_FEED_READ	_IOWR(TICKWHEEL_IOC_MAGIC, 0x32, struct tickwheel_feed_read)
#define TICKWHEEL_IOC_FEED_ACK	_IOW(TICKWHEEL_IOC_MAGIC, 0x33, struct tickwheel_feed_ack)

#endif /* _UAPI_LINUX_TICKWHEEL_FEED_H */
