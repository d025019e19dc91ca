// SPDX-License-Identifier: GPL-2.0
/* Opening job wheel files, and explaining why that or a call on a job has failed. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inspect/served.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/output.h"
#include "util/sysfile.h"
#include "wheel/advice.h"
#include "wheel/file.h"
#include "wheel/journal.h"
#include "wheel/module.h"

#define MOUNT	TICKWHEEL_DIRECTORY
#define STORE	"/var/lib/tickwheel"

#define USE_SERVER	"to use 'tickwheel serve', name its directory: " \
			"export TICKWHEEL_DIR=$HOME/jobs"

char *file_path(const char *wheel)
{
	if (strchr(wheel, '/'))
		return must_format("%s", wheel);
	return must_format("%s/%s", tickwheel_directory(), wheel);
}

/* A word needs no quotes if it has only these. */
#define PLAIN_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@"

char *shell_quote(const char *word)
{
	char *quoted = must_have(malloc(4 * strlen(word) + 3)), *end = quoted;

	if (word[0] && !word[strspn(word, PLAIN_BYTES)])
		return strcpy(quoted, word);
	for (*end++ = '\''; *word; word++)
		end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
	strcpy(end, "'");
	return quoted;
}

static void advise_mounting(const char *dir, const char *store)
{
	complain("  mount -t tickwheel -o journal none %s", dir);
	complain("  tickwheel journal %s %s &", dir, store);
}

static void advise_module(void)
{
	char rest[2];

	if (!module_is_loaded()) {
		complain("the module is not loaded; start it: sudo systemctl start tickwheel");
	} else if (!sysfile_scan("/proc/filesystems", "nodev tickwheel%1[\n]", rest)) {
		advise_reloading();
	} else {
		complain(MOUNT " is not mounted; mount it: sudo systemctl start tickwheel");
		complain("without systemd, as root: mkdir -p " MOUNT " " STORE);
		advise_mounting(MOUNT, STORE);
		complain("in a container, pass it in: --volume " MOUNT ":" MOUNT);
	}
}

/* A wheel needs the module or a server. The one that the user seems to have meant comes first. */
static void explain_absence(const char *dir)
{
	if (!strcmp(dir, MOUNT)) {
		if (module_is_loaded() || module_is_installed()) {
			advise_module();
			complain("or, " USE_SERVER);
		} else {
			complain(USE_SERVER);
			complain("or install the module: sudo make install");
		}
		return;
	}
	complain("%s is not on a tickwheel file system, and has no server", dir);
	complain("start one: tickwheel serve %s &", shell_quote(dir));
	if (served_is_directory(dir))
		return;
	/* Not on @dir, where a mount would hide the user's files. */
	complain("or use the module: name a wheel in " MOUNT ", or as root on an empty DIR:");
	advise_mounting("DIR", "STORE");
}

static bool is_in_group(gid_t gid)
{
	int count = getgroups(0, NULL);
	gid_t *groups = must_have(calloc(count + 1, sizeof(*groups)));
	bool found = gid == getegid();

	for (count = getgroups(count, groups); count > 0 && !found;)
		found = groups[--count] == gid;
	free(groups);
	return found;
}

static void explain_denial(const char *path, const char *dir, int oflag)
{
	static const mode_t needs[] = { [O_RDONLY] = 0040, [O_WRONLY] = 0020, [O_RDWR] = 0060 };
	mode_t need = needs[oflag & O_ACCMODE];
	struct stat st;

	if (stat(path, &st)) {
		path = dir;
		need = oflag & O_CREAT ? 0030 : 0010;
		if (stat(dir, &st))
			return;
	}
	if (st.st_uid != geteuid() && (st.st_mode & need) == need) {
		advise_joining(st.st_gid);
		return;
	}
	complain("%s has mode %04o and owner %u", path, st.st_mode & 07777, st.st_uid);
	if (st.st_uid == geteuid())
		complain("to allow it: chmod u+rw%s %s", path == dir ? "x" : "", shell_quote(path));
	else if (is_in_group(st.st_gid))
		complain("its owner or root can share it: chmod g+rw%s %s", path == dir ? "x" : "",
			 shell_quote(path));
	else
		complain("root can share it with your group: chgrp %u %s && chmod g+rw%s %s",
			 getegid(), shell_quote(path), path == dir ? "x" : "", shell_quote(path));
}

static const char *explain_journal(const char *outcome, struct trouble trouble)
{
	static char message[256];

	snprintf(message, sizeof(message), "%s %s; %s", outcome, trouble.cause, trouble.cure);
	return message;
}

static const char *explain_refusal(struct tickwheel *wheel, int error)
{
	return explain_journal("nothing was changed, because", trouble_of_call(wheel, error));
}

void file_die_unsynced(struct tickwheel *wheel, const char *name, const char *done)
{
	struct trouble trouble = trouble_of_call(wheel, EREMOTEIO);

	die(EXIT_UNSYNCED, "'%s' was %s, but that " MAY_NOT_SURVIVE ": %s; %s", name, done,
	    trouble.cause, trouble.cure);
}

int64_t file_await_replay(const char *wheel, int64_t timeout_ns)
{
	int64_t start = clock_read(CLOCK_MONOTONIC), waited_ns = 0;
	struct tickwheel_journal_info journal;
	char *path = file_path(wheel);
	bool told = false;

	while (journal_peek(path, &journal) && journal.flags & TICKWHEEL_JOURNAL_FRESH) {
		bool no_writer = journal.state == TICKWHEEL_JOURNAL_NO_WRITER;

		if (no_writer && timeout_ns >= 0 && waited_ns >= timeout_ns)
			file_refuse(wheel, O_RDWR, ENOTCONN);
		if (no_writer && !told)
			complain("waiting for the journal's writer to bring back %s", path);
		told |= no_writer;
		usleep(TICKWHEEL_FOLLOW_NS / NS_PER_US);
		waited_ns = clock_read(CLOCK_MONOTONIC) - start;
	}
	free(path);
	return timeout_ns < 0 ? -1 : MAX(timeout_ns - waited_ns, 0);
}

static const char *describe_refusal(int error)
{
	switch (error) {
	case ENODEV:
		return "neither the module nor a server has wheels there";
	case EPROTONOSUPPORT:
		return "its server is of another version; restart that from this release";
	case EMEDIUMTYPE:
		return "it is some other file than a wheel; choose another name";
	case EUSERS:
		return "its server has no room for another connection; raise its ulimit -n";
	default:
		return strerror(error);
	}
}

void file_refuse(const char *wheel, int oflag, int error)
{
	char *path = file_path(wheel), *dir = dirname(file_path(wheel));
	struct tickwheel_journal_info journal;

	if (error == ENOTCONN && journal_peek(path, &journal))
		die(EXIT_FAILURE, "cannot open %s: %s", path, explain_refusal(NULL, error));
	complain("cannot open %s: %s", path, describe_refusal(error));
	if (error == ENODEV)
		explain_absence(dir);
	else if (error == EACCES)
		explain_denial(path, dir, oflag);
	else if (error == ENOENT)
		complain("'tickwheel list' shows the wheels, and put or create makes one");
	else if (error == EOPNOTSUPP)
		advise_reloading();
	else if (error == EROFS)
		complain("in a systemd unit, set ReadWritePaths=%s", dir);
	else if (error == ENOSPC)
		complain(served_is_directory(dir) ?
			 "remove a wheel, or give %s a larger disk or --size" :
			 "remove a wheel, or mount %s with a larger size= or nr_inodes=", dir);
	exit(EXIT_FAILURE);
}

static _Noreturn void refuse_options(const char *wheel)
{
	die(EXIT_FAILURE, "%s exists with other options; see: tickwheel show %s", wheel,
	    shell_quote(wheel));
}

static _Noreturn void refuse_other(const char *wheel, int oflag)
{
	struct tickwheel_info info;
	struct tickwheel *other;
	int err = tickwheel_open_path(wheel, oflag & O_ACCMODE, 0, NULL, &other);

	if (err)
		file_refuse(wheel, oflag, -err);
	must(tickwheel_get_info(other, &info), "look at the wheel");
	if (info.flags & TICKWHEEL_JOBS)
		refuse_options(wheel);
	complain("%s is a wheel of %s, not of jobs", wheel,
		 info.flags & TICKWHEEL_KEYED ? "keys" : "ids");
	die(EXIT_FAILURE, "choose another name, or look at it: tickwheel show %s",
	    shell_quote(wheel));
}

struct tickwheel *file_open_as(const char *wheel, int oflag, mode_t mode,
			       struct tickwheel_config config)
{
	struct tickwheel *opened;
	int err;

	if (!wheel[0])
		die(EXIT_USAGE, "the wheel's name is empty");
	config.size = sizeof(config);
	config.flags |= TICKWHEEL_JOBS;
	err = tickwheel_open_path(wheel, oflag, mode, &config, &opened);
	if (err == -EEXIST && oflag & O_EXCL)
		return NULL;
	if (err == -EEXIST)
		refuse_other(wheel, oflag);
	if (err == -EINVAL || err == -EPERM)
		refuse_config(&config, -err);
	if (err)
		file_refuse(wheel, oflag, -err);
	/* The library takes the monotonic clock, whose flag is 0, to mean any. */
	if (!(config.flags & (CLOCK_FLAGS | TICKWHEEL_ANY_CLOCK)) && file_clock(opened))
		refuse_options(wheel);
	return opened;
}

struct tickwheel *file_open(const char *wheel, int oflag, unsigned int flags)
{
	struct tickwheel_config config = { .flags = TICKWHEEL_JOB_FILE | flags };

	return file_open_as(wheel, oflag, tickwheel_default_mode(), config);
}

struct tickwheel_config file_config(const struct options *options)
{
	struct tickwheel_config config = options->config;

	config.flags |= GIVEN(options, CLOCK) ? TICKWHEEL_FOLLOW : TICKWHEEL_JOB_FILE;
	return config;
}

struct tickwheel *file_open_wheel(const struct options *options, const char *wheel, int oflag)
{
	return file_open_as(wheel, oflag, tickwheel_default_mode(), file_config(options));
}

unsigned int file_peek_clock(const char *wheel)
{
	unsigned int clock = TICKWHEEL_CLOCK_REALTIME;
	struct tickwheel *opened;
	int err = tickwheel_open_path(wheel, O_WRONLY, 0, NULL, &opened);

	/* The next open would wait just as long for a writer. */
	if (err == -ENOTCONN)
		file_refuse(wheel, O_WRONLY, -err);
	if (!err)
		clock = file_clock(opened);
	tickwheel_close(opened);
	return clock;
}

unsigned int file_clock(struct tickwheel *wheel)
{
	struct tickwheel_info info;

	must(tickwheel_get_info(wheel, &info), "look at the wheel");
	return info.flags & CLOCK_FLAGS;
}

static bool is_served(struct tickwheel *wheel)
{
	struct tickwheel_journal_info journal;

	return !tickwheel_job_get_journal(wheel, &journal) &&
	       journal.flags & TICKWHEEL_JOURNAL_SERVED;
}

const char *file_strerror(struct tickwheel *wheel, int error)
{
	struct tickwheel_info info;

	switch (error) {
	case ENOENT:
		return "no such job";
	case ENOSPC:
		if (!tickwheel_get_info(wheel, &info) && info.live >= info.max_timers)
			return "the wheel is full; run or cancel jobs, or create one with a larger "
			       "--max-timers";
		if (is_served(wheel))
			return "the server's memory for jobs is full; run or cancel jobs, or start "
			       "it with a larger --size";
		return "the wheel's file system is full; run or cancel jobs, or mount it with a "
		       "larger size=";
	case ENOMEM:
		return "no memory for another job; raise the limit of this memory cgroup";
	case ESTALE:
		if (is_served(wheel))
			return "the lease has ended or the server has restarted, and the job is no "
			       "longer ours";
		return "the lease has ended, and the job is no longer ours";
	case ERANGE:
		if (file_clock(wheel) == TICKWHEEL_CLOCK_REALTIME)
			return "that time is before the year 2000, or a delay of over 30 years; "
			       "write now, or a date such as @2031-05-04T09:00";
		return "that time is over 30 years ahead, on a clock that counts from boot; "
		       "it needs a wheel on the real-time clock";
	case EIDRM:
		return "the wheel was removed, and its path still leads to it; if that is a bind "
		       "mount, mount the new wheel, or else its directory";
	case EEXIST:
		return "the wheel was replaced by one of another kind, or with other options";
	case EACCES:
		return "the wheel was replaced by one that is not shared; its owner can share "
		       "it with chmod g+rw";
	case EIO:
	case ENOTCONN:
		return explain_refusal(wheel, error);
	case EREMOTEIO:
		return explain_journal("the change was made, but " MAY_NOT_SURVIVE ":",
				       trouble_of_call(wheel, error));
	case ECONNRESET:
		return explain_journal("it may or may not have happened, because",
				       trouble_of_call(wheel, error));
	case EDOM:
		return "a schedule needs a wheel on the real-time clock";
	case EBUSY:
		return "it is running now";
	case EALREADY:
		return "it is not parked or backing off, and will run anyway; "
		       "to run it sooner, move it";
	case EOPNOTSUPP:
		return "advance needs a wheel on the manual clock";
	default:
		return describe_refusal(error);
	}
}
