// SPDX-License-Identifier: GPL-2.0
/* A served wheel has no fdinfo, so this file fills in the same fields from the library's calls. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inspect/served.h"
#include "served/served.h"
#include "time/clock.h"
#include "util/fail.h"
#include "util/memory.h"

#define PATIENCE_MS	5000

bool served_is_directory(const char *path)
{
	char *control = must_format("%s/" TWL_CONTROL, path);
	bool is_there = !access(control, F_OK);

	free(control);
	return is_there;
}

/* A server answers nobody during its replay, and we must not wait for that. */
static struct tickwheel_journal_info ask_for_journal(const char *path)
{
	const uint32_t request[] = { TICKWHEEL_IOC_JOURNAL_INFO, 0 };
	struct pollfd server = { .fd = twl_served_connect(path), .events = POLLIN };
	struct tickwheel_journal_info journal = {
		.state = TICKWHEEL_JOURNAL_NO_WRITER,
		.flags = TICKWHEEL_JOURNAL_SERVED | TICKWHEEL_JOURNAL_FRESH,
	};
	struct twl_reply reply;

	if (server.fd < 0)
		return journal;
	if (send(server.fd, request, sizeof(request), MSG_NOSIGNAL) > 0 &&
	    !poll(&server, 1, PATIENCE_MS))
		journal.state = TICKWHEEL_JOURNAL_OK;
	else
		twl_served_receive(server.fd, &reply, &journal, sizeof(journal));
	close(server.fd);
	return journal;
}

bool served_scan_journal(struct scan *scan, const char *path)
{
	struct mount mount = { .path = must_have(strdup(path)), .journal = ask_for_journal(path) };

	scan->mounts = must_extend(scan->mounts, scan->mount_count, sizeof(mount));
	scan->mounts[scan->mount_count++] = mount;
	return !(mount.journal.flags & TICKWHEEL_JOURNAL_FRESH);
}

int served_scan_wheel(struct scan *scan, const char *path, int *fd)
{
	struct wheel wheel = { .jobs = true, .is_file = true, .is_served = true };
	struct tickwheel *handle;
	int err = tickwheel_open_path(path, O_RDONLY, 0, NULL, &handle);

	if (err)
		return err;
	err = tickwheel_job_get_info(handle, &wheel.job_info) ?:
	      tickwheel_get_info(handle, &wheel.info) ?:
	      tickwheel_job_get_journal(handle, &wheel.journal);
	if (err) {
		tickwheel_close(handle);
		return err;
	}
	*fd = tickwheel_detach(handle);
	strcpy(wheel.clock, clock_name(wheel.info.flags & CLOCK_FLAGS));
	wheel.path = must_have(strdup(path));
	scan->wheels = must_extend(scan->wheels, scan->count, sizeof(wheel));
	scan->wheels[scan->count++] = wheel;
	return 0;
}

/* The directory may have other files, and only an empty one can be a wheel's. */
static void scan_entry(struct scan *scan, const char *directory, const char *name)
{
	char *path = must_format("%s/%s", directory, name);
	struct stat st;
	int err, fd;

	if (!lstat(path, &st) && S_ISREG(st.st_mode) && !st.st_size) {
		err = served_scan_wheel(scan, path, &fd);
		scan->denied_files += err == -EACCES;
		if (!err)
			close(fd);
	}
	free(path);
}

void served_scan_directory(struct scan *scan, const char *path)
{
	struct dirent **entries;
	int count;

	if (!served_scan_journal(scan, path))
		return;
	count = scandir(path, &entries, NULL, alphasort);
	if (count < 0) {
		complain("cannot list %s: %m", path);
		return;
	}
	for (int i = 0; i < count; i++) {
		scan_entry(scan, path, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}
