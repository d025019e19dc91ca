// SPDX-License-Identifier: GPL-2.0
/* Mounts the disk and the wheels, and runs the journal's writer. See machine.h. */
#include <glob.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "machine.h"

static pid_t writer;

void must_run(const char *command)
{
	assert_int_equal(system(command), 0);
}

static void make_directory(const char *path)
{
	assert_true(!mkdir(path, 0700) || errno == EEXIST);
}

void disk_mount(const char *device)
{
	make_directory(DISK);
	assert_ok(mount(device, DISK, "ext4", 0, NULL));
}

void disk_unmount(void)
{
	assert_ok(umount(DISK));
}

size_t count_paths(const char *pattern)
{
	glob_t found;
	size_t count = glob(pattern, GLOB_NOSORT, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return count;
}

void wheels_mount(void)
{
	make_directory(MOUNT);
	assert_ok(mount("none", MOUNT, "tickwheel", 0, "journal"));
}

void wheels_unmount(void)
{
	assert_ok(umount2(MOUNT, MNT_DETACH));
}

struct tickwheel *jobs_open(void)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME,
	};
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open_path(MOUNT "/jobs", O_RDWR | O_CREAT, 0600, &config, &tw),
			 0);
	return tw;
}

struct tickwheel_journal_info journal_info(void)
{
	int fd = open(MOUNT, O_RDONLY | O_DIRECTORY);
	struct tickwheel_journal_info info;

	assert_ok(fd);
	assert_ok(ioctl(fd, TICKWHEEL_IOC_JOURNAL_INFO, &info));
	close(fd);
	return info;
}

static void become_writer(void *prepare)
{
	if (prepare)
		((void (*)(void))prepare)();
	closefrom(STDERR_FILENO + 1);
	assert_ok(execlp("tickwheel", "tickwheel", "journal", MOUNT, STORE, NULL));
}

pid_t writer_start(void (*prepare)(void))
{
	writer = child_start(become_writer, prepare);
	/* This lookup waits for the replay. */
	assert_errno(access(MOUNT "/missing", F_OK), ENOENT);
	return writer;
}

int writer_stop(int signal)
{
	pid_t pid = writer;

	if (!pid)
		return 0;
	writer = 0;
	assert_ok(kill(pid, signal));
	return child_wait(pid);
}
