/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers that read one wheel's trace records through tracefs. */
#ifndef SELFTEST_TRACE_H
#define SELFTEST_TRACE_H

#include "wheel.h"

#define TRACEFS "/sys/kernel/tracing/"

extern unsigned long long traced_serial;

void trace_start(int fd);
void trace_stop(void);
/* After trace_stop(), returns each record in turn from its event's name on, and then "". */
const char *next_record(void);

#define assert_record(event, format, ...)						\
	do {										\
		char expected[160];							\
											\
		snprintf(expected, sizeof(expected), event ": wheel=%llu " format,	\
			 traced_serial, __VA_ARGS__);					\
		assert_string_equal(next_record(), expected);				\
	} while (0)

#endif /* SELFTEST_TRACE_H */
