// SPDX-License-Identifier: GPL-2.0
/* Writes messages to standard error, and ends the command when it cannot go on. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/fail.h"
#include "util/output.h"

#define COMPLAINT_SIZE	1024

static void complain_with(const char *format, va_list args)
{
	char raw[COMPLAINT_SIZE], escaped[TEXT_ESCAPED_SIZE(COMPLAINT_SIZE)];

	vsnprintf(raw, sizeof(raw), format, args);
	fprintf(stderr, "tickwheel: %s\n", text_escape(escaped, text_of(raw), false));
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain_with(format, args);
	va_end(args);
}

void die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain_with(format, args);
	va_end(args);
	/* A client that is still writing learns of the end, and can turn to reading. */
	close(STDIN_FILENO);
	output_drain();
	exit(status);
}

int must(int result, const char *action)
{
	if (result < 0)
		die(EXIT_FAILURE, "cannot %s: %s", action, strerror(-result));
	return result;
}
