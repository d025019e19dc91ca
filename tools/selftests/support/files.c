// SPDX-License-Identifier: GPL-2.0
/* Mounts the file system, and uses wheel files of any kind. See files.h. */
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <sys/statfs.h>

#include "files.h"

int files_try_mount(const char *directory, const char *options)
{
	static bool apart;

	if (!apart)
		assert_ok(unshare(CLONE_NEWNS));
	apart = true;
	assert_true(!mkdir(directory, 0755) || errno == EEXIST);
	return sys_result(mount("none", directory, "tickwheel", 0, options));
}

static void enter_served_directory(void)
{
	glob_t files;

	assert_ok(chdir(tickwheel_directory()));
	if (glob("*", 0, NULL, &files))
		return;
	for (char **name = files.gl_pathv; *name; name++)
		assert_ok(unlink(*name));
	globfree(&files);
}

const char *files_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", backend_is_served() ? tickwheel_directory() : WHEELS,
		 name);
	return path;
}

void files_mount(const char *options)
{
	if (options && *options)
		needs_guest("it has mount options");
	if (backend_is_served())
		return enter_served_directory();
	assert_ok(chdir("/"));
	umount2(WHEELS, MNT_DETACH);
	assert_int_equal(files_try_mount(WHEELS, options), 0);
	assert_ok(chdir(WHEELS));
}

uint64_t files_used(void)
{
	struct statfs status;

	needs_guest("only a mount tells statfs() of its memory");
	assert_ok(statfs(".", &status));
	return (status.f_blocks - status.f_bfree) * status.f_bsize;
}

struct tickwheel *file_open(const char *path, int oflag, const struct tickwheel_config *config)
{
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open_path(path, oflag, 0600, config, &tw), 0);
	handle_close_at_end(tw);
	return tw;
}

int file_try(const char *path, int oflag, const struct tickwheel_config *config)
{
	struct tickwheel *tw = (void *)&tw;
	int err = tickwheel_open_path(path, oflag, 0600, config, &tw);

	assert_int_equal(!tw, !!err);
	tickwheel_close(tw);
	return err;
}

static uint32_t kind_of(struct tickwheel *tw)
{
	return handle_info(tw).flags & (TICKWHEEL_KEYED | TICKWHEEL_JOBS);
}

static int set(struct tickwheel *tw, uint32_t kind, uint32_t number, uint64_t deadline)
{
	char name[16];
	struct tickwheel_put put = {
		.name = name,
		.when_ns = deadline,
		.flags = TICKWHEEL_ABSOLUTE,
	};

	switch (kind) {
	case TICKWHEEL_KEYED:
		return tickwheel_key_set(tw, number, deadline);
	case TICKWHEEL_JOBS:
		snprintf(name, sizeof(name), "%u", number);
		return tickwheel_job_put(tw, &put);
	default:
		return tickwheel_add(tw, deadline, 0, number, TICKWHEEL_ABSOLUTE, NULL);
	}
}

int any_set(struct tickwheel *tw, uint32_t number, uint64_t deadline)
{
	return set(tw, kind_of(tw), number, deadline);
}

void any_fill(struct tickwheel *tw, uint32_t count, uint64_t deadline)
{
	uint32_t kind = kind_of(tw);

	for (uint32_t number = 0; number < count; number++)
		assert_int_equal(set(tw, kind, number, deadline), 0);
}

uint64_t any_count(struct tickwheel *tw)
{
	static struct tickwheel_job jobs[256];
	struct tickwheel_timer timers[ARRAY_SIZE(jobs)];
	uint64_t cursor = 0, total = 0;
	int count;

	do {
		count = kind_of(tw) == TICKWHEEL_JOBS ?
			tickwheel_job_list(tw, &cursor, jobs, ARRAY_SIZE(jobs)) :
			tickwheel_list(tw, &cursor, timers, ARRAY_SIZE(timers));
		assert_in_range(count, 0, ARRAY_SIZE(jobs));
		total += count;
	} while (count);
	return total;
}

static uint64_t take_key(struct tickwheel *tw, int64_t timeout_ns)
{
	struct tickwheel_ticket ticket;
	int count;

	while ((count = tickwheel_key_wait(tw, &ticket, 1, timeout_ns))) {
		assert_int_equal(count, 1);
		if (tickwheel_key_claim(tw, &ticket, TICKWHEEL_NEVER) == 1)
			return ticket.deadline_ns;
	}
	return 0;
}

static uint64_t take_job(struct tickwheel *tw, int64_t timeout_ns)
{
	struct tickwheel_job job;
	int count = tickwheel_job_take(tw, &job, 0, timeout_ns);

	assert_in_range(count, 0, 1);
	if (!count)
		return 0;
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	return job.deadline_ns;
}

uint64_t any_take(struct tickwheel *tw, int64_t timeout_ns)
{
	struct tickwheel_event event = {};

	switch (kind_of(tw)) {
	case TICKWHEEL_KEYED:
		return take_key(tw, timeout_ns);
	case TICKWHEEL_JOBS:
		return take_job(tw, timeout_ns);
	default:
		assert_in_range(tickwheel_wait(tw, &event, 1, timeout_ns), 0, 1);
		return event.deadline_ns;
	}
}

uint64_t any_drain(struct tickwheel *tw)
{
	uint64_t total = 0;

	while (any_take(tw, 0))
		total++;
	return total;
}

void assert_file_holds(const char *path, uint64_t count)
{
	struct tickwheel *tw = file_open(path, O_RDWR, NULL);

	wheel_advance(tickwheel_fd(tw), HOUR);
	assert_int_equal(any_drain(tw), count);
	tickwheel_close(tw);
}

const char *shell(const char *command)
{
	static char output[8192];
	FILE *pipe = popen(command, "r");

	assert_non_null(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	if (pclose(pipe))
		fail_msg("'%s' failed: %s", command, output);
	return output;
}
