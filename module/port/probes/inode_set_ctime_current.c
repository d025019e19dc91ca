// SPDX-License-Identifier: GPL-2.0
/* Compiles from Linux 6.6, which has accessors for the ctime alone. */
#include <linux/fs.h>

static void __maybe_unused probe(struct inode *inode)
{
	inode_set_ctime_current(inode);
}
