// SPDX-License-Identifier: GPL-2.0
// runs: served kernels
/* A job wheel whose file is removed, and handles that follow its path. */
#include <poll.h>

#include "files.h"
#include "jobs.h"

static struct tickwheel *tw;
static struct tickwheel_job job;
static _Atomic int *ready;

static struct tickwheel *follow(const char *path, int oflag)
{
	return file_open(path, oflag, &CONFIG(.flags = TICKWHEEL_JOB_FILE));
}

static void take_until_removed(void *arg UNUSED)
{
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), -EIDRM);
}

static void poll_until_removed(void *arg UNUSED)
{
	struct pollfd wheel = { tickwheel_fd(file_open("./w", O_RDONLY, NULL)), POLLIN, 0 };

	++*ready;
	assert_int_equal(poll(&wheel, 1, -1), 1);
	assert_int_equal(wheel.revents, backend_is_served() ? POLLIN : POLLIN | POLLHUP);
}

static void assert_removal_is_told(int (*remove_it)(const char *path))
{
	pid_t waiters[3];

	files_mount("");
	tw = file_create("./w", .flags = TICKWHEEL_JOBS);
	put_text(tw, "a", "x", .interval_ns = HOUR);
	take_text(tw, &job, "x");
	ready = guarded_alloc(sizeof(*ready));
	for (int i = 0; i < 3; i++) {
		waiters[i] = child_start(i ? take_until_removed : poll_until_removed, NULL);
		assert_eventually(*ready);
		child_await_sleep(waiters[i]);
	}
	assert_ok(remove_it("w"));
	for (int i = 0; i < 3; i++)
		child_join(waiters[i]);

	assert_int_equal(put(tw, "b"), -EIDRM);
	assert_int_equal(tickwheel_job_restore(tw, &job, 1, NULL, 0), -EIDRM);
	assert_int_equal(tickwheel_job_cancel(tw, "a"), -EIDRM);
	assert_int_equal(tickwheel_job_move(tw, "a", 0, 0), -EIDRM);
	assert_int_equal(job_info(tw).waiting, 0);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_int_equal(tickwheel_job_list(tw, &(uint64_t){0}, &job, 1), -EIDRM);
}

TEST(after_rm_waiters_wake_and_puts_fail_but_a_run_can_be_ended)
{
	assert_removal_is_told(unlink);
}

static int rename_over(const char *path)
{
	file_create("./other", .flags = TICKWHEEL_JOBS);
	return rename("other", path);
}

TEST(renaming_another_wheel_over_one_removes_it)
{
	assert_removal_is_told(rename_over);
}

TEST(a_put_makes_the_wheel_again_and_the_old_runs_can_still_be_ended)
{
	struct tickwheel_job old, older;
	int fd;

	files_mount("");
	tw = follow("./w", O_RDWR | O_CREAT);
	fd = tickwheel_fd(tw);
	assert_ok(chdir("/"));
	for (int i = 0; i < 2; i++) {
		put_text(tw, "a", "old");
		put_text(tw, "b", "removed");
		take_text(tw, i ? &old : &older, "old");
		assert_ok(unlink(files_path("w")));
	}
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), -ENOENT);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, MSEC), 0);
	assert_int_equal(tickwheel_job_get(tw, "b", &job), -ENOENT);
	assert_int_equal(tickwheel_job_cancel(tw, "b"), -ENOENT);
	assert_int_equal(any_count(tw) + job_info(tw).due, 0);

	assert_int_equal(put_text(tw, "a", "new"), 0);
	take_text(follow(files_path("w"), O_RDWR), &job, "new");
	assert_int_equal(tickwheel_fd(tw), fd);
	assert_int_equal(tickwheel_job_done(tw, &older), 0);
	assert_int_equal(tickwheel_job_fail(tw, &old, "why", NULL, NULL), TICKWHEEL_END_CANCELLED);
	assert_int_equal(tickwheel_job_done(tw, &old), -ESTALE);
}

TEST(rm_of_a_full_wheel_makes_room_though_it_is_still_open)
{
	struct tickwheel *idle;
	uint64_t empty;
	int count = 0;

	files_mount("size=1m");
	tw = follow("./w", O_RDWR | O_CREAT);
	idle = follow("./w", O_RDWR);
	empty = files_used();
	while (!tickwheel_job_add(tw, &(struct tickwheel_put) {}, job.name))
		count++;
	assert_at_least(count, 10 * SLICE);
	assert_int_equal(tickwheel_job_take(idle, &job, 0, 0), 1);

	assert_ok(unlink("w"));
	assert_at_most(files_used(), empty + 16384);
	assert_int_equal(put(tw, "a"), 0);
	assert_int_equal(tickwheel_job_done(idle, &job), 0);
}

TEST(rm_frees_the_jobs_of_a_wheel_that_is_pinned_but_not_open)
{
	uint64_t empty;
	int pin;

	files_mount("");
	assert_ok(tickwheel_open_path("./w", O_RDWR | O_CREAT, 0600,
				      &CONFIG(.flags = TICKWHEEL_JOBS), &tw));
	empty = files_used();
	put_many(tw, 10 * SLICE);
	pin = open("w", O_PATH);
	tickwheel_close(tw);
	assert_ok(unlink("w"));
	assert_in_range(files_used(), empty, empty + 16384);
	assert_ok(close(pin));
}

TEST(a_producer_lets_go_of_a_removed_wheel_whose_runs_are_not_its_own)
{
	struct tickwheel *worker;
	uint64_t one_wheel;

	files_mount("");
	tw = follow("./w", O_WRONLY | O_CREAT);
	worker = follow("./w", O_RDWR);
	put(tw, "a");
	one_wheel = files_used();
	assert_int_equal(tickwheel_job_take(worker, &job, 0, 0), 1);
	assert_ok(unlink("w"));
	put(tw, "a");
	assert_int_equal(tickwheel_job_done(worker, &job), 0);
	assert_int_equal(tickwheel_job_take(worker, &job, 0, 0), 1);
	assert_int_equal(files_used(), one_wheel);
}

TEST(a_listing_ends_with_the_wheel_on_which_it_began)
{
	uint64_t cursor = 0;

	files_mount("");
	tw = follow("./w", O_RDWR | O_CREAT);
	put_many(tw, 3);
	put_many(file_create("./next", .flags = TICKWHEEL_JOBS), 3);
	assert_int_equal(tickwheel_job_list(tw, &cursor, &job, 1), 1);
	assert_ok(rename("next", "w"));
	assert_int_equal(tickwheel_job_list(tw, &cursor, &job, 1), 0);
	assert_int_equal(any_count(tw), 3);
}

static void work_for_ever(void *arg UNUSED)
{
	while (tickwheel_job_take(tw, &job, 0, -1) == 1)
		tickwheel_job_done(tw, &job);
	abort();
}

/* The worker wakes while the removal is still going on, and must not find the old wheel. */
TEST(a_worker_that_waits_follows_each_new_wheel_on_whatever_clock)
{
	pid_t worker;

	files_mount("");
	tw = follow("./w", O_RDWR | O_CREAT);
	worker = child_start(work_for_ever, NULL);
	for (int round = 0; round < 10; round++) {
		struct tickwheel *next = file_create("./next", .flags = TICKWHEEL_JOBS | round % 2);

		child_await_sleep(worker);
		if (round % 3 == 0)
			assert_ok(unlink("w"));
		assert_ok(rename("next", "w"));
		put(next, "a");
		assert_eventually(job_info(next).done);
	}
	child_kill(worker);
}

TEST(an_interrupt_ends_the_wait_for_a_path)
{
	files_mount("");
	tw = follow("./w", O_RDWR | O_CREAT);
	assert_ok(unlink("w"));
	assert_int_equal(tickwheel_interrupt(tw), 0);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), -ECANCELED);
}

TEST(reaching_the_removed_wheel_again_through_a_bind_mount_is_an_error)
{
	needs_guest("it mounts");
	files_mount("");
	file_create("./w", .flags = TICKWHEEL_JOBS);
	assert_ok(close(creat("/tmp/bound", 0600)));
	assert_ok(mount("w", "/tmp/bound", NULL, MS_BIND, NULL));
	tw = follow("/tmp/bound", O_RDWR | O_CREAT);
	assert_ok(unlink("w"));
	assert_int_equal(put(tw, "a"), -EIDRM);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), -EIDRM);
	assert_ok(umount2("/tmp/bound", MNT_DETACH));
}

TEST_MAIN()
