// SPDX-License-Identifier: GPL-2.0
/* The check, before any job is taken, that the runner's command exists. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runner/program.h"
#include "util/output.h"

static bool is_program(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode) && !access(path, X_OK);
}

static bool is_on_path(const char *program)
{
	const char *dir = getenv("PATH") ?: "/bin:/usr/bin", *end;
	char path[PATH_MAX];

	for (;; dir = end + 1) {
		end = strchrnul(dir, ':');
		snprintf(path, sizeof(path), "%.*s%s%s", (int)(end - dir), dir,
			 end > dir ? "/" : "", program);
		if (is_program(path))
			return true;
		if (!*end)
			return false;
	}
}

/* A mistake here would otherwise use up the attempts of every job. */
void program_check(const char *program)
{
	bool is_path = strchr(program, '/');

	if (is_path ? is_program(program) : is_on_path(program))
		return;
	if (is_path && !access(program, F_OK))
		die(EXIT_FAILURE, "cannot run '%s': it is not an executable file; see chmod +x",
		    program);
	die(EXIT_FAILURE, "cannot run '%s': there is no such program%s", program,
	    strchr(program, ' ') ? "; no shell is used, so write sh -c '...' for one" : "");
}
