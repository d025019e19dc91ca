// SPDX-License-Identifier: GPL-2.0
// runs: debug
/* These tests fail each allocation and user copy in turn, in mounts, wheel files and jobs. */
#include "files.h"
#include "sweep.h"

static uint32_t tried_kind;

static void try_mount(int other UNUSED)
{
	if (!with_fault(sys_result(mount("none", "/tmp", "tickwheel", 0, "size=1m")))) {
		tickwheel_close(file_create_manual("/tmp/tea", 0));
		assert_ok(umount("/tmp"));
	}
}

TEST(a_failed_mount_leaves_nothing)
{
	uint64_t users;

	files_mount(NULL);
	users = module_users();
	at_each_site(try_mount, .nomem = 4);
	assert_int_equal(module_users(), users);
}

static int create_and_set_up(struct tickwheel_setup setup)
{
	int fd = sys_result(open("tea", O_RDWR | O_CREAT, 0600)), err;

	if (fd < 0)
		return fd;
	err = wheel_setup(fd, setup);
	close(fd);
	return err;
}

static void try_create(int other UNUSED)
{
	struct tickwheel_setup setup = {
		.flags = tried_kind | TICKWHEEL_CLOCK_MANUAL,
		.max_timers = 1000,
	};
	struct tickwheel *tw;

	if (with_fault(create_and_set_up(setup)))
		assert_int_equal(files_used(), 0);
	tw = file_create_manual("./tea", tried_kind);
	any_fill(tw, 3, SEC);
	tickwheel_close(tw);
	assert_file_holds("./tea", 3);
	assert_ok(unlink("tea"));
	assert_int_equal(files_used(), 0);
}

/* The mount has one inode, so a leaked inode would make the next creation fail. */
TEST_KINDS(wheel_file_can_be_created_after_a_failed_attempt)
{
	files_mount("nr_inodes=1");
	tried_kind = kind;
	at_each_site(try_create, .nomem = 5, .fault = 1);
}

static long open_and_cat(void)
{
	int fd = sys_result(open("tea", O_RDONLY));
	char text[512];
	long result;

	if (fd < 0)
		return fd;
	result = sys_result(read(fd, text, sizeof(text)));
	close(fd);
	return result;
}

static void try_cat(int other UNUSED)
{
	with_fault(open_and_cat());
}

TEST_KINDS(wheel_file_loses_nothing_to_a_failed_open_or_status_read)
{
	struct tickwheel *tw;

	files_mount(NULL);
	tw = file_create_manual("./tea", kind);
	any_fill(tw, 3, SEC);
	tickwheel_close(tw);
	at_each_site(try_cat, .nomem = 2, .fault = 1);
	assert_file_holds("./tea", 3);
}

static struct tickwheel *fresh_jobs(void)
{
	unlink("tea");
	assert_int_equal(files_used(), 0);
	return file_create_manual("./tea", TICKWHEEL_JOBS);
}

static uint32_t other_jobs;

static void try_put(int other UNUSED)
{
	struct tickwheel_put put = { .name = "tea", .data = "new", .data_size = 4, .when_ns = SEC };
	struct tickwheel *tw = fresh_jobs();
	struct tickwheel_job job;
	bool added;

	any_fill(tw, other_jobs, SEC);
	added = with_fault(tickwheel_job_put(tw, &put)) >= 0;
	assert_int_equal(tickwheel_job_get(tw, "tea", &job), added ? 0 : -ENOENT);
	assert_int_equal(any_count(tw), other_jobs + added);
	tickwheel_close(tw);
	assert_file_holds("./tea", other_jobs + added);
}

/* The wheel's tables are empty with no other jobs and full with 256, so the put must grow them. */
TEST(a_failed_put_adds_nothing)
{
	files_mount(NULL);
	for (other_jobs = 0; other_jobs <= 256; other_jobs += 256)
		at_each_site(try_put, .nomem = 1, .fault = 3);
}

static void try_replace(int other UNUSED)
{
	struct tickwheel_put put = { .name = "0", .data = "new", .data_size = 3, .when_ns = HOUR };
	struct tickwheel *tw = fresh_jobs();
	struct tickwheel_job job;
	bool replaced;

	any_fill(tw, 1, SEC);
	replaced = with_fault(tickwheel_job_put(tw, &put)) >= 0;
	assert_int_equal(tickwheel_job_get(tw, "0", &job), 0);
	assert_int_equal(job.data_size, replaced ? 3 : 0);
	assert_int_equal(job.deadline_ns, replaced ? HOUR : SEC);
	tickwheel_close(tw);
}

TEST(a_failed_put_leaves_the_job_that_it_would_replace)
{
	files_mount(NULL);
	at_each_site(try_replace, .nomem = 1, .fault = 3);
}

static void try_take(int other UNUSED)
{
	struct tickwheel_put put = {
		.name = "tea", .data = "hot", .data_size = 3, .interval_ns = SEC,
	};
	struct tickwheel *tw = fresh_jobs();
	struct tickwheel_job job;

	assert_int_equal(tickwheel_job_put(tw, &put), 0);
	if (with_fault(tickwheel_job_take(tw, &job, HOUR, 0)) != 1)
		assert_int_equal(tickwheel_job_take(tw, &job, HOUR, 0), 1);
	assert_int_equal(job.attempts, 1);
	assert_int_equal(job.count, 1);
	assert_memory_equal(job.data, "hot", 3);
	tickwheel_close(tw);
}

TEST(a_failed_take_takes_nothing)
{
	files_mount(NULL);
	at_each_site(try_take, .nomem = 1, .fault = 1, .survived = 3);
}

static long end_runs(struct tickwheel *tw, const struct tickwheel_job *jobs)
{
	return tickwheel_job_renew(tw, &jobs[0], SEC) ?:
	       tickwheel_job_retry(tw, &jobs[0], SEC, 0) ?: tickwheel_job_done(tw, &jobs[1]);
}

static void try_ends(int other UNUSED)
{
	static struct tickwheel_job jobs[3];
	struct tickwheel *tw = fresh_jobs();
	bool done;

	any_fill(tw, 3, SEC);
	wheel_advance(tickwheel_fd(tw), SEC);
	for (int i = 0; i < 3; i++)
		assert_int_equal(tickwheel_job_take(tw, &jobs[i], 0, 0), 1);
	done = !with_fault(end_runs(tw, jobs));
	tickwheel_close(tw);
	assert_file_holds("./tea", 3 - done);
}

TEST(ending_a_run_needs_no_memory)
{
	files_mount(NULL);
	at_each_site(try_ends, .fault = 3);
	assert_int_equal(tally.nomem, 0);
}

static void try_fail(int other UNUSED)
{
	struct tickwheel *tw = fresh_jobs();
	struct tickwheel_job job;
	int ret;

	assert_int_equal(any_set(tw, 0, 0), 0);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	ret = with_fault(tickwheel_job_fail(tw, &job, "why", NULL, NULL));
	assert_int_equal(tickwheel_job_done(tw, &job), ret < 0 ? 0 : -ESTALE);
	tickwheel_close(tw);
}

TEST(a_run_fails_even_if_there_is_no_memory_for_its_reason)
{
	files_mount(NULL);
	at_each_site(try_fail, .fault = 2, .survived = 1);
	assert_int_equal(tally.nomem, 0);
}

static void try_restore(int other UNUSED)
{
	static const struct tickwheel_job pair[] = {
		{ .name = "tea", .deadline_ns = HOUR, .data_size = 1 },
		{ .name = "tea", .deadline_ns = SEC, .data_size = 1 },
	};
	struct tickwheel_job_failure failure = { .cause = TICKWHEEL_CAUSE_ASKED, .reason = "why" };
	struct tickwheel *tw = fresh_jobs();
	bool restored = !with_fault(tickwheel_job_restore(tw, pair, 2, &failure, 0));

	assert_int_equal(any_count(tw), restored ? 2 : 0);
	tickwheel_close(tw);
}

TEST(a_names_jobs_are_restored_together_or_not_at_all)
{
	files_mount(NULL);
	at_each_site(try_restore, .nomem = 3, .fault = 8);
}

static void try_list(int other UNUSED)
{
	static struct tickwheel_job jobs[4];
	struct tickwheel *tw = fresh_jobs();
	uint64_t cursor = 0;
	int listed, count;

	any_fill(tw, 3, SEC);
	count = with_fault(tickwheel_job_list(tw, &cursor, jobs, 4));
	listed = count > 0 ? count : 0;
	assert_int_equal(listed + tickwheel_job_list(tw, &cursor, jobs, 4), 3);
	tickwheel_close(tw);
}

TEST(a_failed_listing_of_jobs_can_be_resumed)
{
	files_mount(NULL);
	at_each_site(try_list, .fault = 1, .survived = 3);
}

TEST_MAIN()
