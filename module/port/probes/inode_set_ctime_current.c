// SPDX-License-Identifier: GPL-2.0
/* 6.6 has accessors for the ctime alone. */
#include <linux/fs.h>

static void __maybe_unused probe(struct inode *inode)
{
	inode_set_ctime_current(inode);
}
