// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* tickwheel pipe --state keeps its timers in a file from one run to the next. */
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "process.h"

#define FIRST_LINE	"# tickwheel dump version 1, clock monotonic\n"
#define LAST_LINE	"# end of tickwheel dump\n"
#define DUMP(lines)	(FIRST_LINE lines LAST_LINE)

static struct process start(void (*prepare)(void), const char *saved, const char *lines)
{
	return pipe_start(prepare, text_printf(" --state %s", saved), lines);
}

static struct outcome run_with(const char *saved, const char *lines)
{
	return run(text_printf("pipe --state %s %s", saved, file_of(lines)), "");
}

TEST(each_orderly_end_saves_and_the_next_start_restores)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP };
	const char *saved = scratch_path();
	struct process pipe;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		pipe = start(NULL, saved, "");
		/* It has yet to read the line when the signal comes. */
		assert_ok(kill(pipe.pid, SIGSTOP));
		process_send(&pipe, text_printf("add s%zu @2131-01-01T00:00Z\n", i));
		assert_ok(kill(pipe.pid, signals[i]));
		assert_success(process_kill(&pipe, SIGCONT), "");
		assert_int_equal(occurrences(file_read(saved), "add s"), i + 1);
	}
	pipe = start(NULL, saved, "cancel s0\n");
	process_hang_up(&pipe);
	assert_success(process_finish(&pipe), "");
	assert_success(run_with(saved, "cancel s1\nadd q never every 1d\nquit\nadd n never"), "");
	assert_string_equal(file_read(saved),
			    DUMP("add s2 @2131-01-01T00:00:00.000000000Z\nadd q never every 1d\n"));

	assert_has(run_with(saved, "reset s2 now\n").out, "fired s2 ");
	assert_string_equal(file_read(saved), DUMP("add q never every 1d\n"));
}

TEST(restored_timers_fire_before_a_fifo_has_a_writer)
{
	const char *saved = scratch_path();
	struct process pipe;

	/* An editor has changed the file's blanks and line ends. */
	file_put(saved, "\ufeff#\ttickwheel  dump version 1, clock monotonic\r\n"
		 "add b @2001-01-01T00:00Z\r\nadd a @2001-01-02T00:00Z\r\n"
		 "# end  of tickwheel dump");
	pipe = process_start(NULL, "pipe --follow --state %s %s", saved, fifo_make());
	assert_has(process_line(&pipe), "fired b ");
	assert_has(process_line(&pipe), "fired a ");
	assert_success(process_kill(&pipe, SIGTERM), "");
	assert_string_equal(file_read(saved), DUMP(""));
}

TEST(a_save_line_outlasts_a_kill_and_keeps_the_files_link_and_mode)
{
	const char *saved = scratch_path(), *link = scratch_path();
	struct process pipe;
	struct stat st;

	file_put(saved, DUMP(""));
	assert_ok(chmod(saved, 0640));
	assert_ok(symlink(saved, link));
	pipe = start(NULL, link, "add a never\nsave\nadd b never\n");
	process_kill(&pipe, SIGKILL);
	assert_string_equal(file_read(saved), DUMP("add a never\n"));
	assert_ok(stat(saved, &st));
	assert_int_equal(st.st_mode & 0777, 0640);
	assert_has(run("pipe", "save\n").out, "EOPNOTSUPP line 1: save needs --state");
}

TEST(a_kill_during_saves_leaves_a_whole_file)
{
	enum { TIMERS = 500 };
	const char *saved = scratch_path(), *saves = script("save # 000000\n", 1000);
	const char *temporary = text_printf("%s.tickwheel-new", saved);
	uint64_t random = random_seed();

	assert_success(run_with(saved, script("add 000000 never\n", TIMERS)), "");
	for (int i = 0; i < 8; i++) {
		struct process pipe = start(NULL, saved, "");

		/* The temporary file of the killed pipe is gone. */
		assert_errno(access(temporary, F_OK), ENOENT);
		process_send(&pipe, saves);
		sleep_ns(random_below(&random, 20 * MSEC));
		process_kill(&pipe, SIGKILL);
		assert_int_equal(occurrences(file_read(saved), "\n"), TIMERS + 2);
	}
}

TEST(a_full_disk_leaves_the_old_file_and_is_loud)
{
	const char *saved = scratch_path();
	struct process pipe = start(fill_the_disk_soon, saved, "add old never\nsave\n");
	struct outcome outcome;

	process_send(&pipe, text_printf("%ssave\n", script("add 000000 never\n", 500)));
	assert_has(process_line(&pipe), "line 504: cannot save to ");
	process_send(&pipe, "dump quit\n");
	outcome = process_finish(&pipe);
	assert_int_equal(occurrences(outcome.err, "File too large\n"), 2);
	assert_failure(outcome, "dropped 501 pending timers");
	assert_string_equal(file_read(saved), DUMP("add old never\n"));
	assert_errno(access(text_printf("%s.tickwheel-new", saved), F_OK), ENOENT);
}

TEST(pipe_saves_when_its_output_cannot_be_written)
{
	const char *saved = scratch_path();
	struct outcome outcome = run_prepared(output_to_full_disk,
					      text_printf("pipe --state %s %s", saved,
							  file_of("add a never\ndump quit\n")));

	assert_failure(outcome, "No space left");
	assert_string_equal(file_read(saved), DUMP("add a never\n"));
}

/* This makes more events than a pipe holds, and a period that has passed twice. */
static struct process start_with_unread_events(const char *saved, int count)
{
	struct process pipe = process_start(NULL, "pipe --clock manual --state %s", saved);

	process_send(&pipe, script("add 000000 1s\n", count));
	process_send(&pipe, "add p 1.5s every 1s\nadvance 3s\n");
	assert_has(process_line(&pipe), "fired 000000 ");
	return pipe;
}

TEST(a_timer_whose_event_the_reader_did_not_get_is_saved_as_due)
{
	enum { TIMERS = 3000 };

	for (int reader_goes = 0; reader_goes < 2; reader_goes++) {
		const char *saved = scratch_path(), *before, *after;
		struct process pipe = start_with_unread_events(saved, TIMERS);
		siginfo_t info;

		if (reader_goes)
			process_hang_up(&pipe);
		else
			assert_ok(kill(pipe.pid, SIGTERM));
		assert_ok(waitid(P_PID, pipe.pid, &info, WEXITED | WNOWAIT));
		before = process_finish(&pipe).out;
		after = run(text_printf("pipe --clock manual --state %s", saved), "").out;
		assert_int_equal(occurrences(before, "fired 0") + occurrences(after, "fired 0"),
				 TIMERS - 1);
		assert_has(after, "fired p deadline=1.5s now=3s count=2 ");
	}
}

static void assert_refused(const char *text, const char *options, const char *cause)
{
	const char *saved = scratch_path();
	struct outcome outcome;

	file_put(saved, text);
	outcome = run(text_printf("pipe --state %s%s", saved, options), "");
	assert_failure(outcome, cause);
	assert_has(outcome.err, "is left as it is");
	assert_string_equal(outcome.out, "");
	assert_string_equal(file_read(saved), text);
}

TEST(a_file_that_is_cut_at_any_byte_is_refused_and_left_alone)
{
	const char *dump = DUMP("add a @2001-01-01\n");

	assert_refused("", "", "is empty");
	for (size_t len = 1; len < strlen(dump) - 1; len++)
		assert_refused(strndup(dump, len), "", "cut short");
}

TEST(a_file_that_cannot_be_restored_whole_is_refused_and_left_alone)
{
	assert_refused("# tickwheel dump version 9, clock monotonic\n" LAST_LINE, "", "newer");
	assert_refused("add a 1h\n", "", "line 1: this is not a dump");
	assert_refused(DUMP("add a 1,5s\n"), "", "line 2: '1,5s'");
	assert_refused(DUMP("quit\n"), "", "line 2: a dump has only");
	assert_refused(DUMP("advance 1s\n"), "", "line 2: only a dump of the manual clock");
	assert_refused(FIRST_LINE LAST_LINE "add a 1h\n", "", "line 3: there is more");
	assert_refused(DUMP("add a 1h\nadd b 1h\n"), " --max-timers 1", "3: the wheel is full");
	assert_refused(DUMP("add a never\n"), " --clock manual", "needs a real clock");
	assert_has(run("pipe --state /no/such/file", "").err, "No such file or directory");
	assert_has(run("pipe --state /dev/null", "").err, "not a regular file");
}

TEST(a_file_that_another_pipe_uses_is_refused)
{
	const char *saved = scratch_path();
	struct process first = start(NULL, saved, "add a never\n");

	for (int saves = 0; saves < 2; saves++) {
		assert_failure(run_with(saved, "add b never\n"), "in use by another");
		assert_int_equal(occurrences(file_read(saved), "add "), saves);
		process_send(&first, "save\n");
		process_sync(&first);
	}
	assert_success(process_finish(&first), "");
}

TEST_MAIN()
