/* SPDX-License-Identifier: MIT */
/* A keyring hands out a wheel's free keys, and remembers which object owns each key in use. */
#ifndef EXAMPLES_KEYRING_H
#define EXAMPLES_KEYRING_H

#include "common.h"

/* The arrays have room for every key, but take memory only where they are touched. */
struct keyring {
	void **owner;
	uint32_t *spare;	/* This is a stack of the keys that were given back. */
	uint32_t spares;
	uint32_t used;		/* The keys from this one on have never been taken. */
	uint32_t size;
};

static inline void keyring_init(struct keyring *ring, struct tickwheel *tw)
{
	struct tickwheel_info info;

	check(tickwheel_get_info(tw, &info), "info");
	*ring = (struct keyring) {
		.owner = calloc(info.max_timers, sizeof(*ring->owner)),
		.spare = calloc(info.max_timers, sizeof(*ring->spare)),
		.size = info.max_timers,
	};
	check(ring->owner && ring->spare ? 0 : -ENOMEM, "keys");
}

/*
 * Gives @owner a free key, or returns false if all are in use. The key that was freed last is
 * reused first, since its memory is likely to be in the cache.
 */
static inline bool keyring_take(struct keyring *ring, void *owner, uint32_t *key)
{
	if (!ring->spares && ring->used == ring->size)
		return false;
	*key = ring->spares ? ring->spare[--ring->spares] : ring->used++;
	ring->owner[*key] = owner;
	return true;
}

static inline void keyring_give(struct keyring *ring, uint32_t key)
{
	ring->owner[key] = NULL;
	ring->spare[ring->spares++] = key;
}

/*
 * Reads one batch of tickets, and calls @expire for the owner of each key that it can claim.
 * Returns the number of tickets read.
 */
static inline int keyring_expire(struct keyring *ring, struct tickwheel *tw,
				 void (*expire)(void *owner))
{
	struct tickwheel_ticket tickets[256];
	int count = check(tickwheel_key_wait(tw, tickets, 256, 0), "wait");

	for (int i = 0; i < count; i++)
		if (check(tickwheel_key_claim(tw, &tickets[i], TICKWHEEL_NEVER), "claim"))
			expire(ring->owner[tickets[i].key]);
	return count;
}

#endif /* EXAMPLES_KEYRING_H */
