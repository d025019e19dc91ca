// SPDX-License-Identifier: GPL-2.0
/*
 * Opens wheel files. One that is open for both reading and writing has the device's
 * operations. Any other is limited: it has operations of its own, which can neither read a
 * record nor map a page.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "file/inspect.h"
#include "file/ops.h"
#include "fs.h"

/* A sync of any file or of the directory covers the whole mount. */
int tw_fs_fsync(struct file *filp, loff_t start, loff_t end, int datasync)
{
	return tw_journal_sync(tw_fs_journal(file_inode(filp)), 0);
}

/* A limited file keeps a seq_file as its private data, so its tw_file is built for each call. */
static struct tw_file tw_limited_file(struct file *filp)
{
	return (struct tw_file) {
		.engine = file_inode(filp)->i_private,
		.rights = (filp->f_mode & FMODE_READ ? TW_MAY_READ : 0) |
			  (filp->f_mode & FMODE_WRITE ? TW_MAY_WRITE : 0),
	};
}

static int tw_limited_show(struct seq_file *m, void *unused)
{
	tw_inspect_status(m, m->private);
	return 0;
}

static __poll_t tw_limited_poll(struct file *filp, poll_table *table)
{
	struct tw_file file = tw_limited_file(filp);

	return tw_wait_poll(&file, filp, table);
}

static long tw_limited_ioctl(struct file *filp, unsigned int number, unsigned long address)
{
	struct tw_file file = tw_limited_file(filp);

	return tw_file_command(&file, number, address);
}

static void tw_limited_fdinfo(struct seq_file *m, struct file *filp)
{
	tw_inspect_fdinfo(m, file_inode(filp)->i_private);
}

static int tw_limited_release(struct inode *inode, struct file *filp)
{
	tw_engine_drop(inode->i_private);
	return single_release(inode, filp);
}

static const struct file_operations tw_limited_fops = {
	.owner		= THIS_MODULE,
	.release	= tw_limited_release,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.fsync		= tw_fs_fsync,
	.poll		= tw_limited_poll,
	.unlocked_ioctl	= tw_limited_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.show_fdinfo	= tw_limited_fdinfo,
};

static int tw_wheel_open(struct inode *inode, struct file *filp)
{
	struct tw_file limited = tw_limited_file(filp), *file;
	int err;

	if (limited.rights == TW_MAY_ALL) {
		file = kmemdup(&limited, sizeof(*file), GFP_KERNEL_ACCOUNT);
		if (!file)
			return -ENOMEM;
		tw_file_open(file, inode, filp);
	} else {
		err = single_open(filp, tw_limited_show, limited.engine);
		if (err)
			return err;
		/* Both tables belong to this module, so the file's reference to it stays valid. */
		filp->f_op = &tw_limited_fops;
	}
	tw_engine_hold(limited.engine);
	return 0;
}

static int tw_wheel_release(struct inode *inode, struct file *filp)
{
	struct tw_file *file = filp->private_data;

	tw_file_release(file);
	tw_engine_drop(file->engine);
	kfree(file);
	return 0;
}

const struct file_operations tw_wheel_fops = {
	.open		= tw_wheel_open,
	.release	= tw_wheel_release,
	.fsync		= tw_fs_fsync,
	TW_FILE_OPERATIONS
};
