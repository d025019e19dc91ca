// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * Fuzzes an id wheel with seeded random ioctls, reads and mappings, which have awkward values
 * and addresses. Each call must give a documented result, and the wheel must hold exactly the
 * timers that those results imply.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "rival.h"

#define CAP		400
#define STEPS		400	/* on each wheel */
#define MAX_ITEMS	80	/* in a batch, a read or a listing */

static uint64_t rng, live[CAP], last_dead, cap, refusals;
static size_t live_count, page;
static struct wheel_map map;
static char *arena_end;	/* writable memory ends here, and a read-only page follows */
static int fd;

static bool one_in(uint64_t chances)
{
	return !random_below(&rng, chances);
}

static uint64_t awkward(void)
{
	switch (random_below(&rng, 6)) {
	case 0:
		return random_below(&rng, 3) - 1;
	case 1:
		return (1ULL << random_below(&rng, 64)) + random_below(&rng, 3) - 1;
	case 2:
		return random_next(&rng) >> random_below(&rng, 64);
	default:
		return random_below(&rng, 20 * MSEC);
	}
}

static uint64_t mostly(uint64_t value)
{
	return one_in(12) ? awkward() : value;
}

/* Returns room for @size bytes at any alignment. Only the first *@good can be written. */
static void *place(size_t size, size_t *good)
{
	size_t before_end = one_in(6) ? random_below(&rng, size + 1) :
					size + random_below(&rng, 64);

	*good = before_end < size ? before_end : size;
	return arena_end - before_end;
}

static size_t find(uint64_t id)
{
	size_t i = 0;

	while (i < live_count && live[i] != id)
		i++;
	return i;
}

static bool is_live(uint64_t id)
{
	return find(id) < live_count;
}

static void forget(uint64_t id)
{
	size_t i = find(id);

	assert_int_not_equal(i, live_count);
	live[i] = live[--live_count];
	last_dead = id;
}

static struct tickwheel_op random_op(void)
{
	uint64_t id = live_count && !one_in(8) ? live[random_below(&rng, live_count)] : last_dead;
	struct tickwheel_op op;

	/* Outputs start as garbage, which the kernel must ignore. */
	memset(&op, random_next(&rng), sizeof(op));
	op.opcode = mostly(random_below(&rng, TICKWHEEL_OP_QUERY + 1) ?: TICKWHEEL_OP_ADD);
	op.flags = mostly(one_in(3) ? random_below(&rng, 4) : 0);
	op.id = mostly(one_in(10) ? id ^ 1ULL << random_below(&rng, 64) : id);
	op.deadline_ns = awkward();
	op.interval_ns = one_in(4) ? awkward() : 0;
	op.reserved = mostly(0);
	return op;
}

static int predict(const struct tickwheel_op *op)
{
	static const uint32_t takes[TICKWHEEL_OP_QUERY + 1] = {
		[TICKWHEEL_OP_ADD] = TICKWHEEL_ABSOLUTE | TICKWHEEL_KEEP,
		[TICKWHEEL_OP_RESET] = TICKWHEEL_ABSOLUTE,
	};

	if (!op->opcode || op->opcode >= ARRAY_SIZE(takes) || op->flags & ~takes[op->opcode] ||
	    op->reserved)
		return -EINVAL;
	if (op->opcode == TICKWHEEL_OP_ADD)
		return live_count < cap ? 0 : -ENOSPC;
	return is_live(op->id) ? 0 : -ENOENT;
}

static void follow(const struct tickwheel_op *op)
{
	assert_int_equal(op->result, predict(op));
	if (op->result) {
		refusals++;
	} else if (op->opcode == TICKWHEEL_OP_CANCEL) {
		forget(op->id);
	} else if (op->opcode == TICKWHEEL_OP_ADD) {
		assert_true(op->id && op->id != last_dead && !is_live(op->id));
		live[live_count++] = op->id;
	}
}

static void fuzz_ops(void)
{
	size_t count = one_in(2) ? 1 : 1 + random_below(&rng, MAX_ITEMS), good, whole;
	static struct tickwheel_op ops[MAX_ITEMS];
	void *array = place(count * sizeof(*ops), &good);

	for (size_t i = 0; i < count; i++)
		ops[i] = random_op();
	memcpy(array, ops, good);
	whole = good / sizeof(*ops);
	/* An operation needs room only for its outputs, and only a query writes the status. */
	if (good % sizeof(*ops) >= offsetof(struct tickwheel_op, status))
		whole += ops[whole].opcode != TICKWHEEL_OP_QUERY;
	if (count == 1)
		assert_int_equal(wheel_op(fd, array), whole ? predict(ops) : -EFAULT);
	else
		assert_int_equal(wheel_batch(fd, array, count), (long)whole ?: -EFAULT);

	memcpy(ops, array, good);
	for (size_t i = 0; i < whole; i++)
		follow(&ops[i]);
}

static void fuzz_read(void)
{
	struct tickwheel_event events[MAX_ITEMS];
	size_t size = random_below(&rng, sizeof(events) >> random_below(&rng, 6)), good;
	void *buffer = place(size, &good);
	bool readable = wheel_readable(fd, 0);
	long bytes = sys_result(read(fd, buffer, size));

	if (size < sizeof(*events)) {
		assert_int_equal(bytes, -EINVAL);
	} else if (bytes == -EAGAIN) {
		assert_false(readable);
	} else if (good < sizeof(*events)) {
		assert_int_equal(bytes, -EFAULT);
	} else {
		assert_in_range(bytes, sizeof(*events), good);
		assert_int_equal(bytes % sizeof(*events), 0);
		memcpy(events, buffer, bytes);
		for (size_t i = 0; i < bytes / sizeof(*events); i++) {
			assert_true(is_live(events[i].id) && events[i].count);
			if (events[i].flags & TICKWHEEL_EVENT_LAST)
				forget(events[i].id);
		}
	}
}

static void fuzz_list(void)
{
	struct tickwheel_timer timers[MAX_ITEMS];
	size_t room = 1 + random_below(&rng, MAX_ITEMS), good;
	void *array = place(room * sizeof(*timers), &good);
	uint64_t start = one_in(2) ? awkward() : 0, cursor = start;
	int count = wheel_list(fd, &cursor, array, room);

	if (count == -EFAULT) {
		assert_true(good < room * sizeof(*timers) && cursor == start);
		return;
	}
	assert_at_most(count * sizeof(*timers), good);
	if (!start)
		assert_int_equal(count, live_count < room ? live_count : room);
	memcpy(timers, array, count * sizeof(*timers));
	while (count--)
		assert_true(is_live(timers[count].id));
}

static void fuzz_advance(void)
{
	struct tickwheel_info before = wheel_info(fd);
	uint64_t ns = one_in(10) ? awkward() : random_below(&rng, 10 * MSEC);
	uint32_t flags = mostly(one_in(8) ? TICKWHEEL_ABSOLUTE : 0);
	uint64_t base = flags ? 0 : before.now_ns;
	int expected = 0;

	if (flags & ~TICKWHEEL_ABSOLUTE)
		expected = -EINVAL;
	else if (before.flags != TICKWHEEL_CLOCK_MANUAL)
		expected = -EOPNOTSUPP;
	else if (ns >= TICKWHEEL_NEVER - base)
		expected = -EOVERFLOW;
	else if (base + ns < before.now_ns)
		expected = -EINVAL;
	assert_int_equal(wheel_try_advance(fd, ns, flags), expected);
	if (before.flags == TICKWHEEL_CLOCK_MANUAL)
		assert_int_equal(wheel_info(fd).now_ns, expected ? before.now_ns : base + ns);
}

/* Sends our ioctl commands, and near misses of them, with arguments that no command can use. */
static void fuzz_command(void)
{
	static const unsigned int known[] = {
		TICKWHEEL_IOC_SETUP, TICKWHEEL_IOC_INFO, TICKWHEEL_IOC_OP,
		TICKWHEEL_IOC_BATCH, TICKWHEEL_IOC_LIST, TICKWHEEL_IOC_ADVANCE,
	};
	void *const unusable[] = { NULL, MAP_FAILED, arena_end + page, arena_end + 2 * page - 1 };
	unsigned int command = known[random_below(&rng, ARRAY_SIZE(known))];
	void *arg = unusable[random_below(&rng, ARRAY_SIZE(unusable))];
	unsigned int twist = random_next(&rng) & ~(_IOC_TYPEMASK << _IOC_TYPESHIFT);

	assert_errno(ioctl(fd, command, arg), command == TICKWHEEL_IOC_SETUP ? EBUSY : EFAULT);
	assert_errno(ioctl(fd, command ^ (twist | 1 << _IOC_SIZESHIFT), arg), ENOTTY);
}

/* Fuzzes the structs that point to an array. The address is 0, so no call finds an array. */
static void fuzz_wrapper(void)
{
	struct tickwheel_batch batch = {
		.count = awkward(),
		.flags = mostly(0),
		.reserved = { mostly(0), mostly(0) },
	};
	struct tickwheel_list list = {
		.count = awkward(),
		.flags = mostly(0),
		.cursor = UINT64_MAX,
		.reserved = mostly(0),
	};
	bool bad = batch.count > INT32_MAX || batch.flags || batch.reserved[0] || batch.reserved[1];

	assert_errno(ioctl(fd, TICKWHEEL_IOC_BATCH, &batch),
		     bad ? EINVAL : batch.count ? EFAULT : 0);
	bad = !list.count || list.count > INT32_MAX || list.flags || list.reserved;
	assert_errno(ioctl(fd, TICKWHEEL_IOC_LIST, &list), bad ? EINVAL : 0);
}

static void fuzz_mmap(void)
{
	uint64_t size = 1 + random_below(&rng, 3 * page);
	uint64_t offset = (one_in(4) ? (uint32_t)awkward() : random_below(&rng, 2)) * page;
	int prot = one_in(4) ? random_below(&rng, 4) : PROT_READ | PROT_WRITE;
	int share = one_in(4) ? MAP_PRIVATE : MAP_SHARED;
	char *view = mmap(NULL, size, prot, share | (one_in(2) ? MAP_POPULATE : 0), fd, offset);

	if (share == MAP_PRIVATE || !(prot & PROT_WRITE) || offset + size > map.size) {
		assert_errno(view == MAP_FAILED ? -1 : 0, EINVAL);
		return;
	}
	assert_ptr_not_equal(view, MAP_FAILED);
	if (!offset)
		view[random_below(&rng, size < page ? size : page)] = random_next(&rng);
	assert_ok(munmap(view, size));
}

static void fuzz_cell(void)
{
	uint64_t id = live_count ? live[random_below(&rng, live_count)] : last_dead;
	struct tickwheel_cell *cell = &map.cells[TICKWHEEL_ID_CELL(id)];

	cell->word = awkward() + (one_in(4) ? 0 : TICKWHEEL_ID_SALT(id));
	cell->tag = mostly(cell->tag);
}

static void open_random_wheel(void)
{
	int err;

	fd = wheel_open_bare();
	do {
		struct tickwheel_setup setup = {
			.tick_ns = mostly(10 * USEC + random_below(&rng, MSEC)),
			.max_timers = 1 + random_below(&rng, CAP),
			.slots = mostly(random_below(&rng, 40)),
			.levels = mostly(random_below(&rng, TICKWHEEL_MAX_LEVELS + 2)),
			.flags = mostly(one_in(2) ? TICKWHEEL_CLOCK_MANUAL : random_below(&rng, 4)),
		};

		/* This fuzzer is for id wheels. keys/garbage covers keyed ones. */
		setup.flags &= ~TICKWHEEL_KEYED;
		setup.reserved[random_below(&rng, ARRAY_SIZE(setup.reserved))] = mostly(0);
		assert_int_equal(wheel_try(fd, random_op()), -EBADFD);
		err = wheel_setup(fd, setup);
		assert_true(!err || err == -EINVAL);
		cap = setup.max_timers;
	} while (err);
	map = wheel_map(fd);
	last_dead = 0;
}

/* Checks that every timer is still there and can still fire, whatever was done to it. */
static void close_wheel(void)
{
	for (size_t i = 0; i < live_count; i++)
		assert_int_equal(wheel_reset(fd, live[i], 0), 0);
	while (live_count)
		forget(wheel_take(fd).id);
	assert_silent(fd);
	wheel_unmap(map);
	assert_ok(close(fd));
}

TEST(random_calls_get_documented_results_and_lose_no_timer)
{
	static void (*const calls[])(void) = {
		fuzz_ops, fuzz_ops, fuzz_ops, fuzz_read, fuzz_read, fuzz_list, fuzz_advance,
		fuzz_command, fuzz_wrapper, fuzz_mmap, fuzz_cell,
	};
	uint64_t steps = 0;

	rng = random_seed();
	page = getpagesize();
	arena_end = (char *)guarded_alloc(4 * page) + 2 * page;
	assert_ok(mprotect(arena_end, page, PROT_READ));
	assert_ok(mprotect(arena_end + page, page, PROT_NONE));

	for_rounds(round, 4, 2 * SEC) {
		open_random_wheel();
		for (int i = 0; i < STEPS; i++, steps++) {
			calls[random_below(&rng, ARRAY_SIZE(calls))]();
			assert_int_equal(wheel_info(fd).live, live_count);
		}
		close_wheel();
	}
	note("%" PRIu64 " steps, %" PRIu64 " operations refused", steps, refusals);
}

TEST_MAIN()
