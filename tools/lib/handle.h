/* SPDX-License-Identifier: MIT */
/* The handle, as the library's own files see it. */
#ifndef TICKWHEEL_HANDLE_H
#define TICKWHEEL_HANDLE_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "../../module/core/times.h"
#include "kind.h"

#define NSEC_PER_SEC	1000000000ULL

/* One call reads at most this many records, since Linux reads less than 2 GiB at a time. */
#define TWL_MAX_RECORDS	(INT_MAX / 2 / sizeof(struct tickwheel_event))

#define noinline	__attribute__((__noinline__))
#define always_inline	__attribute__((__always_inline__))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

/**
 * struct twl_backend - where a wheel runs: the module, this process, or a server
 * @call: serve any ioctl of <linux/tickwheel.h>, except set-up and the kick
 * @read: take up to @count events or tickets of @size bytes, without waiting
 * @kick: have a keyed wheel scan its marks; safe in a signal handler
 * @sync: wait until a job wheel's changes are on the disk; NULL if they never are
 * @release: give up all that the backend holds for the handle, but its descriptor
 */
struct twl_backend {
	int (*call)(struct tickwheel *tw, unsigned long request, void *arg);
	int (*read)(struct tickwheel *tw, void *records, size_t count, size_t size);
	int (*kick)(struct tickwheel *tw);
	int (*sync)(struct tickwheel *tw);
	void (*release)(struct tickwheel *tw);
};

/**
 * struct twl_served_process - one process's state for a served wheel; see served/served.h
 * @client: see twl_served_client()
 * @lock: guards the rest
 * @stopped_server: a server that said goodbye, and so lost nothing
 * @changes: counts the changes that did not wait for the disk
 * @server: the server that made the last of them
 * @lost_changes: a crash may have lost those up to this count
 * @reported_changes: a sync has reported on those up to this count
 */
struct twl_served_process {
	uint64_t client;
	pthread_mutex_t lock;
	uint64_t stopped_server;
	uint64_t changes;
	uint64_t server;
	uint64_t lost_changes;
	uint64_t reported_changes;
};

/**
 * struct twl_process - what a child of fork() must not inherit
 * @offset_ns: this process's time minus host time
 * @reach: for each kind, how many timers its fast path may touch. It is 0 for the other
 *	kinds and after fork(), so one comparison sends those cases to the slow path.
 * @sleepers: threads that wait in an ioctl, where the eventfd cannot wake them
 * @own_offset: this process has fetched @offset_ns itself
 * @creator: this process made the handle
 * @interrupted: tickwheel_interrupt() was called and no wait has ended for it
 * @own_wake_fd: no other process waits on the handle's eventfd
 * @wake_fd_lock: serializes replacing the eventfd
 * @follow_lock: serializes moving on from a wheel that was removed
 * @served: see above
 *
 * This struct has a page of its own, which fork() wipes. So a child in another time
 * namespace is noticed at no cost to the fast path. All zeros is a valid state.
 */
struct twl_process {
	uint64_t offset_ns;
	uint32_t reach[TWL_KINDS];
	uint32_t sleepers;
	bool own_offset;
	bool creator;
	bool interrupted;
	bool own_wake_fd;
	pthread_mutex_t wake_fd_lock;
	pthread_mutex_t follow_lock;
	struct twl_served_process served;
};

/* How a wheel file was opened, so that it can be opened again. The path is absolute. */
struct twl_origin {
	struct tickwheel_config config;
	int oflag;
	mode_t mode;
	char path[];
};

/**
 * struct tickwheel - a handle; constant once made, so threads need no lock
 * @process: the state that changes
 * @kernel_keys: how many keys the wheel has, if it is a keyed wheel in the kernel; else 0. So
 *	one comparison turns away both a bad key and any other wheel.
 * @local_keys: the same for a local wheel
 * @clock: TICKWHEEL_CLOCK_*, or 0 for the monotonic clock. Only TICKWHEEL_FOLLOW changes it.
 * @flags: the config's TWL_KIND_FLAGS
 * @driven: the wheel was set up with TICKWHEEL_DRIVEN, or a server runs it
 * @is_file: the wheel is a wheel file
 * @limited: it is a file that is not open for both reading and writing
 * @tick_ns: the wheel's tick
 * @map: a mapping of the descriptor, or NULL
 * @map_size: its length
 * @manual_ns: where to read the manual clock, or NULL
 * @kind: the wheel's kind
 * @backend: the calls that reach the wheel
 * @local: a local wheel, or NULL
 * @served: a served wheel, or NULL
 * @origin: with TICKWHEEL_FOLLOW, how its file was opened; else NULL
 * @pid: the process that made the handle, if a sandbox refuses to have fork() wipe @process;
 *	else 0
 * @fd: the wheel's descriptor, a served wheel's file, or a local wheel's timerfd. It is
 *	negative for a wheel that is both local and driven.
 * @wake_fd: an eventfd that wakes a waiter to check for an interrupt. It is negative for a
 *	driven wheel.
 */
struct tickwheel {
	struct twl_process *process;
	uint32_t kernel_keys;
	uint32_t local_keys;
	unsigned int clock;
	unsigned int flags;
	bool driven;
	bool is_file;
	bool limited;
	uint64_t tick_ns;
	void *map;
	size_t map_size;
	const __u64 *manual_ns;
	const struct twl_kind *kind;
	const struct twl_backend *backend;
	struct twl_local *local;
	struct twl_served *served;
	struct twl_origin *origin;
	pid_t pid;
	int fd;
	int wake_fd;
};

/* The flags of a config that only some kinds of handle take. */
#define TWL_KIND_FLAGS \
	(TICKWHEEL_NO_MAP | TICKWHEEL_UNTIL_CLOSE | TICKWHEEL_FOLLOW | TICKWHEEL_NO_SYNC)

/* handle.c */
int twl_config_copy(struct tickwheel_config *to, const struct tickwheel_config *from);
struct tickwheel_setup twl_config_setup(const struct tickwheel_config *config);
int twl_handle_new(uint32_t flags, uint64_t tick_ns, struct tickwheel **out);
void twl_handle_free(struct tickwheel *tw);
int twl_list(struct tickwheel *tw, unsigned long request, uint64_t *cursor, void *array,
	     size_t count);

/* backend/device.c */
int twl_device_open(const struct tickwheel_setup *setup, const char *name, bool *unavailable);
int twl_device_attach(int fd, unsigned int flags, bool inherited, struct tickwheel **out);
int twl_device_map(struct tickwheel *tw, uint64_t size);

/* backend/local.c */
int twl_setup_check(struct tickwheel_setup setup);
int twl_local_open(struct tickwheel_setup setup, const char *name, struct tickwheel **out);
int twl_local_open_for_server(struct tickwheel_setup setup, struct tickwheel **out);

/* clock.c */
uint64_t twl_clock_read(clockid_t clock);
void twl_clock_set_offset(struct tickwheel *tw, int64_t offset_ns);
int twl_clock_offset(struct tickwheel *tw, int64_t *offset_ns);

/* wait.c */
int twl_wait_for(struct tickwheel *tw, int (*attempt)(void *context), void *context,
		 int64_t timeout_ns);
int twl_wait_in_kernel(struct tickwheel *tw, unsigned long request, struct tickwheel_wait *wait,
		       int64_t timeout_ns);
bool twl_take_interrupt(struct twl_process *process);
int twl_sleep_on(struct tickwheel *tw, int fd, uint64_t ns);
int twl_wait(struct tickwheel *tw, void *records, size_t count, size_t size, int64_t timeout_ns);

static inline int twl_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	return tw->backend->call(tw, request, arg);
}

/* Whether this is a forked child's copy of a local wheel. */
static inline bool twl_is_forked_copy(const struct tickwheel *tw)
{
	return tw->local && unlikely(!tw->process->creator || (tw->pid && tw->pid != getpid()));
}

/* No call on the module is a point of cancellation, but those on sockets and files are. */
static inline int twl_cancel_off(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void twl_cancel_restore(int state)
{
	pthread_setcancelstate(state, NULL);
}

static inline uint64_t twl_add_saturating(uint64_t now, uint64_t delay)
{
	return delay < TICKWHEEL_NEVER - now ? now + delay : TICKWHEEL_NEVER;
}

#endif /* TICKWHEEL_HANDLE_H */
