// SPDX-License-Identifier: GPL-2.0
/* tickwheel journal: replays a store into a mount, and then writes the mount's changes to it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "command.h"
#include "journal/import.h"
#include "journal/replay.h"
#include "journal/writer.h"
#include "saved/saved.h"
#include "util/notify.h"
#include "util/signals.h"
#include "wheel/advice.h"

struct mount {
	struct feed feed;
	const char *path;
	uint64_t mark;	/* This is in the names that wheels have during the replay. */
};

static int feed_call(struct feed *feed, unsigned long request, void *arg)
{
	int ret = ioctl(feed->fd, request, arg);

	return ret < 0 ? -errno : ret;
}

static int feed_read(struct feed *feed, struct tickwheel_feed_read *read)
{
	return feed_call(feed, TICKWHEEL_IOC_FEED_READ, read);
}

static int feed_acknowledge(struct feed *feed, struct tickwheel_feed_ack *ack)
{
	return feed_call(feed, TICKWHEEL_IOC_FEED_ACK, ack);
}

static void open_mount(struct mount *mount, const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;

	if (fd < 0)
		die(EXIT_FAILURE, "cannot open %s: %m", path);
	if (fstatfs(fd, &fs) || fs.f_type != TICKWHEEL_SUPER_MAGIC)
		die(EXIT_FAILURE, "%s is not a tickwheel mount; on an empty directory, run: "
		    "mount -t tickwheel -o journal none DIR", path);
	*mount = (struct mount){
		.feed = { .read = feed_read, .acknowledge = feed_acknowledge, .fd = fd },
		.path = path,
	};
	must(getentropy(&mount->mark, sizeof(mount->mark)) ? -errno : 0, "get random bytes");
}

static void attach(struct mount *mount, struct tickwheel_feed_attach *result)
{
	int err = feed_call(&mount->feed, TICKWHEEL_IOC_FEED_ATTACH, result);

	/* A writer that was killed may close its store a moment before it closes the mount. */
	for (int tries = 0; err == -EBUSY && tries < 100; tries++) {
		usleep(10000);
		err = feed_call(&mount->feed, TICKWHEEL_IOC_FEED_ATTACH, result);
	}
	if (err == -EBUSY)
		die(EXIT_FAILURE, "%s has a writer already", mount->path);
	if (err == -EPERM)
		die(EXIT_FAILURE, "only the owner of %s may write its journal", mount->path);
	if (err == -ENOTEMPTY)
		die(EXIT_FAILURE, "%s has wheels and no journal; save them, mount it again with "
		    "-o journal, and restore them", mount->path);
	if (err == -ENOTTY) {
		advise_reloading();
		exit(EXIT_FAILURE);
	}
	must(err, "attach to the mount");
}

/* Files on a fresh mount are from a writer that died during its replay. */
static void empty_mount(const struct mount *mount)
{
	DIR *dir = opendir(mount->path);
	const struct dirent *entry;

	while (dir && (errno = 0, entry = readdir(dir)))
		if (entry->d_type != DT_DIR && unlinkat(dirfd(dir), entry->d_name, 0))
			break;
	if (!dir || errno)
		die(EXIT_FAILURE, "cannot empty %s: %m", mount->path);
	closedir(dir);
}

static char *path_in_replay(const struct mount *mount, uint64_t serial)
{
	return must_format("%s/%" PRIx64 "-%" PRIu64, mount->path, mount->mark, serial);
}

static int create_wheel(void *mount, uint64_t serial, struct tickwheel_config *config,
			struct tickwheel **wheel)
{
	char *path = path_in_replay(mount, serial);
	int err = tickwheel_open_path(path, O_RDWR | O_CREAT | O_EXCL, 0600, config, wheel);

	free(path);
	return err;
}

static void remove_wheel(void *mount, uint64_t serial, struct tickwheel *wheel)
{
	char *path = path_in_replay(mount, serial);

	tickwheel_close(wheel);
	must(unlink(path) ? -errno : 0, "remove a wheel");
	free(path);
}

static void finish_wheel(void *context, const struct tickwheel_wheel_change *file,
			 struct tickwheel *wheel)
{
	const struct mount *mount = context;
	char *path = path_in_replay(mount, file->head.wheel);

	must(renameat(AT_FDCWD, path, mount->feed.fd, file->name) ? -errno : 0, "name a wheel");
	saved_give_away(file->name, tickwheel_file(wheel), file->uid, file->gid, file->mode);
	tickwheel_close(wheel);
	free(path);
}

static void run_journal(const struct options *options)
{
	static struct writer writer;
	static struct mount mount;
	static struct store store;
	struct replay_target target = { create_wheel, remove_wheel, finish_wheel, &mount };
	struct tickwheel_feed_attach attached;

	signals_ignore_writes();
	open_mount(&mount, options->operands[0]);
	store_open(&store, options->operands[1], true);
	attach(&mount, &attached);
	if (attached.flags & TICKWHEEL_FEED_READY) {
		signals_catch();
		writer_resume(&writer, &mount.feed, &store, attached.note);
	} else {
		bool has_imported;

		empty_mount(&mount);
		if (!replay(&store, &target))
			store_keep_damaged(&store);
		has_imported = import_saved(&store, mount.path);
		signals_catch();
		writer_start(&writer, &mount.feed, &store, has_imported);
	}
	notify_ready();
	if (!writer_run(&writer, signals_fd()))
		die(EXIT_FAILURE, "the latest changes are not in %s", store.path);
}

const struct command journal_command = {
	.name = "journal",
	.operands = " MOUNT STORE",
	.summary = "Keep the job wheels of a mount on disk",
	.details = "MOUNT has the option journal, and STORE is a directory on a disk. On a fresh\n"
		   "mount this first brings back the jobs in STORE. It runs until it is stopped,\n"
		   "and may be started again at any time. An installed system runs it for you.\n",
	.example = "tickwheel journal /run/tickwheel /var/lib/tickwheel &",
	.min_operands = 2,
	.max_operands = 2,
	.run = run_journal,
};
