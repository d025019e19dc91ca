// SPDX-License-Identifier: GPL-2.0
/* Allocation that ends the command if it fails. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/fail.h"
#include "util/memory.h"

void *must_have(void *memory)
{
	if (!memory)
		die(EXIT_FAILURE, "out of memory");
	return memory;
}

void *must_extend(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	return must_have(reallocarray(array, count ? 2 * count : 1, size));
}

char *must_format(const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	return must_have(len < 0 ? NULL : text);
}
