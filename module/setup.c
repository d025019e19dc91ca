// SPDX-License-Identifier: GPL-2.0
/* Set-up: defaults, validation and the administrator's limits. */
#include <linux/moduleparam.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "file.h"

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

long tw_setup_ioctl(struct tw_engine *engine, const struct tickwheel_setup __user *arg)
{
	u64 least_tick, most_timers;
	struct tickwheel_setup setup;
	struct tw_geometry geo;
	int err;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	if (!tw_clock_name(setup.flags) || setup.max_timers > TICKWHEEL_MAX_TIMERS ||
	    memchr_inv(setup.reserved, 0, sizeof(setup.reserved)))
		return -EINVAL;

	kernel_param_lock(THIS_MODULE);
	least_tick = min_tick_ns;
	most_timers = max_timers;
	kernel_param_unlock(THIS_MODULE);

	err = tw_geometry_init(&geo, setup.tick_ns ?: max(least_tick, TICKWHEEL_DEFAULT_TICK_NS),
			       setup.slots ?: TICKWHEEL_DEFAULT_SLOTS,
			       setup.levels ?: TICKWHEEL_DEFAULT_LEVELS);
	if (err)
		return err;
	if (!setup.max_timers)
		setup.max_timers = min_t(u64, most_timers, TICKWHEEL_DEFAULT_TIMERS);
	if (geo.tick_ns < least_tick || setup.max_timers > most_timers)
		return -EPERM;

	return tw_engine_configure(engine, &geo, setup.max_timers, setup.flags);
}
