// SPDX-License-Identifier: GPL-2.0
/* Reads one field from a text file of the kernel. */
#include <limits.h>
#include <stdio.h>

#include "util/sysfile.h"

bool sysfile_scan(const char *path, const char *format, char *field)
{
	FILE *file = fopen(path, "re");
	char line[PATH_MAX];
	bool found = false;

	field[0] = '\0';
	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, format, field) == 1;
	fclose(file);
	return found;
}
