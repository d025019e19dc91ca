/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks an id or keyed wheel against a plain array. It builds in the kernel, and outside it
 * for fuzzing.
 */
#ifndef TW_MODEL_H
#define TW_MODEL_H

#include "core/ids/timer.h"
#include "core/keys/keys.h"

/* This many timers, or lines, are enough for a slot to outgrow a slice. */
#define MODEL_TIMERS	700
#define MODEL_ENTRIES	1024

/* A source of choices. */
typedef u32 tw_model_draw(void *source);

struct model_timer {
	u64 rank;	/* the tick at which it is due, or a RANK_* */
	u64 id;
	u64 deadline;
	u64 interval;
	u64 user_data;
	bool keep;
};

struct model_key {
	u64 deadline;
	bool owed;	/* its set has finished, and no ticket has come since */
	bool ordered;	/* and it lay ahead at the time */
};

struct model {
	union {
		struct tw_wheel wheel;
		struct tw_ids ids;
		struct tw_keys keyed;
	};
	struct tw_label label;
	tw_model_draw *draw;
	void *source;
	const char *failure;
	u64 tick_ns;
	u32 reach;	/* waits are below 2^reach ticks */
	u64 now;
	union {
		struct {
			u64 dead_id;
			u32 count;
			u32 last_tag[MODEL_ENTRIES];
			struct model_timer *sorted[MODEL_TIMERS];  /* @count by rank, then unused */
			struct model_timer timers[MODEL_TIMERS];
		};
		struct {
			u32 together;	/* so many keys are neighbours */
			u32 stride;	/* and then comes a gap, up to a multiple of this */
			u32 old_tickets; /* waiting since before a step back */
			u64 last_tick;	/* that of the last ordered ticket */
			struct model_key keys[MODEL_TIMERS];
		};
	};
};

struct model_kind {
	const struct tw_kind *core;
	/* Fills in the flags and max_timers of @setup. */
	void (*begin)(struct model *m, struct tickwheel_setup *setup);
	void (*step)(struct model *m);
	/* Checks that nothing which can fire is left behind. */
	void (*end)(struct model *m);
};

extern const struct model_kind tw_id_model, tw_key_model;

/* Draws a geometry and @steps operations. Returns the first check that failed, or NULL. */
const char *tw_model_run(const struct model_kind *kind, tw_model_draw *draw, void *source,
			 u32 steps);

#define CHECK(m, condition) model_check(m, condition, #condition)

static inline void model_check(struct model *m, bool holds, const char *text)
{
	if (!holds && !m->failure)
		m->failure = text;
}

static inline u32 below(struct model *m, u32 limit)
{
	return m->draw(m->source) % limit;
}

#define RANK_NEVER U64_MAX

/* Returns the tick at which @deadline is due. */
static inline u64 rank_of(const struct model *m, u64 deadline)
{
	return deadline == TICKWHEEL_NEVER ? RANK_NEVER :
					     div64_u64(deadline + m->tick_ns - 1, m->tick_ns);
}

static inline u64 present_tick(const struct model *m)
{
	return div64_u64(m->now, m->tick_ns);
}

u64 draw_wait(struct model *m);
u64 draw_deadline(struct model *m);
/* Returns a new time: often the wheel's next tick with work, and seldom a step back. */
u64 draw_time(struct model *m);

/* tw_ids_add() for a caller that has the wheel to itself and may sleep. */
static inline int tw_ids_add_growing(struct tw_wheel *wheel, u64 deadline, u64 interval,
				     u64 user_data, bool keep, u64 *id)
{
	int err;

	while ((err = tw_ids_add(wheel, deadline, interval, user_data, keep, id)) == -ENOBUFS) {
		err = tw_table_grow(tw_ids_table(wheel));
		if (err)
			break;
	}
	return err;
}

/* Postpones through the mapping as a program would, with no other thread to race. */
bool tw_model_postpone(struct tw_wheel *wheel, u64 id, u64 deadline);

#endif /* TW_MODEL_H */
