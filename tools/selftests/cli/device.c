// SPDX-License-Identifier: GPL-2.0
// runs: two-kernels
/* The cause and the cure when there is no wheel to be had, and --version. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <tickwheel.h>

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

static void set_scene(void)
{
	struct stat device;

	assert_ok(stat(TICKWHEEL_DEVICE, &device));
	assert_ok(unshare(CLONE_NEWNS));
	assert_ok(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	umask(0);

	cover("/etc", 0);
	file_put("/etc/passwd", "nobody:x:65534:65534::/:/bin/sh\n");
	file_put("/etc/group", text_printf("tickwheel:x:321:%s\n", scene.members ?: ""));
	file_put("/etc/modinfo", text_printf("#!/bin/sh\n%s\n", scene.modinfo ?: "exit 1"));
	assert_ok(chmod("/etc/modinfo", 0755));
	setenv("PATH", text_printf("/etc:%s", getenv("PATH")), 1);

	cover("/dev", scene.dev_flags);
	file_put("/dev/null", "");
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

static const char *assert_advice(void (*prepare)(void), const char *arguments, const char *cause,
				 const char *cure)
{
	struct outcome outcome = run_prepared(prepare, arguments);

	assert_failure(outcome, cause);
	assert_has(outcome.err, cure);
	return outcome.err;
}

static void assert_refusal(struct scene setting, const char *cause, const char *cure)
{
	const char *err;

	scene = setting;
	err = assert_advice(set_scene, "after 1ms", cause, cure);
	assert_has(err, "add --local");
}

TEST(a_module_that_is_not_installed_is_named_as_the_cause)
{
	assert_refusal((struct scene){ .unloaded = true }, "not loaded", "make install");
}

TEST(a_module_that_is_not_loaded_is_named_as_the_cause)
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

TEST(a_device_that_a_container_hides_is_named_as_the_cause)
{
	assert_refusal((struct scene){ 0 }, "hides the device", "PrivateDevices=");
}

TEST(a_missing_udev_rule_is_named_as_the_cause)
{
	assert_refusal((struct scene){ .mode = 0600 }, "its mode is 0600", "install the rule");
}

TEST(a_user_outside_the_group_is_told_to_join_it)
{
	assert_refusal((struct scene){ .mode = 0660 }, "not in the group tickwheel",
		       "usermod -aG tickwheel nobody");
}

TEST(a_group_that_was_joined_since_login_is_named_as_the_cause)
{
	assert_refusal((struct scene){ .mode = 0660, .members = "root,nobody" },
		       "after this login", "newgrp tickwheel");
}

TEST(a_nodev_mount_is_named_as_the_cause)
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
	assert_failure(outcome, "below 5ms, the module's min_tick_ns");
	assert_has(run("after --max-timers 1000000000 0", "").err, "module's max_timers");
}

static void hide_the_mount(void)
{
	set_scene();
	assert_ok(umount2(TICKWHEEL_DIRECTORY, MNT_DETACH));
}

TEST(wheel_files_need_the_module_and_a_mount)
{
	const char *elsewhere = scratch_path();

	scene = (struct scene){ 0 };
	assert_advice(hide_the_mount, "put w a 1h", "is not mounted", "systemctl start tickwheel");
	assert_advice(hide_the_mount, "show w", "is not mounted", "--volume");
	assert_advice(hide_the_mount, "list w", "-o journal none /run/tickwheel",
		      "tickwheel journal /run/tickwheel /var/lib/tickwheel &");
	scene = (struct scene){ .unloaded = true };
	assert_advice(hide_the_mount, "take w", "has wheels there\ntickwheel: to use",
		      "TICKWHEEL_DIR=$HOME/jobs\ntickwheel: or install the module: sudo make");
	scene = (struct scene){ .unloaded = true, .modinfo = "echo version: 1" };
	assert_advice(hide_the_mount, "take w", "not loaded",
		      "start it: sudo systemctl start tickwheel\ntickwheel: or, ");
	assert_advice(NULL, text_printf("put %s a 1h", elsewhere), "not on a tickwheel file system",
		      "-o journal none DIR\ntickwheel:   tickwheel journal DIR STORE &");
	assert_errno(access(elsewhere, F_OK), ENOENT);
}

TEST(a_wheel_file_needs_its_permissions)
{
	scene = (struct scene){ .mode = 0600 };
	assert_success(run("create w --mode 620 --group 321", ""), "");
	assert_advice(set_scene, "put v a 1h", "Permission denied", "not in its group");
	assert_ok(chmod(TICKWHEEL_DIRECTORY, 03771));
	assert_advice(set_scene, "put w a 1h", "not in the group tickwheel", "usermod");
	assert_advice(set_scene, "list w", "has mode 0620", "chmod g+rw /run/tickwheel/w");
	assert_ok(chmod(TICKWHEEL_DIRECTORY "/w", 0622));
	assert_success(run_prepared(set_scene, "put w a 1h"), "");
	assert_success(run_prepared(set_scene, "cancel w a"), "");
	assert_ok(chmod(TICKWHEEL_DIRECTORY, 03770));
	assert_ok(unlink(TICKWHEEL_DIRECTORY "/w"));
}

TEST(a_wheel_file_of_keys_has_no_jobs_but_can_be_seen)
{
	const struct tickwheel_config config = { .size = sizeof(config), .flags = TICKWHEEL_KEYED };
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open_path("w", O_RDWR | O_CREAT, 0600, &config, &tw), 0);
	assert_int_equal(tickwheel_key_set(tw, 7, tickwheel_now(tw) + HOUR), 0);
	tickwheel_close(tw);
	assert_advice(NULL, "put w a 1h", "is a wheel of keys, not of jobs", "tickwheel show w");
	assert_has(run("show w", "").out, "\nkeys     set 1 of ");
	assert_has(run("list", "").out, " -\n       file " TICKWHEEL_DIRECTORY "/w\n");
	assert_ok(unlink(TICKWHEEL_DIRECTORY "/w"));
}

static const char *versions_with(const char *version, const char *srcversion)
{
	scene = (struct scene){
		.modinfo = text_printf("echo 'version:   %s'; echo 'srcversion: %s'", version,
				       srcversion),
	};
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
