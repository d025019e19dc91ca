// SPDX-License-Identifier: GPL-2.0
/* Compiles from Linux 6.13, and on a vendor's 6.12 that has replaced hrtimer_init(). */
#include <linux/hrtimer.h>

static void __maybe_unused probe(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *))
{
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
