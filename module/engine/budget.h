/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What may be done in softirq, where no cgroup pays. Work is counted in units of
 * about 60 instructions. An expiry goes ahead only while both its CPU's budget and
 * its wheel's credit last, and may overdraw them by a slice.
 */
#ifndef TW_BUDGET_H
#define TW_BUDGET_H

#include <linux/types.h>

#define TW_COST_EXPIRY	48	/* the interrupt itself */

/* For one wheel, from one call of its holders' to the next. */
#define TW_CREDIT	16384

struct tw_budget {
	unsigned long jiffy;
	int left;
};

/* This CPU's budget for expiries, or for turns; NULL if it is spent. Softirqs are disabled. */
struct tw_budget *tw_budget_get(bool turn);

/* Wheels that only a kernel thread waits for take turns. Joining returns the wait, in ns. */
u64 tw_turns_join(u32 waiters, u32 visit_cost);
void tw_turns_leave(void);

#endif /* TW_BUDGET_H */
