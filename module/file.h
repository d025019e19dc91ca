/* SPDX-License-Identifier: GPL-2.0 */
/* What an open wheel does. */
#ifndef TW_FILE_H
#define TW_FILE_H

#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/seq_file.h>
#include <linux/shm.h>

#include "engine.h"

/* The private data of an open file. */
struct tw_file {
	struct tw_engine *engine;
};

static inline struct tw_engine *tw_file_engine(const struct file *file)
{
	return ((struct tw_file *)file->private_data)->engine;
}

/* file.c */
long tw_file_ioctl(struct file *file, unsigned int number, unsigned long address);

/* setup.c */
long tw_setup_name_ioctl(struct tw_file *file, void __user *arg);
long tw_setup_ioctl(struct tw_file *file, void __user *arg);

/* inspect.c */
long tw_inspect_info_ioctl(struct tw_file *file, void __user *arg);
long tw_inspect_list_ioctl(struct tw_file *file, void __user *arg);
void tw_inspect_fdinfo(struct seq_file *m, struct file *file);

/* read.c */
ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to);
__poll_t tw_read_poll(struct file *file, poll_table *wait);

/* map.c */
u64 tw_map_size(const struct tw_engine *engine);
int tw_map_mmap(struct file *file, struct vm_area_struct *vma);
void tw_map_unmap(struct tw_engine *engine, u64 offset) __must_hold(&engine->alloc_mutex);

/* Whether the kernel and a program can both swap a word coherently. */
static inline bool tw_map_possible(void)
{
	return !IS_ENABLED(CONFIG_GENERIC_ATOMIC64) && SHMLBA <= PAGE_SIZE;
}

#endif /* TW_FILE_H */
