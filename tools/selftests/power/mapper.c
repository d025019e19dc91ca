// SPDX-License-Identifier: GPL-2.0
/*
 * Loads dm-linear and dm-flakey tables. See mapper.h. It does without dmsetup, whose
 * installation would change the host's udev rules and initrd.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "mapper.h"
#include "selftest.h"

#define SECTORS_PER_MB	2048

struct request {
	struct dm_ioctl head;
	struct dm_target_spec target;
	char parameters[128];
};

static void submit(const struct part *part, unsigned long command, struct request *request)
{
	int fd = open("/dev/mapper/control", O_RDWR);

	assert_ok(fd);
	request->head.version[0] = DM_VERSION_MAJOR;
	request->head.data_size = sizeof(*request);
	request->head.data_start = offsetof(struct request, target);
	strcpy(request->head.name, part->name);
	assert_ok(ioctl(fd, command, request));
	close(fd);
}

void part_set(const struct part *part, enum health health)
{
	/* dm-flakey is up for 0 seconds in each 1. */
	static const char *const features[] = {
		[HEALTHY] = "",
		[FAILS_WRITES] = "0 1 1 error_writes",
		[DROPS_WRITES] = "0 1 1 drop_writes",
	};
	struct request load = {
		.head.target_count = 1,
		.target.length = part->size_mb * SECTORS_PER_MB,
	};
	struct request resume = { .head.flags = DM_SKIP_LOCKFS_FLAG };

	strcpy(load.target.target_type, health == HEALTHY ? "linear" : "flakey");
	snprintf(load.parameters, sizeof(load.parameters), "/dev/nvme0n1 %" PRIu64 " %s",
		 part->start_mb * SECTORS_PER_MB, features[health]);
	submit(part, DM_TABLE_LOAD, &load);
	submit(part, DM_DEV_SUSPEND, &resume);
}

void part_create(const struct part *part)
{
	struct request create = {};
	char path[64];

	submit(part, DM_DEV_CREATE, &create);
	snprintf(path, sizeof(path), "/dev/%s", part->name);
	assert_ok(mknod(path, S_IFBLK | 0600, create.head.dev));
	part_set(part, HEALTHY);
}
