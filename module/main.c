// SPDX-License-Identifier: GPL-2.0
/* The device: its registration, and the way from a file operation to its handler. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "file.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int tw_open(struct inode *inode, struct file *file)
{
	file->private_data = tw_engine_create();
	if (!file->private_data)
		return -ENOMEM;
	file->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, file);
}

static int tw_release(struct inode *inode, struct file *file)
{
	tw_engine_destroy(file->private_data);
	return 0;
}

static long tw_advance_ioctl(struct tw_engine *engine, const struct tickwheel_advance __user *arg)
{
	struct tickwheel_advance advance;

	if (copy_from_user(&advance, arg, sizeof(advance)))
		return -EFAULT;
	if ((advance.flags & ~TICKWHEEL_ABSOLUTE) || advance.reserved)
		return -EINVAL;
	return tw_engine_advance(engine, advance.ns, advance.flags & TICKWHEEL_ABSOLUTE);
}

static long tw_ioctl(struct file *file, unsigned int cmd, unsigned long address)
{
	struct tw_engine *engine = file->private_data;
	bool configured = tw_engine_configured(engine);
	void __user *arg = (void __user *)address;

	switch (cmd) {
	case TICKWHEEL_IOC_SETUP:
		return configured ? -EBUSY : tw_setup_ioctl(engine, arg);
	case TICKWHEEL_IOC_INFO:
		return configured ? tw_inspect_info_ioctl(engine, arg) : -EBADFD;
	case TICKWHEEL_IOC_OP:
		return configured ? tw_ops_single_ioctl(engine, arg) : -EBADFD;
	case TICKWHEEL_IOC_BATCH:
		return configured ? tw_ops_batch_ioctl(engine, arg) : -EBADFD;
	case TICKWHEEL_IOC_LIST:
		return configured ? tw_inspect_list_ioctl(engine, arg) : -EBADFD;
	case TICKWHEEL_IOC_ADVANCE:
		return configured ? tw_advance_ioctl(engine, arg) : -EBADFD;
	default:
		return -ENOTTY;
	}
}

static const struct file_operations tw_fops = {
	.owner		= THIS_MODULE,
	.open		= tw_open,
	.release	= tw_release,
	.read_iter	= tw_read_iter,
	.poll		= tw_read_poll,
	.unlocked_ioctl	= tw_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.mmap		= tw_map_mmap,
	.show_fdinfo	= tw_inspect_fdinfo,
};

static struct miscdevice tw_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "tickwheel",
	.fops	= &tw_fops,
	.mode	= 0600,
};

static int __init tw_init(void)
{
	int err = tw_engine_global_init();

	if (err)
		return err;
	err = misc_register(&tw_device);
	if (err)
		tw_engine_global_exit();
	return err;
}

static void __exit tw_exit(void)
{
	misc_deregister(&tw_device);
	tw_engine_global_exit();
}

module_init(tw_init);
module_exit(tw_exit);

MODULE_DESCRIPTION("Hashed and hierarchical timing wheels behind a character device");
MODULE_LICENSE("GPL");
MODULE_VERSION(TICKWHEEL_VERSION);
