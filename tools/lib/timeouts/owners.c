// SPDX-License-Identifier: MIT
/* Creates and frees a loop of timeouts, and gives out its keys. See owners.h. */
#include <stdlib.h>
#include <sys/mman.h>

#include "timeouts.h"

/*
 * The slots are one private mapping. Those of the queue's list heads, which have negative
 * indices, end its first page, and those of the keys follow.
 */
static size_t mapping_size(const struct twl_owners *owners, size_t room)
{
	return getpagesize() + (room << owners->shift) * sizeof(struct twl_slot);
}

static void *mapping_start(const struct tickwheel_timeouts *loop)
{
	return (char *)loop->queue.slots - getpagesize();
}

static int owners_init(struct tickwheel_timeouts *loop)
{
	struct twl_owners *owners = &loop->owners;
	char *start = mmap(NULL, mapping_size(owners, 0), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return -ENOMEM;
	/* With this many keys in a block, its slots fill whole pages. */
	owners->shift = __builtin_ctz(getpagesize() / __alignof__(struct twl_slot));
	owners->top = NO_BLOCK;
	for (int i = 0; i < SPARE_BLOCKS; i++)
		owners->spares[i] = NO_BLOCK;
	loop->queue.slots = (void *)(start + getpagesize());
	twl_queue_init(&loop->queue);
	return 0;
}

int tickwheel_timeouts_new(struct tickwheel *tw, struct tickwheel_timeouts **out)
{
	struct tickwheel_timeouts *loop;
	int err;

	*out = NULL;
	if (twl_keys_check(tw) || tw->is_file)
		return -EOPNOTSUPP;
	if (twl_is_forked_copy(tw))
		return -ECHILD;
	loop = calloc(1, sizeof(*loop));
	if (!loop)
		return -ENOMEM;
	loop->tw = tw;
	loop->queue.words = twl_keys_of(tw)->words;
	twl_batch_clear(&loop->batch);
	loop->alone = tw->local || tw->driven;

	err = twl_clock_offset(tw, &loop->offset_ns) ?: owners_init(loop) ?:
	      twl_timeouts_reserve(loop);
	if (err) {
		tickwheel_timeouts_free(loop);
		return err;
	}
	tickwheel_timeouts_refresh(loop);
	*out = loop;
	return 0;
}

/* Returns the first key from *@cursor on that has a timeout, or -1. *@cursor moves past it. */
static int32_t next_held(const struct tickwheel_timeouts *loop, uint32_t *cursor)
{
	const struct twl_owners *owners = &loop->owners;

	for (uint32_t number; (number = *cursor >> owners->shift) < owners->count;) {
		if (*cursor >= owners->blocks[number].fresh)
			*cursor = (number + 1) << owners->shift;
		else if (loop->queue.slots[(*cursor)++].timeout)
			return *cursor - 1;
	}
	return -1;
}

void tickwheel_timeouts_free(struct tickwheel_timeouts *loop)
{
	uint32_t cursor = 0;

	if (!loop)
		return;
	/* Load first, because a store would allocate the page of a key that was never set. */
	for (int32_t key; loop->active && (key = next_held(loop, &cursor)) >= 0;)
		if (__atomic_load_n(twl_timeouts_word(loop, key), __ATOMIC_RELAXED))
			tickwheel_key_clear(loop->tw, key);
	twl_timeouts_unreserve(loop);
	if (loop->queue.slots)
		munmap(mapping_start(loop), mapping_size(&loop->owners, loop->owners.room));
	free(loop->owners.blocks);
	free(loop);
}

struct tickwheel_timeout *tickwheel_timeouts_walk(const struct tickwheel_timeouts *loop,
						  uint32_t *cursor)
{
	for (int32_t key; loop->active && (key = next_held(loop, cursor)) >= 0;)
		if (tickwheel_timeout_is_active(loop->queue.slots[key].timeout))
			return loop->queue.slots[key].timeout;
	return NULL;
}

/* Double the room for blocks. mremap() moves the slots by their page tables, and copies none. */
static int grow(struct tickwheel_timeouts *loop)
{
	struct twl_owners *owners = &loop->owners;
	uint32_t room = 2 * owners->room ?: 1;
	struct twl_block *blocks = reallocarray(owners->blocks, room, sizeof(*blocks));
	char *start;

	if (!blocks)
		return -ENOMEM;
	owners->blocks = blocks;
	if (room > SIZE_MAX / mapping_size(owners, 1))
		return -ENOMEM;
	start = mremap(mapping_start(loop), mapping_size(owners, owners->room),
		       mapping_size(owners, room), MREMAP_MAYMOVE);
	if (start == MAP_FAILED)
		return -ENOMEM;
	loop->queue.slots = (void *)(start + getpagesize());
	owners->room = room;
	return 0;
}

/* Returns how many keys block @number has. The wheel's keys may end within it. */
static uint32_t block_keys(const struct tickwheel_timeouts *loop, uint32_t number)
{
	uint32_t keys = 1U << loop->owners.shift;
	uint32_t rest = twl_keys_count(loop->tw) - number * keys;

	return rest < keys ? rest : keys;
}

static noinline int add_block(struct tickwheel_timeouts *loop)
{
	struct twl_owners *owners = &loop->owners;
	uint32_t number = owners->count;

	if (owners->end == twl_keys_count(loop->tw))
		return -ENOSPC;
	if (number == owners->room && grow(loop))
		return -ENOMEM;
	owners->blocks[number] = (struct twl_block) {
		.left = block_keys(loop, number),
		.free = -1,
		.fresh = owners->end,
		.below = NO_BLOCK,
	};
	owners->end += block_keys(loop, number);
	owners->top = owners->count++;
	return 0;
}

int tickwheel_timeout_init(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			   tickwheel_timeout_fn callback)
{
	struct twl_owners *owners = &loop->owners;
	int key = likely(owners->top != NO_BLOCK) ? 0 : add_block(loop);
	struct twl_block *block;

	if (key < 0) {
		*timeout = (struct tickwheel_timeout) { .callback = callback, .key = key };
		return key;
	}
	block = &owners->blocks[owners->top];
	key = block->free;
	if (key >= 0)
		block->free = loop->queue.slots[key].next;
	else
		key = block->fresh++;
	if (!--block->left)
		owners->top = block->below;

	loop->queue.slots[key].timeout = timeout;
	*timeout = (struct tickwheel_timeout) {
		.callback = callback, .key = key, .place = PLACE_IDLE,
	};
	return 0;
}

/* Give back an empty block's memory. If that is refused, as for locked memory, nothing breaks. */
static void trim_block(struct tickwheel_timeouts *loop, uint32_t number)
{
	struct twl_owners *owners = &loop->owners;
	struct tickwheel_key_range range = {
		.first = number << owners->shift,
		.count = block_keys(loop, number),
	};

	owners->blocks[number].free = -1;
	owners->blocks[number].fresh = range.first;
	madvise(&loop->queue.slots[range.first], sizeof(struct twl_slot) << owners->shift,
		MADV_DONTNEED);
	twl_call(loop->tw, TICKWHEEL_IOC_TRIM_KEYS, &range);
}

/*
 * Keep a block that has fallen empty as a spare. The oldest spare is trimmed, if it is still
 * empty.
 */
static noinline void keep_spare(struct tickwheel_timeouts *loop, uint32_t number)
{
	struct twl_owners *owners = &loop->owners;
	int32_t oldest = owners->spares[owners->oldest_spare];

	owners->blocks[number].spare = true;
	owners->spares[owners->oldest_spare] = number;
	owners->oldest_spare = (owners->oldest_spare + 1) % SPARE_BLOCKS;
	if (oldest == NO_BLOCK)
		return;
	owners->blocks[oldest].spare = false;
	if (owners->blocks[oldest].left == block_keys(loop, oldest))
		trim_block(loop, oldest);
}

void tickwheel_timeout_release(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	struct twl_owners *owners = &loop->owners;
	uint32_t key = timeout->key, number = key >> owners->shift;
	struct twl_block *block;

	if (key >= owners->end || loop->queue.slots[key].timeout != timeout)
		return;
	tickwheel_timeout_stop(loop, timeout);
	timeout->place = PLACE_DEAD;

	block = &owners->blocks[number];
	loop->queue.slots[key] = (struct twl_slot) { .next = block->free };
	block->free = key;
	if (!block->left++) {
		block->below = owners->top;
		owners->top = number;
	}
	if (!block->spare && block->left == block_keys(loop, number))
		keep_spare(loop, number);
}
