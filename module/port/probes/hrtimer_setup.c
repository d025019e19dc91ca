// SPDX-License-Identifier: GPL-2.0
/* New in 6.13. Some vendors' 6.12 has it in place of hrtimer_init(). */
#include <linux/hrtimer.h>

static void __maybe_unused probe(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *))
{
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
