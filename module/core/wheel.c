// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The calls that every kind of wheel shares: set-up, teardown and the manual clock. */
#include "wheel.h"

/* Check @setup against the ABI and the backend's limits, and fill in its defaults. */
int tw_setup_resolve(struct tickwheel_setup *setup, const struct tw_kind *kind, u64 least_tick,
		     u64 most_timers)
{
	u32 clock = setup->flags & TW_CLOCK_FLAGS;
	struct tw_geometry geo;
	int err;

	if (!tw_kind_matches(kind, setup->flags) || (clock & (clock - 1)) ||
	    setup->max_timers > TICKWHEEL_MAX_TIMERS || !tw_all_zero(setup->reserved))
		return -EINVAL;

	setup->tick_ns = setup->tick_ns ?: max(least_tick, TICKWHEEL_DEFAULT_TICK_NS);
	setup->max_timers = setup->max_timers ?: min_t(u64, most_timers, TICKWHEEL_DEFAULT_TIMERS);
	setup->slots = setup->slots ?: TICKWHEEL_DEFAULT_SLOTS;
	setup->levels = setup->levels ?: TICKWHEEL_DEFAULT_LEVELS;

	err = tw_geometry_init(&geo, setup->tick_ns, setup->slots, setup->levels);
	if (err)
		return err;
	return setup->tick_ns < least_tick || setup->max_timers > most_timers ? -EPERM : 0;
}

/*
 * Set a wheel up, at time 0. @wheel is the start of a zeroed struct of its @kind, and @setup
 * has passed tw_setup_resolve().
 */
int tw_wheel_init(struct tw_wheel *wheel, const struct tw_kind *kind,
		  const struct tickwheel_setup *setup, const struct tw_label *label,
		  const struct tw_seed *seed)
{
	int err;

	wheel->kind = kind;
	wheel->flags = setup->flags;
	wheel->max_timers = setup->max_timers;
	wheel->scan_by = TW_NO_TICK;
	wheel->label = label;

	err = tw_geometry_init(&wheel->geo, setup->tick_ns, setup->slots, setup->levels) ?:
	      tw_buckets_init(&wheel->buckets, &wheel->geo, label);
	if (err)
		return err;
	err = kind->init(wheel, seed);
	if (err)
		tw_buckets_destroy(&wheel->buckets);
	return err;
}

void tw_wheel_destroy(struct tw_wheel *wheel)
{
	wheel->kind->destroy(wheel);
	tw_buckets_destroy(&wheel->buckets);
}

/* Move the manual clock, which is the wheel's own time. The caller does the resulting work. */
int tw_wheel_advance(struct tw_wheel *wheel, const struct tickwheel_advance *advance)
{
	u64 now = tw_saturate(advance->ns) + (advance->flags ? 0 : wheel->now);

	if ((advance->flags & ~TICKWHEEL_ABSOLUTE) || advance->reserved)
		return -EINVAL;
	if (!(wheel->flags & TICKWHEEL_CLOCK_MANUAL))
		return -EOPNOTSUPP;
	if (now < wheel->now)
		return -EINVAL;
	if (now >= TICKWHEEL_NEVER)
		return -EOVERFLOW;

	wheel->excused_until = now;
	tw_wheel_set_time(wheel, now);
	if (wheel->kind->advanced)
		wheel->kind->advanced(wheel);
	return 0;
}

/* Complete the status of a pending @timer. */
void tw_wheel_locate(const struct tw_wheel *wheel, struct tickwheel_timer *timer)
{
	u64 due = tw_tick_due(&wheel->geo, timer->deadline_ns);

	/* A timer is due from its tick on, whether or not the cursor has got there. */
	if (due <= wheel->tick)
		timer->status.state = TICKWHEEL_STATE_DUE;
	else if (due != TW_NO_TICK)
		tw_geometry_place(&wheel->geo, wheel->tick, due, &timer->status);
}

int tw_wheel_check_list(const struct tw_wheel *wheel, const struct tickwheel_list *list)
{
	if (!wheel->kind->list)
		return -EOPNOTSUPP;
	return tw_list_valid(list) ? 0 : -EINVAL;
}
