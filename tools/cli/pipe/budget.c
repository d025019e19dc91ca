// SPDX-License-Identifier: GPL-2.0
/* Reads the memory cgroup's limit, and works out how many timers fit under it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pipe/budget.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/sysfile.h"

#define MIB		(INT64_C(1) << 20)

/*
 * We read the cgroup again after this many timers. The first so many are always allowed,
 * however full other processes keep the cgroup.
 */
#define STEP		8192
#define RETRY_NS	(100 * NS_PER_MS)

/* A timer takes at most this much in the process and the wheel, and more while it is sorted. */
#define TIMER_BYTES	400
#define SORTING_BYTES	48

/* Version 1 of cgroups shows "no limit" as a number at least this large. */
#define NO_LIMIT	(INT64_C(1) << 62)

static const struct hierarchy {
	const char *line, *mount, *limit, *usage, *cache[2];
} hierarchies[] = {
	{ "%*u:memory:%4000[^\n]", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
	  "memory.usage_in_bytes", { "total_active_file %63s", "total_inactive_file %63s" } },
	{ "0::%4000[^\n]", "/sys/fs/cgroup", "memory.max",
	  "memory.current", { "active_file %63s", "inactive_file %63s" } },
};

struct allowance {
	int64_t limit;
	int64_t unused;
};

/* Returns 0 if there is no such file or line, or it says "max". */
static int64_t read_number(const char *dir, const char *file, const char *format)
{
	char path[PATH_MAX + NAME_MAX + 1], field[64];

	snprintf(path, sizeof(path), "%s/%s", dir, file);
	sysfile_scan(path, format, field);
	return strtoll(field, NULL, 10);
}

static void narrow(struct allowance *allowance, const struct hierarchy *hierarchy, const char *dir)
{
	int64_t limit = read_number(dir, hierarchy->limit, "%63s"), unused;

	if (!limit || limit >= NO_LIMIT)
		return;
	/* The page cache can be reclaimed, so it counts as unused. */
	unused = limit - read_number(dir, hierarchy->usage, "%63s") +
		 read_number(dir, "memory.stat", hierarchy->cache[0]) +
		 read_number(dir, "memory.stat", hierarchy->cache[1]);
	if (limit < allowance->limit)
		allowance->limit = limit;
	if (unused < allowance->unused)
		allowance->unused = unused;
}

/* Returns the tightest limit of our cgroup and those above it. */
static struct allowance find_allowance(void)
{
	struct allowance allowance = { NO_LIMIT, NO_LIMIT };

	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		char dir[PATH_MAX], *group = stpcpy(dir, hierarchies[i].mount), *slash;

		if (!sysfile_scan("/proc/self/cgroup", hierarchies[i].line, group))
			continue;
		narrow(&allowance, &hierarchies[i], dir);
		while ((slash = strrchr(group, '/'))) {
			*slash = '\0';
			narrow(&allowance, &hierarchies[i], dir);
		}
		break;
	}
	return allowance;
}

void budget_init(struct budget *budget, size_t backlog)
{
	uint64_t share = find_allowance().limit / (16 * MIB) * MIB ?: MIB;

	*budget = (struct budget){ .backlog = share < backlog ? share : backlog, .timers = STEP };
}

bool budget_allows(struct budget *budget, size_t timers)
{
	int64_t now, room;

	if (timers < budget->timers)
		return true;
	now = clock_read(CLOCK_MONOTONIC);
	if (now < budget->retry_ns)
		return false;

	/* A queue may touch twice the memory that it holds, and both input and output have one. */
	room = find_allowance().unused - 3 * (int64_t)budget->backlog - 2 * MIB -
	       (int64_t)timers * SORTING_BYTES;
	room /= TIMER_BYTES + SORTING_BYTES;
	if (room <= 0) {
		budget->retry_ns = now + RETRY_NS;
		return false;
	}
	budget->timers = timers + (room < STEP ? room : STEP);
	return true;
}

void budget_reset(struct budget *budget)
{
	*budget = (struct budget){ .backlog = budget->backlog, .timers = STEP };
}
