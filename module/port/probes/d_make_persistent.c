// SPDX-License-Identifier: GPL-2.0
/* It replaced dget() and kill_litter_super() as the way to keep a dentry. */
#include <linux/dcache.h>

static void __maybe_unused probe(struct dentry *dentry, struct inode *inode)
{
	d_make_persistent(dentry, inode);
}
