// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* "tickwheel journal" on a mount: its start and end, its store, and what a replay brings back. */
#include "by-hand.h"
#include "files.h"
#include "stored.h"

#define OTHER		"/tmp/other"
#define PARAMETERS	"/sys/module/tickwheel/parameters/"
#define CHECKSUMS	"cd " STORE " && find . -type f | sort | xargs md5sum"

static struct tickwheel_job job;

static void put_in(const char *path, const char *name)
{
	struct tickwheel *tw = jobs_open(path, 0);

	assert_int_equal(put(tw, name), 0);
	tickwheel_close(tw);
}

/* Leaves a writer running on a mount whose wheel "tea" has the job "first". */
static void begin(const char *options)
{
	journal_mount(options);
	writer_start();
	put_in(AT("tea"), "first");
}

static int compare_names(const void *one, const void *other)
{
	return strcmp(one, other);
}

/* Returns the names in the wheel, in order and with a space after each. */
static const char *names_in(const char *path)
{
	struct tickwheel *tw = file_open(path, O_RDONLY, NULL);
	static char names[4][sizeof(job.name)], text[sizeof(names)];
	uint64_t cursor = 0;
	size_t count = 0;

	while (count < ARRAY_SIZE(names) && tickwheel_job_list(tw, &cursor, &job, 1) == 1)
		strcpy(names[count++], job.name);
	tickwheel_close(tw);
	qsort(names, count, sizeof(names[0]), compare_names);
	text[0] = '\0';
	for (size_t i = 0; i < count; i++)
		strcat(strcat(text, names[i]), " ");
	return text;
}

static const char *files(void)
{
	return shell("ls " WHEELS " | tr '\\n' ' '");
}

TEST(changes_that_nobody_waits_for_are_written_by_themselves)
{
	struct tickwheel *tw;

	begin("journal");
	put_in(AT("gone"), "a");
	tw = jobs_open(AT("tea"), 0);
	assert_int_not_equal(any_take(tw, 0), 0);
	tickwheel_close(tw);
	assert_ok(unlink(AT("gone")));
	assert_eventually(!journal_info().lag_ns);
	journal_replay("journal");
	assert_string_equal(files(), "tea ");
	assert_string_equal(names_in(AT("tea")), "");
}

TEST(a_writer_that_is_stopped_makes_a_last_commit)
{
	struct tickwheel *tw;

	begin("journal");
	tw = jobs_open(AT("tea"), TICKWHEEL_NO_SYNC);
	assert_ok(kill(writer, SIGSTOP));
	child_await_stop(writer);
	assert_int_equal(put(tw, "last"), 0);
	tickwheel_close(tw);
	assert_errno(umount(WHEELS), EBUSY);
	assert_ok(kill(writer, SIGTERM));
	assert_int_equal(writer_end(SIGCONT), 0);
	journal_remount("journal");
	writer_start();
	assert_string_equal(names_in(AT("tea")), "first last ");
	assert_string_equal(writer_log(), "");
}

TEST(a_mount_without_the_option_is_journalled_and_replayed_if_it_is_empty)
{
	begin(NULL);
	journal_replay(NULL);
	assert_string_equal(names_in(AT("tea")), "first ");
	writer_end(SIGTERM);
	journal_remount(NULL);
	put_in(AT("jam"), "in-memory");
	assert_writer_refuses(WHEELS, STORE, "has wheels and no journal");
	assert_string_equal(files(), "jam ");
}

TEST(what_a_writer_left_of_its_replay_is_never_seen)
{
	struct tickwheel *tw;
	struct call *call;

	begin("journal");
	writer_end(SIGKILL);
	journal_remount("journal");
	feed_attach();
	tw = jobs_open(AT("half"), TICKWHEEL_NO_SYNC);
	put(tw, "stale");
	tickwheel_close(tw);
	call = WAITING(sys_result(access(AT("half"), F_OK)));
	feed_detach();
	still_waits(call);
	writer_start();
	assert_int_equal(result_of(call), -ENOENT);
	journal_replay("journal");
	assert_string_equal(files(), "tea ");
	assert_string_equal(names_in(AT("tea")), "first ");
}

TEST(wheels_of_ids_and_keys_outlast_the_writer_but_not_the_mount)
{
	begin("journal");
	tickwheel_close(file_create_manual(AT("ids"), 0));
	tickwheel_close(file_create_manual(AT("keys"), TICKWHEEL_KEYED));
	writer_end(SIGKILL);
	writer_start();
	assert_string_equal(files(), "ids keys tea ");
	journal_replay("journal");
	assert_string_equal(files(), "tea ");
}

static void restore_parameters(void *object UNUSED, size_t size UNUSED)
{
	file_write(PARAMETERS "min_tick_ns", "%llu", TICKWHEEL_MIN_TICK_NS);
	file_write(PARAMETERS "max_timers", "%d", 4 * TICKWHEEL_DEFAULT_TIMERS);
}

TEST(lowered_limits_lose_no_job_and_hold_again_after_the_replay)
{
	struct tickwheel *tw;

	begin("journal");
	tw = jobs_open(AT("jam"), TICKWHEEL_NO_SYNC);
	put_many(tw, 1000);
	tickwheel_close(tw);
	assert_int_equal(journal_sync(), 0);
	release_at_end(restore_parameters, NULL, 0);
	assert_int_equal(file_write(PARAMETERS "min_tick_ns", "%llu", SEC), 0);
	assert_int_equal(file_write(PARAMETERS "max_timers", "10"), 0);

	journal_replay("journal,size=16k,nr_inodes=1");
	tw = file_open(AT("jam"), O_RDWR, NULL);
	assert_int_equal(handle_info(tw).tick_ns, TICKWHEEL_DEFAULT_TICK_NS);
	assert_int_equal(put(tw, "more"), -ENOSPC);
	assert_errno(creat(AT("third"), 0600), ENOSPC);
	assert_int_equal(any_drain(tw), 1000);
	assert_string_equal(names_in(AT("tea")), "first ");
}

TEST(a_mount_has_one_writer_and_a_store_has_one_mount)
{
	begin("journal");
	assert_int_equal(files_try_mount(OTHER, "journal"), 0);
	assert_writer_refuses(WHEELS, STORE "/second", "has a writer already");
	assert_writer_refuses(OTHER, STORE, "a store has one writer");
	put_in(AT("tea"), "second");

	/* Once another mount has replayed the store, the first must not write over it. */
	writer_end(SIGKILL);
	assert_ok(umount(OTHER));
	assert_ok(mount(WHEELS, OTHER, NULL, MS_BIND, NULL));
	journal_remount("journal");
	writer_start();
	put_in(AT("tea"), "third");
	writer_end(SIGKILL);
	assert_writer_refuses(OTHER, STORE, "has the jobs of another mount");
	assert_ok(umount(OTHER));
	journal_remount("journal");
	writer_start();
	assert_string_equal(names_in(AT("tea")), "first second third ");
}

TEST(a_deleted_store_acknowledges_nothing_and_is_made_again_from_the_wheels)
{
	struct tickwheel *tw;
	struct call *call;

	begin("journal");
	tw = jobs_open(AT("tea"), 0);
	shell("rm -r " STORE);
	call = CALL(put(tw, "second"));
	assert_eventually(journal_info().state == TICKWHEEL_JOURNAL_NO_WRITER);
	assert_int_equal(writer_end(0), EXIT_FAILURE);
	assert_contains(writer_log(), "has been deleted");
	still_waits(call);
	writer_start();
	assert_int_equal(result_of(call), 0);
	tickwheel_close(tw);
	journal_replay("journal");
	assert_string_equal(names_in(AT("tea")), "first second ");
}

/* A monotonic job is stored as a date, so without a rewrite the step would move it by a day. */
TEST(a_monotonic_job_keeps_its_delay_when_the_date_is_set)
{
	struct tickwheel *tw;
	uint64_t deadline, commits;

	begin("journal");
	tw = jobs_open(AT("tea"), 0);
	assert_int_equal(put(tw, "later", .when_ns = HOUR), 0);
	assert_int_equal(tickwheel_job_get(tw, "later", &job), 0);
	deadline = job.deadline_ns;
	tickwheel_close(tw);
	commits = journal_info().commits;
	step_wall_clock(24 * HOUR);
	assert_eventually(journal_info().commits > commits);

	/* The next writer must notice a step that came while there was none. */
	for (int i = 0; i < 2; i++) {
		journal_replay("journal");
		tw = jobs_open(AT("tea"), 0);
		assert_int_equal(tickwheel_job_get(tw, "later", &job), 0);
		assert_int_equal(job.deadline_ns, deadline);
		tickwheel_close(tw);
		writer_end(SIGKILL);
		commits = journal_info().commits;
		step_wall_clock(-5 * HOUR);
		writer_start();
		assert_eventually(journal_info().commits > commits);
	}
}

static void save_as_1_2_0(const char *wheel, const char *text)
{
	char command[512];

	snprintf(command, sizeof(command),
		 "d=" STORE "/saved/%s && mkdir -p $d && printf '%s' >$d/jobs", wheel, text);
	shell(command);
}

#define SAVED_HEAD "# tickwheel jobs version 1\\nwheel clock=realtime tick=10ms slots=32 " \
	"levels=5 max-timers=1000 mode=640 uid=4242 gid=4343\\njob a when=never\\n"

TEST(saved_wheels_of_1_2_0_are_imported_once_and_a_bad_one_is_set_aside)
{
	struct tickwheel *tw;

	journal_mount("journal");
	save_as_1_2_0("cut", SAVED_HEAD);
	save_as_1_2_0("tea", SAVED_HEAD "job b when=never\\n# end of tickwheel jobs\\n");
	writer_start();
	assert_string_equal(files(), "tea ");
	assert_string_equal(names_in(AT("tea")), "a b ");
	assert_contains(writer_log(), "the wheel cut was not imported");
	shell("cd " STORE " && [ -s failed.*/cut/jobs ] && [ -s imported.*/tea/jobs ]");

	tw = file_open(AT("tea"), O_RDWR, NULL);
	assert_int_equal(tickwheel_job_cancel(tw, "a"), 0);
	tickwheel_close(tw);
	journal_replay("journal");
	assert_string_equal(names_in(AT("tea")), "b ");
	assert_string_equal(shell("stat -c '%a %u %g' " AT("tea")), "640 4242 4343\n");
}

TEST(damage_loses_one_record_is_reported_once_and_leaves_a_copy_aside)
{
	char *damaged;

	begin("journal");
	put_in(AT("tea"), "victim");
	put_in(AT("tea"), "last");
	assert_int_equal(writer_end(SIGTERM), 0);
	shell("sed -i s/victim/victor/ " STORE "/journal/*");
	damaged = strdup(shell("cd " STORE " && md5sum journal/*"));
	journal_remount("journal");
	writer_start();
	assert_string_equal(names_in(AT("tea")), "first last ");
	assert_contains(writer_log(), "is damaged");

	journal_replay("journal");
	assert_string_equal(names_in(AT("tea")), "first last ");
	assert_string_equal(shell("ls " STORE " | grep -c damaged"), "1\n");
	assert_string_equal(shell("cd " STORE "/damaged.* && md5sum journal/*"), damaged);
	free(damaged);
}

TEST(a_store_of_a_newer_version_is_refused_and_left_as_it_is)
{
	char *before;

	begin("journal");
	writer_end(SIGTERM);
	stored_write_newer(STORE, 2);
	before = strdup(shell(CHECKSUMS));
	journal_remount("journal");
	assert_writer_refuses(WHEELS, STORE, "needs a newer tickwheel");
	assert_string_equal(shell(CHECKSUMS), before);
	assert_int_equal(journal_info().flags, TICKWHEEL_JOURNAL_FRESH);
	free(before);
}

TEST_MAIN()
