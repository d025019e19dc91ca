// SPDX-License-Identifier: GPL-2.0
/* Chooses geometries and times for both models, and runs them. */
#include "model.h"

/* A wait is as likely to be short as long, and is often a whole number of ticks. */
u64 draw_wait(struct model *m)
{
	u64 high = m->draw(m->source), bits = high << 32 | m->draw(m->source);
	u64 ticks = bits & ((1ULL << below(m, m->reach + 1)) - 1);

	ticks = min(ticks, div64_u64(TICKWHEEL_NEVER / 8, m->tick_ns));
	return ticks * m->tick_ns + (below(m, 2) ? below(m, 10000) : 0);
}

u64 draw_deadline(struct model *m)
{
	u64 wait = draw_wait(m);

	switch (below(m, 32)) {
	case 0:
		return TICKWHEEL_NEVER;
	case 1:
		return m->now - min(m->now, wait);
	default:
		return tw_saturate(m->now + wait);
	}
}

u64 draw_time(struct model *m)
{
	u64 next = tw_wheel_next_tick(&m->wheel, true), wait = draw_wait(m), now;
	u32 choice = below(m, 16);

	if (!choice)
		now = m->now - min(m->now, wait);
	else if (choice < 5 || next == TW_NO_TICK)
		now = m->now + (wait >> below(m, 8));
	else
		now = max(m->now, tw_tick_start(&m->wheel.geo, next));
	return min(now, TICKWHEEL_NEVER - 1);
}

static int model_init(struct model *m, const struct model_kind *kind)
{
	static const u64 ticks[] = { 10000, 10007, 1000000, 16777216, TICKWHEEL_MAX_TICK_NS };
	u32 shift = 1 + below(m, below(m, 4) ? 4 : 10), levels = 1 + below(m, 8);
	struct tickwheel_setup setup = { .slots = 1 << shift, .levels = min(levels, 63 / shift) };
	struct tw_seed seed = { { m->draw(m->source) } };

	m->tick_ns = ticks[below(m, 5)];
	m->reach = below(m, 8) ? min(shift * setup.levels + 3, 40U) : 52;
	setup.tick_ns = m->tick_ns;
	kind->begin(m, &setup);
	return tw_wheel_init(&m->wheel, kind->core, &setup, &m->label, &seed);
}

const char *tw_model_run(const struct model_kind *kind, tw_model_draw *draw, void *source,
			 u32 steps)
{
	struct model *m = tw_alloc(sizeof(*m));
	const char *failure = "set-up";

	if (!m)
		return failure;
	memset(m, 0, sizeof(*m));
	m->draw = draw;
	m->source = source;

	if (!model_init(m, kind)) {
		for (; steps && !m->failure; steps--) {
			kind->step(m);
			tw_yield();
		}
		kind->end(m);
		failure = m->failure;
		tw_wheel_destroy(&m->wheel);
	}
	tw_free(m);
	return failure;
}
