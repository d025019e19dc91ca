// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "device.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int __init tw_init(void)
{
	return tw_device_init();
}

static void __exit tw_exit(void)
{
	tw_device_exit();
}

module_init(tw_init);
module_exit(tw_exit);

MODULE_DESCRIPTION("Hashed and hierarchical timing wheels behind a character device");
MODULE_LICENSE("GPL");
MODULE_VERSION(TICKWHEEL_VERSION);
