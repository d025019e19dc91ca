/* SPDX-License-Identifier: GPL-2.0 */
/* The library's handle in tests, and a hand on the calls that it makes. */
#ifndef SELFTEST_LIB_FIXTURE_H
#define SELFTEST_LIB_FIXTURE_H

#include <sys/mman.h>
#include <tickwheel.h>

#include "wheel.h"

#define PATIENCE_NS	(PATIENCE_MS * MSEC)

/**
 * struct sabotage - how libc and the kernel are to misbehave; all zeros for not at all
 * @no_memory: calloc() fails
 * @no_madvise: madvise() fails
 * @map_size: reported in place of the wheel's own
 */
struct sabotage {
	bool no_memory;
	bool no_madvise;
	uint64_t map_size;
};

extern struct sabotage sabotage;
extern _Atomic unsigned long ioctl_calls;

/* The linker's --wrap routes the calls through these. */
int __real_ioctl(int fd, unsigned long request, void *arg);
int __wrap_ioctl(int fd, unsigned long request, void *arg);
typeof(calloc) __real_calloc, __wrap_calloc;
typeof(madvise) __real_madvise, __wrap_madvise;

/* @call returns @result after exactly @calls ioctls. */
#define assert_costs(call, result, calls)			\
	do {							\
		ioctl_calls = 0;				\
		assert_int_equal(call, result);			\
		assert_int_equal(ioctl_calls, calls);		\
	} while (0)

struct tickwheel *handle_open_with(struct tickwheel_config config);

/* The arguments initialise a struct tickwheel_config. */
#define handle_open(...)	handle_open_with((struct tickwheel_config) { __VA_ARGS__ })
#define handle_open_manual(...)	handle_open(.flags = TICKWHEEL_CLOCK_MANUAL, __VA_ARGS__)

uint64_t handle_add(struct tickwheel *tw, uint64_t delay);
void handle_advance(struct tickwheel *tw, uint64_t ns);
uint64_t handle_deadline(struct tickwheel *tw, uint64_t id);

#endif /* SELFTEST_LIB_FIXTURE_H */
