// SPDX-License-Identifier: MIT
/*
 * Files lines under earlier bounds, on a local driven wheel that only one thread uses. No visit
 * can be under way while that thread sets a key, so it stores the bound itself, and the line
 * needs neither a mark nor a visit.
 *
 * A line's link is seldom in the cache. So a set only notes the line, and the noted lines are
 * moved together, with their misses overlapping. Two rules make that delay safe:
 *
 *  1. No noted bound is before quiet_ns, so the program comes back in time for it.
 *  2. Every call that runs or trims the wheel first finishes the refiling.
 */
#include "local.h"

/* A loop of timeouts moves its noted lines once there are this many. */
#define REFILE_BATCH 64

static inline struct twl_local_keys *local_keys(const struct tickwheel *tw)
{
	return (struct twl_local_keys *)tw->local->wheel;
}

/* Move the noted lines in the buckets. The caller holds the lock. */
void twl_keys_finish_refiling(struct tickwheel *tw)
{
	struct twl_local_keys *keys = local_keys(tw);
	const struct twl_refile *end = keys->refile + keys->refiling, *noted;
	struct tw_wheel *wheel = &keys->core.wheel;
	struct tw_lines *lines = &keys->core.lines;

	for (noted = keys->refile; noted < end; noted++)
		prefetchw(tw_lines_link(lines, noted->line + 1));
	for (noted = keys->refile; noted < end; noted++) {
		struct tw_link *link = tw_lines_link(lines, noted->line + 1);

		tw_lines_unfile(lines, &wheel->buckets, link);
		tw_buckets_file(&wheel->buckets, tw_lines_links(lines), link, noted->line + 1,
				tw_tick_due(&wheel->geo, tw_time_of(noted->bound)));
	}
	keys->refiling = 0;
}

/*
 * Note @line, and make @word its bound. A signal handler may jump out between any two of these
 * steps, and in this order that delays no other key.
 */
static inline void note(struct tickwheel *tw, size_t line, int64_t word)
{
	struct twl_local_keys *keys = local_keys(tw);

	twl_keys_touch(tw, line);
	keys->refile[keys->refiling] = (struct twl_refile) { line, word };
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	keys->refiling++;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	tw_shared_store(&tw_lines_at(&keys->core.lines, line)->bound, word);
}

/* A loop of timeouts has given a key of @line the deadline @word, which is before the bound. */
void twl_keys_refile(struct tickwheel *tw, size_t line, int64_t word)
{
	/* In a forked child the lock may be held for ever. */
	if (twl_is_forked_copy(tw))
		return;
	note(tw, line, word);
	if (local_keys(tw)->refiling < REFILE_BATCH && tw_time_of(word) >= twl_keys_quiet(tw))
		return;
	twl_local_lock(tw->local);
	twl_keys_finish_refiling(tw);
	tw_keys_publish(tw->local->wheel);
	twl_local_unlock(tw->local);
}

/*
 * Do as twl_key_stored() does, on a local wheel in a process with one thread. This may be a
 * signal handler, so it takes no lock and leaves the buckets alone. If it cannot note the line,
 * it marks it, as another thread would.
 */
int twl_keys_note_or_mark(struct tickwheel *tw, size_t index, int64_t word, int result)
{
	int64_t *words = twl_keys_of(tw)->words;

	if (tw->driven && !__atomic_load_n(&tw->local->busy, __ATOMIC_RELAXED)) {
		bool noting;

		twl_local_set_busy(tw->local, true);
		/* The bound is loaded again, as a handler may have made it earlier meanwhile. */
		noting = word > tw_shared_load(&words[index | TICKWHEEL_LINE_KEYS]) &&
			 local_keys(tw)->refiling < REFILE_ROOM - 1 &&
			 tw_time_of(word) >= twl_keys_quiet(tw);
		if (noting)
			note(tw, index / LINE_WORDS, word);
		twl_local_set_busy(tw->local, false);
		if (noting)
			return result;
	}
	return twl_key_stored(tw, words, index, word, result);
}
