// SPDX-License-Identifier: GPL-2.0
/* Names a wheel and sets it up, within the limits that the module's parameters set. */
#include <linux/moduleparam.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "map.h"
#include "setup.h"

static unsigned long long min_tick_ns = TICKWHEEL_MIN_TICK_NS;
static unsigned long long max_timers = 4 * TICKWHEEL_DEFAULT_TIMERS;

static int tw_limit_set(const char *text, const struct kernel_param *kp, u64 least, u64 most)
{
	unsigned long long value;
	int err = kstrtoull(text, 0, &value);

	if (err)
		return err;
	if (value < least || value > most)
		return -EINVAL;
	*(unsigned long long *)kp->arg = value;
	return 0;
}

static int tw_min_tick_set(const char *text, const struct kernel_param *kp)
{
	return tw_limit_set(text, kp, TICKWHEEL_MIN_TICK_NS, TICKWHEEL_MAX_TICK_NS);
}

static int tw_max_timers_set(const char *text, const struct kernel_param *kp)
{
	return tw_limit_set(text, kp, 1, TICKWHEEL_MAX_TIMERS);
}

module_param_call(min_tick_ns, tw_min_tick_set, param_get_ullong, &min_tick_ns, 0644);
MODULE_PARM_DESC(min_tick_ns, "Smallest tick of a new wheel, in nanoseconds (default 10000)");
module_param_call(max_timers, tw_max_timers_set, param_get_ullong, &max_timers, 0644);
MODULE_PARM_DESC(max_timers, "Largest cap on the timers of a new wheel (default 67108864)");

long tw_setup_name_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tickwheel_name name;
	int err;

	if (copy_from_user(&name, arg, sizeof(name)))
		return -EFAULT;
	if (!memchr(name.name, '\0', sizeof(name.name)))
		return -EINVAL;

	err = mutex_lock_killable(&engine->alloc_mutex);
	if (err)
		return err;
	if (engine->kind || engine->is_file)
		err = -EBUSY;
	else
		tw_engine_rename(engine, name.name);
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

static const struct tw_kind_ops *tw_setup_kind(u32 flags)
{
	const struct tw_kind_ops *const *kind = tw_kinds;

	while (*kind && !tw_kind_matches((*kind)->core, flags))
		kind++;
	return *kind;
}

long tw_setup_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	const struct tw_kind_ops *kind;
	u64 least_tick, most_timers;
	struct tickwheel_setup setup;
	int err;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	kind = tw_setup_kind(setup.flags);
	if (!kind || (engine->is_file && (setup.flags & TICKWHEEL_DRIVEN)))
		return -EINVAL;

	kernel_param_lock(THIS_MODULE);
	least_tick = min_tick_ns;
	most_timers = max_timers;
	kernel_param_unlock(THIS_MODULE);
	if (tw_quota_waived(engine->quota)) {
		least_tick = TICKWHEEL_MIN_TICK_NS;
		most_timers = TICKWHEEL_MAX_TIMERS;
	}

	if (engine->is_file && kind->most_bytes && !setup.max_timers)
		setup.max_timers = min_t(u64, most_timers, TICKWHEEL_DEFAULT_FILE_TIMERS);
	err = tw_setup_resolve(&setup, kind->core, least_tick, most_timers);
	if (err)
		return err;
	if (kind->needs_map && !tw_map_possible())
		return -EOPNOTSUPP;

	err = mutex_lock_killable(&engine->alloc_mutex);
	if (err)
		return err;
	err = engine->kind ? -EBUSY : tw_engine_configure(engine, kind, &setup);
	mutex_unlock(&engine->alloc_mutex);
	return err;
}
