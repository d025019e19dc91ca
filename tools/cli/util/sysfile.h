/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's text files, under /proc and /sys. */
#ifndef CLI_SYSFILE_H
#define CLI_SYSFILE_H

#include <stdbool.h>

/*
 * Whether a line of the file matches @format, whose one conversion is a string
 * that fits @field. If none does, or there is no such file, @field is empty.
 */
bool sysfile_scan(const char *path, const char *format, char *field);

#endif
