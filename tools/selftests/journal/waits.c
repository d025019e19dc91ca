// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Which calls wait for the journal, and until when. The test is the writer, but for one case. */
#include <dirent.h>

#include "by-hand.h"
#include "files.h"

#define FREEZER	"/tmp/freezer"

static const struct tickwheel_job saved = { .name = "saved" };
static struct tickwheel_job job;

static int put_unsynced(struct tickwheel *tw, const char *name)
{
	return put(tw, name, .flags = TICKWHEEL_NO_SYNC);
}

TEST(a_put_and_a_cancel_survive_the_loss_of_the_writer_and_the_mount)
{
	struct tickwheel *tw;

	journal_mount("journal");
	writer_start();
	tw = jobs_open(AT("tea"), 0);
	assert_int_equal(put(tw, "cancelled"), 0);
	assert_int_equal(put_text(tw, "kept", "data"), 0);
	assert_int_equal(tickwheel_job_cancel(tw, "cancelled"), 0);
	tickwheel_close(tw);

	journal_replay("journal");
	tw = file_open(AT("tea"), O_RDWR, NULL);
	take_text(tw, &job, "data");
	assert_int_equal(any_count(tw), 1);
}

TEST(calls_that_change_or_see_a_job_wait_for_one_shared_round)
{
	struct tickwheel *tw = feed_begin();
	uint64_t commits = journal_info().commits;
	const struct {
		struct call *call;
		int result;
	} calls[] = {
		{ WAITING(put(tw, "a", .when_ns = HOUR)), 0 },
		{ WAITING(put(tw, "a", .flags = TICKWHEEL_IF_NEW)), 1 },
		{ WAITING(tickwheel_job_rerun(tw, "a", 0, 0)), -EALREADY },
		{ WAITING(tickwheel_job_move(tw, "a", TICKWHEEL_NEVER, 0)), 0 },
		{ WAITING(tickwheel_job_rerun(tw, "a", 0, 0)), 0 },
		{ WAITING(tickwheel_job_restore(tw, &saved, 1, NULL, 0)), 0 },
		{ WAITING(tickwheel_job_cancel(tw, "a")), 0 },
		{ WAITING(tickwheel_job_cancel(tw, "a")), -ENOENT },
		{ WAITING(tickwheel_job_pause(tw, 0, 0)), 0 },
		{ WAITING(tickwheel_job_sync(tw)), 0 },
		{ WAITING(journal_sync()), 0 },
	};

	assert_true(wheel_readable(feed, 0));
	assert_string_equal(feed_read_round(), "+saved");
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		still_waits(calls[i].call);
	feed_written();
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		assert_int_equal(result_of(calls[i].call), calls[i].result);
	assert_int_equal(journal_info().commits, commits + 1);
	assert_false(wheel_readable(feed, 0));
	assert_int_equal(result_of(CALL(journal_sync())), 0);
}

TEST(a_call_during_a_sync_waits_for_the_round_that_has_what_it_saw)
{
	struct tickwheel *tw = feed_begin();
	struct call *unchanged, *later;

	put_unsynced(tw, "a");
	assert_string_equal(feed_read_round(), "+a");
	unchanged = WAITING(put(tw, "a", .flags = TICKWHEEL_IF_NEW));
	later = WAITING(put(tw, "b"));
	feed_written();
	assert_int_equal(result_of(unchanged), 1);
	still_waits(later);
	assert_commits("+b");
	assert_int_equal(result_of(later), 0);
}

static int work_and_tidy(struct tickwheel *tw)
{
	return tickwheel_job_take(tw, &job, SEC, 0) != 1 || tickwheel_job_renew(tw, &job, HOUR) ||
	       tickwheel_job_snooze(tw, &job, 0, 0) < 0 ||
	       tickwheel_job_take(tw, &job, 0, 0) != 1 || tickwheel_job_done(tw, &job) ||
	       tickwheel_job_take(tw, &job, 0, 0) != 1 ||
	       tickwheel_job_fail(tw, &job, "why", NULL, NULL) < 0 || chmod(AT("tea"), 0640) ||
	       rename(AT("tea"), AT("jam")) || unlink(AT("jam"));
}

TEST(takes_ends_and_changes_of_files_never_wait)
{
	struct tickwheel *tw = feed_begin();

	put_unsynced(tw, "a");
	put_unsynced(tw, "b");
	assert_string_equal(feed_read_one(), "+a");
	assert_int_equal(result_of(CALL(work_and_tidy(tw))), 0);
}

static void ignore(int number UNUSED)
{
}

TEST(only_a_fatal_signal_ends_the_wait)
{
	struct tickwheel *tw = feed_begin();
	struct call *handles, *dies;

	assert_ok(sigaction(SIGUSR1, &(struct sigaction) { .sa_handler = ignore }, NULL));
	handles = WAITING(put(tw, "a"));
	dies = WAITING(put(tw, "b"));
	assert_ok(kill(handles->pid, SIGUSR1));
	assert_ok(kill(dies->pid, SIGTERM));
	assert_int_equal(child_wait(dies->pid), 128 + SIGTERM);
	still_waits(handles);
	assert_commits("+a+b");
	/* A put that was begun again would have found its own job. */
	assert_int_equal(result_of(handles), 0);
}

/* If the put returned, the worker would end its run, and the round would have only that end. */
TEST(a_put_with_no_sync_is_held_only_while_a_round_that_lacks_it_is_read)
{
	struct tickwheel *from = feed_begin(), *to = jobs_open(AT("to"), 0);
	struct call *hands_on;

	assert_int_equal(result_of(CALL(put_unsynced(from, "work"))), 0);
	assert_commits("[to]+work");
	assert_int_equal(tickwheel_job_take(from, &job, 0, 0), 1);
	put_unsynced(to, "a");
	put_unsynced(from, "b");
	assert_string_equal(feed_read_one(), "+a");

	hands_on = WAITING(put_unsynced(to, "next"));
	assert_string_equal(feed_read_round(), "+b");
	assert_int_equal(result_of(hands_on), 0);
	assert_int_equal(tickwheel_job_done(from, &job), 0);
	assert_int_equal(result_of(CALL(put_unsynced(to, "c"))), 0);
	feed_written();
	assert_commits("+next+c-work");
}

static int count_files(void)
{
	struct dirent **entries;
	int count = sys_result(scandir(WHEELS, &entries, NULL, NULL));

	return count < 0 ? count : count - 2;
}

/* The replay makes, renames and removes files, so it would stop if a waiter held any lock. */
TEST(lookups_and_listings_wait_for_the_replay_and_hold_no_lock)
{
	struct call *finds, *lists, *creates, *removes, *dies;

	journal_mount("journal");
	finds = WAITING(sys_result(access(AT("tea"), F_OK)));
	lists = WAITING(count_files());
	feed_attach();
	jobs_open(AT("early"), 0);
	jobs_open(AT("gone"), 0);
	creates = WAITING(sys_result(open(AT("tea"), O_RDWR | O_CREAT | O_EXCL, 0600)));
	removes = WAITING(sys_result(unlink(AT("gone"))));
	dies = WAITING(sys_result(access(AT("early"), F_OK)));
	child_kill(dies->pid);
	assert_ok(rename(AT("early"), AT("tea")));
	assert_ok(unlink(AT("gone")));
	jobs_open(AT("jam"), 0);
	assert_int_equal(journal_info().flags, TICKWHEEL_JOURNAL_FRESH);
	still_waits(finds);

	feed_ack(.flags = TICKWHEEL_FEED_READY);
	assert_int_equal(result_of(finds), 0);
	assert_int_equal(result_of(lists), 2);
	assert_int_equal(result_of(creates), -EEXIST);
	assert_int_equal(result_of(removes), -ENOENT);
}

static bool is_frozen(void)
{
	char *state = file_read(FREEZER "/held/freezer.state");
	bool frozen = !strcmp(state, "FROZEN\n");

	free(state);
	return frozen;
}

/* The freezer of version 1 cgroups is the one that a suspend uses. */
TEST(a_waiting_put_can_be_frozen_and_goes_on_waiting)
{
	struct tickwheel *tw = feed_begin();
	struct call *call;

	mkdir(FREEZER, 0755);
	if (mount("none", FREEZER, "cgroup", 0, "freezer")) {
		note("this kernel has no cgroup freezer of version 1");
		skip();
	}
	call = WAITING(put(tw, "a"));
	assert_ok(mkdir(FREEZER "/held", 0755));
	assert_int_equal(file_write(FREEZER "/held/tasks", "%d", call->pid), 0);
	assert_int_equal(file_write(FREEZER "/held/freezer.state", "FROZEN"), 0);
	assert_eventually(is_frozen());
	assert_int_equal(file_write(FREEZER "/held/freezer.state", "THAWED"), 0);
	still_waits(call);
	assert_commits("+a");
	assert_int_equal(result_of(call), 0);
	assert_ok(rmdir(FREEZER "/held"));
	assert_ok(umount(FREEZER));
}

TEST_MAIN()
