// SPDX-License-Identifier: GPL-2.0
/*
 * Checks a keyed wheel against a model, which is an array of deadlines. Each step ends with
 * tw_wheel_publish(), as a backend's calls do.
 */
#include "key_client.h"
#include "model.h"

static u32 key_at(const struct model *m, u32 at)
{
	return at / m->together * m->stride + at % m->together;
}

/* Returns the model's record of @key, or NULL if it does not use that key. */
static struct model_key *key_find(struct model *m, u64 key)
{
	u32 group = (u32)key / m->stride, rest = (u32)key % m->stride;

	if (key > key_at(m, MODEL_TIMERS - 1) || rest >= m->together)
		return NULL;
	return &m->keys[group * m->together + rest];
}

/* The wheel will run by the key's tick without being asked, or else is waiting for a read. */
static void key_check_wake(struct model *m, const struct model_key *key)
{
	u64 next = tw_wheel_next_tick(&m->wheel, true), tick = present_tick(m);
	u64 rank = rank_of(m, key->deadline);

	if (!key->owed || m->wheel.due)
		return;
	if (m->wheel.flags & TICKWHEEL_CLOCK_MANUAL)
		CHECK(m, rank > tick || next <= tick);
	else if (m->wheel.flags & TICKWHEEL_CLOCK_REALTIME)
		CHECK(m, next <= max(rank, tick));
	else
		CHECK(m, next <= max(rank, tick + 1));
	if (key->ordered && !(m->wheel.flags & TICKWHEEL_CLOCK_MANUAL) && rank != RANK_NEVER)
		CHECK(m, div64_u64(key_header(&m->wheel)->quiet_ns, m->tick_ns) <= rank);
}

/* Now and then do none of the work, or only part of it. */
static void key_work(struct model *m)
{
	u32 slices;

	for (slices = below(m, 3); slices; slices--) {
		struct tw_slice slice = tw_wheel_run(&m->wheel, true);

		CHECK(m, slice.visits + slice.empty_steps <= TW_SLICE);
	}
	tw_keys_publish(&m->wheel);
}

/* Returns whether the setter must kick. */
static bool key_store(struct model *m, u32 at, u64 deadline)
{
	m->keys[at] = (struct model_key) {
		.deadline = deadline,
		.owed = deadline != TICKWHEEL_NEVER,
		.ordered = deadline > m->now,
	};
	return key_set(&m->wheel, key_at(m, at), deadline);
}

static void key_finish_set(struct model *m, u32 at, bool kicks)
{
	if (kicks) {
		tw_keys_kick(&m->wheel);
		key_work(m);
	}
	key_check_wake(m, &m->keys[at]);
}

static void key_step_set(struct model *m, u32 at, u64 deadline)
{
	key_finish_set(m, at, key_store(m, at, deadline));
}

/* The setter dies before it would kick, so only a rescan need find the key. */
static void key_step_die(struct model *m, u32 at)
{
	m->keys[at] = (struct model_key) { .deadline = draw_deadline(m) };
	*key_word(&m->wheel, key_at(m, at)) = TICKWHEEL_NEVER - m->keys[at].deadline;
	key_mark(&m->wheel, key_at(m, at), below(m, TICKWHEEL_MARK_LEVELS + 1));
}

static void key_step_crowd(struct model *m, u32 first)
{
	u64 deadline = below(m, 4) ? draw_deadline(m) : TICKWHEEL_NEVER;
	u32 spread = 1 + below(m, 8), i;

	for (i = 0; i < 2 * TW_SLICE + 44; i++)
		key_step_set(m, (first + i) % MODEL_TIMERS,
			     tw_saturate(deadline + i % spread * m->tick_ns));
}

static void key_step_rescan(struct model *m)
{
	struct model_key *key;

	for (key = m->keys; key < m->keys + MODEL_TIMERS; key++) {
		key->ordered &= key->owed;
		key->owed = key->deadline != TICKWHEEL_NEVER;
	}
	tw_keys_rescan(&m->wheel);
	key_work(m);
}

static void key_step_trim(struct model *m, u32 at)
{
	u32 line = key_at(m, at) / TICKWHEEL_LINE_KEYS;

	key_trim(&m->wheel, line / TW_CHUNK_LINES);
	tw_keys_publish(&m->wheel);
	CHECK(m, *key_word(&m->wheel, key_at(m, at)) == TICKWHEEL_NEVER - m->keys[at].deadline);
}

static void key_set_time(struct model *m, u64 now)
{
	struct tickwheel_advance advance = { .ns = now, .flags = TICKWHEEL_ABSOLUTE };

	if (now < m->now) {
		if (!(m->wheel.flags & TICKWHEEL_CLOCK_REALTIME))
			return;
		m->old_tickets = m->wheel.due;
		m->last_tick = 0;
	}
	m->now = now;
	if (m->wheel.flags & TICKWHEEL_CLOCK_MANUAL)
		CHECK(m, !tw_wheel_advance(&m->wheel, &advance));
	else
		CHECK(m, tw_wheel_set_time(&m->wheel, now));
	key_work(m);
}

/* With nothing owed at the end of each read, a rising tick shows that none was passed over. */
static void key_check_ticket(struct model *m, const struct tickwheel_ticket *ticket)
{
	struct model_key *key = key_find(m, ticket->key);
	u64 rank = rank_of(m, ticket->deadline_ns);
	bool old = m->old_tickets;

	m->old_tickets -= old;
	CHECK(m, key);
	CHECK(m, old || rank <= present_tick(m));
	if (!key || key->deadline != ticket->deadline_ns)
		return;
	if (key->owed && key->ordered && !old) {
		CHECK(m, rank >= m->last_tick);
		m->last_tick = rank;
	}
	key->owed = false;
}

static void key_check_drained(struct model *m)
{
	u64 due = present_tick(m) * m->tick_ns;
	const struct model_key *key;

	for (key = m->keys; key < m->keys + MODEL_TIMERS; key++)
		CHECK(m, !key->owed || key->deadline > due);
}

/* A set may come after the read's scan, and still see the threshold from before the read. */
static void key_publish_racing(struct model *m, bool race)
{
	u32 at = below(m, MODEL_TIMERS);
	bool kicks = race && !below(m, 4) && key_store(m, at, draw_deadline(m));

	tw_keys_publish(&m->wheel);
	key_finish_set(m, at, kicks);
}

/* Returns false if there was no ticket. The last one is claimed, as a one-shot or a lease. */
static bool key_step_read(struct model *m, u32 room, bool claim)
{
	u32 offered = key_offer(&m->wheel, room), stored = offered, i;
	struct tickwheel_ticket last = {};
	struct model_key *key;

	CHECK(m, offered <= room && m->wheel.due <= TW_TICKET_CHUNK + TICKWHEEL_LINE_KEYS);
	if (claim && !below(m, 8))
		stored = below(m, offered + 1);
	for (i = 0; i < stored; i++) {
		CHECK(m, !last.flags);
		last = m->keyed.tickets[i];
		key_check_ticket(m, &last);
	}
	tw_keys_kind.accept(&m->wheel, stored, 0);
	if (!offered || last.flags)
		key_check_drained(m);
	key_publish_racing(m, claim);

	key = key_find(m, last.key);
	if (claim && stored && key && key->deadline == last.deadline_ns)
		key_step_set(m, key - m->keys, below(m, 2) ? TICKWHEEL_NEVER : draw_deadline(m));
	return offered && !m->failure;
}

static void key_step_audit(struct model *m)
{
	u32 room = 1 + below(m, 8), unlisted = 0, count, i;
	struct tickwheel_timer timers[8];
	u64 cursor = 0;

	for (i = 0; i < MODEL_TIMERS; i++) {
		key_check_wake(m, &m->keys[i]);
		unlisted += m->keys[i].deadline != TICKWHEEL_NEVER;
	}
	while (!tw_wheel_list_done(&m->wheel, cursor)) {
		count = tw_keys_kind.list(&m->wheel, &cursor, timers, room);
		for (i = 0; i < count; i++) {
			const struct model_key *key = key_find(m, timers[i].id);

			CHECK(m, key && key->deadline == timers[i].deadline_ns);
		}
		unlisted -= count;
	}
	CHECK(m, !unlisted);
}

static void key_step(struct model *m)
{
	u32 choice = below(m, 128), at = below(m, MODEL_TIMERS), reads, room;

	if (choice == 0) {
		key_step_crowd(m, at);
	} else if (choice == 1) {
		key_step_rescan(m);
	} else if (choice == 2) {
		key_step_audit(m);
	} else if (choice < 8) {
		key_step_trim(m, at);
	} else if (choice < 12) {
		key_step_die(m, at);
	} else if (choice < 52) {
		/*
		 * Half of the steps use a few keys, which so meet their own old bounds and marks.
		 */
		key_step_set(m, choice % 2 ? at : at % 20, draw_deadline(m));
	} else if (choice < 64) {
		key_step_set(m, at, tw_saturate(m->keys[at].deadline + draw_wait(m)));
	} else if (choice < 76) {
		key_step_set(m, at, TICKWHEEL_NEVER);
	} else if (choice < 104) {
		key_set_time(m, draw_time(m));
	} else {
		room = 1 + below(m, choice % 2 ? 3 : TW_TICKET_CHUNK);
		for (reads = 1 << below(m, 7); reads && key_step_read(m, room, true); reads--)
			;
	}
}

static void key_begin(struct model *m, struct tickwheel_setup *setup)
{
	static const u32 clocks[] = {
		0, TICKWHEEL_CLOCK_MANUAL, TICKWHEEL_CLOCK_REALTIME, TICKWHEEL_CLOCK_REALTIME,
	};
	/*
	 * Keys are dense, or one or two to a line, or spread over many pages and all mark levels.
	 */
	static const u32 layouts[][2] = {
		{ 1, 1 }, { 1, 16 }, { 2, 15 }, { 3, 100 }, { 50, 600011 },
	};
	const u32 *layout = layouts[below(m, 5)];
	u32 i;

	m->together = layout[0];
	m->stride = layout[1];
	for (i = 0; i < MODEL_TIMERS; i++)
		m->keys[i].deadline = TICKWHEEL_NEVER;
	setup->flags = TICKWHEEL_KEYED | clocks[below(m, 4)];
	setup->max_timers = key_at(m, MODEL_TIMERS - 1) + 1;
}

/* Reads come to an end although nothing is claimed. */
static void key_end(struct model *m)
{
	u32 reads = 0;

	key_set_time(m, TICKWHEEL_NEVER - 1);
	while (key_step_read(m, 1, false))
		CHECK(m, ++reads <= 4 * MODEL_TIMERS);
}

const struct model_kind tw_key_model = { &tw_keys_kind, key_begin, key_step, key_end };
