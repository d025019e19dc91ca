// SPDX-License-Identifier: GPL-2.0
/* Compiles if ->create() has no excl parameter, as in Linux 7.3. */
#include <linux/fs.h>

static_assert(__same_type(((const struct inode_operations *)0)->create,
			  int (*)(struct mnt_idmap *, struct inode *, struct dentry *, umode_t)));
