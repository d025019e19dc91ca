/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers that use the device by its ioctls, without a library handle. One that returns int
 * gives the call's result or a negative errno. The others fail the case.
 */
#ifndef SELFTEST_WHEEL_H
#define SELFTEST_WHEEL_H

#include <linux/tickwheel.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "selftest.h"

/* A slice is the most visits that a wheel makes in one hold of its lock, or in one expiry. */
#define SLICE	256

/* A guest has the module in this file. */
#define MODULE_FILE	"/tickwheel.ko"

uint64_t module_users(void);
/* Unloads the module, waits long enough for a timer to come due, and loads it again. */
void module_reload(void);

/* Defines two cases, which get 0 and TICKWHEEL_KEYED as @kind. */
#define TEST_EITHER(name)				\
	static void name(uint32_t kind);		\
	TEST(ids_##name)				\
	{						\
		name(0);				\
	}						\
	TEST(keys_##name)				\
	{						\
		name(TICKWHEEL_KEYED);			\
	}						\
	static void name(uint32_t kind)

/* Opens a wheel that is non-blocking and close-on-exec, but not set up. */
int wheel_open_bare(void);
int wheel_setup(int fd, struct tickwheel_setup setup);
int wheel_open_with(struct tickwheel_setup setup);

/* The arguments initialise a struct tickwheel_setup: wheel_open(.levels = 1). */
#define wheel_open(...)		wheel_open_with((struct tickwheel_setup) { __VA_ARGS__ })
#define wheel_open_manual(...)	wheel_open(.flags = TICKWHEEL_CLOCK_MANUAL, __VA_ARGS__)

void wheel_set_blocking(int fd);

/* Operations as values: OP_ADD(.deadline_ns = SEC), OP_CANCEL(id). */
#define OP(code, ...)		((struct tickwheel_op) { .opcode = (code), __VA_ARGS__ })
#define OP_ADD(...)		OP(TICKWHEEL_OP_ADD, __VA_ARGS__)
#define OP_RESET(timer, ...)	OP(TICKWHEEL_OP_RESET, .id = (timer), __VA_ARGS__)
#define OP_CANCEL(timer)	OP(TICKWHEEL_OP_CANCEL, .id = (timer))
#define OP_QUERY(timer)		OP(TICKWHEEL_OP_QUERY, .id = (timer))

int wheel_op(int fd, struct tickwheel_op *op);
/* Runs the operation, and returns only its result. */
int wheel_try(int fd, struct tickwheel_op op);
/* Returns the operation with its outputs. */
struct tickwheel_op wheel_do(int fd, struct tickwheel_op op);
int wheel_batch(int fd, struct tickwheel_op *ops, uint32_t count);
/* Runs a batch in which every operation must succeed. */
void wheel_do_all(int fd, struct tickwheel_op *ops, uint32_t count);

uint64_t wheel_add(int fd, uint64_t delay, uint64_t user_data);
uint64_t wheel_add_at(int fd, uint64_t deadline, uint64_t user_data);
/* Timer i gets user_data i and the absolute deadline @first + i * @step. @ids may be NULL. */
void wheel_fill(int fd, uint32_t count, uint64_t first, uint64_t step, uint64_t *ids);
int wheel_reset(int fd, uint64_t id, uint64_t delay);
int wheel_cancel(int fd, uint64_t id);
struct tickwheel_op wheel_query(int fd, uint64_t id);

int wheel_try_advance(int fd, uint64_t ns, uint32_t flags);
void wheel_advance(int fd, uint64_t ns);
void wheel_advance_to(int fd, uint64_t time);

struct tickwheel_info wheel_info(int fd);
/* Returns the memory that the wheel reports afterwards. */
uint64_t wheel_trim(int fd);
/* Returns the number on the fdinfo line "tickwheel-@key". */
uint64_t wheel_fdinfo(int fd, const char *key);
bool wheel_fdinfo_has(int fd, const char *text);
uint64_t lateness_count(struct tickwheel_lateness lateness);
int wheel_list(int fd, uint64_t *cursor, struct tickwheel_timer *timers, uint32_t room);

/* Counts events, not bytes. */
int wheel_read(int fd, struct tickwheel_event *events, size_t room);
bool wheel_readable(int fd, int timeout_ms);
/* Returns a new epoll descriptor that waits for input on @fd, with further @flags. */
int epoll_on(int fd, uint32_t flags);
bool epoll_ready(int epoll, int timeout_ms);
/* Reads the next event, which must be there already. */
struct tickwheel_event wheel_take(int fd);
/* Waits for the next event, and reads it. */
struct tickwheel_event wheel_wait(int fd);
/* Reads until EAGAIN and returns the number of events. */
uint64_t wheel_drain(int fd);
/* Neither poll() nor read() finds an event. */
#define assert_silent(fd)	assert_true(wheel_silent(fd))
bool wheel_silent(int fd);
/* Checks that nothing is due before @time on the manual clock, and then reads @id's event. */
struct tickwheel_event wheel_expect_at(int fd, uint64_t id, uint64_t time);

/* Unmaps a wheel of either kind before the case ends. */
void unmap(void *address, size_t size);

struct wheel_map {
	union {
		struct tickwheel_map_header *header;
		struct tickwheel_cell *cells;
	};
	size_t size;
};

struct wheel_map wheel_map(int fd);
int wheel_try_map(int fd, size_t size, int prot, int flags, off_t offset);
void wheel_unmap(struct wheel_map map);
/*
 * Postpones by the library's own swap, to a deadline in host time. If it returns false, the
 * caller must use the ioctl.
 */
bool wheel_postpone(struct wheel_map map, uint64_t id, uint64_t deadline);

#endif /* SELFTEST_WHEEL_H */
