// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of TICKWHEEL_IOC_BATCH, which runs many operations on ids in one ioctl. */
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "wheel.h"

static struct tickwheel_op *make_adds(uint32_t count)
{
	struct tickwheel_op *ops = guarded_alloc(count * sizeof(*ops));

	for (uint32_t i = 0; i < count; i++)
		ops[i] = OP_ADD(.deadline_ns = SEC, .user_data = i);
	return ops;
}

TEST(batch_runs_in_order_and_past_failures)
{
	static const int results[] = { 0, 0, -ENOSPC, -EINVAL, 0, -ENOENT, 0 };
	int fd = wheel_open_manual(.max_timers = 1);
	uint64_t id = wheel_add(fd, SEC, 0);
	struct tickwheel_op ops[] = {
		OP_RESET(id, .deadline_ns = 5 * SEC), OP_QUERY(id), OP_ADD(), OP(0), OP_CANCEL(id),
		OP_CANCEL(id), OP_ADD(.deadline_ns = HOUR),
	};

	assert_int_equal(wheel_batch(fd, ops, ARRAY_SIZE(ops)), ARRAY_SIZE(ops));
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		assert_int_equal(ops[i].result, results[i]);
	assert_int_equal(ops[1].deadline_ns, 5 * SEC);
	wheel_expect_at(fd, ops[6].id, HOUR);
}

TEST(batch_of_any_length_runs_each_operation_once)
{
	static const uint32_t counts[] = { 0, 1, 4, 5, 63, 64, 65, 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct tickwheel_op *ops = make_adds(counts[i]);
		int fd = wheel_open_manual();

		wheel_do_all(fd, ops, counts[i]);
		assert_int_equal(wheel_info(fd).live, counts[i]);
		for (uint32_t k = 0; k < counts[i]; k++)
			ops[k] = OP_QUERY(ops[k].id);
		wheel_do_all(fd, ops, counts[i]);
		for (uint32_t k = 0; k < counts[i]; k++)
			assert_int_equal(ops[k].user_data, k);
	}
}

TEST(array_can_be_submitted_again_as_it_stands)
{
	int fd = wheel_open_manual(.max_timers = 3);
	uint64_t id = wheel_add(fd, SEC, 0);
	struct tickwheel_op ops[] = { OP_ADD(), OP_QUERY(id), OP_RESET(id, .deadline_ns = SEC) };

	wheel_do_all(fd, ops, 3);
	wheel_do_all(fd, ops, 3);
	assert_int_equal(wheel_batch(fd, ops, 3), 3);
	assert_int_equal(ops[0].result, -ENOSPC);
	assert_int_equal(wheel_drain(fd), 2);
	wheel_do_all(fd, ops, 3);
}

TEST(bad_batch_header_gives_einval_and_runs_nothing)
{
	struct tickwheel_batch bad[] = {
		{ .count = INT_MAX + 1U },
		{ .count = 1, .flags = 1 },
		{ .count = 1, .reserved = { 1, 0 } },
		{ .count = 1, .reserved = { 0, 1 } },
	};
	int fd = wheel_open_manual();

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		bad[i].ops = (uintptr_t)make_adds(1);
		assert_errno(ioctl(fd, TICKWHEEL_IOC_BATCH, &bad[i]), EINVAL);
	}
	assert_int_equal(wheel_info(fd).live, 0);
}

TEST(unreadable_array_gives_efault)
{
	int fd = wheel_open_manual();

	assert_int_equal(wheel_batch(fd, NULL, 1), -EFAULT);
	assert_int_equal(wheel_batch(fd, guarded_alloc(0), 100), -EFAULT);
}

TEST(batch_stops_where_its_array_ends)
{
	int fd = wheel_open_manual();

	assert_int_equal(wheel_batch(fd, make_adds(70), INT_MAX), 70);
	assert_int_equal(wheel_info(fd).live, 70);
}

TEST(operation_does_not_run_if_its_result_has_nowhere_to_go)
{
	uint32_t page = getpagesize(), half = page / sizeof(struct tickwheel_op);
	struct tickwheel_op *ops = make_adds(2 * half);
	int fd = wheel_open_manual();

	assert_ok(mprotect(&ops[half], page, PROT_READ));
	assert_int_equal(wheel_op(fd, &ops[half]), -EFAULT);
	assert_int_equal(wheel_batch(fd, &ops[half], half), -EFAULT);
	assert_int_equal(wheel_batch(fd, &ops[half - 3], half), 3);
	assert_int_equal(wheel_info(fd).live, 3);
}

static sig_atomic_t alarms;

static void count_alarm(int number UNUSED)
{
	__atomic_fetch_add(&alarms, 1, __ATOMIC_RELAXED);
}

static void batch_under_signals(void *flags)
{
	struct sigaction action = { .sa_handler = count_alarm, .sa_flags = *(int *)flags };
	struct itimerval every_2_ms = { { 0, 2000 }, { 0, 2000 } };
	struct tickwheel_op *ops = make_adds(10000);
	int fd = wheel_open_manual();

	assert_ok(sigaction(SIGALRM, &action, NULL));
	assert_ok(setitimer(ITIMER_REAL, &every_2_ms, NULL));
	for (int round = 1; __atomic_load_n(&alarms, __ATOMIC_RELAXED) < 3; round++) {
		assert_int_equal(wheel_batch(fd, ops, 10000), 10000);
		assert_int_equal(wheel_info(fd).live, round * 10000);
	}
}

TEST(signals_neither_shorten_nor_restart_a_batch)
{
	in_child(batch_under_signals, &(int){ 0 });
	in_child(batch_under_signals, &(int){ SA_RESTART });
}

TEST_MAIN()
