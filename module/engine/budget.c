// SPDX-License-Identifier: GPL-2.0
/* Keeps each CPU's budget for softirq work, and spaces out the turns. See budget.h. */
#include <linux/jiffies.h>
#include <linux/percpu.h>

#include "budget.h"

/* All wheels on a CPU share this many units a millisecond, which is a few percent of it. */
#define TW_BUDGET_PER_MS	512

/*
 * The whole machine has one turn in this time. A turn pays for one slice of the cheapest
 * visits, or for waking TW_TURN_WAITERS waiters. A wheel that costs more waits for longer.
 */
#define TW_TURN_NS	NSEC_PER_MSEC
#define TW_TURN_WAITERS	8

/* Turns have a budget of their own, so that other wheels cannot starve them. */
static DEFINE_PER_CPU(struct tw_budget, tw_budgets[2]);
static atomic_t tw_wheels_queued;

struct tw_budget *tw_budget_get(bool turn)
{
	const int share = TW_BUDGET_PER_MS * MSEC_PER_SEC / HZ;
	struct tw_budget *budget = this_cpu_ptr(&tw_budgets[turn]);
	unsigned long passed = jiffies - budget->jiffy;

	/* An overdraft is paid off, but nothing is saved up. */
	if (passed) {
		budget->jiffy += passed;
		budget->left = min(budget->left + share * (int)min(passed, 4UL), share);
	}
	return budget->left > 0 ? budget : NULL;
}

/* A wheel's wait grows with the number of queued wheels, and with the cost of its own turn. */
u64 tw_turns_join(u32 waiters, u32 visit_cost)
{
	return (u64)(visit_cost + waiters / TW_TURN_WAITERS) * TW_TURN_NS *
	       atomic_inc_return(&tw_wheels_queued);
}

void tw_turns_leave(void)
{
	atomic_dec(&tw_wheels_queued);
}
