// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Scans a keyed wheel for due keys, and tells programs when they must kick it.
 *
 * Programs set keys by writing to shared memory, where each key's deadline is one word. The
 * encoding is inverted: a word is TICKWHEEL_NEVER minus the deadline. So a greater word is an
 * earlier time, the word 0 means never, and the word TICKWHEEL_NEVER means time 0.
 *
 * docs/design.md has more on these terms:
 *
 *  - A line is the words of fifteen consecutive keys. The wheel files and visits whole lines.
 *  - A line's bound is the time by which the wheel will visit it. It is stored as a word too.
 *  - A mark is a flag that a program raises on a line when it sets a key to a time before the
 *    bound. The marks form a tree, which the wheel walks to find the marked lines.
 *  - A ticket offers one due key to a reader. wheel->due counts the tickets that are unread.
 *  - A kick is the system call with which a program asks for a scan at once. The ioctl and
 *    the tracepoint call it a "ring".
 *
 * The buckets file each line under its bound, and their cursor is the tick up to which they
 * have been searched. A marked line may be filed too late, so each scan has three stages:
 *
 *   read the clock --> visit every marked line --> move the cursor up to that reading
 *
 * A deadline that lay ahead when it was set is therefore filed before the cursor can pass
 * it, and that keeps tickets in order. A scan may take many slices. A rescan is a scan that
 * first sweeps over every line, marked or not.
 */
#include "fetch.h"
#include "keys.h"
#include "sift.h"

static inline bool tw_keys_walking(const struct tw_wheel *wheel)
{
	return wheel->pending & TW_KEYS_WALKING;
}

/*
 * Offer the tickets from @first up to @end, which a visit has written. The last line may
 * have words beyond the last key, and their tickets are dropped.
 */
static inline void tw_line_offer(struct tw_wheel *wheel, const struct tickwheel_ticket *first,
				 const struct tickwheel_ticket *end)
{
	while (unlikely(end[-1].key >= wheel->max_timers)) {
		if (--end == first)
			return;
	}
	wheel->due += end - first;
	for (; tw_tracing(expire) && first < end; first++)
		tw_trace(expire, wheel->label, first->key, first->deadline_ns, wheel->now);
}

/* Returns the word for the start of the cursor's tick. It and all greater words are due. */
static inline s64 tw_keys_due_word(const struct tw_wheel *wheel)
{
	return tw_word_of(wheel->buckets.cursor * wheel->geo.tick_ns);
}

/*
 * Visit a line that has been taken out of the buckets: offer the keys whose words are @due_word
 * or greater, and file the line under the earliest of the others. Keys that are earlier than its
 * old bound were offered by an earlier visit, and are skipped unless the line is visited @afresh.
 */
static __always_inline void tw_line_visit(struct tw_wheel *wheel, u32 number,
					  struct tickwheel_line *line, struct tw_link *link,
					  s64 due_word, bool afresh)
{
	struct tw_lines *lines = tw_keys_lines(wheel);
	struct tickwheel_ticket *first = &tw_keys_of(wheel)->tickets[wheel->due];
	struct tw_sift sift = {
		.first_key = number * TICKWHEEL_LINE_KEYS,
		.due_word = due_word,
		.from_word = tw_shared_load(&line->bound),
		.ticket = first,
	};
	u64 tick;

	if (sift.from_word)
		tw_shared_store(&line->bound, 0);
	/* As a word, TICKWHEEL_NEVER is the earliest time of all, so no due key is skipped. */
	if (afresh)
		sift.from_word = TICKWHEEL_NEVER;
	/*
	 * A program that sets a key swaps its word, and then loads the bound and the mark. This
	 * pairs with that swap. Either the sifting sees the new deadline, or the program sees that
	 * it must mark the line.
	 */
	tw_area_barrier(&lines->map);

	tw_sift(&sift, line);
	if (sift.ticket != first)
		tw_line_offer(wheel, first, sift.ticket);
	if (!sift.next_word)
		return;

	/*
	 * If this store tears, a program sees a later bound, which costs a needless mark at most.
	 */
	tw_shared_store(&line->bound, sift.next_word);
	tick = tw_tick_due(&wheel->geo, TICKWHEEL_NEVER - sift.next_word);
	/*
	 * The cursor can be far behind the clock. Unread tickets stop it, and a program that sets
	 * a key only writes to memory, which does not move it on.
	 */
	if (tw_buckets_should_defer(&wheel->buckets, tick, tw_keys_of(wheel)->scan_tick))
		tw_buckets_defer(&wheel->buckets, tw_lines_links(lines), number + 1, tick);
	else
		tw_buckets_file(&wheel->buckets, tw_lines_links(lines), link, number + 1, tick);
}

/*
 * Check again for a marked line whose page was missing. A mark can outlive its page, and a
 * program that brings the page back may still see the mark set, and so not set it again.
 */
static noinline struct tickwheel_line *tw_keys_find_again(const struct tw_lines *lines, u32 number)
{
	/* This stands in for the barrier that the visit would have made. */
	tw_area_barrier(&lines->map);
	return tw_lines_find(lines, number);
}

/*
 * Take one step of a rescan's sweep or, once that is over, of the walk down the marks.
 * Returns the line to visit and sets its *@number, or returns NULL if the step found none.
 */
static inline struct tickwheel_line *tw_keys_walk_step(struct tw_keys *keys, u32 *number)
{
	struct tw_lines *lines = &keys->lines;
	struct tickwheel_line *line;

	if (unlikely(keys->sweep != TW_NO_SWEEP)) {
		if (keys->sweep < lines->count) {
			*number = keys->sweep;
			line = tw_lines_find(lines, *number);
			keys->sweep = line ? *number + 1 : tw_lines_skip(lines, *number);
			return line;
		}
		keys->sweep = TW_NO_SWEEP;
	}

	*number = tw_marks_next(&lines->marks, &lines->map);
	if (*number < TW_MARKS_NOT_YET)
		return tw_lines_find(lines, *number) ?: tw_keys_find_again(lines, *number);
	if (*number == TW_MARKS_DONE)
		keys->wheel.pending &= ~TW_KEYS_WALKING;
	return NULL;
}

static bool tw_keys_scan_wanted(const struct tw_wheel *wheel, bool ahead)
{
	return (wheel->pending & TW_KEYS_SCAN_WANTED) || wheel->scan_by <= wheel->tick ||
	       (tw_keys_of(wheel)->scan_tick < wheel->tick &&
		tw_buckets_next_tick(&wheel->buckets, ahead) <= wheel->tick);
}

static void tw_keys_begin_scan(struct tw_wheel *wheel)
{
	struct tw_keys *keys = tw_keys_of(wheel);
	struct tw_lines *lines = &keys->lines;

	/*
	 * A take with TICKWHEEL_TAKE_EARLY asks for an early scan, which goes one tick beyond the
	 * clock. So it also offers the keys whose deadlines fall within the current tick.
	 */
	keys->scan_tick = wheel->tick + keys->early;
	keys->early = false;
	/* An early scan may have left the cursor a tick ahead of the clock. */
	wheel->buckets.cursor = min(wheel->buckets.cursor, wheel->tick);
	if (wheel->scan_by <= wheel->tick)
		wheel->scan_by = TW_NO_TICK;
	if (keys->rescan)
		keys->sweep = 0;
	wheel->pending = 0;
	if (keys->rescan || tw_marks_any(&lines->marks, &lines->map)) {
		wheel->pending = TW_KEYS_WALKING;
		keys->rescan = false;
		tw_shared_store(&lines->header->marked, 0);
		tw_marks_begin(&lines->marks);
	}
}

/* Returns the list to visit next, or TW_NO_LIST if there is none or the marks come first. */
static inline u32 tw_keys_advance(struct tw_wheel *wheel, bool ahead)
{
	struct tw_keys *keys = tw_keys_of(wheel);

	for (;;) {
		/*
		 * With @ahead, the buckets also name lines that are not due, but must move down a
		 * level in this tick so that their cascade ends in time. That is the cascades'
		 * share of the work. It waits while a scan is wanted, which may find due keys.
		 */
		bool wanted = tw_keys_scan_wanted(wheel, ahead);
		u32 list = tw_buckets_advance(&wheel->buckets, tw_lines_links(&keys->lines),
					      keys->scan_tick, ahead && !wanted);

		if (list != TW_NO_LIST || !wanted)
			return list;
		tw_keys_begin_scan(wheel);
		if (tw_keys_walking(wheel))
			return TW_NO_LIST;
	}
}

/* Take up to @most steps of the walk, stopping once @want tickets are waiting. */
static noinline void tw_keys_visit_marked(struct tw_wheel *wheel, struct tw_slice *slice, u32 most,
					  u32 want)
{
	s64 due_word = tw_keys_due_word(wheel);
	u32 number;

	for (; most && tw_keys_walking(wheel) && wheel->due < want; most--) {
		struct tickwheel_line *line = tw_keys_walk_step(tw_keys_of(wheel), &number);

		if (line) {
			struct tw_link *link = tw_lines_link(tw_keys_lines(wheel), number + 1);

			tw_lines_unfile(tw_keys_lines(wheel), &wheel->buckets, link);
			tw_line_visit(wheel, number, line, link, due_word, true);
			slice->visits++;
		} else {
			slice->empty_steps++;
		}
	}
}

/* A link with the bit TW_INDEX_LIMIT names a list's head. An empty list's head names itself. */
static inline bool tw_keys_list_has_lines(const struct tw_link *head)
{
	return !(head->next & TW_INDEX_LIMIT);
}

/* Visit up to @most lines from the front of @list, which is not empty. Returns how many. */
static noinline u32 tw_keys_visit_filed(struct tw_wheel *wheel, u32 list, u32 most, u32 want)
{
	struct tw_link *head = &wheel->buckets.list[list].link;
	const struct tw_lines *lines = tw_keys_lines(wheel);
	s64 due_word = tw_keys_due_word(wheel);
	u32 left = most, fetched = 0;

	do {
		struct tickwheel_line *line;
		struct tw_link *link;
		u32 number;

		if (TW_HIDE_LATENCY && !fetched--)
			fetched = tw_lines_fetch(lines, &wheel->buckets, list) - 1;
		number = head->next - 1;
		/* A filed line has its page: a trim unfiles it first. */
		line = tw_lines_at(lines, number);
		link = tw_lines_link(lines, number + 1);
		tw_list_remove_first(&wheel->buckets, tw_lines_links(lines), head, link);
		link->next = 0;
		tw_line_visit(wheel, number, line, link, due_word, false);
	} while (--left && tw_keys_list_has_lines(head) && wheel->due < want);
	return most - left;
}

/* Run a slice as tw_wheel_run() does, but stop once @want tickets are waiting. */
struct tw_slice tw_keys_scan(struct tw_wheel *wheel, bool ahead, u32 want)
{
	struct tw_buckets *b = &wheel->buckets;
	struct tw_slice slice = {};

	while (!tw_slice_full(slice) && wheel->due < want) {
		u32 most = TW_SLICE - slice.visits - slice.empty_steps, before = wheel->due;
		u32 list = tw_keys_walking(wheel) ? TW_NO_LIST : tw_keys_advance(wheel, ahead);
		u32 made;

		if (tw_keys_walking(wheel)) {
			tw_keys_visit_marked(wheel, &slice, most, want);
			continue;
		}
		if (list == TW_NO_LIST)
			break;

		made = tw_keys_visit_filed(wheel, list, min(most, tw_buckets_owed(b, list)), want);
		tw_buckets_pay(b, list, made);
		slice.visits += made;
		if (!slice.found)
			slice.tick = b->cursor;
		slice.found += wheel->due - before;
	}
	return slice;
}

/* Do the work of TICKWHEEL_IOC_TAKE, for up to @room tickets. */
struct tw_slice tw_keys_take(struct tw_wheel *wheel, u32 room, u32 flags)
{
	if (flags)
		wheel->pending |= TW_KEYS_SCAN_WANTED;
	if (flags & TICKWHEEL_TAKE_EARLY)
		tw_keys_of(wheel)->early = true;
	return tw_keys_scan(wheel, true, room ? min(room, TW_TICKET_CHUNK) : 1);
}

/*
 * End a take, once its tickets are accepted. Returns done_ns of struct tickwheel_take, which
 * tells the program how far the scan has come:
 *
 *  - 0 says nothing, as when a scan has yet to begin, marks remain or tickets are unread.
 *  - A time says that the scan goes on, and has offered every key with a deadline up to then.
 *  - TICKWHEEL_NEVER says that the scan is over.
 */
u64 tw_keys_end_take(struct tw_wheel *wheel)
{
	u64 next = tw_buckets_next_tick(&wheel->buckets, false);

	if (wheel->pending || wheel->due || !next)
		return 0;
	if (next <= tw_keys_of(wheel)->scan_tick)
		return tw_tick_start(&wheel->geo, next - 1);
	tw_keys_rewind(wheel, wheel->tick);
	return TICKWHEEL_NEVER;
}

/* Returns the earliest deadline that needs no kick, if the next scan is at tick @next. */
static u64 tw_keys_kick_threshold(const struct tw_wheel *wheel, u64 next)
{
	if (next <= wheel->tick)
		return 0;
	/* Every move of the manual clock begins a scan, so no future deadline needs a kick. */
	if (wheel->flags & TICKWHEEL_CLOCK_MANUAL)
		return wheel->now + 1;
	if (next == TW_NO_TICK)
		return TICKWHEEL_NEVER;
	/*
	 * We scan at the next tick anyway, so no deadline needs a kick, unless the real-time clock
	 * can step back and put that tick off.
	 */
	if (next == wheel->tick + 1 && !(wheel->flags & TICKWHEEL_CLOCK_REALTIME))
		return 0;
	return tw_saturate(tw_tick_start(&wheel->geo, next - 1) + 1);
}

/*
 * Write two times to the shared header, and return the second. They are times, not words.
 *
 * quiet_ns is when the wheel next has work, or 0 if it has some now. Until then a program
 * may skip its reads. next_look_ns is the kick threshold: a program that marks a line for an
 * earlier deadline must kick, because the next scan would come too late for it.
 */
static u64 tw_keys_write_times(struct tw_wheel *wheel)
{
	struct tickwheel_key_header *header = tw_keys_lines(wheel)->header;
	u64 next = wheel->due ? 0 : tw_wheel_next_tick(wheel, true);
	u64 quiet = next == TW_NO_TICK ? TICKWHEEL_NEVER : tw_tick_start(&wheel->geo, next);
	u64 threshold = tw_keys_kick_threshold(wheel, next);

	tw_word_publish(&header->quiet_ns, next <= wheel->tick ? 0 : quiet);
	tw_word_publish(&header->next_look_ns, threshold);
	return threshold;
}

/* Tell programs when the wheel will next scan. Call this before asking for the next tick. */
void tw_keys_publish(struct tw_wheel *wheel)
{
	struct tw_keys *keys = tw_keys_of(wheel);
	u64 before = tw_shared_load(&keys->lines.header->next_look_ns);
	u64 threshold = tw_keys_write_times(wheel);

	/*
	 * A mark that needed no kick under the old threshold needs none under a lower one. But a
	 * kick that takes no lock works by zeroing quiet_ns, and our store may have undone one.
	 */
	if (threshold <= before && !TW_LOCKLESS_KICK)
		return;
	/*
	 * This pairs with a program's storing its marks before it loads next_look_ns. Either we see
	 * the marks, or it sees the new threshold and kicks if it must.
	 */
	tw_area_barrier(&keys->lines.map);
	if (!tw_marks_any(&keys->lines.marks, &keys->lines.map))
		return;

	/*
	 * Some line is marked, so we must scan by the next tick. On these two clocks that tick may
	 * be far off while a marked deadline has passed, so we scan at once.
	 */
	if (wheel->flags & (TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL))
		wheel->pending |= TW_KEYS_SCAN_WANTED;
	else
		wheel->scan_by = min(wheel->scan_by, wheel->tick + 1);
	tw_keys_write_times(wheel);
}

/* A program has marked a line that cannot wait for the next scan. The caller does the work. */
void tw_keys_kick(struct tw_wheel *wheel)
{
	struct tw_keys *keys = tw_keys_of(wheel);

	tw_trace(ring, wheel->label, wheel->now);
	keys->kicks++;
	/* A deadline that was set in the past is not the wheel's lateness. */
	wheel->excused_until = wheel->now;
	wheel->pending |= TW_KEYS_SCAN_WANTED;
	/*
	 * A series of ever earlier deadlines would kick for each. So after a second kick in one
	 * tick, plan a scan for the next tick, which lowers the threshold.
	 */
	if (keys->kicked == wheel->tick && !(wheel->flags & TICKWHEEL_CLOCK_MANUAL))
		wheel->scan_by = min(wheel->scan_by, wheel->tick + 1);
	keys->kicked = wheel->tick;
}

/* Repair the header, and have the next scan visit every line. The caller does the work. */
void tw_keys_rescan(struct tw_wheel *wheel)
{
	tw_lines_describe(tw_keys_lines(wheel));
	tw_keys_of(wheel)->rescan = true;
	wheel->pending |= TW_KEYS_SCAN_WANTED;
}
