// SPDX-License-Identifier: GPL-2.0
/* The device: its registration, and the way from a file operation to its handler. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "core/keys/keys.h"
#include "file.h"
#include "steps.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int tw_open(struct inode *inode, struct file *file)
{
	file->private_data = tw_engine_create();
	if (!file->private_data)
		return -ENOMEM;
	tw_map_open(inode, file);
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
	int err;

	if (copy_from_user(&advance, arg, sizeof(advance)))
		return -EFAULT;

	tw_engine_lock(engine);
	err = tw_wheel_advance(&engine->wheel, &advance);
	if (!err)
		return tw_engine_finish(engine);
	tw_engine_unlock(engine);
	return err;
}

/* A setter helps, but a long backlog is for the reader. */
static long tw_ring_ioctl(struct tw_engine *engine)
{
	tw_engine_lock(engine);
	tw_keys_ring(&engine->wheel);
	tw_engine_help(engine);
	return 0;
}

static long tw_rescan_ioctl(struct tw_engine *engine)
{
	tw_engine_lock(engine);
	tw_keys_rescan(&engine->wheel);
	return tw_engine_finish(engine);
}

/* The kinds of wheel that a command is for. */
#define TW_FOR_IDS	0x1
#define TW_FOR_KEYS	0x2
#define TW_FOR_BOTH	(TW_FOR_IDS | TW_FOR_KEYS)

static inline long tw_ioctl_check(const struct tw_engine *engine, unsigned int kinds,
				  unsigned long must_be_zero)
{
	if (!tw_engine_configured(engine))
		return -EBADFD;
	if (!(kinds & (tw_wheel_keyed(&engine->wheel) ? TW_FOR_KEYS : TW_FOR_IDS)))
		return -EOPNOTSUPP;
	return must_be_zero ? -EINVAL : 0;
}

static long tw_ioctl(struct file *file, unsigned int cmd, unsigned long address)
{
	struct tw_engine *engine = file->private_data;
	void __user *arg = (void __user *)address;

	switch (cmd) {
	case TICKWHEEL_IOC_NAME:
		return tw_setup_name_ioctl(engine, arg);
	case TICKWHEEL_IOC_SETUP:
		return tw_engine_configured(engine) ? -EBUSY : tw_setup_ioctl(engine, arg);
	case TICKWHEEL_IOC_INFO:
		return tw_ioctl_check(engine, TW_FOR_BOTH, 0) ?: tw_inspect_info_ioctl(engine, arg);
	case TICKWHEEL_IOC_OP:
		return tw_ioctl_check(engine, TW_FOR_IDS, 0) ?: tw_ops_single_ioctl(engine, arg);
	case TICKWHEEL_IOC_BATCH:
		return tw_ioctl_check(engine, TW_FOR_IDS, 0) ?: tw_ops_batch_ioctl(engine, arg);
	case TICKWHEEL_IOC_LIST:
		return tw_ioctl_check(engine, TW_FOR_BOTH, 0) ?: tw_inspect_list_ioctl(engine, arg);
	case TICKWHEEL_IOC_ADVANCE:
		return tw_ioctl_check(engine, TW_FOR_BOTH, 0) ?: tw_advance_ioctl(engine, arg);
	case TICKWHEEL_IOC_RING:
		return tw_ioctl_check(engine, TW_FOR_KEYS, address) ?: tw_ring_ioctl(engine);
	case TICKWHEEL_IOC_RESCAN:
		return tw_ioctl_check(engine, TW_FOR_KEYS, address) ?: tw_rescan_ioctl(engine);
	case TICKWHEEL_IOC_TRIM:
		return tw_ioctl_check(engine, TW_FOR_BOTH, address) ?: tw_memory_trim_ioctl(engine);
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
	int err = tw_steps_init();

	if (err)
		return err;
	err = misc_register(&tw_device);
	if (err)
		tw_steps_exit();
	return err;
}

static void __exit tw_exit(void)
{
	misc_deregister(&tw_device);
	tw_steps_exit();
}

module_init(tw_init);
module_exit(tw_exit);

MODULE_DESCRIPTION("Hashed and hierarchical timing wheels behind a character device");
MODULE_LICENSE("GPL");
MODULE_VERSION(TICKWHEEL_VERSION);
