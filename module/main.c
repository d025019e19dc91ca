// SPDX-License-Identifier: GPL-2.0
/* Loads and unloads the module, by registering the file system and the device. */
#include <linux/module.h>

#include "device.h"
#include "fs/fs.h"

#define CREATE_TRACE_POINTS
#include "port/trace.h"

static int __init tw_init(void)
{
	int err = tw_fs_init();

	if (err)
		return err;
	err = tw_device_init();
	if (err)
		tw_fs_exit();
	return err;
}

static void __exit tw_exit(void)
{
	tw_device_exit();
	tw_fs_exit();
}

module_init(tw_init);
module_exit(tw_exit);

MODULE_DESCRIPTION("Hashed and hierarchical timing wheels behind a device and a file system");
MODULE_LICENSE("GPL");
MODULE_VERSION(TICKWHEEL_VERSION);
