/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that map a wheel's shared pages into programs, and unmap them. */
#ifndef TW_FILE_MAP_H
#define TW_FILE_MAP_H

#include <linux/shm.h>

#include "file.h"

u64 tw_map_size(const struct tw_engine *engine);
int tw_map_mmap(struct file *file, struct vm_area_struct *vma);
void tw_map_unmap(struct tw_engine *engine, u64 offset) __must_hold(&engine->alloc_mutex);

/* Whether this machine lets the kernel and a program swap the same 64-bit word atomically. */
static inline bool tw_map_possible(void)
{
	return !IS_ENABLED(CONFIG_GENERIC_ATOMIC64) && SHMLBA <= PAGE_SIZE;
}

#endif /* TW_FILE_MAP_H */
