/* SPDX-License-Identifier: GPL-2.0 */
/* The module's wheel, built for userspace. The API is that of module/wheel.h and timer.h. */
#ifndef TW_NATIVE_H
#define TW_NATIVE_H

#include "timer.h"

#endif /* TW_NATIVE_H */
