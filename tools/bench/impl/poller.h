/* SPDX-License-Identifier: GPL-2.0 */
/* The event loop of the implementations that bring none: plain epoll. */
#ifndef BENCH_POLLER_H
#define BENCH_POLLER_H

#include <sys/epoll.h>

#include "loop.h"

void poller_open(void);
void poller_watch(int fd, u32 mask, u32 tag);
void poller_drive(u64 next, void (*run_at)(u64 now));
void poller_wait(void (*ready)(u32 tag));

#endif /* BENCH_POLLER_H */
