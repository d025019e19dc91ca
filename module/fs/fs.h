/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file system of wheels, as the files of this folder see each other. A mount is one flat
 * directory, in which each inode owns an engine.
 */
#ifndef TW_FS_H
#define TW_FS_H

#include <linux/fs.h>

#include "journal/journal.h"
#include "port/quota.h"

/* Each mount has one of these. */
struct tw_fs {
	struct tw_quota bytes;
	struct tw_quota files;
	struct tw_journal journal;
	struct rcu_head rcu;
};

static inline struct tw_journal *tw_fs_journal(const struct inode *inode)
{
	return &((struct tw_fs *)inode->i_sb->s_fs_info)->journal;
}

/* super.c */
int tw_fs_init(void);
void tw_fs_exit(void);

/* dir.c */
extern const struct inode_operations tw_dir_iops;
struct inode *tw_dir_new_inode(struct super_block *sb);
void tw_dir_evict(struct inode *inode);

/* file.c */
extern const struct file_operations tw_wheel_fops;
int tw_fs_fsync(struct file *filp, loff_t start, loff_t end, int datasync);

/* root.c */
extern const struct file_operations tw_root_fops;

#endif /* TW_FS_H */
