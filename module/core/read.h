/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reads records, which are events or tickets, a chunk at a time. For each chunk the kind
 * gathers what is due and offers it, the backend copies it out, and the kind accepts those
 * records that arrived whole.
 *
 * The backend holds its lock for the whole of a chunk, so no record is ever in flight. A bad
 * buffer therefore loses none, and a cancel never has to catch up with one.
 */
#ifndef TW_READ_H
#define TW_READ_H

#include "wheel.h"

struct tw_read {
	size_t room;	/* how many records the whole read may store */
	size_t done;
	s64 offset;	/* the caller's time minus the host's */
	u64 until;	/* the tick in which the read began */
	bool begun;
	bool faulted;	/* the last chunk was not copied in full */
};

/* The backend's part of a read. It is passed by value, so that the functions are inlined. */
struct tw_reader {
	void (*account)(void *context, const struct tw_slice *slice);
	/* Returns how many of the @count records at wheel->records were stored whole. */
	u32 (*copy)(void *context, u32 count);
	void *context;
};

/* Read one chunk, first doing overdue work that it needs. Returns true if more may come. */
static __always_inline bool tw_read_chunk(struct tw_wheel *wheel, struct tw_read *read,
					  struct tw_reader reader)
{
	const struct tw_kind *kind = wheel->kind;
	/* A copy that faults may report too little, so retry only the one record faulted in. */
	u32 room = min_t(size_t, read->room - read->done, read->faulted ? 1 : kind->chunk);
	struct tw_slice slice;
	u32 found, stored;

	/* A read ignores the ticks that pass during it, or it might never end. */
	if (!read->begun || wheel->tick < read->until)
		read->until = wheel->tick;
	slice = kind->gather(wheel, room, !read->begun);
	read->begun = true;
	reader.account(reader.context, &slice);

	found = wheel->due ? kind->offer(wheel, room, read->offset) : 0;
	stored = found ? reader.copy(reader.context, found) : 0;
	if (found)
		kind->accept(wheel, stored, read->offset);
	read->done += stored;
	read->faulted = stored < found;

	/* Once it has records, a read does not wait for visits that may find nothing due. */
	return read->done < read->room &&
	       (wheel->due || (!read->done && tw_wheel_next_tick(wheel, false) <= read->until));
}

/*
 * Count @count delivered records and their lateness, for a kind's accept(). Their deadlines
 * lie @stride words apart. Neighbours that are due in the same tick are counted together.
 */
static __always_inline void tw_read_count(struct tw_wheel *wheel, const u64 *deadline,
					  size_t stride, u32 count, s64 offset)
{
	u64 waiting_since = wheel->readable ? wheel->readable_since : wheel->now;
	const struct tw_geometry *geo = &wheel->geo;
	u32 first, i;

	wheel->stats.events += count;
	/* As a rule no tick has begun since the wheel turned readable, so all are equally late. */
	if (count && waiting_since >= wheel->tick * geo->tick_ns) {
		tw_lateness_record(&wheel->stats.reader, waiting_since, wheel->now, count);
		return;
	}
	for (first = 0; first < count; first = i) {
		u64 host = tw_time_shift(deadline[first * stride], -offset);
		u64 tick = tw_tick_start(geo, tw_tick_at(geo, host + geo->tick_ns - 1));

		i = first + 1;
		while (i < count && tick + offset - deadline[i * stride] < geo->tick_ns)
			i++;
		tw_lateness_record(&wheel->stats.reader, max(tick, waiting_since), wheel->now,
				   i - first);
	}
}

#endif /* TW_READ_H */
