/* SPDX-License-Identifier: GPL-2.0 */
/* The interface between the shared layers and the kernel's part of each kind of wheel. */
#ifndef TW_KIND_H
#define TW_KIND_H

#include <linux/types.h>

#include "core/wheel.h"

struct file;
struct seq_file;
struct tw_command;
struct tw_engine;
struct tw_file;

/**
 * struct tw_kind_ops - a kind of wheel, in the kernel
 * @core: the kind's operations in the core
 * @size: the size of its struct, which starts with a struct tw_wheel
 * @commands: the ioctls that only this kind has
 * @needs_map: the kind cannot work without shared memory
 * @counts_live: the wheel knows how many timers it has
 * @set_up: the engine has its wheel, which nobody can use yet; optional
 * @info: add the features and the memory that the core does not know of; optional
 * @destroy: free that memory; optional
 * @show: add lines to fdinfo; optional
 * @most_bytes: returns the most memory that the wheel can need at its cap, which set-up
 *	takes from the quota; NULL if the kind draws on the quota as it grows
 * @alerted: see tw_engine_alert(); optional
 * @unlinked: the wheel's file was removed, and its waiters have been woken and told so;
 *	NULL if the wheel works on without a name
 * @flush: a process is closing one descriptor of a file that has all rights; optional
 * @release: the last reference to a file that has all rights is gone; optional
 * @limit_postpones: see struct tw_watch; only for a kind whose timers stay due when the
 *	real-time clock steps back
 * @map_size: returns the most bytes that can be mapped; NULL if there is no mapping
 * @find_page: returns page @pgoff of the mapping, or NULL if it is not allocated. @pgoff is
 *	within the mapping's size.
 * @fill_page: allocates such a page; NULL if touching one is to raise SIGBUS
 * @trim: give back the pages that hold no timer
 *
 * @find_page and @fill_page are called under the engine's alloc_mutex, and @alerted and
 *	@info under its lock.
 */
struct tw_kind_ops {
	const struct tw_kind *core;
	size_t size;
	const struct tw_command *commands;
	bool needs_map;
	bool counts_live;
	void (*set_up)(struct tw_engine *engine);
	void (*info)(const struct tw_wheel *wheel, struct tickwheel_info *info);
	void (*destroy)(struct tw_wheel *wheel);
	void (*show)(struct seq_file *m, struct tw_engine *engine);
	u64 (*most_bytes)(const struct tw_wheel *wheel);
	void (*alerted)(struct tw_wheel *wheel);
	void (*unlinked)(struct tw_engine *engine);
	void (*flush)(struct tw_file *file, struct file *filp);
	void (*release)(struct tw_file *file);
	void (*limit_postpones)(struct tw_wheel *wheel, u64 ns);
	u64 (*map_size)(const struct tw_wheel *wheel);
	void *(*find_page)(struct tw_wheel *wheel, pgoff_t pgoff);
	void *(*fill_page)(struct tw_wheel *wheel, pgoff_t pgoff);
	int (*trim)(struct tw_engine *engine);
};

#define TW_KIND(name) extern const struct tw_kind_ops tw_##name##_ops;
#include "core/kinds.h"

/* This lists every kind, and ends with NULL. kinds.c defines it. */
extern const struct tw_kind_ops *const tw_kinds[];

#endif /* TW_KIND_H */
