/* SPDX-License-Identifier: MIT */
/*
 * The queue holds the timeouts that are due, and orders them by deadline and then by start.
 * They are in circular lists, whose links each timeout already has, so coming due takes no
 * memory. A merge sort, which may stop after any step, moves them through these lists:
 *
 *   arrivals --> the carry --> run 0 --> run 1 --> ...
 *
 * In this file and queue.c, a run is a sorted list, as in any merge sort. The carry takes
 * the next arrivals that are in order. It goes up the runs as a carry does in binary
 * addition, and is merged with each run that is not empty.
 *
 * A node is a key, or a negative number for the head of a list. A key's deadline stays in
 * its word. The node after it is stored in its slot, and the node before it in its timeout's
 * place.
 */
#ifndef TICKWHEEL_QUEUE_H
#define TICKWHEEL_QUEUE_H

#include "keys/keys.h"

#define QUEUE_RUNS	32
#define QUEUE_LISTS	(QUEUE_RUNS + 2)
#define QUEUE_ARRIVALS	(-1)
#define QUEUE_CARRY	(-2)
#define QUEUE_RUN(n)	(-3 - (n))

/* These are the values of timeout->place. A queued one has PLACE_QUEUED plus the node before it. */
enum {
	PLACE_DEAD,	/* it has no key: zeroed, released, or not set up */
	PLACE_IDLE,	/* it has a key, and is not active */
	PLACE_WHEEL,	/* it is active, and waits in the wheel */
	PLACE_QUEUED = PLACE_WHEEL + 1 + QUEUE_LISTS,
};

/* What the loop keeps for a key. With no @timeout, @next is the next free key. */
struct twl_slot {
	struct tickwheel_timeout *timeout;
	int32_t next;
} __attribute__((__packed__, __aligned__(4)));

/**
 * struct twl_queue - the lists
 * @slots: the slots, by node
 * @words: the wheel's table
 * @count: how many timeouts all the lists have
 * @runs: a bit for each run that may not be empty
 * @level: the run that the carry has reached
 * @cursor: the node of that run at which their merge goes on
 * @heads: a dummy timeout for each list's head, whose place holds its link
 */
struct twl_queue {
	struct twl_slot *slots;
	int64_t *words;
	uint32_t count;
	uint32_t runs;
	int level;
	int32_t cursor;
	struct tickwheel_timeout heads[QUEUE_LISTS];
};

void twl_queue_init(struct twl_queue *queue);
bool twl_queue_sort(struct twl_queue *queue, uint64_t *steps);
int32_t twl_queue_first_of_many(struct twl_queue *queue);
struct tickwheel_timeout *twl_queue_any(const struct twl_queue *queue);

static inline int32_t twl_node_next(const struct twl_slot *slots, int32_t node)
{
	return slots[node].next;
}

static inline int32_t twl_node_prev(const struct twl_slot *slots, int32_t node)
{
	return slots[node].timeout->place - PLACE_QUEUED;
}

static inline void twl_node_link(struct twl_slot *slots, int32_t node, int32_t next)
{
	slots[node].next = next;
	slots[next].timeout->place = PLACE_QUEUED + node;
}

/* Returns a key's deadline in host time. In a time namespace that can be negative. */
static inline int64_t twl_queue_deadline(const struct twl_queue *queue, uint32_t key)
{
	return TICKWHEEL_NEVER - queue->words[twl_key_index(key)];
}

static inline bool twl_queue_is_sorted(const struct twl_queue *queue)
{
	return twl_node_next(queue->slots, QUEUE_ARRIVALS) < 0 &&
	       twl_node_next(queue->slots, QUEUE_CARRY) < 0;
}

/* Returns the earliest key in the runs, or a negative number. Arrivals do not count. */
static inline int32_t twl_queue_first(struct twl_queue *queue)
{
	if (queue->runs <= 1)
		return twl_node_next(queue->slots, QUEUE_RUN(0));
	return twl_queue_first_of_many(queue);
}

static inline void twl_queue_add(struct twl_queue *queue, struct tickwheel_timeout *timeout,
				 uint32_t key)
{
	struct tickwheel_timeout *head = &queue->heads[-1 - QUEUE_ARRIVALS];
	struct twl_slot *slots = queue->slots;
	uint32_t last = head->place;

	timeout->place = last;
	head->place = PLACE_QUEUED + key;
	slots[key].next = QUEUE_ARRIVALS;
	slots[(long)last - PLACE_QUEUED].next = key;
	queue->count++;
}

/* Take @timeout out of its list. The caller gives it its new place. */
static inline void twl_queue_remove(struct twl_queue *queue, struct tickwheel_timeout *timeout)
{
	int32_t key = timeout->key, prev = timeout->place - PLACE_QUEUED;
	struct twl_slot *slots = queue->slots;

	twl_node_link(slots, prev, twl_node_next(slots, key));
	if (unlikely(queue->cursor == key))
		queue->cursor = prev;
	queue->count--;
}

#endif /* TICKWHEEL_QUEUE_H */
