/* SPDX-License-Identifier: GPL-2.0 */
/* Keyed wheels in the kernel, as the files of this folder see each other. */
#ifndef TW_KERNEL_KEYS_H
#define TW_KERNEL_KEYS_H

#include "core/keys/keys.h"
#include "file/file.h"

/* close.c */
void tw_keys_flush(struct tw_file *file, struct file *filp);
void tw_keys_release(struct tw_file *file);

#endif /* TW_KERNEL_KEYS_H */
