// SPDX-License-Identifier: MIT
/* Sorts the queue of due timeouts, in steps. See queue.h. */
#include "queue.h"

/* An arrival that is out of order moves back up to this far, or else starts the next carry. */
#define SHORT_RANGE 8

/* Make every list empty. The caller has set @queue->slots. */
void twl_queue_init(struct twl_queue *queue)
{
	for (int32_t head = -1; head >= -QUEUE_LISTS; head--) {
		queue->slots[head].timeout = &queue->heads[-1 - head];
		twl_node_link(queue->slots, head, head);
	}
}

/* A key with its deadline, so that a loop looks that up once. */
struct entry {
	int32_t key;
	int64_t deadline;
};

static inline struct entry entry_of(const struct twl_queue *queue, int32_t key)
{
	return (struct entry) { key, twl_queue_deadline(queue, key) };
}

static inline bool before(const struct twl_slot *slots, struct entry a, struct entry b)
{
	if (a.deadline != b.deadline)
		return a.deadline < b.deadline;
	return slots[a.key].timeout->order < slots[b.key].timeout->order;
}

static inline bool is_empty(const struct twl_slot *slots, int32_t list)
{
	return twl_node_next(slots, list) == list;
}

/* Move the nodes from @first to @last, which are neighbours in that order, to behind @node. */
static inline void move(struct twl_slot *slots, int32_t first, int32_t last, int32_t node)
{
	twl_node_link(slots, twl_node_prev(slots, first), twl_node_next(slots, last));
	twl_node_link(slots, last, twl_node_next(slots, node));
	twl_node_link(slots, node, first);
}

/* @from is not empty. */
static void append(struct twl_slot *slots, int32_t from, int32_t to)
{
	move(slots, twl_node_next(slots, from), twl_node_prev(slots, from),
	     twl_node_prev(slots, to));
}

/* Move @late, which comes before the node ahead of it, to its place if that is near. */
static inline bool move_back(const struct twl_queue *queue, struct entry late, int32_t node)
{
	struct twl_slot *slots = queue->slots;

	for (int i = 0; i < SHORT_RANGE; i++) {
		node = twl_node_prev(slots, node);
		if (node < 0 || before(slots, entry_of(queue, node), late)) {
			move(slots, late.key, late.key, node);
			return true;
		}
	}
	return false;
}

/*
 * Move the first arrivals that are nearly in order to the carry. Returns the steps that are
 * left.
 */
static uint64_t fill_carry(struct twl_queue *queue, uint64_t steps)
{
	struct twl_slot *slots = queue->slots;
	struct entry last = entry_of(queue, twl_node_next(slots, QUEUE_ARRIVALS));
	int32_t key;

	while (--steps && (key = twl_node_next(slots, last.key)) >= 0) {
		struct entry next = entry_of(queue, key);

		if (before(slots, last, next))
			last = next;
		else if (!move_back(queue, next, last.key))
			break;
	}
	move(slots, twl_node_next(slots, QUEUE_ARRIVALS), last.key, QUEUE_CARRY);
	return steps;
}

/*
 * Merge the carry into @run, and return the steps that are left. This starts from the run's
 * end and touches only the part where the two overlap. That is short, because tickets come
 * in order of their ticks.
 */
static uint64_t merge(struct twl_queue *queue, int32_t run, uint64_t steps)
{
	struct twl_slot *slots = queue->slots;
	struct entry first = entry_of(queue, twl_node_next(slots, QUEUE_CARRY));
	int32_t node = queue->cursor;

	for (; steps && node != run && before(slots, first, entry_of(queue, node)); steps--)
		node = twl_node_prev(slots, node);

	for (; steps; steps--) {
		int32_t next = twl_node_next(slots, node);

		if (next == run) {
			append(slots, QUEUE_CARRY, run);
			break;
		}
		if (before(slots, entry_of(queue, next), first)) {
			node = next;
			continue;
		}
		move(slots, first.key, first.key, node);
		node = first.key;
		if (is_empty(slots, QUEUE_CARRY))
			break;
		first = entry_of(queue, twl_node_next(slots, QUEUE_CARRY));
	}
	queue->cursor = node;
	return steps;
}

static void carry_to(struct twl_queue *queue, int level)
{
	queue->level = level;
	queue->cursor = twl_node_prev(queue->slots, QUEUE_RUN(level));
}

/* Sort for up to *@steps steps, and deduct them. Returns true if every timeout is in a run. */
bool twl_queue_sort(struct twl_queue *queue, uint64_t *steps)
{
	struct twl_slot *slots = queue->slots;

	while (!twl_queue_is_sorted(queue)) {
		int32_t run = QUEUE_RUN(queue->level);

		if (!*steps)
			return false;
		if (is_empty(slots, QUEUE_CARRY)) {
			*steps = fill_carry(queue, *steps);
			carry_to(queue, 0);
		} else if (is_empty(slots, run)) {
			append(slots, QUEUE_CARRY, run);
			queue->runs |= 1U << queue->level;
		} else {
			*steps = merge(queue, run, *steps);
			/* A short queue stays in one run, which is cheaper to take from. */
			if (!is_empty(slots, QUEUE_CARRY) || queue->level == QUEUE_RUNS - 1 ||
			    (queue->runs == 1 && queue->count <= 8 * SHORT_RANGE))
				continue;
			append(slots, run, QUEUE_CARRY);
			queue->runs &= ~(1U << queue->level);
			carry_to(queue, queue->level + 1);
		}
	}
	return true;
}

int32_t twl_queue_first_of_many(struct twl_queue *queue)
{
	struct entry first = { .key = -1 };

	for (uint32_t runs = queue->runs; runs; runs &= runs - 1) {
		int32_t key = twl_node_next(queue->slots, QUEUE_RUN(__builtin_ctz(runs)));

		if (key < 0)
			queue->runs &= ~(runs & -runs);
		else if (first.key < 0 || before(queue->slots, entry_of(queue, key), first))
			first = entry_of(queue, key);
	}
	return first.key;
}

/* Returns a timeout from any list. The queue must not be empty. */
struct tickwheel_timeout *twl_queue_any(const struct twl_queue *queue)
{
	int32_t head = -1;

	while (is_empty(queue->slots, head))
		head--;
	return queue->slots[twl_node_next(queue->slots, head)].timeout;
}
