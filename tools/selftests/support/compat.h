/* SPDX-License-Identifier: GPL-2.0 */
/* The timer that client32.c leaves for compat.c. Neither value fits in 32 bits. */
#ifndef SELFTEST_COMPAT_H
#define SELFTEST_COMPAT_H

#define COMPAT_DEADLINE		7200000000000ULL
#define COMPAT_USER_DATA	0x8877665544332211ULL

#endif /* SELFTEST_COMPAT_H */
