// SPDX-License-Identifier: GPL-2.0
/* Compiles from Linux 6.3, where inode operations start with a mnt_idmap. */
#include <linux/fs.h>

static_assert(__same_type(simple_setattr,
			  int (struct mnt_idmap *, struct dentry *, struct iattr *)));
