// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "module.h"

#define SYSFS		"/sys/module/tickwheel"
#define FIELD_SIZE	64
#define FIELD		"%63s"

/* An ordinary user's PATH lacks the directories that hold modinfo. */
#define MODINFO		"PATH=\"$PATH:/usr/sbin:/sbin\" modinfo tickwheel 2>/dev/null"

/* A field is empty if it is not known. */
struct build {
	char version[FIELD_SIZE];
	char srcversion[FIELD_SIZE];
};

/* Whether a line of the file matches @format, whose one conversion is FIELD. */
static bool scan_file(const char *path, const char *format, char field[FIELD_SIZE])
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char line[256];

	field[0] = '\0';
	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, format, field) == 1;
	fclose(file);
	return found;
}

bool module_is_loaded(void)
{
	char rest[FIELD_SIZE];

	/* A sandbox may hide either. */
	return !access(SYSFS, F_OK) || scan_file("/proc/misc", "%*u tickwheel%1[\n]", rest);
}

uint64_t module_parameter(const char *name)
{
	char path[128], value[FIELD_SIZE];

	snprintf(path, sizeof(path), SYSFS "/parameters/%s", name);
	scan_file(path, FIELD, value);
	return strtoull(value, NULL, 10);
}

static bool find_installed(struct build *build)
{
	FILE *modinfo = popen(MODINFO, "re");
	char line[256];

	*build = (struct build){ 0 };
	if (!modinfo)
		return false;
	while (fgets(line, sizeof(line), modinfo))
		if (sscanf(line, "version: " FIELD, build->version) != 1)
			sscanf(line, "srcversion: " FIELD, build->srcversion);
	pclose(modinfo);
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

	scan_file(SYSFS "/version", FIELD, loaded.version);
	scan_file(SYSFS "/srcversion", FIELD, loaded.srcversion);
	find_installed(&installed);

	print("tickwheel %s\nlibrary: %s\n", tickwheel_version(), tickwheel_version());
	print_build("loaded", &loaded, module_is_loaded() ? "unknown" : "not loaded");
	print_build("installed", &installed, "not found by modinfo");
	if (differ(loaded.version, installed.version) ||
	    differ(loaded.srcversion, installed.srcversion))
		print("The installed module differs from the loaded one. To switch, stop what\n"
		      "'tickwheel list' shows, then as root: rmmod tickwheel; modprobe tickwheel\n");
}
