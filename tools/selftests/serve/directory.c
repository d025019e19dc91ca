// SPDX-License-Identifier: GPL-2.0
// runs: host
/* What the ordinary commands on files do to served wheels, whether or not a server is running. */
#include <limits.h>
#include <signal.h>
#include <sys/socket.h>

#include "files.h"
#include "instance.h"
#include "served/wire.h"

/* The handles of the wheels a and b, each of which has one job that is named after it. */
static struct tickwheel *a, *b;
static struct tickwheel_job job;

static void begin(void)
{
	server_begin();
	a = jobs_open("./a");
	b = jobs_open("./b");
	assert_int_equal(put(a, "a"), 0);
	assert_int_equal(put(b, "b"), 0);
}

enum moment { SERVING, STOPPED, CRASHED };

/* The outcome must be the same at once, after a crash, and from the store alone. */
static void assert_outcome(enum moment moment, const char *command, void (*check)(void))
{
	begin();
	if (moment == STOPPED)
		server_stop();
	if (moment == CRASHED)
		server_kill();
	shell(command);
	if (!server.pid)
		server_start();
	check();
	assert_int_equal(tickwheel_job_sync(b), 0);
	server_restart(SIGKILL);
	check();

	server_stop();
	shell("mkdir ../copy && cp -r .tickwheel ../copy");
	server_choose("copy");
	server_start();
	a = NULL;
	b = NULL;
	check();
}

#define TEST_COMMAND(name, command)			\
	static void name(void);				\
	TEST(name##_while_serving)			\
	{						\
		assert_outcome(SERVING, command, name);	\
	}						\
	TEST(name##_after_a_stop)			\
	{						\
		assert_outcome(STOPPED, command, name);	\
	}						\
	TEST(name##_after_a_crash)			\
	{						\
		assert_outcome(CRASHED, command, name);	\
	}						\
	static void name(void)

/* The job is now at @path, or nowhere if that is NULL, and its wheel's old handle agrees. */
static void assert_is_at(struct tickwheel *old, const char *name, const char *path)
{
	if (path) {
		assert_has_job(path, name);
		assert_int_equal(any_count(file_open(path, O_RDONLY, NULL)), 1);
	}
	if (old)
		assert_int_equal(tickwheel_job_move(old, name, 0, 0), path ? 0 : -EIDRM);
}

static void assert_only_b_is_left(void)
{
	assert_is_at(a, "a", NULL);
	assert_is_at(b, "b", "./b");
	assert_int_equal(file_try("./a", O_RDWR, NULL), -ENOENT);
}

TEST_COMMAND(rm_removes_a_wheel, "rm a")
{
	assert_only_b_is_left();
}

TEST_COMMAND(a_new_file_does_not_inherit_the_jobs, "rm a && sleep 0.02 && : >a")
{
	assert_only_b_is_left();
}

TEST_COMMAND(mv_out_of_the_directory_removes_a_wheel, "mv a ../a")
{
	assert_only_b_is_left();
}

TEST_COMMAND(mv_renames_a_wheel, "mv a 'c (deleted)'")
{
	assert_is_at(a, "a", "./c (deleted)");
	assert_errno(access("a", F_OK), ENOENT);
}

TEST_COMMAND(mv_over_a_wheel_replaces_it, "mv a b")
{
	assert_is_at(a, "a", "./b");
	assert_is_at(b, "b", NULL);
}

TEST_COMMAND(two_wheels_can_swap_names, "mv a c && mv b a && mv c b")
{
	assert_is_at(a, "a", "./b");
	assert_is_at(b, "b", "./a");
}

TEST_COMMAND(chmod_is_kept, "chmod 640 a")
{
	assert_string_equal(shell("stat -c %a a b"), "640\n600\n");
	assert_is_at(a, "a", "./a");
}

TEST_COMMAND(a_wheel_lives_on_under_a_hard_link, "ln a c && rm a")
{
	assert_is_at(a, "a", "./c");
}

TEST_COMMAND(chmod_of_a_hard_link_is_kept, "ln a c && chmod 640 c && rm c")
{
	assert_string_equal(shell("stat -c %a a"), "640\n");
	assert_is_at(a, "a", "./a");
}

TEST_COMMAND(a_hard_link_elsewhere_does_not_keep_a_wheel, "ln a ../a && rm a")
{
	assert_only_b_is_left();
}

TEST(a_copy_in_the_place_of_a_wheels_file_keeps_the_jobs)
{
	begin();
	server_stop();
	shell("sleep 0.02 && cp -a a c && mv c a");
	server_start();
	assert_has_job("./a", "a");
}

TEST(a_change_of_all_modes_does_not_bring_a_removed_wheel_back)
{
	begin();
	server_stop();
	shell("sleep 0.02 && chmod -R u+r . && rm a");
	server_start();
	assert_only_b_is_left();
}

TEST(a_wheel_may_be_moved_to_a_path_that_is_too_long_to_read)
{
	begin();
	server_freeze();
	shell("d=$(printf %0250d 0) && mkdir $d && mv a $d && "
	      "for i in $(seq 20); do mkdir up && mv $d up && mv up $d; done");
	assert_ok(kill(server.pid, SIGCONT));
	assert_only_b_is_left();
	shell("rm -r 0*");
}

static void assert_server_exits(const char *message)
{
	pid_t pid = server.pid;

	server.pid = 0;
	assert_int_equal(child_wait(pid), 1);
	assert_true(server_said(message));
}

static void assert_survives_deletion(const char *command)
{
	begin();
	shell(command);
	assert_int_equal(put(b, "c"), -EREMOTEIO);
	assert_server_exits("written again with all its jobs");
	server_start();
	assert_has_job("./a", "a");
	assert_has_job("./b", "b");
	assert_has_job("./b", "c");
}

TEST(a_store_that_is_deleted_under_its_server_loses_nothing)
{
	assert_survives_deletion("rm .tickwheel/journal/*");
}

TEST(nor_does_deleting_all_of_the_servers_own_files)
{
	assert_survives_deletion("rm -r .tickwheel");
}

TEST(links_lead_to_the_same_wheel)
{
	begin();
	shell("ln a hard && ln -s wheels/a ../soft");
	assert_has_job("./hard", "a");
	assert_has_job("../soft", "a");
}

TEST(other_files_are_not_taken_for_wheels)
{
	const struct tickwheel_config *config = &CONFIG(.flags = TICKWHEEL_JOBS);

	server_begin();
	shell("echo mine >text && mkfifo fifo && mkdir sub");
	assert_int_equal(file_try("./text", O_RDWR | O_CREAT, config), -EMEDIUMTYPE);
	assert_int_equal(file_try("./fifo", O_RDONLY | O_CREAT, config), -EMEDIUMTYPE);
	assert_int_equal(file_try("./sub", O_RDONLY, config), -EISDIR);
	assert_int_equal(file_try("./sub/w", O_RDWR | O_CREAT, config), -ENODEV);
	assert_int_equal(file_try("./ids", O_RDWR | O_CREAT, NULL), -EOPNOTSUPP);
	assert_string_equal(shell("cat text; ls . sub"), "mine\n.:\nfifo\nsub\ntext\n\nsub:\n");
}

static void assert_loses_nothing(const char *command, const char *directory)
{
	shell(command);
	server_choose(directory);
	server_start();
	assert_has_job("./a", "a");
	assert_has_job("./b", "b");
	server_stop();
}

TEST(a_copied_or_moved_directory_loses_nothing)
{
	begin();
	shell("cp -a . ../live");
	server_stop();
	assert_loses_nothing(":", "live");
	assert_loses_nothing("cp -r . ../plain", "plain");
	assert_loses_nothing("mkdir ../tar && tar -cf - . | tar -xf - -C ../tar", "tar");
	assert_loses_nothing("cp -al . ../linked", "linked");
	assert_loses_nothing("mv ../linked ../moved", "moved");
}

static void open_a(void *listener)
{
	close(*(int *)listener);
	assert_has_job("./a", "a");
}

/* A socket that accepts nothing stands for a server that is still replaying its store. */
TEST(an_open_waits_for_the_files_that_a_replay_makes)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	pid_t opener;

	begin();
	server_stop();
	shell("mkdir ../copy && cp -r .tickwheel ../copy");
	server_choose("copy");
	assert_ok(twl_wire_reach(listener, ".", true) ?: listen(listener, 8));
	opener = child_start(open_a, &listener);
	child_await_sleep(opener);
	server_start();
	close(listener);
	child_join(opener);
}

/* The backup has both wheels, and the directory has lost one since. */
static void assert_restores(const char *command)
{
	begin();
	shell("mkdir ../backup && tar -cf - . 2>/dev/null | tar -xf - -C ../backup && rm a");
	server_stop();
	sleep_ns(20 * MSEC);
	assert_loses_nothing(command, "wheels");
}

TEST(a_backup_that_replaces_all_the_files_loses_nothing)
{
	assert_restores("find . -mindepth 1 -delete && cp -a ../backup/. .");
}

TEST(a_backup_that_is_copied_over_the_files_loses_nothing)
{
	assert_restores("cp -a ../backup/. .");
}

TEST(a_backup_that_is_copied_beside_a_newer_log_is_not_ignored)
{
	begin();
	server_stop();
	shell("cp -a . ../backup");
	server_start();
	server_stop();
	shell("sleep 0.02 && cp -a ../backup/. .");
	server_spawn();
	assert_server_exits("has a backup's files");
}

TEST(wheels_files_without_their_store_are_pointed_out)
{
	begin();
	server_stop();
	shell("mkdir ../copy && cp -a * ../copy");
	server_choose("copy");
	server_start();
	assert_true(server_said("looks like a wheel"));
}

/* This is what rsync does. */
TEST(a_backup_that_replaces_only_the_files_that_differ_loses_nothing)
{
	assert_restores("rm .tickwheel/journal/* && cp -a ../backup/a . && "
			"cp -a ../backup/.tickwheel/journal/* .tickwheel/journal");
}

TEST(a_directory_may_have_a_path_too_long_for_a_socket)
{
	char name[4 * NAME_MAX], command[sizeof(name) + 16];

	begin();
	server_stop();
	snprintf(name, sizeof(name), "%0250d/%0250d/%0250d", 1, 2, 3);
	snprintf(command, sizeof(command), "mkdir -p ../%s", name);
	shell(command);
	server_choose(name);
	server_start();
	snprintf(name, sizeof(name), "./%0255d", 4);
	a = jobs_open(name);
	put_text(a, "a", "x");
	server_restart(SIGKILL);
	take_text(a, &job, "x");
	assert_has_job(name, "a");
}

TEST_MAIN()
