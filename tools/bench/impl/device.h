/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include <tickwheel.h>

#include "bench.h"

struct tickwheel *device_open(u32 flags);
void device_submit(struct tickwheel *wheel, struct tickwheel_op *ops, u32 count);

#endif /* BENCH_DEVICE_H */
