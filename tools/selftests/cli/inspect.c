// SPDX-License-Identifier: GPL-2.0
// runs: two-kernels
/* These tests run "tickwheel list" and "tickwheel show" on wheels that this process holds. */
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>

#include "fixture.h"
#include "process.h"

/*
 * Makes a wheel with two levels of 8 slots and a tick of 1 s, whose clock reads 2 s. It has timers
 * in both levels, and one each that is idle, overdue, in a later round and never due.
 */
static int make_wheel(void)
{
	static const uint64_t seconds[] = { 1, 5, 5, 7, 20, 100 };
	int fd = wheel_open_manual(.tick_ns = SEC, .slots = 8, .levels = 2);

	wheel_do(fd, OP_ADD(.flags = TICKWHEEL_KEEP));
	wheel_take(fd);
	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++)
		wheel_add(fd, seconds[i] * SEC, i);
	wheel_add(fd, TICKWHEEL_NEVER, 0);
	wheel_advance(fd, 2 * SEC);
	return fd;
}

static struct outcome inspect(void (*prepare)(void), int fd, const char *options)
{
	return run_prepared(prepare, text_printf("show %d:%d%s", getpid(), fd, options));
}

static void assert_fits_80_columns(const char *text)
{
	for (size_t column = 0; *text; text++) {
		column = *text == '\n' ? 0 : column + ((*text & 0xc0) != 0x80);
		assert_at_most(column, 80);
	}
}

TEST(list_prints_a_shared_wheel_once_with_every_holder)
{
	int fd = make_wheel(), copy = dup(fd);
	struct process pipe;
	char holders[128];
	const char *out;

	/* Only the copy survives exec, so "tickwheel pipe" holds it as well as its own wheel. */
	wheel_open_bare();
	pipe = pipe_start(NULL, "", "");
	assert_ok(fcntl(copy, F_SETFD, FD_CLOEXEC));
	out = run("list --json", "").out;

	assert_int_equal(occurrences(out, "\n"), 3);
	assert_int_equal(json_number(out, "serial"), wheel_info(fd).serial);
	sprintf(holders, "{\"pid\":%d,\"fd\":%d,\"command\":\"inspect\"},{\"pid\":%d,\"fd\":%d,",
		getpid(), copy, pipe.pid, copy);
	assert_has(out, holders);
	assert_has(out, "\"clock\":\"manual\",\"tick_ns\":1000000000,\"slots\":8,\"levels\":2,");
	assert_has(out, "\"clock\":null");
	assert_int_equal(json_number(out, "live"), 8);
	assert_int_equal(json_number(out, "due"), 1);
	assert_int_equal(json_number(out, "memory_bytes"), wheel_info(fd).memory_bytes);
	assert_success(process_finish(&pipe), "");
}

TEST(list_fits_80_columns_and_escapes_a_holders_name)
{
	const char *out;

	make_wheel();
	wheel_open(.slots = 65536, .levels = 3, .tick_ns = 123456);
	prctl(PR_SET_NAME, "\033[2J\n\1\2\3\4\5\6");
	out = run("list", "").out;
	prctl(PR_SET_NAME, "inspect");

	assert_has(out, " manual        1s     8x2      8 ");
	assert_has(out, " monotonic  123us 65536x3      0 ");
	assert_has(out, " \\x1b[2J\\x0a");
	assert_null(strchr(out, '\033'));
	assert_fits_80_columns(out);
}

TEST(list_and_show_tell_other_users_what_they_cannot_see)
{
	struct outcome outcome;

	assert_failure(inspect(become_nobody, make_wheel(), ""), "Permission denied; try sudo");
	outcome = run_prepared(become_nobody, "list --json");
	assert_string_equal(outcome.out, "");
	assert_has(outcome.err, "root sees more");
}

TEST(show_counts_each_slot_and_disturbs_nothing)
{
	int fd = make_wheel(), flags = fcntl(fd, F_GETFL);
	struct tickwheel_info before = wheel_info(fd), after;
	const char *out = inspect(NULL, fd, " --json").out;

	assert_has(out, "\"cursor\":2,\"timers\":3,\"slots\":[0,0,0,0,0,2,0,1]}");
	assert_has(out, "\"cursor\":0,\"timers\":2,\"slots\":[0,0,1,0,1,0,0,0]}");
	assert_has(out, "\"overdue\":1,\"idle\":1,\"never\":1,\"later_rounds\":1,");
	assert_has(out, "\"reader_lateness\":[1,0,");

	after = wheel_info(fd);
	assert_memory_equal(&before, &after, sizeof(before));
	assert_int_equal(fcntl(fd, F_GETFL), flags);
	assert_int_equal(wheel_drain(fd), 1);
}

TEST(show_draws_bars_the_cursor_and_both_histograms)
{
	const char *out = inspect(NULL, make_wheel(), "").out;

	assert_has(out, "level 0: 1s a slot, timers 3\n"
		   "  |                                        #######         ======= | peak 2\n"
		   "                   ^ slot 2\n");
	assert_has(out, "level 1: 8s a slot, timers 2 (1 in later rounds)\n");
	assert_has(out, "kernel: tick until found due     reader: tick until read\n   < 1us ");
	assert_null(strchr(out, '\033'));
	assert_fits_80_columns(out);
}

TEST(list_and_show_escape_a_wheels_name)
{
	struct process pipe = process_start(NULL, "pipe --name th\u00e9\"\\101\033[2J\n\xff");
	const char *plain = "th\u00e9\"\\101\\x1b[2J\\x0a\\xff\n";
	const char *json = "\"kind\":\"id\","
			   "\"name\":\"th\u00e9\\\"\\\\101\\u001b[2J\\u000a\\ufffd\"";

	process_sync(&pipe);
	assert_has(run("list", "").out, text_printf(" tickwheel\n       name %s", plain));
	assert_has(run("list --json", "").out, json);
	assert_has(run(text_printf("show %d", pipe.pid), "").out,
		   text_printf("\nname     %s", plain));
	assert_has(run(text_printf("show --json %d", pipe.pid), "").out, json);
	assert_success(process_finish(&pipe), "");
}

/* Makes a keyed wheel with the same finite deadlines as make_wheel(), on keys pages apart. */
static struct tickwheel *make_keyed_wheel(void)
{
	static const uint64_t seconds[] = { 1, 5, 5, 7, 20, 100 };
	struct tickwheel *tw = handle_open_keyed(.tick_ns = SEC, .max_timers = 100000, .slots = 8,
						 .levels = 2);

	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++)
		assert_int_equal(tickwheel_key_set(tw, 19999 * i, seconds[i] * SEC), 0);
	assert_int_equal(tickwheel_advance(tw, 2 * SEC, 0), 0);
	return tw;
}

TEST(a_keyed_wheels_timers_are_counted_only_by_shows_scan)
{
	struct tickwheel *tw = make_keyed_wheel();
	const char *out = inspect(NULL, tickwheel_fd(tw), " --json").out;
	struct tickwheel_ticket ticket;

	assert_has(out, "\"live\":6,");
	assert_has(out, "\"cursor\":2,\"timers\":3,\"slots\":[0,0,0,0,0,2,0,1]}");
	assert_has(out, "\"overdue\":1,\"idle\":0,\"never\":0,\"later_rounds\":1,");
	out = inspect(NULL, tickwheel_fd(tw), "").out;
	assert_has(out, "keys     set 6 of 100000 (counted by a scan), memory ");
	assert_fits_80_columns(out);

	assert_has(run("list", "").out, " manual        1s     8x2  keyed ");
	out = run("list --json", "").out;
	assert_has(out, "\"live\":null,");
	assert_has(out, "\"kind\":\"keyed\"");

	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 0), 1);
	assert_int_equal(ticket.deadline_ns, SEC);
	tickwheel_close(tw);
}

static void show_from_three_hours_ahead(void *arg)
{
	int fd = wheel_open(.tick_ns = HOUR, .slots = 8, .levels = 1);
	uint64_t before = clock_ns(CLOCK_MONOTONIC) / HOUR;
	const char *out;

	(void)arg;
	assert_ok(unshare(CLONE_NEWTIME));
	assert_ok(file_write("/proc/self/timens_offsets", "%d 10800 0", CLOCK_MONOTONIC));
	out = inspect(NULL, fd, " --json").out;
	assert_at_least(json_number(out, "now_ns"), 3 * HOUR);
	assert_at_most((json_number(out, "cursor") - before) % 8, 1);
}

TEST(show_places_the_cursor_by_host_time_in_a_time_namespace)
{
	in_child(show_from_three_hours_ahead, NULL);
}

TEST(a_terminal_gets_colour_unless_no_color_is_set)
{
	assert_has(run_on_terminal(STDOUT_FILENO, "list"), "\033[1m WHEEL");
	setenv("NO_COLOR", "1", 1);
	assert_memory_equal(run_on_terminal(STDOUT_FILENO, "list"), " WHEEL", 6);
	unsetenv("NO_COLOR");
}

TEST(watch_follows_a_wheel_and_does_not_keep_it_alive)
{
	int fd = wheel_open(.slots = 2, .levels = 1);
	struct process watch = process_start(NULL, "show --json --watch=20ms %d", getpid());

	assert_int_equal(json_number(process_line(&watch), "live"), 0);
	wheel_add(fd, HOUR, 0);
	while (!json_number(process_line(&watch), "live"))
		;
	close(fd);
	assert_failure(process_finish(&watch), "holds no wheel");
}

static void hold_as_nobody(void *arg)
{
	become_nobody();
	assert_ok(prctl(PR_SET_DUMPABLE, 1));
	assert_int_equal(write(*(int *)arg, "", 1), 1);
	pause();
}

/*
 * The kernel checks the effective user for reading /proc, but the real user for pidfd_getfd(). This
 * process can therefore read the holder's fdinfo, but cannot borrow its descriptors.
 */
static void become_effective_nobody(void)
{
	assert_ok(setgid(NOBODY));
	assert_ok(setreuid(NOBODY - 1, NOBODY));
}

TEST(show_and_metrics_give_counters_and_lateness_without_the_right_to_trace)
{
	struct tickwheel *keyed = make_keyed_wheel();
	const char *metrics;
	struct outcome outcome;
	char arguments[32];
	pid_t holder;
	int ready[2];

	make_wheel();
	assert_ok(pipe(ready));
	holder = child_start(hold_as_nobody, &ready[1]);
	close(ready[1]);
	assert_int_equal(read(ready[0], arguments, 1), 1);
	sprintf(arguments, "show %d", holder);
	outcome = run_prepared(become_effective_nobody, arguments);
	metrics = run_prepared(become_effective_nobody, "metrics").out;
	child_kill(holder);
	tickwheel_close(keyed);

	assert_has(outcome.out, "timers   live 8 of ");
	assert_has(outcome.out, "keys     100000 (only a scan can count those set)");
	assert_has(outcome.out, "reader: tick until read\n   < 1us ");
	assert_int_equal(occurrences(metrics, "tickwheel_reader_lateness_seconds_count{"), 2);
	assert_null(strstr(outcome.out, "level 0"));
	assert_has(outcome.err, "counters only");
	assert_int_equal(outcome.status, 0);
}

TEST_MAIN()
