// SPDX-License-Identifier: GPL-2.0
/* Compiles if the kernel has accessors for all of an inode's times. */
#include <linux/fs.h>

static void __maybe_unused probe(struct inode *inode)
{
	inode_set_mtime_to_ts(inode, simple_inode_init_ts(inode));
}
