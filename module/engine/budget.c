// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/percpu.h>

#include "budget.h"

/* For all wheels on a CPU: a few percent of it. */
#define TW_BUDGET_PER_MS	512

/* The whole machine has a turn this often. One pays for a slice, or for so many waiters. */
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

/* Each wheel backs off by the number that wait, and by what its own turn costs. */
u64 tw_turns_join(u32 waiters, u32 visit_cost)
{
	return (u64)(visit_cost + waiters / TW_TURN_WAITERS) * TW_TURN_NS *
	       atomic_inc_return(&tw_wheels_queued);
}

void tw_turns_leave(void)
{
	atomic_dec(&tw_wheels_queued);
}
