/* SPDX-License-Identifier: GPL-2.0 */
/* CPU time and memory of the whole machine, or of this process under --scope process. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include "bench.h"

struct cpu_use {
	u64 busy_ns;
	u64 interrupts;
};

struct memory_use {
	double user;
	double kernel;
};

/* The sum of the numbers that follow @key at the start of a line. */
u64 sum_field(const char *path, const char *key);
struct cpu_use cpu_start(void);
struct cpu_use cpu_since(struct cpu_use start);
struct memory_use memory_now(void);
void machine_settle(void);

#endif /* BENCH_METER_H */
