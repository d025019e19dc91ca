// SPDX-License-Identifier: GPL-2.0
/*
 * Offers unclaimed keys again when a process stops using a shared wheel. The process may
 * have read tickets that it never claimed, or have died between storing a deadline and
 * marking its line. A rescan repairs both.
 */
#include <linux/fdtable.h>

#include "keys.h"

/* The next thread that waits for the wheel does the rescan, so that closing stays quick. */
static void tw_keys_request_rescan(struct tw_engine *engine)
{
	spin_lock_bh(&engine->lock);
	tw_keys_rescan(engine->wheel);
	tw_engine_defer_work(engine);
	spin_unlock_bh(&engine->lock);
}

static int tw_file_is(const void *wanted, struct file *filp, unsigned int fd)
{
	return filp == wanted;
}

/* Rescan when a process exits, or when a process that has read closes its last descriptor. */
void tw_keys_flush(struct tw_file *file, struct file *filp)
{
	if ((current->flags & PF_EXITING) ||
	    (tw_file_caller_has_read(file) && !iterate_fd(current->files, 0, tw_file_is, filp)))
		tw_keys_request_rescan(file->engine);
}

/* A mapping, io_uring or a blocked read may have used the file since the last flush. */
void tw_keys_release(struct tw_file *file)
{
	if (file->readers || (current->flags & PF_EXITING))
		tw_keys_request_rescan(file->engine);
}
