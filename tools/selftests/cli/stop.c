// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* tickwheel pipe is stopped, with nowhere to save: it says what is lost. */
#include <fcntl.h>
#include <signal.h>

#include "process.h"

TEST(a_signal_ends_pipe_with_the_number_of_timers_dropped)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct process pipe = pipe_start(NULL, "", "add a 1h\n");
		struct outcome outcome;

		process_send(&pipe, "add b never\n");
		outcome = process_kill(&pipe, signals[i]);
		assert_has(outcome.err, "dropped 2 pending timers\n");
		assert_int_equal(outcome.status, 128 + signals[i]);
	}
}

static void nohup(void)
{
	signal(SIGHUP, SIG_IGN);
}

TEST(under_nohup_a_hang_up_is_ignored)
{
	struct process pipe = pipe_start(nohup, "", "add a 1h\n");

	assert_ok(kill(pipe.pid, SIGHUP));
	process_sync(&pipe);
	process_send(&pipe, "quit\n");
	assert_success(process_finish(&pipe), "");
}

TEST(pipe_says_how_many_timers_were_dropped_when_its_reader_goes)
{
	struct process pipe = pipe_start(NULL, "", "add a 1h\n");
	struct outcome outcome;

	process_hang_up(&pipe);
	outcome = process_finish(&pipe);
	assert_string_equal(outcome.err,
			    "tickwheel: the reader has gone; dropped 1 pending timer\n");
	assert_int_equal(outcome.status, 0);
}

TEST(pipe_ends_quietly_when_its_reader_goes_and_nothing_is_lost)
{
	struct process pipe = pipe_start(NULL, "", "add a 1h\n");

	process_send(&pipe, "cancel a\n");
	process_hang_up(&pipe);
	assert_success(process_finish(&pipe), "");
}

TEST(a_dump_to_a_full_disk_says_what_it_lost)
{
	const char *arguments = text_printf("pipe %s", file_of("add a 1h\ndump quit"));
	struct outcome outcome = run_prepared(output_to_full_disk, arguments);

	assert_failure(outcome, "cannot write the output: No space left");
	assert_has(outcome.err, "dropped 1 pending timer");
}

/* The dump is more than a pipe holds, so it cannot end until it is read. */
static struct outcome write_during_dump_quit(const char *options)
{
	const char *fifo = fifo_make();
	struct process pipe = process_start(NULL, "pipe --follow %s%s", fifo, options);

	fifo_visit(fifo, text_printf("%sdump quit\n", script("add 000000 1h\n", 3000)), 0);
	process_line(&pipe);
	fifo_visit(fifo, "# harmless\nadd late never\n", O_NONBLOCK);
	return process_finish(&pipe);
}

TEST(a_line_that_a_fifo_gets_during_dump_quit_is_reported_or_saved)
{
	struct outcome outcome = write_during_dump_quit("");
	const char *saved = scratch_path();

	assert_has(outcome.err, "line 3003: came too late, and was not run: add late never\n");
	assert_int_equal(occurrences(outcome.err, "\n"), 1);
	assert_int_equal(occurrences(outcome.out, "\n"), 3001);
	assert_int_equal(outcome.status, 1);

	outcome = write_during_dump_quit(text_printf(" --state %s", saved));
	assert_has(file_read(saved), "\nadd late never\n");
	assert_string_equal(outcome.err, "");
	assert_int_equal(outcome.status, 0);
}

TEST(half_a_line_is_reported_and_not_run_when_a_signal_comes)
{
	struct process pipe = pipe_start(NULL, "", "add a 1h\n");
	int input = dup(pipe.in);
	const char *err;

	process_send(&pipe, "add half 1");
	err = process_kill(&pipe, SIGTERM).err;
	close(input);
	assert_has(err, "dropped 1 pending timer\n");
	assert_has(err, "was not run: add half 1\n");
}

TEST(a_late_comment_is_no_lost_line_to_a_job_wheel)
{
	const char *fifo = fifo_make();
	struct process pipe = process_start(NULL, "pipe --local --wheel mail --follow %s", fifo);

	fifo_visit(fifo, "quit\n# tickwheel dump version 1\n", 0);
	assert_success(process_finish(&pipe), "");
}

TEST_MAIN()
