// SPDX-License-Identifier: GPL-2.0
/*
 * The 32-bit half of compat.c. It uses every call on the bare wheel that is its
 * standard input, and leaves one timer there. cmocka is not built for i386.
 */
#include <assert.h>
#include <linux/tickwheel.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compat.h"

static_assert(sizeof(long) == 4, "this must be a 32-bit program");

static void postpone(uint64_t id, uint64_t from, uint64_t to)
{
	struct tickwheel_cell *cells = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
					    MAP_SHARED, STDIN_FILENO, 0);
	uint64_t salt = TICKWHEEL_ID_SALT(id);

	assert(cells != MAP_FAILED);
	cells += TICKWHEEL_ID_CELL(id);
	assert(cells->tag == TICKWHEEL_ID_TAG(id));
	assert(__sync_bool_compare_and_swap(&cells->word, from + salt, to + salt));
}

int main(void)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_CLOCK_MANUAL };
	struct tickwheel_op add = {
		.opcode = TICKWHEEL_OP_ADD,
		.deadline_ns = COMPAT_DEADLINE / 2,
		.user_data = COMPAT_USER_DATA,
	};
	struct tickwheel_op ops[] = { add, add };
	struct tickwheel_batch batch = { .ops = (uintptr_t)ops, .count = 2 };
	struct tickwheel_advance advance = { .ns = COMPAT_DEADLINE / 2 };
	struct tickwheel_timer timers[2];
	struct tickwheel_list list = { .timers = (uintptr_t)timers, .count = 2 };
	struct tickwheel_event events[3];
	struct tickwheel_info info;

	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_SETUP, &setup) == 0);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_OP, &add) == 0);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_BATCH, &batch) == 2);
	postpone(add.id, COMPAT_DEADLINE / 2, COMPAT_DEADLINE);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_ADVANCE, &advance) == 0);

	assert(read(STDIN_FILENO, events, sizeof(events)) == 2 * sizeof(*events));
	assert(events[0].id + events[1].id == ops[0].id + ops[1].id);
	assert(events[1].user_data == COMPAT_USER_DATA);

	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_LIST, &list) == 1);
	assert(timers[0].id == add.id && timers[0].deadline_ns == COMPAT_DEADLINE);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_INFO, &info) == 0);
	assert(info.now_ns == COMPAT_DEADLINE / 2 && info.events == 2);
	return 0;
}
