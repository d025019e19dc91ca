/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * tickwheel: timing wheels behind a character device, and as files.
 *
 * Each open() of the device is one wheel. It lives until its last descriptor
 * and mapping are gone. A wheel can also be a file; see "Wheel files" below.
 * Set it up once, as one of three kinds:
 *
 *  - An id wheel schedules timers by ioctl and names each by an id. read()
 *    gives their events.
 *  - A keyed wheel is a table of deadlines in shared memory. read() gives
 *    tickets. See "Keyed wheels" below.
 *  - A job wheel has timers with a name and data, which one process puts and
 *    another takes. See "Job wheels" below.
 *
 * Times are nanoseconds. An absolute time is what the caller's clock_gettime() shows for the
 * wheel's clock, so it includes any time namespace offset. Host time is the same clock
 * without that offset.
 *
 * Some names use older words. To "ring" is to kick a keyed wheel, and a "look" is a scan of
 * it. "Keyed wheels" below explains both.
 *
 * Every struct has one layout for 32-bit and 64-bit callers. Unknown flags and
 * reserved input that is not zero are refused; reserved output is zero.
 *
 * Errors of every ioctl:
 *	ENOTTY	unknown command
 *	EBADFD	the wheel is not set up yet (all but SETUP and NAME)
 *	EFAULT	the argument cannot be read, or written where it has outputs
 *	EINVAL	unknown flag, or a reserved field is not zero
 *	EINTR	the caller is being killed; no other signal ends an ioctl that
 *		does not wait
 *	EBADF	a wheel file is not open for what the command does
 *	EOPNOTSUPP	the command is for another kind of wheel: OP and BATCH are
 *		for id wheels, RING, RESCAN, TAKE and TRIM_KEYS for keyed ones,
 *		LIST and READ for both, and JOB_* for job wheels
 */
#ifndef _UAPI_LINUX_TICKWHEEL_H
#define _UAPI_LINUX_TICKWHEEL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define TICKWHEEL_DEVICE		"/dev/tickwheel"

/* Deadlines and intervals saturate here. A timer with this deadline never fires. */
#define TICKWHEEL_NEVER			0x7fffffffffffffffULL

#define TICKWHEEL_MIN_TICK_NS		10000ULL
#define TICKWHEEL_MAX_TICK_NS		3600000000000ULL
#define TICKWHEEL_MAX_SLOTS		65536
#define TICKWHEEL_MAX_LEVELS		8
#define TICKWHEEL_MAX_TIMERS		0x40000000

#define TICKWHEEL_DEFAULT_TICK_NS	1000000ULL
#define TICKWHEEL_DEFAULT_SLOTS		256
#define TICKWHEEL_DEFAULT_LEVELS	4
#define TICKWHEEL_DEFAULT_TIMERS	0x1000000

/* Set-up flags. At most one clock; with none, the clock is CLOCK_MONOTONIC. */
#define TICKWHEEL_CLOCK_BOOTTIME	0x1
#define TICKWHEEL_CLOCK_REALTIME	0x2
#define TICKWHEEL_CLOCK_MANUAL		0x4	/* starts at 0; see TICKWHEEL_IOC_ADVANCE */
#define TICKWHEEL_KEYED			0x8	/* a keyed wheel, not an id wheel */
#define TICKWHEEL_JOBS			0x10	/* a job wheel */
#define TICKWHEEL_DRIVEN		0x20	/* keyed only; see struct tickwheel_take */

/**
 * struct tickwheel_setup - argument of TICKWHEEL_IOC_SETUP
 * @tick_ns: resolution, TICKWHEEL_MIN_TICK_NS to TICKWHEEL_MAX_TICK_NS
 * @max_timers: cap on live timers or on the names of jobs, or the number of
 *	keys; up to TICKWHEEL_MAX_TIMERS
 * @slots: slots a level, up to TICKWHEEL_MAX_SLOTS; rounded up to a power of
 *	two, at least 2
 * @levels: 1 to TICKWHEEL_MAX_LEVELS; 1 is a plain hashed wheel
 * @flags: a clock, a kind, and TICKWHEEL_DRIVEN
 * @reserved: zero
 *
 * Zero selects a field's TICKWHEEL_DEFAULT_*, or the administrator's limit
 * where that is stricter. A failed set-up may be tried again.
 *
 * Errors:
 *	EINVAL	a field is out of range, two clocks or kinds are named, or
 *		slots^levels does not fit in 64 bits; also a kind that is newer
 *		than the module
 *	EOPNOTSUPP	TICKWHEEL_KEYED, on a machine without the mapping
 *	EPERM	@tick_ns is below the module's min_tick_ns parameter, or
 *		@max_timers is above its max_timers parameter
 *	EBUSY	the wheel is already set up
 *	ENOMEM	no memory for the slots
 *	ENOSPC	a wheel file does not fit in its file system
 */
struct tickwheel_setup {
	__aligned_u64 tick_ns;
	__aligned_u64 max_timers;
	__u32 slots;
	__u32 levels;
	__u32 flags;
	__u32 reserved[9];
};

#define TICKWHEEL_NAME_SIZE		32

/**
 * struct tickwheel_name - argument of TICKWHEEL_IOC_NAME
 * @name: any bytes, ended by a NUL; empty for no name
 *
 * Names a wheel for operators, before it is set up. Names need not be unique.
 * In fdinfo and traces a backslash, and each byte outside '!' to '~', is shown
 * as a backslash and three octal digits.
 *
 * Errors:
 *	EINVAL	@name has no NUL
 *	EBUSY	the wheel is already set up, or is a file and has the file's name
 */
struct tickwheel_name {
	char name[TICKWHEEL_NAME_SIZE];
};

/* Timer flags. */
#define TICKWHEEL_ABSOLUTE		0x1	/* a time on the clock, not a delay */
#define TICKWHEEL_KEEP			0x2	/* go idle after the event; keep the id */

/* Timer states. */
#define TICKWHEEL_STATE_PENDING		1	/* waiting for its tick */
#define TICKWHEEL_STATE_DUE		2	/* its event has not been read */
#define TICKWHEEL_STATE_IDLE		3	/* kept, and its event has been read */

/**
 * struct tickwheel_status - a timer's state and its place in the wheel
 * @rounds: whole turns of the top level between now and the timer's tick
 * @slot: the tick's slot in @level
 * @level: the lowest level whose span exceeds the wait, or else the top one
 * @state: TICKWHEEL_STATE_*
 * @flags: TICKWHEEL_KEEP if the timer was added with it
 *
 * The place is a diagnostic, computed from the deadline and the clock. It is
 * all zero unless the timer is pending with a deadline before TICKWHEEL_NEVER.
 */
struct tickwheel_status {
	__aligned_u64 rounds;
	__u32 slot;
	__u8 level;
	__u8 state;
	__u16 flags;
};

/* Opcodes. */
#define TICKWHEEL_OP_ADD		1
#define TICKWHEEL_OP_RESET		2
#define TICKWHEEL_OP_CANCEL		3
#define TICKWHEEL_OP_QUERY		4

/**
 * struct tickwheel_op - argument of TICKWHEEL_IOC_OP, element of a batch
 * @opcode: TICKWHEEL_OP_*
 * @flags: TICKWHEEL_ABSOLUTE and TICKWHEEL_KEEP, as below
 * @id: the timer; never 0
 * @deadline_ns: a delay from now, or a time with TICKWHEEL_ABSOLUTE
 * @interval_ns: the period, or 0 for a one-shot
 * @user_data: returned in the timer's events and never interpreted
 * @reserved: zero
 * @result: 0, or a negative errno
 * @status: what a query found
 *
 *		flags		reads				writes, with @result
 *	ADD	ABSOLUTE, KEEP	deadline, interval, user_data	id
 *	RESET	ABSOLUTE	id, deadline, interval
 *	CANCEL	none		id
 *	QUERY	none		id				deadline (absolute),
 *								interval, user_data, status
 *
 * Other fields are ignored and left alone, so an operation can be submitted
 * again as it stands. One that fails changes no timer and zeroes its outputs.
 *
 * A timer is due at the first multiple of the tick, in host time, at or after
 * its deadline; or at once if the deadline has been reached when it is set.
 * After a reset or a cancel succeeds, no read takes an event for the old
 * deadline.
 *
 * A time namespace can name times before host time 0. Such a deadline is moved
 * to that instant, or for a periodic timer to the first of its periods since.
 *
 * Errors, in @result and from TICKWHEEL_IOC_OP:
 *	EINVAL	unknown opcode, a flag it does not take, or @reserved is not zero
 *	ENOENT	@id is not a live timer of this wheel
 *	ENOSPC	the wheel is at its cap; due and idle timers count
 *	ENOMEM	the wheel could not grow
 *	EINTR	it did not run, because the caller is being killed
 */
struct tickwheel_op {
	__u32 opcode;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 deadline_ns;
	__aligned_u64 interval_ns;
	__aligned_u64 user_data;
	__u32 reserved;
	__s32 result;
	struct tickwheel_status status;
};

/**
 * struct tickwheel_batch - argument of TICKWHEEL_IOC_BATCH
 * @ops: address of an array of struct tickwheel_op
 * @count: its length, up to INT_MAX
 * @flags: zero
 * @reserved: zero
 *
 * Runs the operations in order, past any that fail, and returns how many ran.
 * That is less than @count only if the next one cannot be read or its outputs
 * cannot be written, or the caller is being killed. A batch is never restarted,
 * and it is not atomic: expiries and other callers may come between its steps.
 *
 * Errors:
 *	EINVAL	@count is too large
 *	EFAULT	the first operation cannot be read or its outputs written; or
 *		the array went away during the call, in which case operations
 *		have run and TICKWHEEL_IOC_LIST shows their effect
 */
struct tickwheel_batch {
	__aligned_u64 ops;
	__u32 count;
	__u32 flags;
	__aligned_u64 reserved[2];
};

/**
 * struct tickwheel_timer - one timer in a listing
 * @id: the timer
 * @user_data: as given to TICKWHEEL_OP_ADD
 * @deadline_ns: absolute; an idle timer shows the one it last fired for
 * @interval_ns: the period, or 0 for a one-shot
 * @status: its state and place
 * @reserved: zero
 *
 * A keyed wheel lists the keys that have a deadline, with the key in @id. Their
 * state is pending or due, and @user_data and @interval_ns are zero.
 */
struct tickwheel_timer {
	__aligned_u64 id;
	__aligned_u64 user_data;
	__aligned_u64 deadline_ns;
	__aligned_u64 interval_ns;
	struct tickwheel_status status;
	__aligned_u64 reserved[2];
};

/**
 * struct tickwheel_list - argument of TICKWHEEL_IOC_LIST
 * @timers: address of an array of struct tickwheel_timer to fill
 * @count: its length, 1 to INT_MAX
 * @flags: zero
 * @cursor: 0 to start; each call that succeeds stores the value for the next
 * @reserved: zero
 *
 * Returns how many timers were stored, which is less than @count only at the
 * end. A timer that lives throughout a listing appears exactly once, in no
 * particular order. Listing takes no event.
 *
 * Errors:
 *	EINVAL	@count is out of range
 *	EFAULT	the array cannot be written; @cursor is unchanged
 *	ENOMEM	no memory for a bounce buffer
 */
struct tickwheel_list {
	__aligned_u64 timers;
	__u32 count;
	__u32 flags;
	__aligned_u64 cursor;
	__aligned_u64 reserved;
};

/**
 * struct tickwheel_advance - argument of TICKWHEEL_IOC_ADVANCE
 * @ns: how far to move the manual clock, or where to with TICKWHEEL_ABSOLUTE
 * @flags: 0 or TICKWHEEL_ABSOLUTE
 * @reserved: zero
 *
 * The call returns once all that is due can be read.
 *
 * Errors, which leave the clock where it was:
 *	EOPNOTSUPP	the wheel is not on the manual clock
 *	EINVAL		the clock would go back
 *	EOVERFLOW	the clock would reach TICKWHEEL_NEVER
 */
struct tickwheel_advance {
	__aligned_u64 ns;
	__u32 flags;
	__u32 reserved;
};

/* Feature bits. */
#define TICKWHEEL_FEATURE_MAP		0x1	/* this wheel maps as an array of cells */
#define TICKWHEEL_FEATURE_KEYED		0x2	/* keyed wheels can be set up here */
#define TICKWHEEL_FEATURE_TRIM		0x4	/* TICKWHEEL_IOC_TRIM */
#define TICKWHEEL_FEATURE_NAME		0x8	/* TICKWHEEL_IOC_NAME */
#define TICKWHEEL_FEATURE_JOBS		0x10	/* job wheels can be set up here */
#define TICKWHEEL_FEATURE_FILE		0x20	/* this wheel is a file */
#define TICKWHEEL_FEATURE_WAIT		0x40	/* TICKWHEEL_IOC_READ and TICKWHEEL_IOC_WAKE */
#define TICKWHEEL_FEATURE_JOB_END	0x80	/* TICKWHEEL_IOC_JOB_END to _JOB_PAUSE */
#define TICKWHEEL_FEATURE_DRIVEN	0x100	/* TICKWHEEL_DRIVEN, IOC_TAKE and IOC_TRIM_KEYS */
#define TICKWHEEL_FEATURE_SERVED	0x200	/* this wheel is in a server, not in the module */

#define TICKWHEEL_LATENESS_BINS		24

/**
 * struct tickwheel_lateness - a histogram of how late timers were
 * @max_ns: the worst case
 * @bins: bin 0 counts timers under 1 us late; bin n, those from 2^(n-1) to
 *	under 2^n us; the last bin has no upper end
 */
struct tickwheel_lateness {
	__aligned_u64 max_ns;
	__aligned_u64 bins[TICKWHEEL_LATENESS_BINS];
};

/**
 * struct tickwheel_info - result of TICKWHEEL_IOC_INFO
 * @tick_ns: the tick in force
 * @max_timers: the cap in force
 * @slots: slots a level, after rounding
 * @levels: levels in force
 * @flags: those of the set-up
 * @features: TICKWHEEL_FEATURE_*; ignore unknown bits
 * @serial: tells this wheel from all others since the module was loaded
 * @now_ns: the wheel's clock, as the caller sees it
 * @offset_ns: the caller's time minus host time; may change across fork(),
 *	execve() and setns()
 * @map_size: the most bytes that can be mapped; 0 if there is no mapping
 * @memory_bytes: kernel memory that the wheel holds
 * @live: timers that are pending, due or idle. Always 0 on a keyed wheel, where
 *	only a listing can count them. On a job wheel, the names in use
 * @due: events or tickets waiting to be read. A wheel stops while it has one,
 *	so more timers may have passed their tick: see @lag_ns
 * @lag_ns: age of the oldest tick with work outstanding, or 0
 * @ops: operations run by ioctl; a mapped postpone is not one
 * @events: events or tickets read
 * @wakeups: times the descriptor turned readable
 * @expiries: times the hrtimer fired
 * @visits: times a timer, or a line of keys, was examined to fire it or to file it
 * @max_slice: the most visits made in one hold of the wheel's lock
 * @kernel_lateness: from a timer's tick until the wheel found it due, less any
 *	time for which it waited for a reader. Timers that are found in one slice
 *	of work all count as late as the first
 * @reader_lateness: from a timer's tick, or from when the descriptor turned
 *	readable if that is later, until its event was read
 * @kernel_late_sum_ns: the sum of all that @kernel_lateness counts, modulo 2^64
 * @reader_late_sum_ns: the same for @reader_lateness
 * @rings: kicks, which are calls of TICKWHEEL_IOC_RING
 * @name: as given to TICKWHEEL_IOC_NAME, padded with NULs
 * @reserved: zero
 *
 * The descriptor's fdinfo has most of these, as "tickwheel-KEY:\tVALUE" lines.
 * Before set-up it has only serial. Then come clock, tick-ns, slots, levels,
 * max-timers, live (not on keyed wheels), due, lag-ns, memory-bytes, ops, events,
 * wakeups, expiries, visits, max-slice, kernel-late-max-ns, reader-late-max-ns,
 * kind ("id", "keyed" or "jobs"), name (if it has one), rings, kernel-late-sum-ns,
 * reader-late-sum-ns, kernel-late-bins and reader-late-bins. The last two hold
 * a number for each bin, separated by spaces. A job wheel adds jobs-waiting,
 * jobs-due, jobs-running, jobs-parked, jobs-bytes, jobs-oldest-due-ns, jobs-puts,
 * jobs-takes, jobs-done, jobs-retries-asked, -death, -close and -lease,
 * jobs-snoozes, jobs-superseded, jobs-skipped, jobs-failing, jobs-oldest-run-ns and jobs-paused.
 * A wheel file adds file, which is 1. A job wheel's file then adds journal, which is "none",
 * "ok", "no-writer" or "failing", and unless it is "none" journal-error, journal-lag-ns,
 * journal-commits and journal-store-bytes. Ignore unknown keys.
 */
struct tickwheel_info {
	__aligned_u64 tick_ns;
	__aligned_u64 max_timers;
	__u32 slots;
	__u32 levels;
	__u32 flags;
	__u32 features;
	__aligned_u64 serial;
	__aligned_u64 now_ns;
	__s64 offset_ns;
	__aligned_u64 map_size;
	__aligned_u64 memory_bytes;
	__aligned_u64 live;
	__aligned_u64 due;
	__aligned_u64 lag_ns;
	__aligned_u64 ops;
	__aligned_u64 events;
	__aligned_u64 wakeups;
	__aligned_u64 expiries;
	__aligned_u64 visits;
	__aligned_u64 max_slice;
	struct tickwheel_lateness kernel_lateness;
	struct tickwheel_lateness reader_lateness;
	__aligned_u64 kernel_late_sum_ns;
	__aligned_u64 reader_late_sum_ns;
	__aligned_u64 rings;
	char name[TICKWHEEL_NAME_SIZE];
	__aligned_u64 reserved[5];
};

/* Event flags. Ignore unknown bits. */
#define TICKWHEEL_EVENT_LAST		0x1	/* the timer has ended; its id is dead */

/**
 * struct tickwheel_event - what read() returns from an id wheel, as many as fit
 * @id: the timer
 * @user_data: as given to TICKWHEEL_OP_ADD
 * @deadline_ns: absolute; for a periodic timer, the first not yet reported
 * @count: 1, or for a periodic timer the number of deadlines that have passed
 * @flags: TICKWHEEL_EVENT_*
 * @reserved: zero; ignore it
 *
 * Each due timer is delivered once, earlier ticks first. Reading its event ends
 * a one-shot, idles a kept one, and arms a periodic one again in phase. An
 * event that cannot be copied whole stays unread. Only EAGAIN, and not a short
 * read, shows that nothing more is due. The buffer beyond the bytes returned
 * may have been written to.
 *
 * poll() reports EPOLLIN | EPOLLRDNORM while an event is waiting and nothing
 * otherwise, before set-up too. It may first do some of the wheel's work.
 *
 * Errors of read():
 *	EBADFD	the wheel is not set up yet
 *	EINVAL	the buffer is smaller than one event
 *	EAGAIN	nothing is due, under O_NONBLOCK or RWF_NOWAIT
 *	EINTR	a signal came before any event; SA_RESTART applies
 *	EFAULT	not even one event could be stored
 */
struct tickwheel_event {
	__aligned_u64 id;
	__aligned_u64 user_data;
	__aligned_u64 deadline_ns;
	__aligned_u64 count;
	__u32 flags;
	__u32 reserved[3];
};

/*
 * An id wheel's mapping (TICKWHEEL_FEATURE_MAP)
 *
 * mmap() with MAP_SHARED shows an array of struct tickwheel_cell, the first
 * TICKWHEEL_FIRST_CELL of which are overlaid by struct tickwheel_map_header.
 * To move a one-shot to a later deadline without a system call:
 *
 *  1. Check that TICKWHEEL_ID_CELL(id) is at least TICKWHEEL_FIRST_CELL, below
 *     the header's capacity, and inside your mapping.
 *  2. Load the cell's word with acquire ordering, then its tag. Check that the
 *     tag is TICKWHEEL_ID_TAG(id) and is not zero.
 *  3. Let old = word - TICKWHEEL_ID_SALT(id), modulo 2^64. Check that
 *     old <= new <= TICKWHEEL_NEVER, with new in host time; this also fails if
 *     old has TICKWHEEL_WORD_CLOSED set. Check that new is above the header's
 *     floor_ns, which may be loaded once for a batch.
 *  4. Compare and swap the word for new + TICKWHEEL_ID_SALT(id). If it has
 *     changed, go back to 2.
 *
 * When a check fails, use TICKWHEEL_OP_RESET. Any other write to the mapping
 * can make this wheel's timers fire at the wrong time, and does nothing else.
 * Touching a page beyond the capacity raises SIGBUS. A trimmed page reads as
 * cells with no occupant.
 *
 * Errors of mmap():
 *	EBADFD	the wheel is not set up yet
 *	ENODEV	the feature is not available on this machine
 *	EINVAL	the mapping is not shared and writable, or ends beyond map_size
 */
#define TICKWHEEL_FIRST_CELL		4
#define TICKWHEEL_WORD_CLOSED		0x8000000000000000ULL

#define TICKWHEEL_ID_CELL(id)		((__u32)(id))
#define TICKWHEEL_ID_TAG(id)		((__u32)((__u64)(id) >> 32))
#define TICKWHEEL_ID_SALT(id)		(TICKWHEEL_ID_TAG(id) * 0x9e3779b97f4a7c15ULL)

/**
 * struct tickwheel_map_header - the start of the mapping; the kernel only writes it
 * @manual_ns: the manual clock, or 0 on any other
 * @floor_ns: a postpone through the mapping must name a later time than this. It is 0 except
 *	on the real-time clock. There it is the time that the wheel last read, since after a
 *	step back the wheel may still be firing timers up to that time. It is TICKWHEEL_NEVER
 *	while the wheel is not reading the clock.
 * @capacity: cells that may be touched; it never shrinks
 * @reserved: zero
 */
struct tickwheel_map_header {
	__aligned_u64 manual_ns;
	__aligned_u64 floor_ns;
	__u32 capacity;
	__u32 reserved[11];
};

/**
 * struct tickwheel_cell - the shared part of one timer
 * @word: the deadline in host time, with TICKWHEEL_WORD_CLOSED unless the timer
 *	is a pending one-shot, plus TICKWHEEL_ID_SALT(id). The salt keeps a
 *	stalled swap off a later occupant that has the same deadline.
 * @tag: TICKWHEEL_ID_TAG(id) of the occupant, or 0 if there is none
 * @reserved: zero
 */
struct tickwheel_cell {
	__aligned_u64 word;
	__u32 tag;
	__u32 reserved;
};

/*
 * Keyed wheels (TICKWHEEL_KEYED)
 *
 * Keys run from 0 to max_timers - 1, and each has one deadline, at first never.
 * Map map_size bytes, shared and writable. The mapping starts with a struct
 * tickwheel_key_header, which says where the lines and the marks are. Its pages
 * are allocated when first touched, like anonymous memory.
 *
 * Key k is word k % TICKWHEEL_LINE_KEYS of line k / TICKWHEEL_LINE_KEYS. A word
 * holds TICKWHEEL_NEVER minus the deadline, so zero means never, and a greater
 * word is an earlier deadline. Compare words as signed: one with bit 63 set is
 * reserved, and never due. The kernel never writes a deadline.
 *
 * All times in the mapping and in tickets are host times: the caller's minus
 * the offset_ns of TICKWHEEL_IOC_INFO, kept between 0 and TICKWHEEL_NEVER.
 * Every access below is atomic, and sequentially consistent unless it says so.
 *
 * To clear a key, swap 0 into its word. To set a key to deadline d:
 *
 *  1. Swap in the word for d.
 *  2. Load the line's bound. Unless the new word is greater, you are done.
 *  3. Mark the line. For each level n from 0 up, load the byte at
 *     marks_offset[n] + (line >> (n * TICKWHEEL_MARK_SHIFT)), and store 1 there
 *     unless it is 1. Go through every level whatever you find, since whoever
 *     came before may have stopped half way.
 *  4. If you stored on level 0, add 1 to the header's marked. If that makes it
 *     TICKWHEEL_RING_LINES or more, store 0 there instead, and kick.
 *  5. Otherwise load the header's next_look_ns, and kick if d is below it.
 *
 * To kick is to call TICKWHEEL_IOC_RING, which makes the wheel scan. In a scan the wheel
 * reads the clock, visits every marked line, and then offers a ticket for each key that is
 * due. Without a kick it scans when its next work is due.
 *
 * To claim a ticket, compare and swap the key's word from the word for the
 * ticket's deadline to the word for the next one. If that succeeds the deadline
 * was yours; go on from step 2. For each deadline exactly one claim, clear or
 * set wins.
 *
 * A thread that stops anywhere delays only the key that it was writing and the tickets that
 * it had read. A rescan files every line afresh, offers all due keys again, and writes the
 * header's offsets anew. TICKWHEEL_IOC_RESCAN makes one. So does the next reader, after a
 * process has exited holding the wheel, or has read tickets and closed its last copy of the
 * descriptor. Any other write to the mapping can disturb this wheel's deadlines, and does
 * nothing else.
 */
#define TICKWHEEL_LINE_KEYS		15
#define TICKWHEEL_MARK_LEVELS		4
#define TICKWHEEL_MARK_SHIFT		6
#define TICKWHEEL_RING_LINES		256

/**
 * struct tickwheel_key_header - the start of a keyed wheel's mapping
 * @manual_ns: the manual clock, or 0 on any other
 * @next_look_ns: the kick threshold: the earliest deadline that needs no kick, because the
 *	wheel's next scan comes in time for it
 * @quiet_ns: until this time a read finds no ticket, but for keys that were set
 *	to a time already past. It lets a busy loop skip reads.
 * @lines_offset: where the array of struct tickwheel_line starts, in bytes
 * @marks_offset: where each level's array of bytes starts
 * @marked: lines marked since the kernel's last scan. It is a hint, so it needs no ordering
 *	and may lose updates.
 * @reserved: zero
 * @loop: libtickwheel's note of who runs timeouts on the wheel, or 0
 *
 * Programs write only @marked and @loop.
 */
struct tickwheel_key_header {
	__aligned_u64 manual_ns;
	__aligned_u64 next_look_ns;
	__aligned_u64 quiet_ns;
	__aligned_u64 lines_offset;
	__aligned_u64 marks_offset[TICKWHEEL_MARK_LEVELS];
	__u32 marked;
	__u32 reserved[13];
	__aligned_u64 loop;
};

/**
 * struct tickwheel_line - the deadlines of consecutive keys
 * @word: one for each key
 * @bound: the word for a time by which the kernel will visit the line. Only the
 *	kernel writes it.
 */
struct tickwheel_line {
	__aligned_u64 word[TICKWHEEL_LINE_KEYS];
	__aligned_u64 bound;
};

/* Ticket flags. Ignore unknown bits. */
#define TICKWHEEL_TICKET_DRAINED	0x1	/* nothing more was due: as good as EAGAIN */

/**
 * struct tickwheel_ticket - what read() returns from a keyed wheel, as many as fit
 * @deadline_ns: the deadline that was found due
 * @key: the key that had it
 * @flags: TICKWHEEL_TICKET_*
 *
 * A key is due at the first tick at or after its deadline, or by the next tick
 * if the deadline had passed when it was set. It stays due until it is claimed,
 * set or cleared. A ticket is only an offer: it may be stale or repeated, and
 * the claim decides. Among first offers of deadlines that lay ahead when they
 * were set, earlier ticks come first. Reads reach EAGAIN even if nothing is
 * claimed.
 *
 * poll() and the errors of read() are as for struct tickwheel_event, except
 * that the descriptor may poll readable with no ticket.
 */
struct tickwheel_ticket {
	__aligned_u64 deadline_ns;
	__u32 key;
	__u32 flags;
};

/* Flags of a take. */
#define TICKWHEEL_TAKE_LOOK		0x1	/* begin a scan of the clock and the marks */
#define TICKWHEEL_TAKE_EARLY		0x2	/* and let it offer the next tick's keys too */

/**
 * struct tickwheel_take - argument of TICKWHEEL_IOC_TAKE
 * @tickets: address of an array of struct tickwheel_ticket to fill
 * @count: its length, which may be 0
 * @flags: TICKWHEEL_TAKE_*. With none, the last scan goes on.
 * @done_ns: set to a host time up to which the scan has offered every key, or to
 *	TICKWHEEL_NEVER once the scan is over
 * @reserved: zero
 *
 * This is like read(), but it never waits and makes one slice of visits at most. It returns
 * how many tickets were stored, which may be none though the scan is not over. An early scan
 * gives tickets before their deadlines, to any reader of the wheel.
 *
 * A wheel that is set up with TICKWHEEL_DRIVEN sets no timer, so poll() and a read() that
 * waits may miss what is due. Take from it by the header's quiet_ns.
 *
 * Errors:
 *	EFAULT	the array cannot be written; no ticket is lost
 */
struct tickwheel_take {
	__aligned_u64 tickets;
	__u32 count;
	__u32 flags;
	__aligned_u64 done_ns;
	__aligned_u64 reserved;
};

/**
 * struct tickwheel_key_range - argument of TICKWHEEL_IOC_TRIM_KEYS
 * @first: the first key
 * @count: how many
 * @reserved: zero
 *
 * This is like TICKWHEEL_IOC_TRIM, but only for the pages that those keys are in.
 *
 * Errors:
 *	ERANGE	they are not all keys of the wheel
 */
struct tickwheel_key_range {
	__u32 first;
	__u32 count;
	__aligned_u64 reserved;
};

/**
 * struct tickwheel_wait - how long a command waits
 * @timeout_ns: of CLOCK_MONOTONIC; 0 does not wait, and a negative one for ever.
 *	After either error below it holds what is left.
 * @interrupt: 0, or the address of a byte. The wait ends if that is not zero at
 *	its start, or after a TICKWHEEL_IOC_WAKE on the wheel.
 *
 * A wheel that turns readable wakes one such waiter, who wakes the next if it
 * leaves something. O_NONBLOCK has no effect. The command returns 0 on timeout.
 *
 * Errors:
 *	EINTR	a signal handler ran, with or without SA_RESTART
 *	ECANCELED	the byte at @interrupt is not zero
 */
struct tickwheel_wait {
	__s64 timeout_ns;
	__aligned_u64 interrupt;
};

/**
 * struct tickwheel_read - argument of TICKWHEEL_IOC_READ
 * @wait: how long to wait for the first record
 * @buffer: the address at which to store events or tickets
 * @size: the room there, in bytes, up to INT_MAX
 * @reserved: zero
 *
 * This is read() with a timeout. It returns the number of bytes stored.
 */
struct tickwheel_read {
	struct tickwheel_wait wait;
	__aligned_u64 buffer;
	__u32 size;
	__u32 reserved;
};

/*
 * Job wheels (TICKWHEEL_JOBS)
 *
 *          put             its tick          take              done
 *   (none) ---> WAITING ------------> DUE ---------> RUNNING --------> (none)
 *                ^   ^                                |  |
 *                |   +------ a failure or a snooze ---+  | either, until never
 *                +-- put, move, rerun -- PARKED <--------+
 *
 * A name has at most one run at a time. A run that is not ended is lost when the
 * process that took it dies, when the last copy of the descriptor that it was taken
 * on is closed, or at the first tick at or after its lease's end. That is a failure,
 * and its job is due again at once.
 *
 * A job that is put during its name's run keeps its own deadline, data and attempts,
 * and is not due before the run ends. Unless the run is done, its job then waits or
 * parks beside the newer one, as a one-shot. This older job is superseded, and so
 * dropped, when the newer one is due.
 *
 * A periodic job has its next period waiting from the moment that it is taken. A run
 * that fails or snoozes joins that period: the result has the earlier deadline, the
 * run's attempts and the same phase. Parking the run only gives its period up.
 *
 * A job that has a rule is on a schedule. It is periodic too, but the rule is only text to
 * the wheel. So whoever takes such a job must say with PLAN when its next period is, and
 * until then that period is parked. A run that is lost, fails or snoozes first leaves the
 * schedule as it was. One that is done or parked first leaves it parked, with a failure.
 *
 * poll() reports EPOLLIN | EPOLLRDNORM while a job can be taken. There is no read() or
 * mapping. When the real-time clock steps back, a job that was found due stays so.
 * A lease is measured on the monotonic clock, so no step ends it early.
 *
 * Errors of every command that gives a job a time, but for RESTORE:
 *	ERANGE	the time is plainly meant for another clock. On the real-time clock,
 *		that is a time before the year 2000 other than 0, once the clock has
 *		passed 2000. On the monotonic and boot-time clocks, it is a time over
 *		30 years ahead. On all three, it is a delay of over 30 years.
 *		TICKWHEEL_NEVER is always accepted.
 *
 * Errors of PUT, TAKE, CANCEL, MOVE, RERUN, RESTORE, PAUSE and LIST:
 *	EIDRM	the wheel's file was removed, or another was renamed over it. That
 *		cancels all its jobs, though their runs can still be ended. Such a wheel
 *		polls as EPOLLIN | EPOLLHUP.
 *
 * On a mount with a journal, PUT, CANCEL, MOVE, RERUN, RESTORE and PAUSE wait for the disk
 * and have further errors; see "The journal" below.
 */
#define TICKWHEEL_JOB_NAME_MAX		255
#define TICKWHEEL_JOB_DATA_MAX		4096
#define TICKWHEEL_JOB_REASON_MAX	255
#define TICKWHEEL_JOB_RULE_MAX		255
#define TICKWHEEL_SCHEDULE_DATA_MAX	3840	/* which leaves room for a rule and its NUL */

/* Flags of the commands on jobs, beside TICKWHEEL_ABSOLUTE. */
#define TICKWHEEL_IF_NEW		0x4	/* of a put */
#define TICKWHEEL_ANY_DAY		0x8	/* of a put */
#define TICKWHEEL_IF_PARKED		0x10	/* of a rerun, or with the next of a cancel */
#define TICKWHEEL_IF_SAME		0x80	/* of a cancel or a rerun */
#define TICKWHEEL_SNOOZE		0x20	/* of an end */
#define TICKWHEEL_REPLACE		0x40	/* of a restore */
#define TICKWHEEL_UNTIL_CLOSE		0x200	/* of a take */
#define TICKWHEEL_NO_SYNC		0x4000	/* of all that wait for the disk */

/**
 * struct tickwheel_job_put - argument of TICKWHEEL_IOC_JOB_PUT
 * @name: the address of the name, which has no NUL
 * @data: the address of the data
 * @name_size: 1 to TICKWHEEL_JOB_NAME_MAX
 * @data_size: 0 to TICKWHEEL_JOB_DATA_MAX
 * @when_ns: a delay, or a time with TICKWHEEL_ABSOLUTE; TICKWHEEL_NEVER parks the job
 * @interval_ns: the period, or 0 for a one-shot
 * @max_delay_ns: unless 0, a job that is replaced is due no later than this long
 *	after it began to wait. A parked job was not waiting.
 * @flags: TICKWHEEL_ABSOLUTE, TICKWHEEL_IF_NEW, TICKWHEEL_ANY_DAY and TICKWHEEL_NO_SYNC
 * @attempts: 0, or for a saved job its own
 * @count: 0, or for a saved periodic job the periods that it has missed
 * @next_ns: 0 for the deadline, or for a saved periodic job the time of the first
 *	period that is not in @count
 * @rule_size: 0, or the length of a rule, which has no NUL and follows the data. The job
 *	then has no @interval_ns, and at most TICKWHEEL_SCHEDULE_DATA_MAX bytes of data.
 * @reserved: zero
 *
 * Makes a job, in the place of all that wait or are parked under its name. Returns
 * 1 if there was one, else 0. A saved job is never refused with ERANGE.
 *
 * With TICKWHEEL_IF_NEW, a one-shot leaves a waiting job alone, and replaces a parked
 * one. A periodic put changes only the data of a waiting job that has the same
 * rule, or the same period and, if the put gives an absolute time, the same phase and start. Starts
 * that have passed are all the same. It replaces any other job. TICKWHEEL_ANY_DAY
 * says that the time stands for a time of day, so that the start does not count,
 * and phases which differ by whole days are the same.
 *
 * Errors, which change nothing:
 *	EINVAL	the name is empty or has a NUL
 *	ENAMETOOLONG, EMSGSIZE	the name, or the data or the rule, is too long
 *	EDOM	the job has a rule, and the wheel is on the monotonic or boot-time clock
 *	ENOSPC	the wheel is at its cap, or its file system is full
 *	ENOMEM	no memory
 */
struct tickwheel_job_put {
	__aligned_u64 name;
	__aligned_u64 data;
	__u32 name_size;
	__u32 data_size;
	__aligned_u64 when_ns;
	__aligned_u64 interval_ns;
	__aligned_u64 max_delay_ns;
	__u32 flags;
	__u32 attempts;
	__aligned_u64 count;
	__aligned_u64 next_ns;
	__u32 rule_size;
	__u32 reserved;
};

/* States of a job. */
#define TICKWHEEL_JOB_WAITING		1	/* for its tick, or for its name's run to end */
#define TICKWHEEL_JOB_DUE		2
#define TICKWHEEL_JOB_RUNNING		3
#define TICKWHEEL_JOB_PARKED		4

/* Flags of a job. Ignore unknown bits. */
#define TICKWHEEL_JOB_CANCELLED		0x1	/* a run that will not be retried */
#define TICKWHEEL_JOB_BLOCKED		0x2	/* a job whose name has a run */
#define TICKWHEEL_JOB_OLDER		0x4	/* its name has a newer job too */
#define TICKWHEEL_JOB_NEWER		0x8	/* its name has an older job too */
#define TICKWHEEL_JOB_FAILED		0x10	/* its name has a last failure */
#define TICKWHEEL_JOB_LOST		0x20	/* that failure was the loss of this job's run */
#define TICKWHEEL_JOB_LOST_TOGETHER	0x40	/* and the worker lost other runs with it */

/**
 * struct tickwheel_job - a waiting job, or a run
 * @token: stands for a run that the caller has taken, or for a parked job; else 0
 * @deadline_ns: absolute; for a run, the one that it was taken for
 * @interval_ns: the period, or 0 for a one-shot
 * @count: 1 for a one-shot. For a periodic job, the periods that it stands for,
 *	which is at least 1 in a run. Across a retry it stops at 2^32 - 1.
 * @next_ns: for a periodic job that waits or has just been taken, the time of
 *	the first period that is not in @count; else 0
 * @lease_ns: the time at which a run's lease ends, or else TICKWHEEL_NEVER
 * @attempts: how often it has failed since its put; a run counts itself too
 * @state: TICKWHEEL_JOB_WAITING, _DUE, _RUNNING or _PARKED
 * @flags: the flags of a job, above
 * @pid: the process that has the run, as the caller sees it; else 0
 * @name_size: the length of @name
 * @data_size: the length of @data
 * @since_ns: the time at which the run began, or the job began to wait; 0 for an
 *	older job that waits
 * @rule_size: the length of the rule of a job on a schedule; else 0
 * @stamp: tells this put of the name from others; see TICKWHEEL_IF_SAME
 * @reserved: zero
 * @name: ended by a NUL; what follows that is left alone
 * @data: @data_size bytes, and then any rule with a NUL; the rest is left alone
 *
 * The wheel cannot count the periods of a schedule. So @count has only those that PLAN or a
 * move has given it, and @next_ns is the instant from which the others are to be counted.
 */
struct tickwheel_job {
	__aligned_u64 token;
	__aligned_u64 deadline_ns;
	__aligned_u64 interval_ns;
	__aligned_u64 count;
	__aligned_u64 next_ns;
	__aligned_u64 lease_ns;
	__u32 attempts;
	__u32 state;
	__u32 flags;
	__s32 pid;
	__u32 name_size;
	__u32 data_size;
	__aligned_u64 since_ns;
	__u32 rule_size;
	__u32 stamp;
	__aligned_u64 reserved;
	char name[TICKWHEEL_JOB_NAME_MAX + 1];
	__u8 data[TICKWHEEL_JOB_DATA_MAX];
};

/**
 * struct tickwheel_job_take - argument of TICKWHEEL_IOC_JOB_TAKE
 * @wait: how long to wait for a job
 * @job: the address of a struct tickwheel_job to fill
 * @lease_ns: how long the run may last, or 0 for no limit
 * @flags: 0 or TICKWHEEL_UNTIL_CLOSE
 * @reserved: zero
 *
 * Turns a due job of the earliest tick into a run, and returns 1. The job's token
 * is written only if the take succeeds.
 *
 * After a take with TICKWHEEL_UNTIL_CLOSE, the process's runs on this descriptor
 * outlast its death, until the last copy of the descriptor is closed. So a child
 * that has a copy can clear up before the jobs are offered again.
 *
 * Errors, which take nothing:
 *	EFAULT	the job cannot be stored
 *	ENOMEM	no memory, on a process's first take from a descriptor
 */
struct tickwheel_job_take {
	struct tickwheel_wait wait;
	__aligned_u64 job;
	__aligned_u64 lease_ns;
	__u32 flags;
	__u32 reserved[3];
};

/**
 * struct tickwheel_job_run - argument of TICKWHEEL_IOC_JOB_DONE, _RETRY and _RENEW
 * @token: from the take
 * @ns: 0 for DONE. For RETRY, a delay or a time, or TICKWHEEL_NEVER to park the
 *	job. For RENEW, the new lease, from now, or 0 for none.
 * @flags: 0, or for RETRY TICKWHEEL_ABSOLUTE
 * @reserved: zero
 *
 * RETRY ends the run as a failure with no reason. It also takes the token of a parked
 * job, which then waits with no attempts.
 *
 * Errors, which change nothing:
 *	ESTALE	the run has ended, or the parked job has changed
 */
struct tickwheel_job_run {
	__aligned_u64 token;
	__aligned_u64 ns;
	__u32 flags;
	__u32 reserved[3];
};

/**
 * struct tickwheel_job_plan - argument of TICKWHEEL_IOC_JOB_PLAN
 * @token: from the take of a job that has a rule
 * @next_ns: the time of the schedule's next period
 * @count: the periods that the run stands for
 * @reserved: zero
 *
 * If the job has been replaced or cancelled since the take, the time is ignored.
 *
 * Errors, which change nothing:
 *	ESTALE	the run has ended
 */
struct tickwheel_job_plan {
	__aligned_u64 token;
	__aligned_u64 next_ns;
	__aligned_u64 count;
	__aligned_u64 reserved;
};

/**
 * struct tickwheel_job_pause - argument of TICKWHEEL_IOC_JOB_PAUSE
 * @paused: 1 to have takes find no job, or 0 to let them go on
 * @flags: 0 or TICKWHEEL_NO_SYNC
 * @reserved: zero
 *
 * Puts and runs go on, and jobs still come due. Returns 1 if the wheel was paused before, else 0.
 */
struct tickwheel_job_pause {
	__u32 paused;
	__u32 flags;
	__aligned_u64 reserved;
};

/* What became of the job of a run that failed or snoozed. */
#define TICKWHEEL_END_WAITS		1	/* it will run again */
#define TICKWHEEL_END_PARKED		2
#define TICKWHEEL_END_SKIPPED		3	/* its period was given up; the next one waits */
#define TICKWHEEL_END_CANCELLED		4	/* it was cancelled during the run */
#define TICKWHEEL_END_SUPERSEDED	5	/* it was dropped, since a newer job is due */

/**
 * struct tickwheel_job_end - argument of TICKWHEEL_IOC_JOB_END
 * @token: from the take
 * @when_ns: when to run the job again: a delay or a time, or TICKWHEEL_NEVER to park it
 * @reason: the address of text that says why the run failed, with no NUL
 * @reason_size: 0 to TICKWHEEL_JOB_REASON_MAX; 0 for a snooze
 * @flags: TICKWHEEL_ABSOLUTE and TICKWHEEL_SNOOZE
 * @reserved: zero
 *
 * Ends a run as a failure, or with TICKWHEEL_SNOOZE gives its attempt back. Returns a
 * TICKWHEEL_END_*. If there is no room for the reason, the failure is kept without it.
 *
 * Errors, which change nothing:
 *	ESTALE	the run has ended
 *	EMSGSIZE	the reason is too long
 */
struct tickwheel_job_end {
	__aligned_u64 token;
	__aligned_u64 when_ns;
	__aligned_u64 reason;
	__u32 reason_size;
	__u32 flags;
	__aligned_u64 reserved[4];
};

/**
 * struct tickwheel_job_name - argument of TICKWHEEL_IOC_JOB_CANCEL, _GET and _FAILURE
 * @name: the address of the name
 * @job: 0 for CANCEL. For GET, the address of a struct tickwheel_job to fill, and
 *	for FAILURE that of a struct tickwheel_job_failure.
 * @name_size: as in a put
 * @flags: 0, or for CANCEL TICKWHEEL_NO_SYNC, TICKWHEEL_IF_SAME and TICKWHEEL_IF_PARKED
 * @stamp: for TICKWHEEL_IF_SAME, that of a job from a get or a listing; else 0
 * @reserved: zero
 *
 * CANCEL removes the name's jobs and keeps a run from being retried. It returns 1
 * if a run is still going on, else 0. GET gives the newest job that waits or is
 * parked, or else the run. FAILURE returns 1 with the name's last failure, or 0 if
 * it has none.
 *
 * With TICKWHEEL_IF_SAME, CANCEL removes only the job that has @stamp. With
 * TICKWHEEL_IF_PARKED too, it does so only if that job is parked.
 *
 * Errors:
 *	EINVAL, ENAMETOOLONG	as in a put
 *	ENOENT	the name has no job and no run, or none that the flags allow
 */
struct tickwheel_job_name {
	__aligned_u64 name;
	__aligned_u64 job;
	__u32 name_size;
	__u32 flags;
	__u32 stamp;
	__u32 reserved;
};

/* Causes of a failure. */
#define TICKWHEEL_CAUSE_DEATH		1	/* the worker died */
#define TICKWHEEL_CAUSE_CLOSE		2	/* its descriptor was closed */
#define TICKWHEEL_CAUSE_LEASE		3	/* its lease ended */
#define TICKWHEEL_CAUSE_ASKED		4	/* it reported the failure */

/**
 * struct tickwheel_job_failure - a name's last failure, kept until a run succeeds
 * @time_ns: when it happened
 * @cause: TICKWHEEL_CAUSE_*
 * @flags: 0 or TICKWHEEL_JOB_LOST_TOGETHER
 * @reserved: zero
 * @reason: the worker's text, or else the cause in words; padded with NULs
 */
struct tickwheel_job_failure {
	__aligned_u64 time_ns;
	__u32 cause;
	__u32 flags;
	__aligned_u64 reserved[2];
	char reason[TICKWHEEL_JOB_REASON_MAX + 1];
};

/**
 * struct tickwheel_job_move - argument of TICKWHEEL_IOC_JOB_MOVE and _RERUN
 * @name: the address of the name
 * @when_ns: a delay, or a time with TICKWHEEL_ABSOLUTE; TICKWHEEL_NEVER parks the job
 * @name_size: as in a put
 * @flags: TICKWHEEL_ABSOLUTE, TICKWHEEL_NO_SYNC, and for RERUN TICKWHEEL_IF_PARKED and
 *	TICKWHEEL_IF_SAME
 * @stamp: for TICKWHEEL_IF_SAME, that of a job from a get or a listing; else 0
 * @reserved: zero
 *
 * MOVE changes the next time of the name's newest job, and returns 0. A periodic job
 * goes back to its phase after that run. A job that was parked loses its attempts.
 *
 * RERUN gives the name's oldest job another go, with no attempts, if it is parked or
 * waits after a failure, and returns 0. Otherwise it gives a periodic job an extra
 * run, and returns 1, unless a period that was moved or snoozed is still waiting. It
 * never makes a job later. With TICKWHEEL_IF_PARKED it acts only on the oldest job that
 * is parked. With TICKWHEEL_IF_SAME it acts only on the job that has @stamp, gives ENOENT
 * if there is none, and adds no extra run.
 *
 * Errors, which change nothing:
 *	ENOENT	the name has no job and no run
 *	EBUSY	the job that is meant is running
 *	EALREADY	for RERUN, the job is none of those kinds
 */
struct tickwheel_job_move {
	__aligned_u64 name;
	__aligned_u64 when_ns;
	__u32 name_size;
	__u32 flags;
	__u32 stamp;
	__u32 reserved[5];
};

/*
 * TICKWHEEL_IOC_JOB_LIST takes a struct tickwheel_list whose array is of struct
 * tickwheel_job. A name's newest job comes just before its run or its older job. If
 * both fit in the array, they are seen at the same instant.
 */

/**
 * struct tickwheel_job_restore - argument of TICKWHEEL_IOC_JOB_RESTORE
 * @jobs: the address of an array of struct tickwheel_job_put, with the newest job first.
 *	They have one name, no max_delay_ns, and no flag but TICKWHEEL_ABSOLUTE.
 * @failure: 0, or the address of the name's struct tickwheel_job_failure
 * @since_ns: the time at which the newest job began to wait, or 0 for now
 * @count: the length of the array: 1, or 2 if an older job follows, which is a one-shot
 * @flags: TICKWHEEL_REPLACE and TICKWHEEL_NO_SYNC
 * @reserved: zero
 *
 * Brings back all that one name held, in one step, and returns 0. If the name is in
 * use it returns 1, and changes nothing unless there is TICKWHEEL_REPLACE.
 *
 * Errors, which change nothing: those of a put, and
 *	EBUSY	the name that is to be replaced has a run
 *	EINVAL	the two names differ, the cause is unknown, or the reason has no NUL
 */
struct tickwheel_job_restore {
	__aligned_u64 jobs;
	__aligned_u64 failure;
	__aligned_u64 since_ns;
	__u32 count;
	__u32 flags;
	__aligned_u64 reserved[4];
};

/**
 * struct tickwheel_job_info - result of TICKWHEEL_IOC_JOB_INFO
 * @waiting: jobs that wait for their tick, or for a run to end
 * @due: jobs that can be taken, unless the wheel is paused
 * @running: runs
 * @parked: jobs that wait for ever
 * @bytes: of names, data and reasons
 * @oldest_due_ns: how long ago the earliest deadline of a due job was, or 0
 * @puts: puts that made or replaced a job
 * @takes: runs begun
 * @done: runs ended by DONE
 * @retries_asked: runs ended as failures by RETRY or END
 * @retries_death: by their process's death
 * @retries_close: by the close of their descriptor
 * @retries_lease: by the end of their lease
 * @snoozes: runs ended by a snooze
 * @superseded: older jobs that were dropped because a newer one was due
 * @skipped: runs of periodic jobs whose period was given up
 * @failing: names that have a last failure
 * @oldest_run_ns: how long the oldest run has lasted, or 0
 * @paused: 1 if the wheel is paused, else 0
 * @reserved: zero
 *
 * The call first finds all that is due, on the caller's time.
 */
struct tickwheel_job_info {
	__aligned_u64 waiting;
	__aligned_u64 due;
	__aligned_u64 running;
	__aligned_u64 parked;
	__aligned_u64 bytes;
	__aligned_u64 oldest_due_ns;
	__aligned_u64 puts;
	__aligned_u64 takes;
	__aligned_u64 done;
	__aligned_u64 retries_asked;
	__aligned_u64 retries_death;
	__aligned_u64 retries_close;
	__aligned_u64 retries_lease;
	__aligned_u64 snoozes;
	__aligned_u64 superseded;
	__aligned_u64 skipped;
	__aligned_u64 failing;
	__aligned_u64 oldest_run_ns;
	__aligned_u64 paused;
	__aligned_u64 reserved[5];
};

/*
 * Wheel files
 *
 * A mount of type "tickwheel" is one flat directory of wheels. open() with O_CREAT
 * makes one, and the first SETUP configures it; that refuses TICKWHEEL_DRIVEN.
 * It lives until it has no name and is not open.
 * write() gives EINVAL, and truncation EPERM.
 *
 *	open for	may
 *	anything	poll, fsync(), INFO, JOB_INFO, JOURNAL_INFO
 *	reading		LIST, OP_QUERY, JOB_GET, JOB_LIST, JOB_FAILURE
 *	writing		SETUP, JOB_PUT, JOB_CANCEL, JOB_MOVE, JOB_RESTORE
 *	both		all else: mmap(), and read() as on the device
 *
 * io_uring holds a short read of a regular file back until its buffer is full. So
 * poll there and then read, or give room for one record.
 *
 * Open for reading only, read() gives some of the lines of fdinfo and then ends.
 *
 * A wheel takes its slots from the mount's size at set-up. An id or keyed wheel
 * also takes all that its cap can need, so its default cap is the smaller one
 * below. Jobs take their memory as they are put.
 */
#define TICKWHEEL_SUPER_MAGIC		0x7469636b	/* f_type of statfs() */
#define TICKWHEEL_DIRECTORY		"/run/tickwheel"
#define TICKWHEEL_DEFAULT_FILE_TIMERS	0x100000

/*
 * The journal
 *
 * A mount with the option "journal" has its job wheels kept on disk by a process, the writer.
 * <linux/tickwheel_feed.h> has that side. On any other mount, and on the device, no call waits
 * for the disk.
 *
 * PUT, CANCEL, MOVE, RERUN, RESTORE and PAUSE return once all that has happened on the mount so
 * far is on the disk, even if they changed nothing. fsync() on a wheel or on the directory does
 * the same. Only a fatal signal ends the wait. With TICKWHEEL_NO_SYNC a call waits for no
 * sync. It waits only while the writer copies changes out of the wheels, which involves the disk
 * if there is over a megabyte of them.
 *
 * Nothing else waits, and all other changes are written within 100 ms plus the disk's own
 * time. The end of a run never survives a power cut without every put on the mount that
 * returned before it.
 *
 * Until the writer has replayed its store into a fresh mount, lookups and listings wait.
 *
 * Errors:
 *	EREMOTEIO	the call has taken effect, but that may not be on the disk. The disk
 *		is full or failing, or the call found no writer for 10 s.
 *	EIO	the disk is full or failing, so the call was refused and changed nothing
 *	ENOTCONN	the call or lookup found no writer for 10 s, and changed nothing
 *
 * CANCEL, PAUSE and fsync() are never refused, so they give only the first.
 */
#define TICKWHEEL_JOURNAL_NONE		0	/* the jobs are only in memory */
#define TICKWHEEL_JOURNAL_OK		1
#define TICKWHEEL_JOURNAL_NO_WRITER	2
#define TICKWHEEL_JOURNAL_FAILING	3	/* the disk is full or failing */

/* Flags of a journal. Ignore unknown bits. */
#define TICKWHEEL_JOURNAL_FRESH		0x1	/* it is not replayed yet, so lookups wait */
#define TICKWHEEL_JOURNAL_SERVED	0x2	/* its writer is the directory's server */

/**
 * struct tickwheel_journal_info - result of TICKWHEEL_IOC_JOURNAL_INFO
 * @state: TICKWHEEL_JOURNAL_NONE, _OK, _NO_WRITER or _FAILING
 * @flags: the flags of a journal, above
 * @error: while it is failing, the writer's errno, which is ENOSPC for a full disk; else 0
 * @padding: zero
 * @lag_ns: the age of the oldest change that is not on the disk, or 0
 * @commits: how many rounds of changes have been written
 * @store_bytes: the size of the store
 * @reserved: zero
 *
 * The command is for a job wheel, or for a mount's directory. It never waits.
 */
struct tickwheel_journal_info {
	__u32 state;
	__u32 flags;
	__u32 error;
	__u32 padding;
	__aligned_u64 lag_ns;
	__aligned_u64 commits;
	__aligned_u64 store_bytes;
	__aligned_u64 reserved[3];
};

#define TICKWHEEL_IOC_MAGIC	0xD7

#define TICKWHEEL_IOC_SETUP	_IOW(TICKWHEEL_IOC_MAGIC, 0x00, struct tickwheel_setup)
#define TICKWHEEL_IOC_INFO	_IOR(TICKWHEEL_IOC_MAGIC, 0x01, struct tickwheel_info)
#define TICKWHEEL_IOC_OP	_IOWR(TICKWHEEL_IOC_MAGIC, 0x02, struct tickwheel_op)
#define TICKWHEEL_IOC_BATCH	_IOW(TICKWHEEL_IOC_MAGIC, 0x03, struct tickwheel_batch)
#define TICKWHEEL_IOC_LIST	_IOWR(TICKWHEEL_IOC_MAGIC, 0x04, struct tickwheel_list)
#define TICKWHEEL_IOC_ADVANCE	_IOW(TICKWHEEL_IOC_MAGIC, 0x05, struct tickwheel_advance)
#define TICKWHEEL_IOC_NAME	_IOW(TICKWHEEL_IOC_MAGIC, 0x06, struct tickwheel_name)
#define TICKWHEEL_IOC_TAKE	_IOWR(TICKWHEEL_IOC_MAGIC, 0x20, struct tickwheel_take)
#define TICKWHEEL_IOC_TRIM_KEYS	_IOW(TICKWHEEL_IOC_MAGIC, 0x21, struct tickwheel_key_range)
#define TICKWHEEL_IOC_READ	_IOWR(TICKWHEEL_IOC_MAGIC, 0x0a, struct tickwheel_read)

#define TICKWHEEL_IOC_JOB_PUT	_IOW(TICKWHEEL_IOC_MAGIC, 0x10, struct tickwheel_job_put)
#define TICKWHEEL_IOC_JOB_TAKE	_IOWR(TICKWHEEL_IOC_MAGIC, 0x11, struct tickwheel_job_take)
#define TICKWHEEL_IOC_JOB_DONE	_IOW(TICKWHEEL_IOC_MAGIC, 0x12, struct tickwheel_job_run)
#define TICKWHEEL_IOC_JOB_RETRY	_IOW(TICKWHEEL_IOC_MAGIC, 0x13, struct tickwheel_job_run)
#define TICKWHEEL_IOC_JOB_RENEW	_IOW(TICKWHEEL_IOC_MAGIC, 0x14, struct tickwheel_job_run)
#define TICKWHEEL_IOC_JOB_CANCEL _IOW(TICKWHEEL_IOC_MAGIC, 0x15, struct tickwheel_job_name)
#define TICKWHEEL_IOC_JOB_GET	_IOW(TICKWHEEL_IOC_MAGIC, 0x16, struct tickwheel_job_name)
#define TICKWHEEL_IOC_JOB_LIST	_IOWR(TICKWHEEL_IOC_MAGIC, 0x17, struct tickwheel_list)
#define TICKWHEEL_IOC_JOB_INFO	_IOR(TICKWHEEL_IOC_MAGIC, 0x18, struct tickwheel_job_info)
#define TICKWHEEL_IOC_JOB_END	_IOW(TICKWHEEL_IOC_MAGIC, 0x19, struct tickwheel_job_end)
#define TICKWHEEL_IOC_JOB_MOVE	_IOW(TICKWHEEL_IOC_MAGIC, 0x1a, struct tickwheel_job_move)
#define TICKWHEEL_IOC_JOB_RERUN	_IOW(TICKWHEEL_IOC_MAGIC, 0x1b, struct tickwheel_job_move)
#define TICKWHEEL_IOC_JOB_FAILURE _IOW(TICKWHEEL_IOC_MAGIC, 0x1c, struct tickwheel_job_name)
#define TICKWHEEL_IOC_JOB_RESTORE _IOW(TICKWHEEL_IOC_MAGIC, 0x1d, struct tickwheel_job_restore)
#define TICKWHEEL_IOC_JOB_PLAN	_IOW(TICKWHEEL_IOC_MAGIC, 0x1e, struct tickwheel_job_plan)
#define TICKWHEEL_IOC_JOB_PAUSE	_IOW(TICKWHEEL_IOC_MAGIC, 0x1f, struct tickwheel_job_pause)
#define TICKWHEEL_IOC_JOURNAL_INFO _IOR(TICKWHEEL_IOC_MAGIC, 0x30, struct tickwheel_journal_info)

/*
 * These take no argument: pass 0, or get EINVAL. They return 0 and allocate
 * nothing. TRIM gives back the pages that hold no timer or deadline. Its time
 * grows with the wheel's memory, and other calls may run meanwhile. On a kernel
 * where it would not be safe, it gives EOPNOTSUPP and its feature bit is clear.
 * WAKE has the wheel's waiters check their interrupt bytes. RING is the kick of a
 * keyed wheel, and RESCAN its rescan; see "Keyed wheels" above.
 */
#define TICKWHEEL_IOC_RING	_IO(TICKWHEEL_IOC_MAGIC, 0x07)
#define TICKWHEEL_IOC_RESCAN	_IO(TICKWHEEL_IOC_MAGIC, 0x08)
#define TICKWHEEL_IOC_TRIM	_IO(TICKWHEEL_IOC_MAGIC, 0x09)
#define TICKWHEEL_IOC_WAKE	_IO(TICKWHEEL_IOC_MAGIC, 0x0b)

#endif /* _UAPI_LINUX_TICKWHEEL_H */
