// SPDX-License-Identifier: GPL-2.0
/* Creates an engine, gives it its wheel, notes the removal of its file, and destroys it. */
#include <linux/poll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "engine.h"

static atomic64_t tw_last_serial;

/*
 * Returns an engine with no wheel yet, or NULL. @mapping must be this wheel's alone, so that
 * a trim unmaps no other wheel's pages.
 */
struct tw_engine *tw_engine_create(struct address_space *mapping)
{
	struct tw_engine *engine = kzalloc(sizeof(*engine), GFP_KERNEL_ACCOUNT);

	if (!engine)
		return NULL;
	engine->mapping = mapping;
	engine->label.serial = atomic64_inc_return(&tw_last_serial);
	engine->armed = TW_NO_TICK;
	init_waitqueue_head(&engine->wait);
	init_waitqueue_head(&engine->observers);
	mutex_init(&engine->alloc_mutex);
	spin_lock_init(&engine->lock);
	return engine;
}

/* Create the engine of a wheel file, whose memory counts against its mount's @quota. */
struct tw_engine *tw_engine_create_file(struct address_space *mapping, struct tw_quota *quota)
{
	struct tw_engine *engine = tw_engine_create(mapping);

	if (engine) {
		engine->is_file = true;
		engine->quota = quota;
	}
	return engine;
}

/* Give the engine its wheel. It has none yet, and @setup has passed tw_setup_resolve(). */
int tw_engine_configure(struct tw_engine *engine, const struct tw_kind_ops *kind,
			const struct tickwheel_setup *setup)
	__must_hold(&engine->alloc_mutex)
{
	struct tw_wheel *wheel = kzalloc(kind->size, TW_GFP);
	struct tw_seed seed;
	int err;

	if (!wheel)
		return -ENOMEM;
	get_random_bytes(&seed, sizeof(seed));
	err = tw_wheel_init(wheel, kind->core, setup, &engine->label, &seed);
	if (err)
		goto free;
	engine->reserved = ksize(wheel) + tw_buckets_bytes(&wheel->buckets) +
			   (kind->most_bytes ? kind->most_bytes(wheel) : 0);
	err = tw_quota_take(engine->quota, engine->reserved) ? 0 : -ENOSPC;
	if (err)
		goto destroy;
	wheel->quota = engine->quota;
	if (kind->limit_postpones && (setup->flags & TICKWHEEL_CLOCK_REALTIME))
		err = tw_watch_start(&engine->watch, kind->limit_postpones);
	if (err)
		goto give;

	tw_engine_init_timers(engine, setup->flags);
	engine->wheel = wheel;
	if (kind->set_up)
		kind->set_up(engine);
	/* Pairs with the acquire in tw_engine_kind(). */
	smp_store_release(&engine->kind, kind);
	return 0;

give:
	tw_quota_give(engine->quota, engine->reserved);
destroy:
	tw_wheel_destroy(wheel);
free:
	kfree(wheel);
	return err;
}

/* Note that the wheel's file was removed or replaced, and wake all waiters if the kind says so. */
void tw_engine_unlink(struct tw_engine *engine)
{
	const __poll_t events = EPOLLIN | EPOLLRDNORM | EPOLLHUP;

	spin_lock_bh(&engine->lock);
	WRITE_ONCE(engine->nameless, true);
	spin_unlock_bh(&engine->lock);
	if (!tw_engine_kind(engine) || !tw_engine_removed(engine))
		return;
	__wake_up(&engine->wait, TASK_INTERRUPTIBLE, 0, poll_to_key(events));
	__wake_up(&engine->observers, TASK_INTERRUPTIBLE, 0, poll_to_key(events));
	engine->kind->unlinked(engine);
}

/* No file or mapping may refer to the engine any longer. */
void tw_engine_destroy(struct tw_engine *engine)
{
	if (engine->kind) {
		tw_engine_stop_timers(engine);
		tw_watch_stop(&engine->watch);
		if (engine->kind->destroy)
			engine->kind->destroy(engine->wheel);
		tw_wheel_destroy(engine->wheel);
		kfree(engine->wheel);
		tw_quota_give(engine->quota, engine->reserved);
	}
	mutex_destroy(&engine->alloc_mutex);
	kfree(engine);
}
