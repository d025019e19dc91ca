// SPDX-License-Identifier: GPL-2.0
/*
 * Keys, one call an operation: "tickwheel-keyed" on the module, "tickwheel-local"
 * without it. With "-driven" the loop sleeps until the wheel's next time.
 */
#include "wheel.h"

static void keys_open(void)
{
	wheel_start(TICKWHEEL_KEYED | loop.impl->wheel_flags);
}

/* Set and clear fail only for a key out of range, and the wheel has all of the workload's. */
static void keys_set(const struct burst *burst)
{
	const struct burst b = *burst;
	struct tickwheel *tw = wheel;
	u64 now = loop.now;

	if (b.delays)
		for (size_t i = 0; i < b.count; i++)
			tickwheel_key_set(tw, b.keys[i], now + b.delays[i]);
	else
		for (size_t i = 0; i < b.count; i++)
			tickwheel_key_set(tw, b.keys[i], now + b.delay);
}

static void keys_prefetch(const struct burst *burst)
{
	if (opt.prefetch)
		tickwheel_key_prefetch(wheel, burst->keys, burst->count);
}

static void keys_reset(const struct burst *burst)
{
	keys_prefetch(burst);
	keys_set(burst);
}

static void keys_cancel(const struct burst *burst)
{
	const struct burst b = *burst;
	struct tickwheel *tw = wheel;

	keys_prefetch(burst);
	for (size_t i = 0; i < b.count; i++)
		tickwheel_key_clear(tw, b.keys[i]);
}

static struct tickwheel_ticket tickets[WHEEL_READ];

static void keys_claim(int count)
{
	must_succeed(count, "taking tickets");
	for (struct tickwheel_ticket *ticket = tickets; ticket < tickets + count; ticket++)
		if (tickwheel_key_claim(wheel, ticket, TICKWHEEL_NEVER) == 1)
			loop_fired(ticket->key);
}

static void keys_ready(u32 tag)
{
	keys_claim(tickwheel_key_wait(wheel, tickets, WHEEL_READ, 0));
}

static void keys_run_at(u64 now)
{
	keys_claim(tickwheel_key_take_at(wheel, now, tickets, WHEEL_READ));
}

static void keys_wait(void)
{
	if (loop.impl->wheel_flags & TICKWHEEL_DRIVEN)
		poller_drive(tickwheel_key_next(wheel), keys_run_at);
	else
		poller_wait(keys_ready);
}

static void keys_describe(void)
{
	uint64_t deadline, live = 0;

	for (u32 key = 0; key < loop.keys; key++) {
		must_succeed(tickwheel_key_get(wheel, key, &deadline), "tickwheel_key_get");
		live += deadline != TICKWHEEL_NEVER;
	}
	wheel_describe(live);
}

#define KEYS_IMPL(impl_name, flags) {		\
	.name = impl_name,			\
	.wheel_flags = flags,			\
	.open = keys_open,			\
	.add = keys_set,			\
	.reset = keys_reset,			\
	.cancel = keys_cancel,			\
	.wait = keys_wait,			\
	.describe = keys_describe,		\
	.rings = wheel_rings,			\
	.lazy = TICKWHEEL_LINE_KEYS,		\
	.relays = (flags) == LOCAL_DRIVEN,	\
}

const struct impl impl_tickwheel_keyed = KEYS_IMPL("tickwheel-keyed", 0);
const struct impl impl_tickwheel_local = KEYS_IMPL("tickwheel-local", TICKWHEEL_LOCAL);
const struct impl impl_keyed_driven = KEYS_IMPL("tickwheel-keyed-driven", TICKWHEEL_DRIVEN);
const struct impl impl_local_driven = KEYS_IMPL("tickwheel-local-driven", LOCAL_DRIVEN);
