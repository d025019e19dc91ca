/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The serial number and name by which operators know a wheel. */
#ifndef TW_LABEL_H
#define TW_LABEL_H

#include <linux/tickwheel.h>

/* The backend owns this, and the wheel points to it. */
struct tw_label {
	__u64 serial;
	char name[TICKWHEEL_NAME_SIZE];
	char text[4 * TICKWHEEL_NAME_SIZE];	/* @name, safe to print */
};

#endif /* TW_LABEL_H */
