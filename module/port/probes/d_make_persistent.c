// SPDX-License-Identifier: GPL-2.0
/* Compiles if d_make_persistent() has replaced dget() and kill_litter_super(). */
#include <linux/dcache.h>

static void __maybe_unused probe(struct dentry *dentry, struct inode *inode)
{
	d_make_persistent(dentry, inode);
}
