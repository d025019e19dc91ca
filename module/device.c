// SPDX-License-Identifier: GPL-2.0
/* Serves /dev/tickwheel. Each open makes a wheel, which lives as long as the open file. */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "device.h"
#include "file/ops.h"

struct tw_device_file {
	struct tw_file file;
	/* Each wheel needs its own address space, since all openers share the inode's. */
	struct address_space mapping;
};

static int tw_device_open(struct inode *inode, struct file *file)
{
	struct tw_device_file *own = kzalloc(sizeof(*own), GFP_KERNEL_ACCOUNT);

	if (!own)
		return -ENOMEM;
	own->file.engine = tw_engine_create(&own->mapping);
	if (!own->file.engine) {
		kfree(own);
		return -ENOMEM;
	}

	address_space_init_once(&own->mapping);
	own->mapping.host = inode;
	own->mapping.a_ops = &empty_aops;
	file->f_mapping = &own->mapping;
	tw_file_open(&own->file, inode, file);
	return 0;
}

static int tw_device_release(struct inode *inode, struct file *file)
{
	struct tw_device_file *own = container_of(file->private_data, struct tw_device_file, file);

	tw_file_release(&own->file);
	tw_engine_destroy(own->file.engine);
	kfree(own);
	return 0;
}

static const struct file_operations tw_device_fops = {
	.open		= tw_device_open,
	.release	= tw_device_release,
	TW_FILE_OPERATIONS
};

static struct miscdevice tw_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "tickwheel",
	.fops	= &tw_device_fops,
	.mode	= 0600,
};

int __init tw_device_init(void)
{
	return misc_register(&tw_device);
}

void tw_device_exit(void)
{
	misc_deregister(&tw_device);
}
