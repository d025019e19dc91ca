/* SPDX-License-Identifier: GPL-2.0 */
/* What an open wheel does. */
#ifndef TW_FILE_H
#define TW_FILE_H

#include <linux/fs.h>

#include "engine/engine.h"

/* What an open file may do. The device's may do all, whatever its mode. */
#define TW_MAY_READ	0x1
#define TW_MAY_WRITE	0x2
#define TW_MAY_ALL	(TW_MAY_READ | TW_MAY_WRITE)

/* An ioctl on a wheel that is set up. A list of them ends with a zeroed one. */
struct tw_command {
	unsigned int number;
	unsigned int needs;
	long (*handle)(struct tw_file *file, void __user *arg);
};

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
