/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers that put a case's children in a memory cgroup. */
#ifndef SELFTEST_CGROUP_H
#define SELFTEST_CGROUP_H

#include "selftest.h"

#define CGROUP	"/sys/fs/cgroup/tickwheel-test"

/* These two create the cgroup if it does not exist. */
void cgroup_limit(uint64_t bytes);
void cgroup_join(void);
uint64_t cgroup_charged(void);
/* Removes the cgroup, and returns how many of its members the OOM killer took. */
uint64_t cgroup_remove(void);

/*
 * Calls @act(@fd) in a child that is in the cgroup, and returns the result. At the limit, a
 * page fault would get the child killed. So it first faults its pages in by calling
 * @act(@small_fd) outside the cgroup.
 */
int as_member(int (*act)(int fd), int small_fd, int fd);

#endif /* SELFTEST_CGROUP_H */
