/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers for tests that use a library handle, and a way to count or fail the library's calls.
 * A wheel is in the kernel, or with TW_HOME=local in the process. Where a helper can ask the
 * kernel directly it does, so that the library does not vouch for itself.
 */
#ifndef SELFTEST_FIXTURE_H
#define SELFTEST_FIXTURE_H

#include <fcntl.h>
#include <sys/mman.h>
#include <tickwheel.h>

#include "wheel.h"

/* Returns the flag that opens a wheel in the backend under test: TICKWHEEL_LOCAL or 0. */
unsigned int backend_flag(void);
/* With TW_HOME=served, job wheels are files in $TICKWHEEL_DIR, and other wheels are local. */
bool backend_is_served(void);

/*
 * Skip the case under TW_HOME=local or served, which have no module and no root. A case that
 * steps the clock must call this, so that it never steps that of a build machine.
 */
void needs_guest(const char *why);

/**
 * struct sabotage - how libc and the kernel are to misbehave; all zeros for not at all
 * @no_memory: the allocator fails
 * @no_madvise: madvise() fails
 * @open_error: opening the device fails with this
 * @map_size: reported in place of the wheel's own
 * @hidden_features: the module seems to lack these TICKWHEEL_FEATURE_* bits
 * @unknown_ioctl: the module answers this request with ENOTTY
 */
struct sabotage {
	bool no_memory;
	bool no_madvise;
	int open_error;
	uint64_t map_size;
	uint32_t hidden_features;
	unsigned int unknown_ioctl;
};

extern struct sabotage sabotage;
extern _Atomic unsigned long ioctl_calls;

/* The linker's --wrap routes the calls through these. */
int __real_ioctl(int fd, unsigned long request, void *arg);
int __wrap_ioctl(int fd, unsigned long request, void *arg);
int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode);
typeof(calloc) __real_calloc, __wrap_calloc;
typeof(madvise) __real_madvise, __wrap_madvise;
typeof(tickwheel_close) __real_tickwheel_close, __wrap_tickwheel_close;
typeof(tickwheel_detach) __real_tickwheel_detach, __wrap_tickwheel_detach;

/* @call returns @result after exactly @calls ioctls; a local wheel makes none. */
#define assert_costs(call, result, calls)					\
	do {									\
		ioctl_calls = 0;						\
		assert_int_equal(call, result);					\
		assert_int_equal(ioctl_calls, backend_flag() ? 0 : (calls));	\
	} while (0)

/* The arguments initialise a struct tickwheel_config. */
#define CONFIG(...) \
	((struct tickwheel_config) { .size = sizeof(struct tickwheel_config), __VA_ARGS__ })
#define handle_open(...)	handle_open_with(CONFIG(__VA_ARGS__))
#define handle_open_manual(...)	handle_open(.flags = TICKWHEEL_CLOCK_MANUAL, __VA_ARGS__)
#define handle_open_keyed(...) \
	handle_open(.flags = TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL, __VA_ARGS__)

struct tickwheel *handle_open_with(struct tickwheel_config config);
/* Closes @tw when the case ends, unless the case closes or detaches it first. */
void handle_close_at_end(struct tickwheel *tw);
/* Checks that opening fails with @error, and leaves no handle and no descriptor. */
void assert_refused(const struct tickwheel_config *config, int error);
int lowest_free_fd(void);

struct tickwheel_info handle_info(struct tickwheel *tw);
void handle_advance(struct tickwheel *tw, uint64_t ns);
void handle_advance_to(struct tickwheel *tw, uint64_t time);

/* Id wheels. These are the helpers of wheel.h, for either backend. */
uint64_t handle_add(struct tickwheel *tw, uint64_t delay);
uint64_t handle_add_data(struct tickwheel *tw, uint64_t delay, uint64_t user_data);
void handle_fill(struct tickwheel *tw, uint32_t count, uint64_t first, uint64_t step,
		 uint64_t *ids);
struct tickwheel_op handle_query(struct tickwheel *tw, uint64_t id);
uint64_t handle_deadline(struct tickwheel *tw, uint64_t id);
uint64_t handle_drain(struct tickwheel *tw);
#define assert_no_event(tw)	assert_true(handle_silent(tw))
bool handle_silent(struct tickwheel *tw);
struct tickwheel_event handle_expect_at(struct tickwheel *tw, uint64_t id, uint64_t time);

/* Keyed wheels. */
#define TICKET(number, deadline) \
	(&(struct tickwheel_ticket) { .key = (number), .deadline_ns = (deadline) })
uint64_t key_deadline(struct tickwheel *tw, uint32_t key);
/* Claims, as one-shots, all that is offered now. Returns how many claims won. */
uint64_t keys_claim_all(struct tickwheel *tw);
/* Waits for the next ticket whose claim wins. */
struct tickwheel_ticket key_await(struct tickwheel *tw);
/* Checks that no claim wins before @time on the manual clock, and then only that of @key. */
void key_expect_at(struct tickwheel *tw, uint32_t key, uint64_t time);

/* Returns the size of the process's resident anonymous memory. */
uint64_t resident_bytes(void);

#endif /* SELFTEST_FIXTURE_H */
