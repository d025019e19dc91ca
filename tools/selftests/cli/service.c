// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* tickwheel pipe as a service: several writers, long replies, and clients that do not read. */
#include <fcntl.h>

#include "process.h"

#define MANY	8000

TEST(a_later_writer_to_a_fifo_is_heard_while_timers_are_pending)
{
	const char *fifo = fifo_make();
	struct process pipe = process_start(NULL, "pipe %s", fifo);
	int last;

	fifo_visit(fifo, "add a 1h\nsync one", 0);
	assert_string_equal(process_line(&pipe), "sync one");
	fifo_visit(fifo, "sync two", O_NONBLOCK);
	assert_string_equal(process_line(&pipe), "sync two");

	/* With no timer left, it still waits for a writer who has come. */
	last = open(fifo, O_WRONLY | O_NONBLOCK);
	assert_ok(unlink(fifo));
	assert_ok(dprintf(last, "cancel a\nsync three\n"));
	assert_string_equal(process_line(&pipe), "sync three");
	child_await_sleep(pipe.pid);
	assert_ok(dprintf(last, "sync four\n"));
	close(last);
	assert_success(process_finish(&pipe), "sync four\n");
}

TEST(follow_waits_for_the_next_writer_with_no_timer_left)
{
	const char *fifo = fifo_make();
	struct process pipe = process_start(NULL, "pipe --follow --clock manual %s", fifo);

	fifo_visit(fifo, "sync one", 0);
	assert_string_equal(process_line(&pipe), "sync one");
	child_await_sleep(pipe.pid);
	fifo_visit(fifo, "sync two\nquit\n", O_NONBLOCK);
	assert_success(process_finish(&pipe), "sync two\n");
}

/* The reply is far more than pipes hold, so it cannot end until it is read. */
static char *interrupt_a_reply(const char *request)
{
	struct process pipe = pipe_start(NULL, "", script("add 000000 1h\n", MANY));

	process_send(&pipe, text_printf("add beat 1ms every 20ms\nadd once 1ms\n%s\n", request));
	while (!strstr(process_line(&pipe), " 000000 "))
		;
	process_send(&pipe, "sync after\nquit\n");
	sleep_ns(100 * MSEC);
	return process_finish(&pipe).out;
}

TEST(events_go_on_during_a_long_list_or_dump_and_lines_wait)
{
	static const char *const requests[] = { "list", "dump" };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		char *out = interrupt_a_reply(requests[i]), *beat = strstr(out, "fired beat");
		char *last = strstr(out, text_printf(" %06d ", MANY - 1));

		assert_int_equal(occurrences(out, i ? "add 0" : "timer 0"), MANY - 1);
		assert_true(beat && beat < last);
		assert_non_null(strstr(last, "sync after\n"));
	}
}

TEST(dump_quit_has_no_event_among_its_lines)
{
	const char *out = interrupt_a_reply("dump quit");

	assert_int_equal(occurrences(out, "add 0"), MANY - 1);
	assert_null(strstr(out, "fired"));
	assert_null(strstr(out, "sync"));
}

TEST(a_timer_that_fires_before_its_turn_in_a_list_is_left_out)
{
	struct process pipe = process_start(NULL, "pipe");
	const char *date = date_of(clock_ns(CLOCK_REALTIME) + SEC);
	char *out;

	process_send(&pipe, script(text_printf("add 000000 @%.22sZ\n", date), MANY));
	process_send(&pipe, "list\nadd 000000 never\nlist\n");
	sleep_ns(1100 * MSEC);
	out = process_finish(&pipe).out;
	assert_int_equal(occurrences(out, "fired"), MANY);
	assert_null(strstr(strstr(out, "fired 007999"), "timer 007999"));
	assert_null(strstr(out, "error"));
}

TEST(a_client_may_write_more_than_the_pipes_hold_before_reading)
{
	char *lines = script(text_printf("sync 000000%0200d\n", 1), 1500);

	assert_true(!strcmp(run("pipe", lines).out, lines));
}

static void feed_from_a_child(void *arg)
{
	struct process *pipe = arg;

	process_send(pipe, script(text_printf("sync 000000%.200s\n", script("x000000", 30)), MANY));
}

TEST(a_slow_reader_holds_the_writer_back_and_loses_nothing)
{
	struct process pipe = process_start(NULL, "pipe --backlog 1");
	pid_t writer = child_start(feed_from_a_child, &pipe);
	struct outcome outcome;

	process_line(&pipe);
	sleep_ns(300 * MSEC);
	outcome = process_finish(&pipe);
	child_join(writer);
	assert_int_equal(occurrences(outcome.out, "sync "), MANY - 1);
	assert_int_equal(outcome.status, 0);
}

TEST(a_client_that_never_reads_has_lines_refused_and_keeps_its_timers)
{
	struct process pipe = process_start(NULL, "pipe --backlog 1");
	unsigned long first, last, answered = 0;
	struct outcome outcome;
	char *error;

	process_send(&pipe, "add kept never\n");
	feed_from_a_child(&pipe);
	for (int i = 0; i < 1000; i++)
		answered += !!strstr(process_line(&pipe), "sync ");
	process_send(&pipe, "query kept\n");
	outcome = process_finish(&pipe);

	error = strstr(outcome.out, "error - ENOBUFS line ");
	assert_non_null(error);
	assert_int_equal(sscanf(error, "%*[^:]: lines %lu to %lu were refused", &first, &last), 2);
	assert_int_equal(answered + occurrences(outcome.out, "sync ") + last - first + 1, MANY);
	assert_in_range(first, 4000, 6000);
	assert_has(error, "timer kept ");
	assert_failure(outcome, "refusing lines until the output is read");
}

TEST_MAIN()
