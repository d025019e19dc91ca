// SPDX-License-Identifier: GPL-2.0
/* This file asks sysfs about the loaded kernel module, and modinfo about the installed one. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "util/sysfile.h"
#include "wheel/module.h"

#define SYSFS		"/sys/module/tickwheel"
#define FIELD_SIZE	64
#define FIELD		"%63s"

/* A field is empty if it is not known. */
struct build {
	char version[FIELD_SIZE];
	char srcversion[FIELD_SIZE];
};

bool module_is_loaded(void)
{
	char rest[FIELD_SIZE];

	/* A sandbox may hide /sys or /proc/misc, so both are tried. */
	return !access(SYSFS, F_OK) || sysfile_scan("/proc/misc", "%*u tickwheel%1[\n]", rest);
}

uint64_t module_parameter(const char *name)
{
	char path[128], value[FIELD_SIZE];

	snprintf(path, sizeof(path), SYSFS "/parameters/%s", name);
	sysfile_scan(path, FIELD, value);
	return strtoull(value, NULL, 10);
}

static _Noreturn void exec_modinfo(int out)
{
	/* An ordinary user's PATH often lacks the directories that hold modinfo. */
	static const char *const paths[] = { "modinfo", "/usr/sbin/modinfo", "/sbin/modinfo" };

	dup2(out, STDOUT_FILENO);
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		execlp(paths[i], "modinfo", "tickwheel", NULL);
	_exit(EXIT_FAILURE);
}

static bool find_installed(struct build *build)
{
	char line[256];
	FILE *modinfo;
	int ends[2];
	pid_t pid;

	*build = (struct build){ 0 };
	if (pipe2(ends, O_CLOEXEC))
		return false;
	pid = fork();
	if (!pid)
		exec_modinfo(ends[1]);
	close(ends[1]);

	modinfo = must_have(fdopen(ends[0], "r"));
	while (fgets(line, sizeof(line), modinfo))
		if (sscanf(line, "version: " FIELD, build->version) != 1)
			sscanf(line, "srcversion: " FIELD, build->srcversion);
	fclose(modinfo);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	return build->version[0];
}

bool module_is_installed(void)
{
	struct build build;

	return find_installed(&build);
}

static void print_build(const char *title, const struct build *build, const char *otherwise)
{
	print("%s module: ", title);
	print_text(text_of(build->version[0] ? build->version : otherwise), false);
	if (build->srcversion[0]) {
		print(" (srcversion ");
		print_text(text_of(build->srcversion), false);
		print(")");
	}
	print("\n");
}

static bool differ(const char *one, const char *other)
{
	return one[0] && other[0] && strcmp(one, other);
}

void module_print_versions(void)
{
	struct build loaded, installed;

	sysfile_scan(SYSFS "/version", FIELD, loaded.version);
	sysfile_scan(SYSFS "/srcversion", FIELD, loaded.srcversion);
	find_installed(&installed);

	print("tickwheel %s\nlibrary: %s\n", tickwheel_version(), tickwheel_version());
	print_build("loaded", &loaded, module_is_loaded() ? "unknown" : "not loaded");
	print_build("installed", &installed, "not found by modinfo");
	if (differ(loaded.version, installed.version) ||
	    differ(loaded.srcversion, installed.srcversion))
		print("The installed module differs from the loaded one. To switch, stop what\n"
		      "'tickwheel list' shows, then run: sudo systemctl reload tickwheel\n");
}
