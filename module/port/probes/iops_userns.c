// SPDX-License-Identifier: GPL-2.0
/* Compiles from Linux 5.12 to 6.2, where inode operations start with a user_namespace. */
#include <linux/fs.h>

static_assert(__same_type(simple_setattr,
			  int (struct user_namespace *, struct dentry *, struct iattr *)));
