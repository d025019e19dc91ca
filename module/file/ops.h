/* SPDX-License-Identifier: GPL-2.0 */
/* The file operations of an open wheel, which device.c and fs/ put in their tables. */
#ifndef TW_FILE_OPS_H
#define TW_FILE_OPS_H

#include "map.h"
#include "read.h"
#include "wait.h"

/* The device shares these with a wheel file that is open for both reading and writing. */
#define TW_FILE_OPERATIONS			\
	.owner		= THIS_MODULE,		\
	.flush		= tw_file_flush,	\
	.read_iter	= tw_read_iter,		\
	.poll		= tw_file_poll,		\
	.unlocked_ioctl	= tw_file_ioctl,	\
	.compat_ioctl	= compat_ptr_ioctl,	\
	.mmap		= tw_map_mmap,		\
	.show_fdinfo	= tw_file_fdinfo,

void tw_file_open(struct tw_file *file, struct inode *inode, struct file *filp);
int tw_file_flush(struct file *filp, fl_owner_t owner);
void tw_file_release(struct tw_file *file);
long tw_file_command(struct tw_file *file, unsigned int number, unsigned long address);
long tw_file_ioctl(struct file *filp, unsigned int number, unsigned long address);
__poll_t tw_file_poll(struct file *filp, poll_table *table);
void tw_file_fdinfo(struct seq_file *m, struct file *filp);

#endif /* TW_FILE_OPS_H */
