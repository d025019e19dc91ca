// SPDX-License-Identifier: GPL-2.0
/*
 * The mount's directory as an open file. It can be listed and synced, and the journal's writer
 * gives its commands to it.
 */
#include <linux/module.h>
#include <linux/uaccess.h>

#include "fs.h"

static struct tw_journal *tw_root_journal(const struct file *filp)
{
	return tw_fs_journal(file_inode(filp));
}

static long tw_root_attach_ioctl(struct file *filp, void __user *arg)
{
	struct tw_journal *journal = tw_root_journal(filp);
	struct inode *dir = file_inode(filp);
	struct tickwheel_feed_attach result;
	int err;

	if (!uid_eq(current_fsuid(), dir->i_uid) && !capable(CAP_FOWNER))
		return -EPERM;
	inode_lock(dir);
	err = tw_writer_attach(journal, filp, simple_empty(filp->f_path.dentry), &result);
	inode_unlock(dir);
	if (err)
		return err;
	return copy_to_user(arg, &result, sizeof(result)) ? -EFAULT : 0;
}

static long tw_root_ioctl(struct file *filp, unsigned int number, unsigned long address)
{
	struct tw_journal *journal = tw_root_journal(filp);
	void __user *arg = (void __user *)address;

	switch (number) {
	case TICKWHEEL_IOC_JOURNAL_INFO:
		return tw_journal_info_ioctl(journal, arg);
	case TICKWHEEL_IOC_FEED_ATTACH:
		return tw_root_attach_ioctl(filp, arg);
	case TICKWHEEL_IOC_FEED_READ:
		return tw_writer_read_ioctl(journal, filp, arg);
	case TICKWHEEL_IOC_FEED_ACK:
		return tw_writer_ack_ioctl(journal, filp, arg);
	default:
		return -ENOTTY;
	}
}

static __poll_t tw_root_poll(struct file *filp, poll_table *table)
{
	return tw_writer_poll(tw_root_journal(filp), filp, table);
}

/*
 * The writer has to open the directory before the replay, so it is the listing that waits. The
 * VFS calls us with the directory's lock, which the replay needs.
 */
static int tw_root_iterate(struct file *filp, struct dir_context *context)
{
	struct tw_journal *journal = tw_root_journal(filp);
	int err = 0;

	while (!err && tw_journal_hides_files(journal)) {
		inode_unlock_shared(file_inode(filp));
		err = tw_journal_await_replay(journal);
		inode_lock_shared(file_inode(filp));
	}
	return err ?: dcache_readdir(filp, context);
}

static int tw_root_release(struct inode *inode, struct file *filp)
{
	tw_writer_release(tw_root_journal(filp), filp);
	return dcache_dir_close(inode, filp);
}

const struct file_operations tw_root_fops = {
	.owner		= THIS_MODULE,
	.open		= dcache_dir_open,
	.release	= tw_root_release,
	.llseek		= dcache_dir_lseek,
	.read		= generic_read_dir,
	.iterate_shared	= tw_root_iterate,
	.fsync		= tw_fs_fsync,
	.poll		= tw_root_poll,
	.unlocked_ioctl	= tw_root_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};
