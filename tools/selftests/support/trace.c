// SPDX-License-Identifier: GPL-2.0
/* Records one wheel's tracepoints through tracefs. See trace.h. */
#include "trace.h"

#define EVENTS TRACEFS "events/tickwheel/"

unsigned long long traced_serial;
static char *trace, *unchecked;

/* Switching tracepoints patches kernel text, which is slow, so each case does it once. */
void trace_start(int fd)
{
	traced_serial = wheel_info(fd).serial;
	assert_int_equal(file_write(TRACEFS "trace", "\n"), 0);
	assert_int_equal(file_write(EVENTS "filter", "wheel == %llu", traced_serial), 0);
	assert_int_equal(file_write(EVENTS "enable", "1"), 0);
}

void trace_stop(void)
{
	assert_int_equal(file_write(EVENTS "enable", "0"), 0);
	assert_int_equal(file_write(EVENTS "filter", "0"), 0);
	free(trace);
	trace = file_read(TRACEFS "trace");
	unchecked = trace;
}

const char *next_record(void)
{
	char *line, *record;

	while ((line = strsep(&unchecked, "\n"))) {
		record = strstr(line, ": tickwheel_");
		if (record)
			return record + 2;
	}
	return "";
}
