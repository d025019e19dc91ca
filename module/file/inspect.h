/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that report a wheel's state. */
#ifndef TW_FILE_INSPECT_H
#define TW_FILE_INSPECT_H

#include <linux/seq_file.h>

#include "file.h"

long tw_inspect_info_ioctl(struct tw_file *file, void __user *arg);
long tw_inspect_list_ioctl(struct tw_file *file, void __user *arg);
void tw_inspect_print(struct seq_file *m, const char *key, u64 value);
void tw_inspect_status(struct seq_file *m, struct tw_engine *engine);
void tw_inspect_fdinfo(struct seq_file *m, struct tw_engine *engine);

#endif /* TW_FILE_INSPECT_H */
