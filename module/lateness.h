/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms of lateness, in powers of two of a microsecond. */
#ifndef TW_LATENESS_H
#define TW_LATENESS_H

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/tickwheel.h>
#include <linux/time64.h>

/* @count timers were expected at @since and came at @now. */
static inline void tw_lateness_record(struct tickwheel_lateness *lateness, u64 since, u64 now,
				      u32 count)
{
	u64 ns = now > since ? now - since : 0;
	int bin = fls64(div_u64(ns, NSEC_PER_USEC));

	lateness->bins[min(bin, TICKWHEEL_LATENESS_BINS - 1)] += count;
	if (ns > lateness->max_ns)
		lateness->max_ns = ns;
}

#endif /* TW_LATENESS_H */
