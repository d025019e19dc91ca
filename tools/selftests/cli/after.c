// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* tickwheel after and tickwheel every. */
#include "process.h"

TEST(after_runs_the_textbook_example)
{
	assert_success(run("after --clock manual --tick 1s --slots 8 --levels 1 10 3 8s 3s 16", ""),
		       "timer 10 deadline=10s level=0 slot=2 rounds=1\n"
		       "timer 3 deadline=3s level=0 slot=3 rounds=0\n"
		       "timer 8s deadline=8s level=0 slot=0 rounds=1\n"
		       "timer 3s deadline=3s level=0 slot=3 rounds=0\n"
		       "timer 16 deadline=16s level=0 slot=0 rounds=2\n"
		       "fired 3 deadline=3s now=3s count=1 late=0s\n"
		       "fired 3s deadline=3s now=3s count=1 late=0s\n"
		       "fired 8s deadline=8s now=8s count=1 late=0s\n"
		       "fired 10 deadline=10s now=10s count=1 late=0s\n"
		       "fired 16 deadline=16s now=16s count=1 late=0s\n");
}

TEST(words_that_make_one_time_are_one_timer)
{
	const char *out = run("after --clock manual 2 hours 1m 30s 5 1 hour, 30 minutes", "").out;

	assert_has(out, "fired 2 hours 1m 30s deadline=7290s ");
	assert_has(out, "fired 5 deadline=5s ");
	assert_has(out, "fired 1 hour, 30 minutes deadline=5400s ");
	assert_int_equal(occurrences(out, "fired"), 3);
	assert_has(run("every 2 hours --count 1 --clock manual", "").out, " every=2h\n");
	assert_has(run("every 1m 30s --count 1 --clock manual", "").out, " every=1m30s\n");
}

TEST(words_that_may_be_one_duration_or_two_timers_are_refused_on_a_real_clock)
{
	struct outcome outcome = run("after 1m 30s", "");

	assert_has(outcome.err, "quote it for one timer, or write 30s 1m for two");
	assert_int_equal(outcome.status, 2);
	assert_int_equal(occurrences(run("after 2ms 1ms", "").out, "fired"), 2);
	assert_int_equal(occurrences(run("after --clock manual 1m 30s", "").out, "fired"), 2);
}

TEST(the_manual_clock_does_not_wait_for_never)
{
	assert_success(run("after --clock manual never now", ""),
		       "timer never deadline=never level=0 slot=0 rounds=0\n"
		       "timer now deadline=0s level=0 slot=0 rounds=0 state=due\n"
		       "fired now deadline=0s now=0s count=1 late=0s\n");
}

TEST(after_waits_on_each_real_clock)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "boottime", CLOCK_BOOTTIME },
		{ "realtime", CLOCK_REALTIME },
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		uint64_t start = clock_ns(clocks[i].id), deadline, now;
		struct process after = process_start(NULL, "after 50ms --json --clock %s",
						     clocks[i].name);
		struct outcome outcome = process_finish(&after);
		const char *fired = strchr(outcome.out, '\n');

		assert_int_equal(outcome.status, 0);
		assert_has(fired, "{\"event\":\"fired\",\"name\":\"50ms\",");
		deadline = json_number(fired, "deadline_ns");
		now = json_number(fired, "now_ns");
		assert_in_range(deadline, start + 50 * MSEC, now);
		assert_at_most(now, clock_ns(clocks[i].id));
		assert_int_equal(json_number(fired, "late_ns"), now - deadline);
	}
}

TEST(after_says_when_the_wheel_is_full)
{
	assert_failure(run("after --max-timers 1 1h 2h", ""), "'2h': the wheel is full");
}

TEST(every_counts_the_periods_within_a_tick)
{
	assert_success(run("every 400ms --count 3 --tick 1s --clock manual", ""),
		       "timer 400ms deadline=0.4s level=0 slot=1 rounds=0 every=400ms\n"
		       "fired 400ms deadline=0.4s now=1s count=2 late=600ms\n"
		       "fired 400ms deadline=1.2s now=2s count=3 late=800ms\n"
		       "fired 400ms deadline=2.4s now=3s count=2 late=600ms\n");
}

TEST(every_keeps_its_phase_until_its_reader_goes)
{
	struct process every = process_start(NULL, "every 10ms --json");
	uint64_t next = json_number(process_line(&every), "deadline_ns");

	for (int i = 0; i < 3; i++) {
		const char *line = process_line(&every);

		assert_int_equal(json_number(line, "deadline_ns"), next);
		assert_at_least(json_number(line, "now_ns"), next);
		next += json_number(line, "count") * 10 * MSEC;
	}
	process_hang_up(&every);
	assert_success(process_finish(&every), "");
}

TEST_MAIN()
