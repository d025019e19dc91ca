/* SPDX-License-Identifier: GPL-2.0 */
/* What an open wheel does. */
#ifndef TW_FILE_H
#define TW_FILE_H

#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/seq_file.h>
#include <linux/shm.h>

#include "engine/engine.h"

/* The private data of an open file. */
struct tw_file {
	struct tw_engine *engine;
	unsigned int rights;	/* TW_MAY_* */
	unsigned long readers;	/* a bit for each process that has read; they may share one */
	bool exclusive;		/* it has been polled with EPOLLEXCLUSIVE */
};

static inline struct tw_engine *tw_file_engine(const struct file *file)
{
	return ((struct tw_file *)file->private_data)->engine;
}

static inline void tw_file_note_reader(struct tw_file *file)
{
	unsigned int bit = current->tgid % BITS_PER_LONG;

	if (unlikely(!test_bit(bit, &file->readers)))
		set_bit(bit, &file->readers);
}

/* What the device shares with a wheel file that is open for reading and writing. */
#define TW_FILE_OPERATIONS			\
	.owner		= THIS_MODULE,		\
	.flush		= tw_file_flush,	\
	.read_iter	= tw_read_iter,		\
	.poll		= tw_file_poll,		\
	.unlocked_ioctl	= tw_file_ioctl,	\
	.compat_ioctl	= compat_ptr_ioctl,	\
	.mmap		= tw_map_mmap,		\
	.show_fdinfo	= tw_file_fdinfo,

/* file.c */
void tw_file_open(struct tw_file *file, struct inode *inode, struct file *filp);
int tw_file_flush(struct file *filp, fl_owner_t owner);
void tw_file_release(struct tw_file *file);
long tw_file_command(struct tw_file *file, unsigned int number, unsigned long address);
long tw_file_ioctl(struct file *filp, unsigned int number, unsigned long address);
__poll_t tw_file_poll(struct file *filp, poll_table *table);
void tw_file_fdinfo(struct seq_file *m, struct file *filp);

/* setup.c */
long tw_setup_name_ioctl(struct tw_file *file, void __user *arg);
long tw_setup_ioctl(struct tw_file *file, void __user *arg);

/* inspect.c */
long tw_inspect_info_ioctl(struct tw_file *file, void __user *arg);
long tw_inspect_list_ioctl(struct tw_file *file, void __user *arg);
void tw_inspect_print(struct seq_file *m, const char *key, u64 value);
void tw_inspect_status(struct seq_file *m, struct tw_engine *engine);
void tw_inspect_all(struct seq_file *m, struct tw_engine *engine);

/* read.c */
ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to);
long tw_read_ioctl(struct tw_file *file, void __user *arg);

/* wait.c */
typedef long tw_attempt_fn(struct tw_file *file, void *context);
long tw_wait(struct tw_file *file, struct tickwheel_wait *wait, tw_attempt_fn *attempt,
	     void *context);
long tw_wait_ioctl(struct tw_file *file, struct tickwheel_wait *wait,
		   struct tickwheel_wait __user *user, tw_attempt_fn *attempt, void *context);
void tw_wait_pass_on(struct tw_engine *engine);
long tw_wait_wake_ioctl(struct tw_file *file, void __user *arg);
__poll_t tw_wait_poll(struct tw_file *file, struct file *filp, poll_table *table);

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
