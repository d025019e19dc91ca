/* SPDX-License-Identifier: GPL-2.0 */
/* Id wheels in the kernel, as the files of this folder see each other. */
#ifndef TW_KERNEL_IDS_H
#define TW_KERNEL_IDS_H

#include "core/ids/ids.h"
#include "file/file.h"

int tw_ids_grow(struct tw_engine *engine);

/* ops.c */
long tw_ops_single_ioctl(struct tw_file *file, void __user *arg);
long tw_ops_batch_ioctl(struct tw_file *file, void __user *arg);

#endif /* TW_KERNEL_IDS_H */
