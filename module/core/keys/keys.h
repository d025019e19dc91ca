/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The wheel's half of the keyed protocol; the uapi header has the programs'. */
#ifndef TW_KEYS_H
#define TW_KEYS_H

#include "../wheel.h"

TW_API int tw_keys_init(struct tw_wheel *wheel);
TW_API struct tw_slice tw_keys_run(struct tw_wheel *wheel, bool ahead, u32 want);
TW_API void tw_keys_publish(struct tw_wheel *wheel);
TW_API void tw_keys_ring(struct tw_wheel *wheel);
TW_API void tw_keys_rescan(struct tw_wheel *wheel);
TW_API u32 tw_keys_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
			u32 room);

#endif /* TW_KEYS_H */
