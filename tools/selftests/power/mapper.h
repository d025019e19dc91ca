/* SPDX-License-Identifier: GPL-2.0 */
/* Parts of the guest's disk, as device-mapper devices that fail on request. */
#ifndef POWER_MAPPER_H
#define POWER_MAPPER_H

#include <stdint.h>

/* The device appears at /dev/NAME. */
struct part {
	const char *name;
	uint64_t start_mb;
	uint64_t size_mb;
};

enum health { HEALTHY, FAILS_WRITES, DROPS_WRITES };

void part_create(const struct part *part);
/* A file system on the part is not told, and gets no chance to write first. */
void part_set(const struct part *part, enum health health);

#endif /* POWER_MAPPER_H */
