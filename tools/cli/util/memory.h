/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the command if it fails. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include "util/text.h"

/* Returns @memory, or exits if it is NULL. */
void *must_have(void *memory);

/* Makes room for one more item in an array of @count, whose size is the next power of two. */
void *must_extend(void *array, size_t count, size_t size);

/* Returns the formatted text, which the caller frees. */
PRINTF_LIKE(1) char *must_format(const char *format, ...);

#endif
