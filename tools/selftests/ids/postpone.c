// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* The library's postpone, under a seccomp filter that allows nothing but exit. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <tickwheel.h>

#include "support/wheel.h"

#define TIMERS		1000
#define ROUNDS		1000
#define FIRST_DELAY	(2 * SEC)

static void forbid_system_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { .len = ARRAY_SIZE(code), .filter = code };

	assert_ok(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

struct job {
	int fd;
	uint32_t library_flags;
	uint64_t later;
};

static void postpone_all(void *arg)
{
	struct job *job = arg;
	uint64_t ids[TIMERS];
	struct tickwheel *tw;

	assert_int_equal(tickwheel_adopt(job->fd, job->library_flags, &tw), 0);
	wheel_fill(job->fd, TIMERS, clock_ns(CLOCK_MONOTONIC) + FIRST_DELAY, 0, ids);
	forbid_system_calls();
	for (int round = 1; round <= ROUNDS; round++) {
		uint64_t deadline = job->later + round * MSEC;

		for (int i = 0; i < TIMERS; i++)
			assert_int_equal(tickwheel_reset(tw, ids[i], deadline, 0,
							 TICKWHEEL_ABSOLUTE), 0);
	}
}

static void read_marker(void *fd)
{
	struct tickwheel_event event;

	assert_int_equal(wheel_read(*(int *)fd, &event, 1), 1);
	assert_int_equal(event.user_data, TIMERS);
}

static uint64_t times_slept(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return file_number(path, "voluntary_ctxt_switches:");
}

TEST(million_postpones_make_no_system_call_and_wake_no_reader)
{
	struct job job = { .fd = wheel_open(), .later = clock_ns(CLOCK_MONOTONIC) + HOUR };
	struct tickwheel_timer timers[TIMERS];
	uint64_t slept, cursor = 0;
	pid_t reader;

	wheel_set_blocking(job.fd);
	reader = child_start(read_marker, &job.fd);
	child_await_sleep(reader);
	slept = times_slept(reader);

	in_child(postpone_all, &job);
	/* Let the first deadline pass, and the wheel find that each timer has moved. */
	sleep_ns(FIRST_DELAY);
	for (int ms = 0; wheel_info(job.fd).visits < TIMERS; ms++) {
		assert_at_most(ms, PATIENCE_MS);
		sleep_ns(MSEC);
	}
	assert_int_equal(times_slept(reader), slept);
	assert_int_equal(wheel_info(job.fd).wakeups, 0);
	assert_int_equal(wheel_info(job.fd).ops, TIMERS);
	assert_int_equal(wheel_list(job.fd, &cursor, timers, TIMERS), TIMERS);
	for (int i = 0; i < TIMERS; i++)
		assert_int_equal(timers[i].deadline_ns, job.later + ROUNDS * MSEC);

	wheel_add(job.fd, 0, TIMERS);
	child_join(reader);
}

TEST(filter_catches_a_postpone_by_ioctl)
{
	struct job job = { .fd = wheel_open(), .library_flags = TICKWHEEL_NO_MAP, .later = HOUR };

	assert_int_equal(child_wait(child_start(postpone_all, &job)), 128 + SIGSYS);
}

TEST_MAIN()
