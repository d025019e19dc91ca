/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a store with the command's own reader, in the test's process. */
#ifndef SELFTEST_STORED_H
#define SELFTEST_STORED_H

#include "journal/scan.h"
#include "selftest.h"

/* This has the last message of the last scan, or is empty. */
extern char complaint[1024];

/* Passes each committed change to @apply. Returns the number of places of damage. */
unsigned long stored_scan(const char *path, bool (*apply)(struct scan *, const union change *));

/* Makes @size bytes the whole of the store's file with this @number and @salt. */
void stored_write(const char *path, uint64_t number, uint32_t salt, const void *bytes, size_t size);

/* Adds a file with this @number, such as a later release might write. */
void stored_write_newer(const char *path, uint64_t number);

#endif /* SELFTEST_STORED_H */
