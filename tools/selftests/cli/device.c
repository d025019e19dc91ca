// SPDX-License-Identifier: GPL-2.0
// runs: x86-kernels
/* The cause and the cure when there is no wheel to be had, and --version. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "process.h"

#define GROUP		321
#define MIN_TICK	"/sys/module/tickwheel/parameters/min_tick_ns"

/* What the command finds, in a mount namespace of its own. */
static struct scene {
	bool unloaded;
	mode_t mode;		/* of the device; 0 for none */
	unsigned long dev_flags;
	const char *members;	/* of its group */
	const char *modinfo;	/* a shell command; NULL if no module is installed */
} scene;

static void cover(const char *path, unsigned long flags)
{
	mkdir(path, 0755);
	assert_ok(mount("none", path, "tmpfs", flags, "mode=755"));
}

static void put(const char *path, const char *start, const char *rest)
{
	int fd = creat(path, 0755);

	assert_ok(dprintf(fd, "%s%s\n", start, rest));
	close(fd);
}

static void set_scene(void)
{
	struct stat device;
	char *path;

	assert_ok(stat(TICKWHEEL_DEVICE, &device));
	assert_ok(unshare(CLONE_NEWNS));
	assert_ok(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	umask(0);

	cover("/etc", 0);
	put("/etc/passwd", "nobody:x:65534:65534::/:/bin/sh", "");
	put("/etc/group", "tickwheel:x:321:", scene.members ? scene.members : "");
	put("/etc/modinfo", "#!/bin/sh\n", scene.modinfo ? scene.modinfo : "exit 1");
	assert_ok(asprintf(&path, "/etc:%s", getenv("PATH")));
	setenv("PATH", path, 1);

	cover("/dev", scene.dev_flags);
	put("/dev/null", "", "");
	if (scene.mode) {
		assert_ok(mknod(TICKWHEEL_DEVICE, S_IFCHR | scene.mode, device.st_rdev));
		assert_ok(chown(TICKWHEEL_DEVICE, 0, GROUP));
		become_nobody();
	}
	if (scene.unloaded) {
		cover("/sys/module", 0);
		assert_ok(mount("/dev/null", "/proc/misc", NULL, MS_BIND, NULL));
	}
}

static void assert_refusal(struct scene setting, const char *cause, const char *cure)
{
	struct outcome outcome;

	scene = setting;
	outcome = run_prepared(set_scene, "after 1ms");
	assert_has(outcome.err, cause);
	assert_has(outcome.err, cure);
	assert_has(outcome.err, "add --local");
	assert_int_equal(outcome.status, 1);
}

TEST(module_not_installed)
{
	assert_refusal((struct scene){ .unloaded = true }, "not loaded", "make install");
}

TEST(module_not_loaded)
{
	assert_refusal((struct scene){ .unloaded = true, .modinfo = "echo version: 1" },
		       "not loaded", ": load it: sudo modprobe tickwheel");
}

TEST(local_needs_no_right_to_the_device)
{
	struct outcome outcome;

	scene = (struct scene){ .mode = 0600 };
	outcome = run_prepared(set_scene, "after --local --clock boottime 1ms");
	assert_has(outcome.out, "fired 1ms ");
	assert_int_equal(outcome.status, 0);
}

TEST(device_hidden)
{
	assert_refusal((struct scene){ 0 }, "hides the device", "PrivateDevices=");
}

TEST(udev_rule_missing)
{
	assert_refusal((struct scene){ .mode = 0600 }, "its mode is 0600", "install the rule");
}

TEST(not_in_the_group)
{
	assert_refusal((struct scene){ .mode = 0660 }, "not in the group tickwheel",
		       "usermod -aG tickwheel nobody");
}

TEST(group_joined_since_login)
{
	assert_refusal((struct scene){ .mode = 0660, .members = "root,nobody" },
		       "after this login", "newgrp tickwheel");
}

TEST(mounted_nodev)
{
	assert_refusal((struct scene){ .mode = 0666, .dev_flags = MS_NODEV }, "nodev", "mount it");
}

TEST(the_administrators_limits_are_named)
{
	unsigned long long usual = file_number(MIN_TICK, "");
	struct outcome outcome;

	assert_ok(file_write(MIN_TICK, "5000000"));
	outcome = run("after --tick 1ms 0", "");
	assert_ok(file_write(MIN_TICK, "%llu", usual));
	assert_has(outcome.err, "below 5ms, the module's min_tick_ns");
	assert_int_equal(outcome.status, 1);
	assert_has(run("after --max-timers 1000000000 0", "").err, "module's max_timers");
}

static const char *versions_with(const char *version, const char *srcversion)
{
	char *modinfo;

	assert_ok(asprintf(&modinfo, "echo 'version:   %s'; echo 'srcversion: %s'", version,
			   srcversion));
	scene = (struct scene){ .modinfo = modinfo };
	return run_prepared(set_scene, "--version").out;
}

TEST(version_tells_when_the_installed_module_differs)
{
	char *version = strtok(file_read("/sys/module/tickwheel/version"), "\n");
	char *srcversion = strtok(file_read("/sys/module/tickwheel/srcversion"), "\n");
	const char *same = versions_with(version, srcversion);

	assert_int_equal(occurrences(same, version), 4);
	assert_int_equal(occurrences(same, srcversion), 2);
	assert_null(strstr(same, "differs"));
	assert_non_null(strstr(versions_with("0.1", srcversion), "differs"));
	assert_non_null(strstr(versions_with(version, "0123"), "differs"));
}

TEST_MAIN()
