/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures what a load costs the rest of the machine. The guest has one CPU and counts an
 * instruction as a nanosecond, so these times are counts too.
 */
#ifndef NEIGHBOUR_METER_H
#define NEIGHBOUR_METER_H

#include "either.h"

/* Returns the size of a load: @full if TW_FULL_SIZE is set, and otherwise @usual. */
uint64_t sized(uint64_t usual, uint64_t full);

/* Waits for the boot's work to end, and raises the limit on descriptors. */
void meter_prepare(void);
/* Returns how long the CPU has been busy since the boot, for any task. */
uint64_t busy_ns(void);
/* Sleeps for @ns, and returns the percentage of it for which the CPU was at work. */
double busy_percent(uint64_t ns);
/* Returns the worst lateness of a real-time task that sleeps 1 ms at a time, for @ns. */
uint64_t neighbour_lateness(uint64_t ns);
/* Sleeps for @ns, and returns the length of the longest hrtimer softirq in it. */
uint64_t longest_softirq(uint64_t ns);

/* Moves @pid into a cgroup that may use 1% of the CPU. */
void cap_cpu(pid_t pid);
/* Kills a child, and returns how long the CPU is busy until it is gone. */
uint64_t kill_child(pid_t pid);

#endif /* NEIGHBOUR_METER_H */
