/* SPDX-License-Identifier: MIT */
/*
 * The interface to a kind of wheel. Each has a folder with its calls and its part of the
 * local backend.
 */
#ifndef TICKWHEEL_KIND_H
#define TICKWHEEL_KIND_H

#include <stdbool.h>

#include "tickwheel.h"

/**
 * struct twl_kind - a kind of wheel, in the library
 * @core: the kind's operations in the core
 * @size: the size of its struct in the core
 * @handle_size: the size of its handle, which starts with a struct tickwheel
 * @handle_flags: the TWL_KIND_FLAGS that it accepts
 * @device_attach: connect a handle to a wheel in the kernel, which others have
 *	used if it is @inherited; optional
 * @local_attach: connect a handle to a new local wheel; optional
 * @release: give up what the kind holds for a handle; optional
 * @set_offset: this process has learnt its time minus host time; optional
 * @local_call: serve an ioctl of <linux/tickwheel.h>, under the local wheel's lock
 * @local_catch_up: finish work that the kind has put off, before a read of a local wheel and
 *	under its lock; optional
 */
struct twl_kind {
	const struct tw_kind *core;
	size_t size;
	size_t handle_size;
	unsigned int handle_flags;
	int (*device_attach)(struct tickwheel *tw, const struct tickwheel_info *info,
			     unsigned int flags, bool inherited);
	void (*local_attach)(struct tickwheel *tw);
	void (*release)(struct tickwheel *tw);
	void (*set_offset)(struct tickwheel *tw, int64_t offset_ns);
	int (*local_call)(struct tickwheel *tw, unsigned long request, void *arg);
	void (*local_catch_up)(struct tickwheel *tw);
};

#define TW_KIND(name) extern const struct twl_kind twl_##name##_kind;
#include "../../module/core/kinds.h"

enum {
#define TW_KIND(name) twl_##name##_id,
#include "../../module/core/kinds.h"
	TWL_KINDS
};

/* Returns the kind that these set-up flags select, or NULL. */
const struct twl_kind *twl_kind_find(uint32_t flags);

/* Returns the feature bits of all kinds together. */
uint32_t twl_kind_features(void);

#endif /* TICKWHEEL_KIND_H */
