/* SPDX-License-Identifier: GPL-2.0 */
/* The module's wheel, built for userspace. The API is that of module/wheel.h. */
#ifndef TW_NATIVE_H
#define TW_NATIVE_H

#include "wheel.h"

/* tw_wheel_add(), growing the table when it must. */
static inline int tw_native_add(struct tw_wheel *wheel, u64 deadline, u64 interval, u64 user_data,
				bool keep, u64 *id)
{
	int err;

	while ((err = tw_wheel_add(wheel, deadline, interval, user_data, keep, id)) == -ENOBUFS) {
		err = tw_table_grow(&wheel->buckets.table);
		if (err)
			break;
	}
	return err;
}

#endif /* TW_NATIVE_H */
