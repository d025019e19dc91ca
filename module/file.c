// SPDX-License-Identifier: GPL-2.0
/* The way from an ioctl to its handler. */
#include <linux/uaccess.h>

#include "compat.h"
#include "file.h"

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
		return tw_engine_finish(engine);
	tw_engine_leave(engine);
	return err;
}

static long tw_file_trim_ioctl(struct tw_file *file, void __user *arg)
{
	return TW_CAN_TRIM ? file->engine->kind->trim(file->engine) : -EOPNOTSUPP;
}

static const struct tw_command tw_shared_commands[] = {
	{ TICKWHEEL_IOC_INFO,		tw_inspect_info_ioctl },
	{ TICKWHEEL_IOC_LIST,		tw_inspect_list_ioctl },
	{ TICKWHEEL_IOC_ADVANCE,	tw_file_advance_ioctl },
	{ TICKWHEEL_IOC_TRIM,		tw_file_trim_ioctl },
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

long tw_file_ioctl(struct file *filp, unsigned int number, unsigned long address)
{
	struct tw_file *file = filp->private_data;
	const struct tw_kind_ops *kind = tw_engine_kind(file->engine);
	void __user *arg = (void __user *)address;
	const struct tw_command *command = NULL;

	if (likely(kind))
		command = tw_command_find(kind->commands, number) ?:
			  tw_command_find(tw_shared_commands, number);
	if (likely(command))
		return !_IOC_SIZE(number) && address ? -EINVAL : command->handle(file, arg);

	if (number == TICKWHEEL_IOC_NAME)
		return tw_setup_name_ioctl(file, arg);
	if (number == TICKWHEEL_IOC_SETUP)
		return kind ? -EBUSY : tw_setup_ioctl(file, arg);
	if (!tw_command_exists(number))
		return -ENOTTY;
	return kind ? -EOPNOTSUPP : -EBADFD;
}
