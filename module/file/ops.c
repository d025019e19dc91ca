// SPDX-License-Identifier: GPL-2.0
/* Dispatches each operation on an open wheel to its handler, after checking the file's rights. */
#include <linux/uaccess.h>

#include "inspect.h"
#include "ops.h"
#include "port/compat.h"
#include "setup.h"

static long tw_file_advance_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tickwheel_advance advance;
	int err;

	if (copy_from_user(&advance, arg, sizeof(advance)))
		return -EFAULT;

	tw_engine_enter(engine);
	err = tw_wheel_advance(engine->wheel, &advance);
	if (!err)
		return tw_engine_finish_and_leave(engine);
	tw_engine_leave(engine);
	return err;
}

static long tw_file_trim_ioctl(struct tw_file *file, void __user *arg)
{
	return TW_CAN_TRIM ? file->engine->kind->trim(file->engine) : -EOPNOTSUPP;
}

static const struct tw_command tw_shared_commands[] = {
	{ TICKWHEEL_IOC_READ,		TW_MAY_ALL,	tw_read_ioctl },
	{ TICKWHEEL_IOC_INFO,		0,		tw_inspect_info_ioctl },
	{ TICKWHEEL_IOC_LIST,		TW_MAY_READ,	tw_inspect_list_ioctl },
	{ TICKWHEEL_IOC_ADVANCE,	TW_MAY_ALL,	tw_file_advance_ioctl },
	{ TICKWHEEL_IOC_TRIM,		TW_MAY_ALL,	tw_file_trim_ioctl },
	{ TICKWHEEL_IOC_WAKE,		TW_MAY_ALL,	tw_wait_wake_ioctl },
	{}
};

static inline const struct tw_command *tw_command_find(const struct tw_command *command,
						       unsigned int number)
{
	for (; command->number; command++) {
		if (command->number == number)
			return command;
	}
	return NULL;
}

static bool tw_command_exists(unsigned int number)
{
	const struct tw_kind_ops *const *kind;

	for (kind = tw_kinds; *kind; kind++) {
		if (tw_command_find((*kind)->commands, number))
			return true;
	}
	return tw_command_find(tw_shared_commands, number);
}

/*
 * Handle a command that is in neither of the wheel's tables. It names the wheel, or sets it
 * up, or else gets the error that says why it is not there.
 */
static noinline long tw_file_set_up(struct tw_file *file, bool configured, unsigned int number,
				    void __user *arg)
{
	if (number != TICKWHEEL_IOC_NAME && number != TICKWHEEL_IOC_SETUP) {
		if (!tw_command_exists(number))
			return -ENOTTY;
		return configured ? -EOPNOTSUPP : -EBADFD;
	}
	if (!(file->rights & TW_MAY_WRITE))
		return -EBADF;
	if (number == TICKWHEEL_IOC_NAME)
		return tw_setup_name_ioctl(file, arg);
	return configured ? -EBUSY : tw_setup_ioctl(file, arg);
}

__always_inline long tw_file_command(struct tw_file *file, unsigned int number,
				     unsigned long address)
{
	const struct tw_kind_ops *kind = tw_engine_kind(file->engine);
	void __user *arg = (void __user *)address;
	const struct tw_command *command = NULL;

	if (likely(kind))
		command = tw_command_find(kind->commands, number) ?:
			  tw_command_find(tw_shared_commands, number);
	if (unlikely(!command))
		return tw_file_set_up(file, kind, number, arg);
	if (command->needs & ~file->rights)
		return -EBADF;
	return !_IOC_SIZE(number) && address ? -EINVAL : command->handle(file, arg);
}

long tw_file_ioctl(struct file *filp, unsigned int number, unsigned long address)
{
	return tw_file_command(filp->private_data, number, address);
}

__poll_t tw_file_poll(struct file *filp, poll_table *table)
{
	return tw_wait_poll(filp->private_data, filp, table);
}

void tw_file_fdinfo(struct seq_file *m, struct file *filp)
{
	tw_inspect_fdinfo(m, tw_file_engine(filp));
}

/* Finish opening @filp with all rights. The caller has set @file->engine. */
void tw_file_open(struct tw_file *file, struct inode *inode, struct file *filp)
{
	file->rights = TW_MAY_ALL;
	filp->private_data = file;
	filp->f_mode |= FMODE_NOWAIT;
	stream_open(inode, filp);
}

/* A process is closing one of its copies. */
int tw_file_flush(struct file *filp, fl_owner_t owner)
{
	struct tw_file *file = filp->private_data;
	const struct tw_kind_ops *kind = tw_engine_kind(file->engine);

	if (!kind)
		return 0;
	/* Its epoll may have been woken in place of another waiter. */
	if (READ_ONCE(file->exclusive))
		tw_wait_wake_next(file->engine);
	if (kind->flush)
		kind->flush(file, filp);
	return 0;
}

/* The last reference to the open file is gone. */
void tw_file_release(struct tw_file *file)
{
	const struct tw_kind_ops *kind = tw_engine_kind(file->engine);

	if (kind && kind->release)
		kind->release(file);
}
