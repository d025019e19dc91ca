/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that wait for a wheel, or wake those that do. */
#ifndef TW_FILE_WAIT_H
#define TW_FILE_WAIT_H

#include <linux/poll.h>

#include "file.h"

/* Try a call once, without waiting. Returns 0 if there was nothing to take. */
typedef long tw_attempt_fn(struct tw_file *file, void *context);
long tw_wait(struct tw_file *file, struct tickwheel_wait *wait, tw_attempt_fn *attempt,
	     void *context);
long tw_wait_ioctl(struct tw_file *file, struct tickwheel_wait *wait,
		   struct tickwheel_wait __user *user, tw_attempt_fn *attempt, void *context);
void tw_wait_wake_next(struct tw_engine *engine);
long tw_wait_wake_ioctl(struct tw_file *file, void __user *arg);
__poll_t tw_wait_poll(struct tw_file *file, struct file *filp, poll_table *table);

#endif /* TW_FILE_WAIT_H */
