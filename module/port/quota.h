/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A quota is an amount, of bytes or of files, that the wheels of one mount share. These
 * calls never sleep, so they may be made under a spinlock.
 */
#ifndef TW_QUOTA_H
#define TW_QUOTA_H

#include <linux/atomic.h>
#include <linux/limits.h>

struct tw_quota {
	atomic64_t used;
	atomic64_t limit;	/* 0 means no limit */
	const bool *waived;	/* while this is true, the limit does not apply */
};

static inline bool tw_quota_waived(const struct tw_quota *quota)
{
	return quota && quota->waived && READ_ONCE(*quota->waived);
}

/* Returns false if @amount does not fit. Here and below, a NULL @quota has no limit. */
static inline bool tw_quota_take(struct tw_quota *quota, u64 amount)
{
	s64 used, limit;

	if (!quota)
		return true;
	limit = atomic64_read(&quota->limit) ?: S64_MAX;
	used = atomic64_read(&quota->used);
	do {
		if ((s64)amount > limit - used && !tw_quota_waived(quota))
			return false;
	} while (!atomic64_try_cmpxchg(&quota->used, &used, used + amount));
	return true;
}

static inline void tw_quota_give(struct tw_quota *quota, u64 amount)
{
	if (quota)
		atomic64_sub(amount, &quota->used);
}

/* Returns what is left of @quota, which is not NULL; or 0 if it has no limit. */
static inline u64 tw_quota_left(struct tw_quota *quota)
{
	s64 left = atomic64_read(&quota->limit) - atomic64_read(&quota->used);

	return left > 0 ? left : 0;
}

#endif /* TW_QUOTA_H */
