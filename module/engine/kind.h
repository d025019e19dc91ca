/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel adds to a kind of wheel: its commands and its mapping. */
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
 * @core: the kind
 * @size: of its struct, which starts with a struct tw_wheel
 * @commands: those that other kinds do not have
 * @needs_map: it cannot work without the mapping
 * @counts_live: the wheel knows how many timers it has
 * @ends_with_name: once its file is removed, it tells its users so
 * @info: add the features and the memory that the core does not know of; optional
 * @destroy: free that memory; optional
 * @show: add lines to fdinfo; optional
 * @most_bytes: all that its cap can need, if it does not draw on the quota as it goes
 * @alerted: see tw_engine_alert(); optional
 * @flush: a process is closing one descriptor of a file that has all rights; optional
 * @release: the last copy of a file that may do all is closed; optional
 * @limit_postpones: as in struct tw_watch, if its timers stay due after a step back
 * @map_size: the most that can be mapped; NULL if there is no mapping
 * @find_page: page @pgoff of the mapping, which is within its size, or NULL
 * @fill_page: provide a page that is not there; NULL if that is the program's fault
 * @trim: give back the pages that hold no timer
 *
 * Pages are found and filled under the engine's alloc_mutex. @alerted is
 * called with its lock.
 */
struct tw_kind_ops {
	const struct tw_kind *core;
	size_t size;
	const struct tw_command *commands;
	bool needs_map;
	bool counts_live;
	bool ends_with_name;
	void (*info)(const struct tw_wheel *wheel, struct tickwheel_info *info);
	void (*destroy)(struct tw_wheel *wheel);
	void (*show)(struct seq_file *m, struct tw_engine *engine);
	u64 (*most_bytes)(const struct tw_wheel *wheel);
	void (*alerted)(struct tw_wheel *wheel);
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

/* All of them, and then NULL. */
extern const struct tw_kind_ops *const tw_kinds[];

#endif /* TW_KIND_H */
