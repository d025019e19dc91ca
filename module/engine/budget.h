/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Limits the work that hrtimers do in softirq, where no cgroup pays for it. Work is counted
 * in units of about 60 instructions.
 *
 * There are two limits. Each CPU has a budget, which all wheels share and which is refilled
 * every jiffy. Each wheel has a credit, which is refilled when a program calls it. An expiry
 * goes ahead only while both are positive, and may overdraw them by one slice.
 */
#ifndef TW_BUDGET_H
#define TW_BUDGET_H

#include <linux/types.h>

#define TW_COST_EXPIRY	48	/* the cost of the interrupt itself */

/* One wheel's hrtimers may spend this much between two calls from its programs. */
#define TW_CREDIT	16384

struct tw_budget {
	unsigned long jiffy;
	int left;
};

/*
 * Returns this CPU's budget for ordinary expiries, or for a @turn; or NULL if that is spent.
 * Softirqs must be disabled.
 */
struct tw_budget *tw_budget_get(bool turn);

/*
 * AIO polls from a kernel thread, whose time no cgroup pays for either. So a throttled wheel
 * that AIO polls is queued, and all such wheels on the machine take turns at one slice each.
 * tw_turns_join() returns how long the wheel must wait for its turn, in nanoseconds.
 */
u64 tw_turns_join(u32 waiters, u32 visit_cost);
void tw_turns_leave(void);

#endif /* TW_BUDGET_H */
