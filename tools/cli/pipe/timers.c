// SPDX-License-Identifier: GPL-2.0
/* Reads the events of pipe's timers from the wheel, and prints them in order. */
#include <malloc.h>

#include "pipe/timers.h"
#include "util/output.h"
#include "wheel/events.h"

/* Fewer timers than this hold too little memory to be worth a trim. */
#define BURST	4096

void timers_init(struct timers *timers)
{
	struct tickwheel_info info;

	/* A time namespace that is ahead of its host can name times before the host's time 0. */
	must(tickwheel_get_info(timers->wheel, &info), "read the clock");
	timers->earliest_ns = info.offset_ns > 0 ? info.offset_ns : 0;
}

uint64_t timers_set_deadline(struct timers *timers, struct name *name, int64_t deadline_ns)
{
	timers->never -= name->never;
	name->never = deadline_ns == TICKWHEEL_NEVER;
	timers->never += name->never;
	name->early_ns = deadline_ns < timers->earliest_ns ? timers->earliest_ns - deadline_ns : 0;
	return deadline_ns + name->early_ns;
}

void timers_forget(struct timers *timers, struct name *name)
{
	timers->never -= name->never;
	names_remove(&timers->names, name);
}

void timers_submit(struct timers *timers, struct tickwheel_op *ops, size_t count)
{
	for (size_t done = 0; done < count;)
		done += must(tickwheel_submit(timers->wheel, ops + done, count - done),
			     "reach the wheel");
}

static void collect_event(struct timers *timers, const struct tickwheel_event *event)
{
	struct name *name = timers_name(event->user_data);

	/* A timer that was armed at earliest_ns is out of phase, so only its first event counts. */
	if (name->early_ns && (int64_t)event->deadline_ns != timers->earliest_ns)
		return;
	agenda_push(&timers->due, (struct item){
		.deadline_ns = event->deadline_ns - name->early_ns,
		.name = name,
		.periods = event->flags & TICKWHEEL_EVENT_LAST ? 0 : event->count,
	});
}

void timers_collect(struct timers *timers)
{
	struct tickwheel_event events[TIMERS_BATCH];
	size_t total = 0;
	int count;

	/* Short periods could keep the wheel readable for ever. */
	do {
		count = must(tickwheel_wait(timers->wheel, events, TIMERS_BATCH, 0), "read events");
		for (int i = 0; i < count; i++)
			collect_event(timers, &events[i]);
		total += count;
	} while (count && total < timers->names.count);
}

/*
 * A periodic timer whose first deadline is before earliest_ns was armed at that time instead.
 * This moves it to its true phase, and returns how many periods have really passed.
 */
static uint64_t put_in_phase(struct timers *timers, const struct item *entry, uint64_t now)
{
	struct tickwheel_timer timer;
	uint64_t periods, next;

	must(tickwheel_query(timers->wheel, entry->name->id, &timer), "reach the wheel");
	periods = (now - entry->deadline_ns) / timer.interval_ns + 1;
	next = entry->deadline_ns + periods * timer.interval_ns;
	next = timers_set_deadline(timers, entry->name,
				   next < TICKWHEEL_NEVER ? next : TICKWHEEL_NEVER);
	must(tickwheel_reset(timers->wheel, timer.id, next, timer.interval_ns, TICKWHEEL_ABSOLUTE),
	     "reach the wheel");
	return periods;
}

size_t timers_fire(struct timers *timers)
{
	uint64_t now = tickwheel_now(timers->wheel);
	size_t count;

	for (count = 0; count < TIMERS_BATCH && timers->due.count; count++) {
		struct item entry = agenda_pop(&timers->due);
		struct name *name = entry.name;

		if (entry.periods && name->early_ns)
			entry.periods = put_in_phase(timers, &entry, now);
		events_fired(timers->json, name->text, entry.deadline_ns, entry.periods ?: 1, now);
		unsent_add(&timers->unsent, name->text, entry.deadline_ns);
		if (!entry.periods && !name->listed)
			timers_forget(timers, name);
	}
	return count;
}

/* We trim when a quarter of the timers are left, so the total cost is linear in the adds. */
void timers_trim(struct timers *timers)
{
	size_t count = timers->names.count;

	if (count >= BURST && count / 4 >= timers->trim_at)
		timers->trim_at = count / 4 + 1;
	if (count >= timers->trim_at)
		return;

	timers->trim_at = count ? count / 4 + 1 : 0;
	/* On a kernel that cannot trim, the wheel keeps the memory of its peak. */
	tickwheel_trim(timers->wheel);
	names_shrink(&timers->names);
	budget_reset(&timers->budget);
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
