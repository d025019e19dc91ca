// SPDX-License-Identifier: GPL-2.0
/* Creates, renames and removes wheel files. libfs keeps the directory in the dentry cache. */
#include "engine/engine.h"
#include "fs.h"
#include "port/compat.h"

struct inode *tw_dir_new_inode(struct super_block *sb)
{
	struct inode *inode = new_inode(sb);

	if (inode) {
		inode->i_ino = get_next_ino();
		tw_inode_init_times(inode);
	}
	return inode;
}

/* The VFS calls this once a wheel has no name left and is not open. */
void tw_dir_evict(struct inode *inode)
{
	struct tw_fs *fs = inode->i_sb->s_fs_info;

	truncate_inode_pages_final(&inode->i_data);
	clear_inode(inode);
	if (inode->i_private) {
		tw_engine_destroy(inode->i_private);
		tw_quota_give(&fs->files, 1);
	}
}

static int tw_wheel_setattr(TW_IDMAP_PARAM struct dentry *dentry, struct iattr *attr)
{
	struct inode *inode = d_inode(dentry);
	struct tw_journal *journal = tw_fs_journal(inode);
	int err = attr->ia_valid & ATTR_SIZE ? -EPERM : simple_setattr(TW_IDMAP_ARG dentry, attr);

	if (err)
		return err;
	mutex_lock(&journal->mutex);
	tw_journal_set_file(inode->i_private, inode, NULL);
	mutex_unlock(&journal->mutex);
	return 0;
}

static const struct inode_operations tw_wheel_iops = {
	.setattr	= tw_wheel_setattr,
};

/*
 * Give the wheel @dentry's name, which cannot change since the directory is locked. The caller
 * holds the journal's mutex.
 */
static void tw_dir_name(struct inode *inode, const struct dentry *dentry)
{
	tw_engine_rename(inode->i_private, dentry->d_name.name);
	tw_journal_set_file(inode->i_private, inode, dentry->d_name.name);
}

static int tw_dir_create(TW_IDMAP_PARAM struct inode *dir, struct dentry *dentry,
			 umode_t mode TW_EXCL_PARAM)
{
	struct tw_fs *fs = dir->i_sb->s_fs_info;
	struct inode *inode;
	int err;

	/* A writer has turned the journal on since our lookup. The VFS tries again, and waits. */
	if (tw_journal_hides_files(&fs->journal))
		return -ESTALE;
	if (!tw_quota_take(&fs->files, 1))
		return -ENOSPC;
	inode = tw_dir_new_inode(dir->i_sb);
	if (inode)
		inode->i_private = tw_engine_create_file(inode->i_mapping, &fs->bytes);
	if (!inode || !inode->i_private) {
		iput(inode);
		tw_quota_give(&fs->files, 1);
		return -ENOMEM;
	}

	inode_init_owner(TW_IDMAP_ARG inode, dir, mode | S_IFREG);
	inode->i_op = &tw_wheel_iops;
	inode->i_fop = &tw_wheel_fops;
	mutex_lock(&fs->journal.mutex);
	err = tw_journal_add(&fs->journal, inode->i_private);
	if (!err)
		tw_dir_name(inode, dentry);
	mutex_unlock(&fs->journal.mutex);
	if (err) {
		iput(inode);
		return err;
	}
	tw_d_instantiate_pinned(dentry, inode);
	tw_inode_touch(dir);
	return 0;
}

/*
 * Tell the wheel that it has lost its name. The waiters that this wakes look the path up
 * again at once, before the VFS has unhashed @dentry. So we unhash it first, and their
 * lookup then waits for the directory's lock.
 */
static void tw_dir_disown(struct dentry *dentry)
{
	d_drop(dentry);
	tw_engine_unlink(d_inode(dentry)->i_private);
}

static int tw_dir_unlink(struct inode *dir, struct dentry *dentry)
{
	struct tw_journal *journal = tw_fs_journal(dir);
	int err = simple_unlink(dir, dentry);

	if (err)
		return err;
	mutex_lock(&journal->mutex);
	tw_journal_remove(d_inode(dentry)->i_private);
	mutex_unlock(&journal->mutex);
	tw_dir_disown(dentry);
	return 0;
}

static int tw_dir_rename(TW_IDMAP_PARAM struct inode *old_dir, struct dentry *old,
			 struct inode *new_dir, struct dentry *new, unsigned int flags)
{
	bool replaces = d_really_is_positive(new) && !(flags & RENAME_EXCHANGE);
	struct tw_journal *journal = tw_fs_journal(old_dir);
	int err = simple_rename(TW_IDMAP_ARG old_dir, old, new_dir, new, flags);

	if (err)
		return err;
	/* The VFS moves the dentries only after we return, so they still have their old names. */
	mutex_lock(&journal->mutex);
	tw_dir_name(d_inode(old), new);
	if (flags & RENAME_EXCHANGE)
		tw_dir_name(d_inode(new), old);
	if (replaces)
		tw_journal_remove(d_inode(new)->i_private);
	mutex_unlock(&journal->mutex);
	if (replaces)
		tw_dir_disown(new);
	return 0;
}

/*
 * A lookup waits for the journal's replay here, because the VFS asks for the right to search
 * before it takes any lock of the directory. It asks for the right to write only after that.
 */
static int tw_dir_permission(TW_IDMAP_PARAM struct inode *dir, int mask)
{
	struct tw_journal *journal = tw_fs_journal(dir);
	int err = generic_permission(TW_IDMAP_ARG dir, mask);

	if (err || (mask & (MAY_EXEC | MAY_WRITE)) != MAY_EXEC || !tw_journal_hides_files(journal))
		return err;
	return mask & MAY_NOT_BLOCK ? -ECHILD : tw_journal_await_replay(journal);
}

const struct inode_operations tw_dir_iops = {
	.lookup		= simple_lookup,
	.permission	= tw_dir_permission,
	.create		= tw_dir_create,
	.rename		= tw_dir_rename,
	.unlink		= tw_dir_unlink,
};
