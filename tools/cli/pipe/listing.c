// SPDX-License-Identifier: GPL-2.0
/* Prints the reply to "list" or "dump", a batch of timers at a time. */
#include "pipe/listing.h"
#include "util/output.h"
#include "wheel/events.h"

void listing_start(struct listing *listing, struct timers *timers, bool dump)
{
	listing->stage = LISTING_GATHER;
	listing->is_dump = dump;
	listing->dump = (struct dump){ NULL, timers->json, timers->clock };
	listing->cursor = 0;
	if (dump)
		dump_begin(&listing->dump, tickwheel_now(timers->wheel));
}

static size_t gather(struct listing *listing, struct timers *timers)
{
	struct tickwheel_timer found[TIMERS_BATCH];
	int count = must(tickwheel_list(timers->wheel, &listing->cursor, found, TIMERS_BATCH),
			 "list the timers");

	for (int i = 0; i < count; i++) {
		struct name *name = timers_name(found[i].user_data);

		name->listed = true;
		agenda_push(&listing->agenda,
			    (struct item){ found[i].deadline_ns - name->early_ns, name, { 0 } });
	}
	if (count < TIMERS_BATCH)
		listing->stage = LISTING_PRINT;
	return count;
}

/* Each timer is asked for again, since it may have fired after it was gathered. */
static size_t print_some(struct listing *listing, struct timers *timers, bool mute)
{
	struct tickwheel_op ops[TIMERS_BATCH];
	struct name *names[TIMERS_BATCH];
	size_t count;

	for (count = 0; count < TIMERS_BATCH && listing->agenda.count; count++) {
		names[count] = agenda_pop(&listing->agenda).name;
		tickwheel_prep(&ops[count], TICKWHEEL_OP_QUERY, names[count]->id);
	}
	timers_submit(timers, ops, count);

	for (size_t i = 0; i < count; i++) {
		names[i]->listed = false;
		if (ops[i].result)
			timers_forget(timers, names[i]);
		else if (mute)
			continue;
		else if (listing->is_dump)
			dump_timer(&listing->dump, names[i]->text,
				   ops[i].deadline_ns - names[i]->early_ns, ops[i].interval_ns);
		else
			events_timer(timers->json, names[i]->text, &ops[i], NULL);
	}
	return count;
}

size_t listing_step(struct listing *listing, struct timers *timers, bool mute)
{
	size_t count = 0;

	if (listing->stage == LISTING_GATHER)
		count += gather(listing, timers);
	if (listing->stage == LISTING_GATHER)
		return count;

	count += print_some(listing, timers, mute);
	if (listing->agenda.count)
		return count;
	if (listing->is_dump && !mute)
		dump_end(&listing->dump);
	listing->stage = LISTING_NONE;
	return count;
}
