/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef TW_LABEL_H
#define TW_LABEL_H

#include <linux/tickwheel.h>

/* What a wheel is called. Its backend keeps this. */
struct tw_label {
	__u64 serial;
	char name[TICKWHEEL_NAME_SIZE];
	char text[4 * TICKWHEEL_NAME_SIZE];	/* @name, safe to print */
};

#endif /* TW_LABEL_H */
