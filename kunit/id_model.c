// SPDX-License-Identifier: GPL-2.0
/* Checks an id wheel against a model, which is a sorted array. */
#include "model.h"

/* These, and RANK_NEVER, are the ranks that are not a tick. */
#define RANK_ANY_ORDER	0
#define RANK_IDLE	(U64_MAX - 1)

bool tw_model_postpone(struct tw_wheel *wheel, u64 id, u64 deadline)
{
	struct tickwheel_cell *cell;

	cell = (void *)tw_table_cell(tw_ids_table(wheel), TICKWHEEL_ID_CELL(id));
	if (cell->tag != TICKWHEEL_ID_TAG(id) || cell->word - TICKWHEEL_ID_SALT(id) > deadline)
		return false;
	cell->word = deadline + TICKWHEEL_ID_SALT(id);
	return true;
}

static bool is_due(const struct model *m, const struct model_timer *timer)
{
	return timer->rank <= present_tick(m);
}

/* Give the timer at @at a new rank and move it to its place. */
static void rerank(struct model *m, u32 at, u64 rank)
{
	struct model_timer *timer = m->sorted[at];

	for (; at && m->sorted[at - 1]->rank > rank; at--)
		m->sorted[at] = m->sorted[at - 1];
	for (; at + 1 < m->count && m->sorted[at + 1]->rank < rank; at++)
		m->sorted[at] = m->sorted[at + 1];
	m->sorted[at] = timer;
	timer->rank = rank;
}

static void arm(struct model *m, u32 at, u64 deadline)
{
	m->sorted[at]->deadline = deadline;
	rerank(m, at, deadline <= m->now ? RANK_ANY_ORDER : rank_of(m, deadline));
}

static void forget(struct model *m, u32 at)
{
	struct model_timer *timer = m->sorted[at];

	memmove(&m->sorted[at], &m->sorted[at + 1], (--m->count - at) * sizeof(m->sorted[0]));
	m->sorted[m->count] = timer;
	m->dead_id = timer->id;
}

/* Take up to @steps steps of the trim that is under way. */
static void trim_some(struct model *m, u32 steps)
{
	struct tw_spare spares[2];
	u32 count;

	for (; steps && m->ids.table.trim_at; steps--) {
		for (count = tw_table_trim_step(&m->ids.table, spares); count--;)
			tw_page_free(spares[count].page);
	}
}

/* A rising tag for each entry, across trims too, means that no id is issued twice. */
static void check_new_id(struct model *m, u64 id)
{
	u32 index = TICKWHEEL_ID_CELL(id);

	if (index >= MODEL_ENTRIES)
		return;
	CHECK(m, TICKWHEEL_ID_TAG(id) > m->last_tag[index]);
	m->last_tag[index] = TICKWHEEL_ID_TAG(id);
}

static void step_add(struct model *m, u64 deadline)
{
	struct model_timer timer = { .user_data = m->draw(m->source), .keep = !below(m, 8) };
	int err;

	timer.interval = below(m, 8) ? 0 : draw_wait(m);
	/* Growth waits for a trim. */
	if (tw_table_full(&m->ids.table))
		trim_some(m, U32_MAX);
	err = tw_ids_add_growing(&m->wheel, deadline, timer.interval, timer.user_data, timer.keep,
				 &timer.id);
	CHECK(m, err == (m->count == MODEL_TIMERS ? -ENOSPC : 0));
	if (err || m->failure)
		return;
	check_new_id(m, timer.id);
	*m->sorted[m->count++] = timer;
	arm(m, m->count - 1, deadline);
}

static void step_crowd(struct model *m)
{
	u64 deadline = draw_deadline(m);
	u32 spread = 1 + below(m, 8), i;

	for (i = 0; i < TW_SLICE + 44; i++)
		step_add(m, tw_saturate(deadline + i % spread * m->tick_ns));
}

static void step_cancel(struct model *m, u32 at)
{
	CHECK(m, !tw_ids_cancel(&m->wheel, m->sorted[at]->id));
	forget(m, at);
}

static u32 index_of(const struct model *m, u32 at)
{
	return TICKWHEEL_ID_CELL(m->sorted[at]->id);
}

/* Empty a run of entries, and trim: whole, or a step at a time among the other calls. */
static void step_trim(struct model *m)
{
	u32 first = below(m, MODEL_TIMERS), count = below(m, MODEL_TIMERS), page, at;
	struct tw_table *table = &m->ids.table;

	for (at = m->count; at--;) {
		if (index_of(m, at) - first < count)
			step_cancel(m, at);
	}
	trim_some(m, U32_MAX);
	tw_table_trim_begin(table);
	if (below(m, 2))
		return;

	trim_some(m, U32_MAX);
	for (page = 1; page < table->used / TW_ENTRIES_PER_PAGE; page++) {
		bool occupied = false;

		first = page * TW_ENTRIES_PER_PAGE;
		for (at = 0; at < m->count; at++)
			occupied |= index_of(m, at) - first < TW_ENTRIES_PER_PAGE;
		CHECK(m, tw_pages_is_hole(&table->entries, page) == !occupied);
	}
}

static void step_reset(struct model *m, u32 at)
{
	struct model_timer *timer = m->sorted[at];
	u64 deadline = draw_deadline(m);

	timer->interval = below(m, 8) ? 0 : draw_wait(m);
	CHECK(m, !tw_ids_reset(&m->wheel, timer->id, deadline, timer->interval));
	arm(m, at, deadline);
}

static void step_postpone(struct model *m, u32 at)
{
	struct model_timer *timer = m->sorted[at];
	u64 deadline = tw_saturate(timer->deadline + draw_wait(m));

	if (!tw_model_postpone(&m->wheel, timer->id, deadline)) {
		CHECK(m, timer->interval || timer->rank == RANK_IDLE || is_due(m, timer));
		return;
	}
	CHECK(m, !timer->interval && timer->rank != RANK_IDLE && timer->rank != RANK_ANY_ORDER);
	timer->deadline = deadline;
	rerank(m, at, rank_of(m, deadline));
}

static void step_query(struct model *m, const struct model_timer *timer)
{
	u8 state = is_due(m, timer) ? TICKWHEEL_STATE_DUE : TICKWHEEL_STATE_PENDING;
	struct tickwheel_timer found = {};

	CHECK(m, !tw_ids_query(&m->wheel, timer->id, &found));
	CHECK(m, found.deadline_ns == timer->deadline && found.interval_ns == timer->interval);
	CHECK(m, found.status.state == (timer->rank == RANK_IDLE ? TICKWHEEL_STATE_IDLE : state));
	CHECK(m, tw_ids_cancel(&m->wheel, m->dead_id) == -ENOENT);
}

/* Returns the position of the first timer that has a tick. */
static u32 first_ordered(const struct model *m)
{
	u32 at = 0;

	while (at < m->count && m->sorted[at]->rank == RANK_ANY_ORDER)
		at++;
	return at;
}

static void check_event(struct model *m, u32 at, const struct tickwheel_event *event)
{
	const struct model_timer *timer = m->sorted[at];
	u64 count = 1;

	if (timer->interval && m->now > timer->deadline)
		count += div64_u64(m->now - timer->deadline, timer->interval);

	CHECK(m, is_due(m, timer));
	CHECK(m, timer->rank == RANK_ANY_ORDER || timer->rank == m->sorted[first_ordered(m)]->rank);
	CHECK(m, event->user_data == timer->user_data && event->deadline_ns == timer->deadline);
	CHECK(m, event->count == count);

	if (timer->interval)
		arm(m, at, tw_saturate(timer->deadline + count * timer->interval));
	else if (timer->keep)
		rerank(m, at, RANK_IDLE);
	else
		forget(m, at);
}

/* Returns false if there was no event. */
static bool step_read(struct model *m)
{
	struct tickwheel_event event;
	u32 at = 0;

	while (!m->wheel.due && tw_wheel_behind(&m->wheel))
		tw_wheel_run(&m->wheel, false);

	if (!tw_ids_peek(&m->wheel, &event, 1)) {
		if (m->count && m->sorted[0]->rank < RANK_IDLE) {
			CHECK(m, !is_due(m, m->sorted[0]));
			CHECK(m, tw_wheel_next_tick(&m->wheel, true) <= m->sorted[0]->rank);
		}
		CHECK(m, m->count || tw_wheel_next_tick(&m->wheel, true) == TW_NO_TICK);
		return false;
	}
	tw_ids_take(&m->wheel, 1);

	while (at < m->count && m->sorted[at]->id != event.id)
		at++;
	CHECK(m, at < m->count);
	if (at < m->count)
		check_event(m, at, &event);
	return !m->failure;
}

static void set_time(struct model *m, u64 now)
{
	u32 at;

	if (now < m->now) {
		while (tw_wheel_behind(&m->wheel) && !tw_wheel_set_time(&m->wheel, now))
			tw_wheel_run(&m->wheel, false);
		/* What was due stays due, and has no place among the ticks that come again. */
		if (div64_u64(now, m->tick_ns) < present_tick(m)) {
			for (at = 0; at < m->count && is_due(m, m->sorted[at]); at++)
				m->sorted[at]->rank = RANK_ANY_ORDER;
		}
	}
	CHECK(m, tw_wheel_set_time(&m->wheel, now));
	m->now = now;
}

static void step_clock(struct model *m)
{
	u32 choice;

	set_time(m, draw_time(m));
	/* Now and then do none of the work, or only part of it. */
	for (choice = below(m, 4); choice; choice--)
		CHECK(m, tw_wheel_run(&m->wheel, true).visits <= TW_SLICE);
}

static void step(struct model *m)
{
	u32 choice = below(m, 128), at = below(m, m->count ?: 1), reads;

	if (choice == 0) {
		step_crowd(m);
	} else if (choice < 24 || !m->count) {
		step_add(m, draw_deadline(m));
	} else if (choice < 36) {
		step_reset(m, at);
	} else if (choice < 52) {
		step_postpone(m, at);
	} else if (choice < 68) {
		step_cancel(m, at);
	} else if (choice == 68) {
		step_trim(m);
	} else if (choice < 76) {
		step_query(m, m->sorted[at]);
	} else if (choice < 104) {
		step_clock(m);
	} else {
		for (reads = 1 << below(m, 10); reads && step_read(m); reads--)
			;
	}
	trim_some(m, choice % 2);
	CHECK(m, m->wheel.live == m->count);
}

static void begin(struct model *m, struct tickwheel_setup *setup)
{
	u32 i;

	setup->max_timers = MODEL_TIMERS;
	for (i = 0; i < MODEL_TIMERS; i++)
		m->sorted[i] = &m->timers[i];
}

static void end(struct model *m)
{
	set_time(m, TICKWHEEL_NEVER - 1);
	while (step_read(m))
		;
}

const struct model_kind tw_id_model = { &tw_ids_kind, begin, step, end };
