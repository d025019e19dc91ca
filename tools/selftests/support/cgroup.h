/* SPDX-License-Identifier: GPL-2.0 */
/* A memory cgroup for a case's children. */
#ifndef SELFTEST_CGROUP_H
#define SELFTEST_CGROUP_H

#include "selftest.h"

#define CGROUP	"/sys/fs/cgroup/tickwheel-test"

/* These two make the group if it is not there. */
void cgroup_limit(uint64_t bytes);
void cgroup_join(void);
uint64_t cgroup_charged(void);
/* Returns how many of its members the OOM killer took. */
uint64_t cgroup_remove(void);

/*
 * Returns @act(@fd), as a member calls it. At the limit, a page fault of its own would
 * get the member killed, so it first rehearses outside the group on @small_fd.
 */
int as_member(int (*act)(int fd), int small_fd, int fd);

#endif /* SELFTEST_CGROUP_H */
