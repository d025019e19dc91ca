// SPDX-License-Identifier: MIT
/* Writes the reason for a failure as one line that is safe to print. */
#include <stdarg.h>
#include <stdio.h>

#include "why.h"

void twl_explain(char why[TICKWHEEL_WHY_SIZE], const char *format, ...)
{
	va_list args;

	if (!why)
		return;
	va_start(args, format);
	vsnprintf(why, TICKWHEEL_WHY_SIZE, format, args);
	va_end(args);
	for (; *why; why++)
		if (*why < ' ' || *why > '~')
			*why = '?';
}
