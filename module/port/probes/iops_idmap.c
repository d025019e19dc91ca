// SPDX-License-Identifier: GPL-2.0
/* From 6.3, inode operations start with a mnt_idmap. */
#include <linux/fs.h>

static_assert(__same_type(simple_setattr,
			  int (struct mnt_idmap *, struct dentry *, struct iattr *)));
