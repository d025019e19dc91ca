// SPDX-License-Identifier: GPL-2.0
// runs: stock slow
/* What many timers must not use up. */
#include <sys/resource.h>

#include "support/wheel.h"

#define CAP 1000

TEST(ten_million_add_and_cancel_pairs_leave_memory_flat)
{
	struct tickwheel_op adds[CAP], cancels[CAP];
	int fd = wheel_open(.max_timers = CAP);
	uint64_t memory = 0;

	for (int i = 0; i < CAP; i++) {
		adds[i] = OP_ADD(.deadline_ns = HOUR);
		cancels[i] = OP_CANCEL(0);
	}
	for (int pairs = 0; pairs < 10000000; pairs += CAP) {
		wheel_do_all(fd, adds, CAP);
		for (int i = 0; i < CAP; i++)
			cancels[i].id = adds[i].id;
		wheel_do_all(fd, cancels, CAP);
		memory = memory ?: wheel_info(fd).memory_bytes;
	}
	assert_int_equal(wheel_info(fd).memory_bytes, memory);
}

static void run_a_million(void *arg __attribute__((unused)))
{
	struct rlimit limit = { .rlim_cur = 16, .rlim_max = 16 };
	int fd;

	assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	fd = wheel_open_manual();
	wheel_fill(fd, 1000000, SEC, USEC, NULL);
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), 1000000);
}

TEST(million_timers_fit_under_a_limit_of_16_descriptors)
{
	in_child(run_a_million, NULL);
}

TEST_MAIN()
