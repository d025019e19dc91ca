/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls that a wheel accepts before it is set up. */
#ifndef TW_FILE_SETUP_H
#define TW_FILE_SETUP_H

#include "file.h"

long tw_setup_name_ioctl(struct tw_file *file, void __user *arg);
long tw_setup_ioctl(struct tw_file *file, void __user *arg);

#endif /* TW_FILE_SETUP_H */
