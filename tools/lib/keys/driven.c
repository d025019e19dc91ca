// SPDX-License-Identifier: MIT
/* The calls on keys for an event loop that has its own sleep and its own clock. */
#include "keys.h"

/* A call makes up to LEAST_TAKES takes, plus one for every TICKETS_A_TAKE that it has room for. */
#define LEAST_TAKES	8
#define TICKETS_A_TAKE	32

/* Make one take. @now_ns is in host time; only a local wheel uses it, as the module has a clock. */
int twl_keys_take(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_take *take)
{
	if (tw->local)
		return twl_keys_local_take(tw, now_ns, take);
	return twl_call(tw, TICKWHEEL_IOC_TAKE, take);
}

static bool any_marked(const struct tickwheel *tw)
{
	size_t last = (twl_keys_count(tw) - 1) / TICKWHEEL_LINE_KEYS;
	int top = TICKWHEEL_MARK_LEVELS - 1;

	for (size_t line = 0; line <= last; line += 1UL << (top * TICKWHEEL_MARK_SHIFT))
		if (twl_mark_load(tw, line, top))
			return true;
	return false;
}

/* After an error this returns 0, so that the caller takes at once and gets the error from that. */
uint64_t tickwheel_key_next(struct tickwheel *tw)
{
	struct tickwheel_take scan = { .flags = TICKWHEEL_TAKE_LOOK };
	int64_t offset_ns;
	uint64_t quiet_ns;

	if (twl_keys_check(tw) || twl_clock_offset(tw, &offset_ns))
		return 0;
	/*
	 * On the manual clock a set of a future deadline does not kick, so quiet_ns may be stale.
	 */
	if (tw->clock == TICKWHEEL_CLOCK_MANUAL && any_marked(tw) && twl_keys_kick(tw, 0))
		return 0;
	/* A local kick does not scan, so we must. */
	if (tw->local && !twl_keys_quiet(tw) && twl_keys_local_take(tw, TICKWHEEL_NEVER, &scan))
		return 0;
	quiet_ns = twl_keys_quiet(tw);
	return quiet_ns ? tw_time_shift(quiet_ns, offset_ns) : 0;
}

int tickwheel_key_take_at(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_ticket *tickets,
			  size_t count)
{
	struct tickwheel_take take = { .flags = TICKWHEEL_TAKE_LOOK };
	int done = 0, room = count < TWL_MAX_RECORDS ? count : TWL_MAX_RECORDS;
	int64_t offset_ns = 0;
	int ret = twl_keys_check(tw) ?: twl_clock_offset(tw, &offset_ns);

	if (ret || !room)
		return ret ?: -EINVAL;
	if (twl_is_forked_copy(tw))
		return -ECHILD;
	now_ns = tw_time_shift(now_ns, -offset_ns);
	if (now_ns < twl_keys_quiet(tw))
		return 0;

	for (int takes = LEAST_TAKES + room / TICKETS_A_TAKE; takes && done < room; takes--) {
		take.tickets = (uintptr_t)(tickets + done);
		take.count = room - done;
		ret = twl_keys_take(tw, now_ns, &take);
		if (ret < 0)
			break;
		done += ret;
		if (take.done_ns == TICKWHEEL_NEVER)
			break;
		take.flags = 0;
	}
	for (int i = 0; offset_ns && i < done; i++)
		tickets[i].deadline_ns = tw_time_shift(tickets[i].deadline_ns, offset_ns);
	return done ?: ret;
}
