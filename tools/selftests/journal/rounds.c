// SPDX-License-Identifier: GPL-2.0
// runs: debug
/* The feed's commands: what a round has when files change under it, failed rounds, and errors. */
#include "by-hand.h"
#include "files.h"
#include "sweep.h"

#define NO_SYNC	.flags = TICKWHEEL_NO_SYNC

static const struct tickwheel_job saved = { .name = "saved" };

TEST(a_wheel_that_is_removed_during_a_round_has_its_removal_in_that_round)
{
	struct tickwheel *tw = feed_begin();
	struct call *cancels;

	put(tw, "a", NO_SYNC);
	put(tw, "b", NO_SYNC);
	assert_commits("+a+b");
	tickwheel_job_move(tw, "a", HOUR, TICKWHEEL_NO_SYNC);
	cancels = WAITING(tickwheel_job_cancel(tw, "b"));
	assert_string_equal(feed_read_one(), "-b");
	assert_ok(unlink(AT("tea")));
	assert_commits("[]");
	assert_int_equal(result_of(cancels), 0);
	assert_commits("");
	assert_int_equal(last_read.names + last_read.bytes, 0);
}

TEST(a_removal_is_offered_until_it_is_written_unless_the_wheel_was_never_read)
{
	struct tickwheel *tw = feed_begin();

	put(tw, "a", NO_SYNC);
	assert_string_equal(feed_read_round(), "+a");
	assert_ok(unlink(AT("tea")));
	put(jobs_open(AT("unseen"), 0), "b", NO_SYNC);
	assert_ok(unlink(AT("unseen")));
	feed_written();
	assert_string_equal(feed_read_round(), "[]");
	feed_ack();
	assert_commits("[]");
	assert_commits("");
}

TEST(a_round_has_both_halves_of_an_exchange_or_neither)
{
	feed_begin();
	jobs_open(AT("jam"), 0);
	assert_ok(chmod(AT("tea"), 0640));
	assert_string_equal(feed_read_one(), "[jam]");
	assert_ok(renameat2(AT_FDCWD, AT("tea"), AT_FDCWD, AT("jam"), RENAME_EXCHANGE));
	assert_commits("[tea]");
	assert_int_equal(last_wheel.mode, 0640);
	assert_commits("[jam][tea]");
	assert_int_equal(last_wheel.mode, 0600);
	assert_ok(rename(AT("tea"), AT("jam")));
	assert_commits("[jam][]");
}

TEST(what_a_writer_has_read_and_not_acknowledged_goes_to_the_next_with_its_note)
{
	struct tickwheel *tw = feed_begin();
	struct tickwheel_feed_attach attached;
	struct call *call, *held;

	feed_ack(.note = "so far");
	assert_ok(chown(AT("tea"), 12, 34));
	call = WAITING(put(tw, "a"));
	assert_string_equal(feed_read_one(), "[tea]");
	held = WAITING(put(tw, "b", NO_SYNC));
	feed_detach();
	assert_int_equal(result_of(held), 0);
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_NO_WRITER);
	still_waits(call);

	attached = feed_attach();
	assert_int_equal(attached.flags, TICKWHEEL_FEED_READY);
	assert_string_equal((char *)attached.note, "so far");
	assert_true(wheel_readable(feed, 0));
	assert_commits("[tea]+a+b");
	assert_true(last_wheel.uid == 12 && last_wheel.gid == 34);
	assert_int_equal(result_of(call), 0);
}

TEST(a_copy_goes_on_past_a_wheel_that_is_removed_under_it)
{
	struct tickwheel *tw = feed_begin(), *jam = jobs_open(AT("jam"), 0);

	put(jam, "a", NO_SYNC);
	put(jam, "b", NO_SYNC);
	put(tw, "c", NO_SYNC);
	assert_commits("[jam]+a+b+c");
	assert_string_equal(feed_read_copy(TICKWHEEL_FEED_COPY, 1), "[jam]+a[tea]");
	assert_int_equal(last_read.result, TICKWHEEL_FEED_END);
	feed_written();
	assert_ok(unlink(AT("jam")));
	assert_string_equal(feed_read_copy(0, UINT64_MAX), "[]+c");
	assert_int_equal(last_read.result, TICKWHEEL_FEED_END | TICKWHEEL_FEED_COPIED);
}

TEST(wheels_of_ids_and_keys_are_not_in_the_feed)
{
	feed_begin();
	any_fill(file_create_manual(AT("ids"), 0), 3, SEC);
	any_fill(file_create_manual(AT("keys"), TICKWHEEL_KEYED), 3, SEC);
	assert_ok(close(creat(AT("bare"), 0600)));
	assert_ok(rename(AT("ids"), AT("bare")));
	assert_false(wheel_readable(feed, 0));
	assert_string_equal(feed_read_copy(TICKWHEEL_FEED_COPY, UINT64_MAX), "[tea]");
	feed_written();
	assert_ok(rename(AT("keys"), AT("tea")));
	assert_commits("[]");
}

static void assert_refuses_changes(struct tickwheel *tw, int error)
{
	assert_int_equal(put(tw, "refused"), -EIO);
	assert_int_equal(put(tw, "refused", NO_SYNC), -EIO);
	assert_int_equal(tickwheel_job_move(tw, "a", HOUR, 0), -EIO);
	assert_int_equal(tickwheel_job_rerun(tw, "a", 0, 0), -EIO);
	assert_int_equal(tickwheel_job_restore(tw, &saved, 1, NULL, 0), -EIO);
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_FAILING);
	assert_int_equal(journal_info().error, error);
	assert_int_equal(wheel_fdinfo(tickwheel_fd(tw), "journal-error"), error);
}

TEST(a_failed_round_fails_its_callers_and_refuses_puts_but_not_cancels)
{
	struct tickwheel *tw = feed_begin();
	struct call *call = WAITING(put(tw, "a"));

	put(tw, "b", NO_SYNC);
	assert_string_equal(feed_read_round(), "+a+b");
	feed_ack(.error = EROFS);
	assert_int_equal(result_of(call), -EREMOTEIO);
	assert_refuses_changes(tw, EROFS);
	assert_int_equal(tickwheel_job_cancel(tw, "b"), -EREMOTEIO);
	assert_int_equal(tickwheel_job_sync(tw), -EREMOTEIO);
	assert_int_not_equal(journal_info().lag_ns, 0);

	assert_commits("-b+a");
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_OK);
	assert_int_equal(journal_info().lag_ns, 0);
	assert_int_equal(put(tw, "c", NO_SYNC), 0);
}

TEST(a_cancel_waits_for_a_full_disk_that_still_takes_rounds)
{
	struct tickwheel *tw = feed_begin();
	struct call *call;

	put(tw, "a", NO_SYNC);
	feed_read_round();
	feed_ack(.flags = TICKWHEEL_FEED_WRITTEN, .error = ENOSPC);
	assert_refuses_changes(tw, ENOSPC);
	call = WAITING(tickwheel_job_cancel(tw, "a"));
	assert_commits("-a");
	assert_int_equal(result_of(call), 0);
}

static int try_attach(int fd)
{
	return sys_result(ioctl(fd, TICKWHEEL_IOC_FEED_ATTACH, &(struct tickwheel_feed_attach) {}));
}

static uint64_t buffer[TICKWHEEL_CHANGE_MAX];

#define try_read(fd, ...)				\
	sys_result(ioctl(fd, TICKWHEEL_IOC_FEED_READ,	\
			 &(struct tickwheel_feed_read) { __VA_ARGS__ }))
#define ROOM	.buffer = (uintptr_t)buffer, .size = sizeof(buffer)

TEST(bad_commands_are_refused_and_lose_nothing)
{
	struct tickwheel *tw = feed_begin();
	int other = open(WHEELS, O_RDONLY);

	put(tw, "a", NO_SYNC);
	assert_int_equal(try_attach(other), -EBUSY);
	assert_int_equal(try_attach(tickwheel_fd(tw)), -ENOTTY);
	assert_int_equal(try_read(other, ROOM), -EBADF);
	assert_errno(ioctl(other, TICKWHEEL_IOC_FEED_ACK, buffer), EBADF);
	assert_int_equal(try_read(feed, .size = TICKWHEEL_CHANGE_MAX - 1), -EINVAL);
	assert_int_equal(try_read(feed, .size = 1U << 31), -EINVAL);
	assert_int_equal(try_read(feed, ROOM, .flags = TICKWHEEL_FEED_END), -EINVAL);
	assert_int_equal(try_read(feed, ROOM, .reserved[4] = 1), -EINVAL);
	assert_int_equal(try_read(feed, .size = sizeof(buffer)), -EFAULT);
	assert_int_equal(feed_try_ack(.flags = TICKWHEEL_FEED_COPY), -EINVAL);
	assert_int_equal(feed_try_ack(.error = 4096), -EINVAL);
	assert_int_equal(feed_try_ack(.reserved[1] = 1), -EINVAL);
	assert_int_equal(feed_try_ack(.flags = TICKWHEEL_FEED_WRITTEN), -EINVAL);
	put(tw, "b", NO_SYNC);
	assert_string_equal(feed_read_one(), "+a");
	assert_int_equal(feed_try_ack(.flags = TICKWHEEL_FEED_WRITTEN), -EINVAL);
	assert_commits("+b");
}

TEST(only_an_empty_mount_can_be_given_a_journal_later)
{
	struct call *call;

	journal_mount(NULL);
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_NONE);
	assert_errno(mount(NULL, WHEELS, NULL, MS_REMOUNT, "journal"), EINVAL);
	assert_ok(close(creat(AT("tea"), 0600)));
	assert_int_equal(try_attach(open(WHEELS, O_RDONLY)), -ENOTEMPTY);
	assert_ok(unlink(AT("tea")));

	assert_int_equal(feed_attach().flags, 0);
	assert_contains(shell("grep " WHEELS " /proc/mounts"), ",journal");
	call = WAITING(sys_result(access(AT("tea"), F_OK)));
	jobs_open(AT("tea"), 0);
	feed_ack(.flags = TICKWHEEL_FEED_READY);
	assert_int_equal(result_of(call), 0);
}

static void attach_with_fault(int other UNUSED)
{
	int fd = open(WHEELS, O_RDONLY);

	with_fault(try_attach(fd));
	close(fd);
	assert_int_equal(journal_info().state, TICKWHEEL_JOURNAL_NO_WRITER);
}

TEST(a_failed_attachment_leaves_room_for_another_writer)
{
	journal_mount("journal");
	at_each_site(attach_with_fault, .fault = 1);
}

static struct tickwheel *tea;

static void read_with_fault(int other UNUSED)
{
	put(tea, "a", NO_SYNC);
	if (with_fault(try_read(feed, ROOM)) < 0)
		assert_string_equal(feed_read_round(), "+a");
	feed_written();
}

TEST(a_failed_read_loses_no_change)
{
	tea = feed_begin();
	at_each_site(read_with_fault, .fault = 3);
}

static void create_with_fault(int other UNUSED)
{
	int fd = with_fault(sys_result(open(AT("jam"), O_RDWR | O_CREAT, 0600)));

	close(fd);
	tickwheel_close(jobs_open(AT("jam"), 0));
	assert_commits("[jam]");
	assert_ok(unlink(AT("jam")));
	assert_commits("[]");
}

TEST(a_wheel_is_journalled_after_a_failed_attempt_to_create_it)
{
	feed_begin();
	at_each_site(create_with_fault, .nomem = 5);
}

TEST_MAIN()
