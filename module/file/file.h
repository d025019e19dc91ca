/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one open wheel, and the rights that it has. The other files of this folder
 * each serve one group of calls on it, and ops.c dispatches to them.
 */
#ifndef TW_FILE_H
#define TW_FILE_H

#include <linux/fs.h>

#include "engine/engine.h"

/* These are an open file's rights. An open of the device has them all, whatever its mode. */
#define TW_MAY_READ	0x1
#define TW_MAY_WRITE	0x2
#define TW_MAY_ALL	(TW_MAY_READ | TW_MAY_WRITE)

/* An ioctl for a wheel that is set up. A list of them ends with one that is all zeros. */
struct tw_command {
	unsigned int number;
	unsigned int needs;	/* the TW_MAY_* rights that the file must have */
	long (*handle)(struct tw_file *file, void __user *arg);
};

/* The private data of an open file. */
struct tw_file {
	struct tw_engine *engine;
	unsigned int rights;	/* TW_MAY_* */
	unsigned long readers;	/* a hash of the processes that have read, one bit each */
	bool exclusive;		/* it has been polled with EPOLLEXCLUSIVE */
};

static inline struct tw_engine *tw_file_engine(const struct file *file)
{
	return ((struct tw_file *)file->private_data)->engine;
}

/* This may also be true because another process with the same bit has read. */
static inline bool tw_file_caller_has_read(const struct tw_file *file)
{
	return test_bit(current->tgid % BITS_PER_LONG, &file->readers);
}

static inline void tw_file_note_reader(struct tw_file *file)
{
	unsigned int bit = current->tgid % BITS_PER_LONG;

	if (unlikely(!test_bit(bit, &file->readers)))
		set_bit(bit, &file->readers);
}

#endif /* TW_FILE_H */
