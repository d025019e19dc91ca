/* SPDX-License-Identifier: MIT */
/*
 * libtickwheel: millions of timers on one file descriptor. See libtickwheel(3).
 *
 * It has timeouts, for an event loop; keys, for threads and processes that share
 * deadlines; ids, for timers that carry data; and jobs, which outlive a process.
 * The first two take a wheel opened with TICKWHEEL_KEYED. A call for another kind
 * of wheel gives -EOPNOTSUPP.
 *
 * A function that returns int returns a negative errno on failure; the causes
 * are those in <linux/tickwheel.h> and the ones named here. Times are
 * nanoseconds: a delay from now, or with TICKWHEEL_ABSOLUTE a time on the
 * wheel's clock. They saturate at TICKWHEEL_NEVER.
 *
 * Threads may share a struct tickwheel until it is closed or detached, and a
 * child may go on using it after fork(), unless the wheel is local. Only the
 * calls on keys order the caller's own memory: data that goes with an id needs
 * the caller's own lock.
 */
#ifndef TICKWHEEL_H
#define TICKWHEEL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include <linux/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct tickwheel;
struct tickwheel_loop;
struct tickwheel_timeouts;

/* Flag of an id wheel's handle: leave the deadlines unmapped, so every reset is an ioctl. */
#define TICKWHEEL_NO_MAP	0x100

/*
 * These flags open the wheel inside this process, where it needs no module, privilege or
 * thread. TICKWHEEL_LOCAL always does. TICKWHEEL_FALLBACK does so only if the device is
 * missing or forbidden, or if the module is too old or lacks this kind of wheel.
 *
 * The calls give the same results on a local wheel. But its descriptor may wake
 * the program with nothing due, and is only for polling. It cannot be detached
 * or adopted. tickwheel_trim() must not overlap other calls. A forked child
 * cannot disturb its parent. It gets -ECHILD, except that a call on one key may
 * work on the child's own copy.
 */
#define TICKWHEEL_LOCAL		0x400
#define TICKWHEEL_FALLBACK	0x800

/*
 * Flags for a job wheel's handle. TICKWHEEL_UNTIL_CLOSE and TICKWHEEL_NO_SYNC are such
 * flags too, and apply to each of its calls that can have them.
 *
 * With TICKWHEEL_ANY_CLOCK, the config's clock is only for a file that has to be
 * made. A wheel that exists is accepted on any clock.
 *
 * With TICKWHEEL_FOLLOW, the handle follows its path when the file is removed or
 * replaced. Under O_CREAT a put makes the wheel again. Until the path is back, a take
 * that may wait does so, one that may not gives -ENOENT, and the other calls find no
 * job. Runs from the removed wheel can still be ended. The descriptor keeps its number,
 * but a copy of it or an epoll set stays with the removed wheel, and polls as POLLHUP.
 * A call gives -EIDRM only if the path still leads to the removed wheel.
 */
#define TICKWHEEL_ANY_CLOCK	0x1000
#define TICKWHEEL_FOLLOW	0x2000

/* The flags that suit most job wheel files. On the real-time clock a date stays a date. */
#define TICKWHEEL_JOB_FILE \
	(TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_ANY_CLOCK | TICKWHEEL_FOLLOW)

/* How often to try a take that gave -ENOENT, in place of polling the descriptor. */
#define TICKWHEEL_FOLLOW_NS	100000000

/**
 * struct tickwheel_config - what kind of wheel to open; zero means the default
 * @size: sizeof(struct tickwheel_config), which lets the struct grow
 * @flags: at most one TICKWHEEL_CLOCK_*; TICKWHEEL_KEYED, TICKWHEEL_JOBS or
 *	TICKWHEEL_NO_MAP; TICKWHEEL_LOCAL or TICKWHEEL_FALLBACK; with TICKWHEEL_KEYED,
 *	TICKWHEEL_DRIVEN; with TICKWHEEL_JOBS, the flags above
 * @tick_ns: resolution
 * @max_timers: cap on live timers, or the number of keys
 * @slots: slots a level
 * @levels: 1 for a hashed wheel, more for a hierarchical one
 * @name: a string by which operators know the wheel
 */
struct tickwheel_config {
	uint32_t size;
	uint32_t flags;
	uint64_t tick_ns;
	uint64_t max_timers;
	uint32_t slots;
	uint32_t levels;
	char name[TICKWHEEL_NAME_SIZE];
};

/* Returns the library's version, as "MAJOR.MINOR.PATCH". */
const char *tickwheel_version(void);

/*
 * Make a wheel, with a close-on-exec descriptor. @config may be NULL. Fails as
 * open() and TICKWHEEL_IOC_SETUP do, or with:
 *	-EOPNOTSUPP	the module is too old, or this machine has no keyed wheels
 *	-ENAMETOOLONG	the name does not end within its array
 *	-E2BIG		@config sets a field that is newer than the library
 */
int tickwheel_open(const struct tickwheel_config *config, struct tickwheel **tw);

/*
 * Open a wheel file, on a mount or in a directory of "tickwheel serve". A @path with no slash is a
 * name in tickwheel_directory(). The descriptor is close-on-exec. @oflag and @mode are those of
 * open(), and the access mode decides which calls give -EBADF. With O_CREAT, a wheel that is
 * missing or was never set up is made from @config; of racing creators one wins, and with O_EXCL
 * only that one succeeds. A zero field, a clock or a kind that is not named, or a NULL @config
 * accepts what is there. The name in @config is ignored, and so is TICKWHEEL_FALLBACK. Fails as
 * open() and TICKWHEEL_IOC_SETUP do, or with:
 *	-EOPNOTSUPP	the module is too old, and the access mode is not O_RDONLY; or a served
 *		wheel is to be of ids or keys
 *	-ENODEV	@path is neither on a tickwheel file system nor in a directory that has a server
 *	-EPROTONOSUPPORT	the server is of another version
 *	-EMEDIUMTYPE	in a served directory, @path is some other file
 *	-EUSERS	the server has no room for another connection
 *	-ENOENT	the file is missing or not set up, and there is no O_CREAT
 *	-EEXIST	@config contradicts the wheel's
 *	-EINVAL	O_TRUNC, O_PATH, O_DIRECTORY, TICKWHEEL_LOCAL or TICKWHEEL_DRIVEN
 */
int tickwheel_open_path(const char *path, int oflag, mode_t mode,
			const struct tickwheel_config *config, struct tickwheel **tw);

/* Returns where bare names are looked up: $TICKWHEEL_DIR, or else TICKWHEEL_DIRECTORY. */
const char *tickwheel_directory(void);

/*
 * The mode for a job wheel that is made on first use: 0660 if the umask lets the
 * group write, and otherwise 0600. So nobody can read jobs who cannot work on them.
 */
mode_t tickwheel_default_mode(void);

/*
 * Wrap the descriptor of a wheel that is set up, leaving its file flags alone.
 * @flags: TICKWHEEL_NO_MAP, TICKWHEEL_UNTIL_CLOSE, TICKWHEEL_NO_SYNC. The handle owns @fd only on
 * success. A keyed wheel is rescanned, so what its last holder left unclaimed is offered again.
 */
int tickwheel_adopt(int fd, unsigned int flags, struct tickwheel **tw);

/* Free the handle and close its descriptor. @tw may be NULL. */
void tickwheel_close(struct tickwheel *tw);

/*
 * Free the handle and return its descriptor, still open and with every timer.
 * On a local wheel this gives -EOPNOTSUPP and frees nothing.
 */
int tickwheel_detach(struct tickwheel *tw);

/*
 * Returns the descriptor, which polls readable while an event, a ticket or a job is waiting. A
 * served wheel makes it at the first call in each process, and it is only for polling.
 */
int tickwheel_fd(const struct tickwheel *tw);

/*
 * Returns the descriptor of a wheel's file, for fstat() or fchmod(); or -EOPNOTSUPP if it has none.
 */
int tickwheel_file(const struct tickwheel *tw);

/* Returns 1 if the wheel is inside this process, and 0 if the kernel or a server has it. */
int tickwheel_is_local(const struct tickwheel *tw);

/* Give back the memory that holds no timer. Fails with -EOPNOTSUPP where that is not safe. */
int tickwheel_trim(struct tickwheel *tw);

/*
 * Store the wheel's geometry and counters. Also call this after setns() into a time
 * namespace, and after fork() into one where a sandbox refuses MADV_WIPEONFORK.
 */
int tickwheel_get_info(struct tickwheel *tw, struct tickwheel_info *info);

/* Returns the time on the wheel's clock. */
uint64_t tickwheel_now(struct tickwheel *tw);

/* Start a timer. @flags: TICKWHEEL_ABSOLUTE, TICKWHEEL_KEEP. @id may be NULL. */
int tickwheel_add(struct tickwheel *tw, uint64_t deadline_ns, uint64_t interval_ns,
		  uint64_t user_data, unsigned int flags, uint64_t *id);

/*
 * Give a timer a new deadline and interval. @flags: TICKWHEEL_ABSOLUTE. Moving
 * a pending one-shot to a later deadline makes no system call, and with
 * TICKWHEEL_ABSOLUTE does not read the clock either.
 */
int tickwheel_reset(struct tickwheel *tw, uint64_t id, uint64_t deadline_ns,
		    uint64_t interval_ns, unsigned int flags);

/*
 * Reset @count timers to one deadline, with no interval, overlapping their
 * cache misses. Dead ids are skipped. Returns how many were reset.
 */
int tickwheel_postpone(struct tickwheel *tw, const uint64_t *ids, size_t count,
		       uint64_t deadline_ns, unsigned int flags);

/* End a timer, and drop its event if that is unread. Fails with -ENOENT if @id is dead. */
int tickwheel_cancel(struct tickwheel *tw, uint64_t id);

/* Store a timer's deadline, data and state. Fails with -ENOENT if @id is dead. */
int tickwheel_query(struct tickwheel *tw, uint64_t id, struct tickwheel_timer *timer);

/*
 * Run @count operations in order, with one system call at most; postpones at
 * the start of the array need none. Returns how many ran. Each has its own
 * result, and one that fails does not stop the rest.
 */
int tickwheel_submit(struct tickwheel *tw, struct tickwheel_op *ops, size_t count);

/*
 * Store the next @count timers. Start with *@cursor at 0. Returns how many were
 * stored, which is less than @count only at the end.
 */
int tickwheel_list(struct tickwheel *tw, uint64_t *cursor, struct tickwheel_timer *timers,
		   size_t count);

/* Move the manual clock by @ns, or to @ns with TICKWHEEL_ABSOLUTE. */
int tickwheel_advance(struct tickwheel *tw, uint64_t ns, unsigned int flags);

/*
 * Take up to @count events, waiting up to @timeout_ns of CLOCK_MONOTONIC for
 * the first: 0 does not wait, and a negative value waits for ever. Returns how
 * many were taken, 0 on timeout, -EINTR if a signal handler ran, or -ECANCELED
 * after tickwheel_interrupt().
 */
int tickwheel_wait(struct tickwheel *tw, struct tickwheel_event *events, size_t count,
		   int64_t timeout_ns);

/*
 * End one wait on this handle, or the next if none is in progress. Calls do not
 * add up. Safe in a signal handler.
 */
int tickwheel_interrupt(struct tickwheel *tw);

/* Fill in an element of the array for tickwheel_submit(). */
static inline void tickwheel_prep(struct tickwheel_op *op, unsigned int opcode, uint64_t id)
{
	memset(op, 0, sizeof(*op));
	op->opcode = opcode;
	op->id = id;
}

static inline void tickwheel_prep_reset(struct tickwheel_op *op, uint64_t id, uint64_t deadline_ns,
					uint64_t interval_ns, unsigned int flags)
{
	tickwheel_prep(op, TICKWHEEL_OP_RESET, id);
	op->flags = flags;
	op->deadline_ns = deadline_ns;
	op->interval_ns = interval_ns;
}

static inline void tickwheel_prep_add(struct tickwheel_op *op, uint64_t deadline_ns,
				      uint64_t interval_ns, uint64_t user_data, unsigned int flags)
{
	tickwheel_prep_reset(op, 0, deadline_ns, interval_ns, flags);
	op->opcode = TICKWHEEL_OP_ADD;
	op->user_data = user_data;
}

static inline void tickwheel_prep_cancel(struct tickwheel_op *op, uint64_t id)
{
	tickwheel_prep(op, TICKWHEEL_OP_CANCEL, id);
}

/*
 * Keys
 *
 * A keyed wheel has one deadline for each key from 0 to max_timers - 1, at first
 * TICKWHEEL_NEVER. Deadlines are absolute. A key beyond those gives -ERANGE.
 *
 * Set, clear, get and claim take no lock and read no clock. They are safe from
 * any thread or process that shares the wheel, and in a signal handler. Writes
 * have release ordering, and get and claim have acquire ordering.
 */

/* Replace the deadline, as a rule with no system call. Returns 1 if there was one, else 0. */
int tickwheel_key_set(struct tickwheel *tw, uint32_t key, uint64_t deadline_ns);

/* Set the key to TICKWHEEL_NEVER, and return as a set does. This never makes a system call. */
int tickwheel_key_clear(struct tickwheel *tw, uint32_t key);

/* Store the deadline, which is TICKWHEEL_NEVER if there is none. Returns 0. */
int tickwheel_key_get(struct tickwheel *tw, uint32_t key, uint64_t *deadline_ns);

/* Start fetching the deadlines of keys that are about to be used, so that the misses overlap. */
void tickwheel_key_prefetch(struct tickwheel *tw, const uint32_t *keys, size_t count);

/*
 * Take up to @count tickets, waiting and returning as tickwheel_wait() does. A
 * ticket may be stale or repeated: act on one only if its claim returns 1.
 */
int tickwheel_key_wait(struct tickwheel *tw, struct tickwheel_ticket *tickets, size_t count,
		       int64_t timeout_ns);

/*
 * If the key holds the ticket's deadline, store @next_ns and return 1; else
 * return 0. For each deadline exactly one claim, clear or set wins. @next_ns is
 * TICKWHEEL_NEVER for a one-shot, the deadline plus an interval for a period, or
 * the end of a lease. Callers may build tickets, to renew or end a lease. One for
 * TICKWHEEL_NEVER claims a key that has no deadline.
 */
int tickwheel_key_claim(struct tickwheel *tw, const struct tickwheel_ticket *ticket,
			uint64_t next_ns);

/* Offer every due key again. The module does this itself when a user of the wheel exits. */
int tickwheel_key_rescan(struct tickwheel *tw);

/*
 * The next two calls are for one thread that has its own sleep and its own clock. It sleeps
 * until tickwheel_key_next(), and hands the time to tickwheel_key_take_at(). Neither call
 * reads a clock, or makes a system call while nothing is due.
 *
 * A wheel opened with TICKWHEEL_DRIVEN can be used only in that way, and sets no timer. Its
 * descriptor shows nothing. A local one has no descriptor, and tickwheel_fd() gives
 * -EOPNOTSUPP for it. On any driven wheel, so do tickwheel_interrupt() and any wait with a
 * timeout.
 */

/*
 * Returns the time by which to take again: 0 for at once, or TICKWHEEL_NEVER. It is never
 * later than the earliest deadline's tick, and seldom earlier. Call this after setting keys.
 */
uint64_t tickwheel_key_next(struct tickwheel *tw);

/*
 * Take up to @count tickets at the time @now_ns, without waiting. Its work is
 * bounded by @count, so it may return 0 and leave the next time in the past.
 */
int tickwheel_key_take_at(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_ticket *tickets,
			  size_t count);

/*
 * Timeouts
 *
 * A struct tickwheel_timeouts runs the timeouts of one thread's event loop. It
 * uses all the keys of a keyed wheel, and must be that wheel's only user. A
 * forked child must leave it alone, or it would stop its parent's timeouts.
 *
 *	for (;;) {
 *		n = epoll_wait(epoll, ready, room, tickwheel_timeouts_more(loop) ? 0 : -1);
 *		tickwheel_timeouts_refresh(loop);
 *		... handle the sockets ...
 *		tickwheel_timeouts_run(loop, 256, 0);
 *	}
 *
 * Delays count from the loop's own time. Only tickwheel_timeout_init() can fail,
 * and the other calls on a timeout as a rule make no system call. They do nothing
 * to one that is all zero, was released or could not be set up.
 */
struct tickwheel_timeout;

/* A callback may start, stop or release any timeout. It must not free @loop or its wheel. */
typedef void (*tickwheel_timeout_fn)(struct tickwheel_timeouts *loop,
				     struct tickwheel_timeout *timeout);

/**
 * struct tickwheel_timeout - embed it in an object that does not move; 32 bytes
 * @callback: may be changed at any time
 * @period_ns: 0 for a one-shot; a change takes effect at the next expiry
 * @order: private
 * @key: its key in the wheel; read-only
 * @place: private
 */
struct tickwheel_timeout {
	tickwheel_timeout_fn callback;
	uint64_t period_ns;
	uint64_t order;
	uint32_t key;
	uint32_t place;
};

/* The object of @type whose @member is @timeout. */
#define TICKWHEEL_OWNER(timeout, type, member) \
	((type *)(void *)((char *)(timeout) - offsetof(type, member)))

/*
 * Make a loop. It borrows @tw, which must outlive it. Fails with -EBUSY if a live process
 * has a loop on the wheel.
 */
int tickwheel_timeouts_new(struct tickwheel *tw, struct tickwheel_timeouts **loop);

/* End every timeout, running no callback and touching none of them. @loop may be NULL. */
void tickwheel_timeouts_free(struct tickwheel_timeouts *loop);

/* Both return the loop's own time. The second first sets it from the wheel's clock. */
uint64_t tickwheel_timeouts_now(const struct tickwheel_timeouts *loop);
uint64_t tickwheel_timeouts_refresh(struct tickwheel_timeouts *loop);

/*
 * Refresh the time and run up to @most due callbacks: by deadline, and for equal
 * deadlines in the order of their starts. A timeout that a callback starts does
 * not run in the same call. If none is due, first wait as tickwheel_wait() does.
 * Returns 1 if more are due, 0 if not, or an error of tickwheel_wait(). From a
 * callback it gives -EDEADLK.
 *
 * Its work is bounded by @most, plus a constant. So among thousands that are due
 * it may run none and return 1, while it finds the first.
 */
int tickwheel_timeouts_run(struct tickwheel_timeouts *loop, size_t most, int64_t timeout_ns);

/*
 * These are for a loop with its own sleep and clock. The first returns the time by which to
 * run again, as tickwheel_key_next() does. The second runs at the time @now_ns, and does not
 * wait.
 */
uint64_t tickwheel_timeouts_next(struct tickwheel_timeouts *loop);
int tickwheel_timeouts_run_at(struct tickwheel_timeouts *loop, uint64_t now_ns, size_t most);

/*
 * Returns 1 if the loop has due timeouts queued. The descriptor does not show those, so the
 * caller must not sleep.
 */
int tickwheel_timeouts_more(const struct tickwheel_timeouts *loop);

/* Returns how many timeouts are active. */
size_t tickwheel_timeouts_count(const struct tickwheel_timeouts *loop);

/*
 * Returns the next active timeout, due or not, or NULL at the end. Start with *@cursor at 0.
 * Any timeout may be stopped or released during the walk.
 */
struct tickwheel_timeout *tickwheel_timeouts_walk(const struct tickwheel_timeouts *loop,
						  uint32_t *cursor);

/* Take a key for @timeout. Fails with -ENOSPC if the wheel has none left, or -ENOMEM. */
int tickwheel_timeout_init(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			   tickwheel_timeout_fn callback);

/* Stop @timeout and give its key back. Do this before freeing it; a second call is harmless. */
void tickwheel_timeout_release(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout);

/*
 * Start a one-shot, or move an active timeout and make it one. With a delay of
 * zero or less, or a deadline that the loop's time has reached, it is queued for
 * the next run. It is no longer active when its callback runs.
 */
void tickwheel_timeout_start(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			     int64_t delay_ns);
void tickwheel_timeout_start_at(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
				uint64_t deadline_ns);

/* Run after @delay_ns and then every @period_ns, in phase. Missed periods are skipped. */
void tickwheel_timeout_repeat(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			      int64_t delay_ns, uint64_t period_ns);

/* Start a whole period from now, even if stopped. A timeout with no period is left alone. */
void tickwheel_timeout_again(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout);

/* Stop @timeout. Its callback will not run, even if it is due. An inactive one is left alone. */
void tickwheel_timeout_stop(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout);

/* Returns 1 from a timeout's start until it is stopped or, for a one-shot, until it runs. */
int tickwheel_timeout_is_active(const struct tickwheel_timeout *timeout);

/* Returns the timeout's deadline, or TICKWHEEL_NEVER if it is not active. */
uint64_t tickwheel_timeout_deadline(const struct tickwheel_timeouts *loop,
				    const struct tickwheel_timeout *timeout);

/* Returns the time left by the loop's own time, or 0 if the timeout is due or not active. */
uint64_t tickwheel_timeout_left(const struct tickwheel_timeouts *loop,
				const struct tickwheel_timeout *timeout);

/*
 * Jobs
 *
 * A wheel opened with TICKWHEEL_JOBS has timers with a name and data. A name has at
 * most one run, so it never has two workers. A run that is not ended fails, and its
 * job is due again at once, if its process dies, the last copy of its descriptor is
 * closed, or its lease ends. <linux/tickwheel.h> has the rules, the structs and the
 * errors. Each call is atomic.
 *
 * On a mount with a journal, a put, add, cancel, move, rerun or restore returns once it is
 * on the disk, unless it or its handle has TICKWHEEL_NO_SYNC. Such a call can also give:
 *	-EREMOTEIO	it has taken effect, but may not survive a power cut
 *	-EIO		it was refused, because the disk is full or failing
 *	-ENOTCONN	it was refused, because the journal has no writer
 *
 * A served directory always has a journal, and its handles outlast a restart of the server. Runs
 * do not, so the calls on those then give -ESTALE. A take goes on waiting, and other calls wait for
 * 10 s before they give -ENOTCONN. There is one more error:
 *	-ECONNRESET	the server died during the call, which may or may not have taken effect.
 *			From a sync, it means that a crash may have lost changes made with
 *			TICKWHEEL_NO_SYNC. A listing that gives it must begin again.
 */

/**
 * struct tickwheel_put - a job to put; zero means the default
 * @name: 1 to 255 bytes, and a NUL
 * @data: @data_size bytes
 * @data_size: 0 to 4096
 * @when_ns: a delay, or a time with TICKWHEEL_ABSOLUTE; TICKWHEEL_NEVER parks the job
 * @interval_ns: the period, or 0 for a one-shot
 * @max_delay_ns: a job that this replaces is due no later than so long after it began to wait
 * @flags: TICKWHEEL_ABSOLUTE, TICKWHEEL_IF_NEW, TICKWHEEL_ANY_DAY and TICKWHEEL_NO_SYNC
 * @attempts: to restore a saved job, its field of that name
 * @count: likewise, for a periodic one
 * @next_ns: likewise
 * @schedule: a rule by which the job repeats, in place of the three times; see "Schedules"
 * @zone: the rule's time zone, or NULL for the local one
 * @reserved: zero; later fields take its place
 */
struct tickwheel_put {
	const char *name;
	const void *data;
	size_t data_size;
	uint64_t when_ns;
	uint64_t interval_ns;
	uint64_t max_delay_ns;
	uint32_t flags;
	uint32_t attempts;
	uint64_t count;
	uint64_t next_ns;
	const char *schedule;
	const char *zone;
	uint64_t reserved[sizeof(void *) == 8 ? 4 : 5];
};

/* Make a job, in the place of any that wait under its name. Returns 1 if one did, else 0. */
int tickwheel_job_put(struct tickwheel *tw, const struct tickwheel_put *put);

/* The size of a name that tickwheel_job_add() makes, with its NUL. */
#define TICKWHEEL_ADDED_NAME_SIZE	33

/* Put a job under a new, random name, which is stored in @name. The put's own must be NULL. */
int tickwheel_job_add(struct tickwheel *tw, const struct tickwheel_put *put,
		      char name[TICKWHEEL_ADDED_NAME_SIZE]);

/*
 * Turn a due job of the earliest tick into a run, with a lease unless @lease_ns is
 * 0. Returns 1, or else waits and returns as tickwheel_wait() does.
 */
int tickwheel_job_take(struct tickwheel *tw, struct tickwheel_job *job, uint64_t lease_ns,
		       int64_t timeout_ns);

/*
 * The calls on a run read only the token and the attempts of @job. They give -ESTALE
 * once the run has ended. This one ends it as a success.
 */
int tickwheel_job_done(struct tickwheel *tw, const struct tickwheel_job *job);

#define TICKWHEEL_DEFAULT_BACKOFF_NS	1000000000ULL
#define TICKWHEEL_DEFAULT_ATTEMPTS	10
#define TICKWHEEL_NO_BACKOFF		(TICKWHEEL_NEVER - 1)

/**
 * struct tickwheel_policy - how failed jobs are retried; zero or NULL means the default
 * @backoff_ns: the wait after a first failure. It doubles with each attempt, up to an
 *	hour, and up to half as much again is added at random. TICKWHEEL_NO_BACKOFF
 *	retries at once, and TICKWHEEL_NEVER parks at the first failure.
 * @max_attempts: park a job when it has failed this often; UINT32_MAX for never
 * @reserved: zero
 */
struct tickwheel_policy {
	uint64_t backoff_ns;
	uint32_t max_attempts;
	uint32_t reserved[5];
};

/*
 * End the run as a failure: back off, or park the job if that was its last attempt.
 * @reason may be NULL, and is cut to TICKWHEEL_JOB_REASON_MAX bytes. Returns a
 * TICKWHEEL_END_*. Unless @wait_ns is NULL, it gets the back-off, or TICKWHEEL_NEVER.
 */
int tickwheel_job_fail(struct tickwheel *tw, const struct tickwheel_job *job, const char *reason,
		       const struct tickwheel_policy *policy, uint64_t *wait_ns);

/*
 * A worker that dies cannot park its job, so the next one must: call this after each
 * take. Returns 0 if the job may run. If its attempts were already used up, this ends
 * the run, parks the job with its last failure, and returns a TICKWHEEL_END_*.
 */
int tickwheel_job_park_if_spent(struct tickwheel *tw, const struct tickwheel_job *job,
				const struct tickwheel_policy *policy);

/*
 * End the run with no failure: the job gets its attempt back, and waits until @when_ns.
 * @flags: TICKWHEEL_ABSOLUTE. Returns a TICKWHEEL_END_*. With the job's own deadline,
 * it keeps its place among the due jobs.
 */
int tickwheel_job_snooze(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t when_ns,
			 unsigned int flags);

/*
 * End the run as a failure, with a wait of the caller's own; TICKWHEEL_NEVER parks the
 * job. @flags: TICKWHEEL_ABSOLUTE. A parked job from a get or a listing waits with no
 * attempts. The second form takes only a run, adds a reason, and returns a TICKWHEEL_END_*.
 */
int tickwheel_job_retry(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t when_ns,
			unsigned int flags);
int tickwheel_job_retry_for(struct tickwheel *tw, const struct tickwheel_job *job,
			    const char *reason, uint64_t when_ns, unsigned int flags);

/* Replace the run's lease by one from now, or by none if @lease_ns is 0. */
int tickwheel_job_renew(struct tickwheel *tw, const struct tickwheel_job *job, uint64_t lease_ns);

/*
 * Remove the name's jobs, and keep a run from being retried. Returns 0, or 1 if a
 * run is still going on, or -ENOENT. @flags: TICKWHEEL_NO_SYNC.
 */
int tickwheel_job_cancel(struct tickwheel *tw, const char *name);
int tickwheel_job_cancel_with(struct tickwheel *tw, const char *name, unsigned int flags);

/*
 * Change only the next time of the name's newest job. @flags: TICKWHEEL_ABSOLUTE.
 * Returns 0, -ENOENT, or -EBUSY if the name has only a run.
 */
int tickwheel_job_move(struct tickwheel *tw, const char *name, uint64_t when_ns,
		       unsigned int flags);

/*
 * Have a parked or backing-off job run by @when_ns, with no attempts, and return 0; or
 * give a periodic job an extra run, and return 1. @flags: TICKWHEEL_ABSOLUTE and
 * TICKWHEEL_IF_PARKED. Fails with -ENOENT, with -EBUSY if the job is running, or with
 * -EALREADY if it has yet to run.
 */
int tickwheel_job_rerun(struct tickwheel *tw, const char *name, uint64_t when_ns,
			unsigned int flags);

/*
 * Cancel or rerun one job from a get or a listing, and no other that has been put under its name.
 * Both give -ENOENT if it is gone, and take TICKWHEEL_IF_PARKED. The second adds no extra run.
 */
int tickwheel_job_cancel_listed(struct tickwheel *tw, const struct tickwheel_job *job,
				unsigned int flags);
int tickwheel_job_rerun_listed(struct tickwheel *tw, const struct tickwheel_job *job,
			       uint64_t when_ns, unsigned int flags);

/*
 * Have takes find no job if @paused is not 0, or let them go on. Puts and runs are not affected.
 * @flags: TICKWHEEL_NO_SYNC. Returns 1 if the wheel was paused before, else 0.
 */
int tickwheel_job_pause(struct tickwheel *tw, int paused, unsigned int flags);

/* Store the name's newest job, or else its run. Returns 0, or -ENOENT. */
int tickwheel_job_get(struct tickwheel *tw, const char *name, struct tickwheel_job *job);

/*
 * Store the name's last failure and return 1. Returns 0 if it has none, or -ENOENT. A
 * job has the flag TICKWHEEL_JOB_FAILED if its name had one.
 */
int tickwheel_job_get_failure(struct tickwheel *tw, const char *name,
			      struct tickwheel_job_failure *failure);

/* As tickwheel_list(). A name's newest job comes just before its run or its older job. */
int tickwheel_job_list(struct tickwheel *tw, uint64_t *cursor, struct tickwheel_job *jobs,
		       size_t count);

/*
 * Bring back a saved name: its one or two @jobs in the order of a listing, and its last
 * @failure or NULL. Returns 0, or 1 if the name was in use. It is then left alone, unless
 * @flags has TICKWHEEL_REPLACE.
 */
int tickwheel_job_restore(struct tickwheel *tw, const struct tickwheel_job *jobs, size_t count,
			  const struct tickwheel_job_failure *failure, unsigned int flags);

/* Store the numbers of jobs in each state, and the counters. */
int tickwheel_job_get_info(struct tickwheel *tw, struct tickwheel_job_info *info);

/*
 * Wait until all that has happened on the wheel's mount is on the disk. Returns 0, at once
 * if there is no journal, or -EREMOTEIO.
 *
 * If a server has crashed with changes that were made on this handle with TICKWHEEL_NO_SYNC,
 * the next sync returns -ECONNRESET. As with fsync(), only that one does, so threads that each
 * need to know should each have a handle. No sync reports a lost end of a run: that job runs
 * again.
 */
int tickwheel_job_sync(struct tickwheel *tw);

/* Store the state of the wheel's journal, which may be TICKWHEEL_JOURNAL_NONE. */
int tickwheel_job_get_journal(struct tickwheel *tw, struct tickwheel_journal_info *info);

/*
 * Schedules
 *
 * A rule is crontab's five fields, as in "0 3 * * mon-fri", or "@daily" or one of its kin.
 * A zone is a name from tzdata, as in "Europe/Berlin", or NULL for the local one.
 *
 * A put with a schedule makes a periodic job that is due at each of the rule's times. With
 * TICKWHEEL_IF_NEW it is safe to repeat. It fails as tickwheel_schedule_next() does, or with
 * -EDOM on the monotonic or boot-time clock, or with -EMSGSIZE for more data than
 * TICKWHEEL_SCHEDULE_DATA_MAX. Each take works out the job's count and its next time. If it
 * cannot, as for a zone that its machine lacks, it parks the job with that reason.
 */

/* Returns a job's schedule as one text, "RULE ZONE", or NULL if it has none. */
static inline const char *tickwheel_job_schedule(const struct tickwheel_job *job)
{
	return job->rule_size ? (const char *)job->data + job->data_size : NULL;
}

/* A reason for a failure fits in this many bytes. It is one line of printable ASCII. */
#define TICKWHEEL_WHY_SIZE	256

/*
 * Store the rule's first time after @after_ns. Both are on the real-time clock. Fails with
 * -EINVAL for a bad rule or zone name, -ENOENT for an unknown zone or a local one that has no
 * name, -EBADMSG for a damaged zone file, -ERANGE if no time is left, or an error from reading
 * the file. Unless @why is NULL, it then gets the reason in words.
 */
int tickwheel_schedule_next(const char *rule, const char *zone, uint64_t after_ns,
			    uint64_t *next_ns, char why[TICKWHEEL_WHY_SIZE]);

/*
 * The loop layer, for id wheels
 *
 * A loop reads events in bulk and hands them out one at a time, or to
 * callbacks. It belongs to one thread and must be its wheel's only reader. Its
 * cancel and reset are final for buffered events too, so a handler may free an
 * object whose other timer was due in the same read.
 */

/* @event is valid during the call. A callback may do anything but free @loop or its wheel. */
typedef void (*tickwheel_callback)(struct tickwheel_loop *loop,
				   const struct tickwheel_event *event, void *arg);

/* Make a loop. It borrows @tw, which must outlive it. */
int tickwheel_loop_new(struct tickwheel *tw, struct tickwheel_loop **loop);

/* Forget the callbacks and any buffered events; the timers stay. @loop may be NULL. */
void tickwheel_loop_free(struct tickwheel_loop *loop);

/* Like tickwheel_add(), for a timer whose events go to @callback. Its user_data is 0. */
int tickwheel_loop_call(struct tickwheel_loop *loop, uint64_t deadline_ns, uint64_t interval_ns,
			tickwheel_callback callback, void *arg, unsigned int flags, uint64_t *id);

/* Set the callback of an existing timer, such as one from a batch or an adopted wheel. */
int tickwheel_loop_attach(struct tickwheel_loop *loop, uint64_t id, tickwheel_callback callback,
			  void *arg);

/*
 * Like tickwheel_reset(). A one-shot whose event is buffered has already ended
 * in the kernel, so it is added again and *@id changes. A failure changes nothing.
 */
int tickwheel_loop_reset(struct tickwheel_loop *loop, uint64_t *id, uint64_t deadline_ns,
			 uint64_t interval_ns, unsigned int flags);

/* Like tickwheel_cancel(). -ENOENT means that the last event was already handed out. */
int tickwheel_loop_cancel(struct tickwheel_loop *loop, uint64_t id);

/*
 * Take one event, running no callback. Returns 1, or else as tickwheel_wait().
 * Buffered events do not make the descriptor readable: go on until 0 before
 * polling it.
 */
int tickwheel_loop_next(struct tickwheel_loop *loop, struct tickwheel_event *event,
			int64_t timeout_ns);

/*
 * Run the callbacks of one buffer of events, waiting as tickwheel_wait() does
 * if it is empty. Returns how many ran. Stops with -ENOMSG at an event that has
 * no callback, and leaves it for tickwheel_loop_next().
 */
int tickwheel_loop_dispatch(struct tickwheel_loop *loop, int64_t timeout_ns);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* TICKWHEEL_H */
