/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * tickwheel: timing wheels behind a character device.
 *
 * Each open() of the device is one wheel. It lives until its last descriptor
 * and mapping are gone. Set it up once, as one of two kinds:
 *
 *  - An id wheel schedules timers by ioctl and names each by an id. read()
 *    gives their events.
 *  - A keyed wheel is a table of deadlines in shared memory. read() gives
 *    tickets. See "Keyed wheels" below.
 *
 * Times are nanoseconds. An absolute time is what the caller's clock_gettime()
 * shows for the wheel's clock, so it includes any time namespace offset.
 *
 * Every struct has one layout for 32-bit and 64-bit callers. Unknown flags and
 * reserved input that is not zero are refused; reserved output is zero.
 *
 * Errors of every ioctl:
 *	ENOTTY	unknown command
 *	EBADFD	the wheel is not set up yet (all but SETUP and NAME)
 *	EFAULT	the argument cannot be read, or written where it has outputs
 *	EINVAL	unknown flag, or a reserved field is not zero
 *	EINTR	the caller is being killed; no other signal ends an ioctl
 *	EOPNOTSUPP	the command is for the other kind of wheel: OP and BATCH are
 *		for id wheels, and RING, RESCAN, TAKE and TRIM_KEYS for keyed ones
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
#define TICKWHEEL_DRIVEN		0x20	/* keyed only; see struct tickwheel_take */

/**
 * struct tickwheel_setup - argument of TICKWHEEL_IOC_SETUP
 * @tick_ns: resolution, TICKWHEEL_MIN_TICK_NS to TICKWHEEL_MAX_TICK_NS
 * @max_timers: cap on live timers, or the number of keys; up to TICKWHEEL_MAX_TIMERS
 * @slots: slots a level, up to TICKWHEEL_MAX_SLOTS; rounded up to a power of
 *	two, at least 2
 * @levels: 1 to TICKWHEEL_MAX_LEVELS; 1 is a plain hashed wheel
 * @flags: TICKWHEEL_CLOCK_*, TICKWHEEL_KEYED and TICKWHEEL_DRIVEN
 * @reserved: zero
 *
 * Zero selects a field's TICKWHEEL_DEFAULT_*, or the administrator's limit
 * where that is stricter. A failed set-up may be tried again.
 *
 * Errors:
 *	EINVAL	a field is out of range, two clocks are named, or
 *		slots^levels does not fit in 64 bits; also TICKWHEEL_KEYED, from
 *		a module that is older than keyed wheels
 *	EOPNOTSUPP	TICKWHEEL_KEYED, on a machine without the mapping
 *	EPERM	@tick_ns is below the module's min_tick_ns parameter, or
 *		@max_timers is above its max_timers parameter
 *	EBUSY	the wheel is already set up
 *	ENOMEM	no memory for the slots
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
 *	EBUSY	the wheel is already set up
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
 * Returns once all that is due can be read.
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
#define TICKWHEEL_FEATURE_DRIVEN	0x100	/* TICKWHEEL_DRIVEN, IOC_TAKE and IOC_TRIM_KEYS */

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
 * @flags: TICKWHEEL_CLOCK_*, TICKWHEEL_KEYED and TICKWHEEL_DRIVEN
 * @features: TICKWHEEL_FEATURE_*; ignore unknown bits
 * @serial: tells this wheel from all others since the module was loaded
 * @now_ns: the wheel's clock, as the caller sees it
 * @offset_ns: the caller's time minus host time; may change across fork(),
 *	execve() and setns()
 * @map_size: the most bytes that can be mapped; 0 if there is no mapping
 * @memory_bytes: kernel memory that the wheel holds
 * @live: timers that are pending, due or idle. Always 0 on a keyed wheel, where
 *	only a listing can count them
 * @due: events or tickets waiting to be read. A wheel rests while it has one,
 *	so more timers may have passed their tick: see @lag_ns
 * @lag_ns: age of the oldest tick with work outstanding, or 0
 * @ops: operations run by ioctl; a mapped postpone is not one
 * @events: events or tickets read
 * @wakeups: times the descriptor turned readable
 * @expiries: times the hrtimer fired
 * @visits: times a timer, or a line of keys, was examined to fire it or to file it
 * @max_slice: the most visits made in one hold of the wheel's lock
 * @kernel_lateness: from a timer's tick until the wheel found it due, less any
 *	time for which the wheel was resting. Timers that are found in one slice
 *	of work all count as late as the first
 * @reader_lateness: from a timer's tick, or from when the descriptor turned
 *	readable if that is later, until its event was read
 * @kernel_late_sum_ns: the sum of all that @kernel_lateness counts, modulo 2^64
 * @reader_late_sum_ns: the same for @reader_lateness
 * @rings: calls of TICKWHEEL_IOC_RING
 * @name: as given to TICKWHEEL_IOC_NAME, padded with NULs
 * @reserved: zero
 *
 * The descriptor's fdinfo has most of these, as "tickwheel-KEY:\tVALUE" lines.
 * Before set-up it has only serial. Then come clock, tick-ns, slots, levels,
 * max-timers, live (id wheels only), due, lag-ns, memory-bytes, ops, events,
 * wakeups, expiries, visits, max-slice, kernel-late-max-ns, reader-late-max-ns,
 * kind ("id" or "keyed"), name (if it has one), rings, kernel-late-sum-ns,
 * reader-late-sum-ns, kernel-late-bins and reader-late-bins. The last two hold
 * a number for each bin, separated by spaces. Ignore unknown keys.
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
 * @floor_ns: on the real-time clock, the time that the wheel last read; else 0.
 *	After a step back the wheel may still be firing timers up to that time.
 *	It is TICKWHEEL_NEVER while such a wheel rests and does not read the clock.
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
 *     TICKWHEEL_RING_LINES or more, store 0 there instead, and ring.
 *  5. Otherwise load the header's next_look_ns, and ring if d is below it.
 *
 * To ring is to call TICKWHEEL_IOC_RING.
 *
 * To claim a ticket, compare and swap the key's word from the word for the
 * ticket's deadline to the word for the next one. If that succeeds the deadline
 * was yours; go on from step 2. For each deadline exactly one claim, clear or
 * set wins.
 *
 * A thread that stops anywhere delays only the key that it was writing and the
 * tickets that it had read. After a sharer dies, call TICKWHEEL_IOC_RESCAN. It
 * files every line afresh and offers all due keys again. It also writes the
 * header's offsets anew. Any other write to the mapping can disturb this
 * wheel's deadlines, and does nothing else.
 */
#define TICKWHEEL_LINE_KEYS		15
#define TICKWHEEL_MARK_LEVELS		4
#define TICKWHEEL_MARK_SHIFT		6
#define TICKWHEEL_RING_LINES		256

/**
 * struct tickwheel_key_header - the start of a keyed wheel's mapping
 * @manual_ns: the manual clock, or 0 on any other
 * @next_look_ns: the earliest deadline that needs no ring
 * @quiet_ns: until this time a read finds no ticket, but for keys that were set
 *	to a time already past. It lets a busy loop skip reads.
 * @lines_offset: where the array of struct tickwheel_line starts, in bytes
 * @marks_offset: where each level's array of bytes starts
 * @marked: lines marked since the kernel last looked. It is a hint, so it needs
 *	no ordering and may lose updates.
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
#define TICKWHEEL_TAKE_LOOK		0x1	/* begin a look at the clock and the marks */
#define TICKWHEEL_TAKE_EARLY		0x2	/* and let it offer the next tick's keys too */

/**
 * struct tickwheel_take - argument of TICKWHEEL_IOC_TAKE
 * @tickets: address of an array of struct tickwheel_ticket to fill
 * @count: its length, which may be 0
 * @flags: TICKWHEEL_TAKE_*. With none, the last look goes on.
 * @done_ns: set to a host time up to which the look has offered every key, or to
 *	TICKWHEEL_NEVER once it is over
 * @reserved: zero
 *
 * Like read(), but it never waits and makes one slice of visits at most. Returns
 * how many tickets were stored, which may be none though the look is not over.
 * An early look gives tickets before their deadlines, to any reader of the wheel.
 *
 * A wheel that is set up with TICKWHEEL_DRIVEN sets no timer, and promises nothing
 * about poll() or a read() that waits. Take from it by the header's quiet_ns.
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
 * Like TICKWHEEL_IOC_TRIM, for the pages that those keys are in.
 *
 * Errors:
 *	ERANGE	they are not all keys of the wheel
 */
struct tickwheel_key_range {
	__u32 first;
	__u32 count;
	__aligned_u64 reserved;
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

/*
 * These take no argument: pass 0, or get EINVAL. They return 0 and allocate
 * nothing. TRIM gives back the pages that hold no timer or deadline. Its time
 * grows with the wheel's memory, and other calls may run meanwhile.
 */
#define TICKWHEEL_IOC_RING	_IO(TICKWHEEL_IOC_MAGIC, 0x07)
#define TICKWHEEL_IOC_RESCAN	_IO(TICKWHEEL_IOC_MAGIC, 0x08)
#define TICKWHEEL_IOC_TRIM	_IO(TICKWHEEL_IOC_MAGIC, 0x09)

#endif /* _UAPI_LINUX_TICKWHEEL_H */
