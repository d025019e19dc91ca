// SPDX-License-Identifier: GPL-2.0
/* In 7.3, ->create() has no excl. */
#include <linux/fs.h>

static_assert(__same_type(((const struct inode_operations *)0)->create,
			  int (*)(struct mnt_idmap *, struct inode *, struct dentry *, umode_t)));
