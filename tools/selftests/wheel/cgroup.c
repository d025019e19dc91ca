// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/* A memory cgroup pays for its members' wheels, and its limit stops only them. */
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "wheel.h"

#define GROUP	"/sys/fs/cgroup/tickwheel-test"
#define LIMIT	(2 << 20)
#define BATCH	128

struct member {
	int fd;
	int (*act)(int fd);
	int result;
};

static void make_group(void)
{
	assert_true(!mkdir(GROUP, 0755) || errno == EEXIST);
	assert_int_equal(file_write(GROUP "/memory.max", "%d", LIMIT), 0);
}

static void remove_group(void)
{
	assert_int_equal(file_number(GROUP "/memory.events", "oom_kill "), 0);
	assert_ok(rmdir(GROUP));
}

/*
 * At the limit, a page fault of its own would get the member killed. So it first
 * rehearses outside the group, on a small wheel, and it never runs to its exit.
 */
static void be_member(void *arg)
{
	struct member *member = arg;
	int fd = wheel_open_manual(.max_timers = 1);

	for (;; fd = member->fd) {
		member->result = member->act(fd);
		kill(getpid(), SIGSTOP);
	}
}

static void await_stop(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
}

static int as_member(int (*act)(int fd), int fd)
{
	struct member *member = guarded_alloc(sizeof(*member));
	pid_t pid;

	*member = (struct member) { .fd = fd, .act = act };
	pid = child_start(be_member, member);
	await_stop(pid);
	assert_int_equal(file_write(GROUP "/cgroup.procs", "%d", pid), 0);
	assert_ok(kill(pid, SIGCONT));
	await_stop(pid);
	assert_ok(kill(pid, SIGKILL));
	child_wait(pid);
	return member->result;
}

static int add_until_refused(int fd)
{
	struct tickwheel_op ops[BATCH];

	do {
		for (int i = 0; i < BATCH; i++)
			ops[i] = OP_ADD(.deadline_ns = SEC);
		assert_int_equal(wheel_batch(fd, ops, BATCH), BATCH);
	} while (!ops[BATCH - 1].result);
	return ops[BATCH - 1].result;
}

TEST(the_limit_stops_a_member_and_nobody_else)
{
	int fd = wheel_open_manual(.max_timers = LIMIT / 16);
	uint64_t empty = wheel_info(fd).memory_bytes;
	struct tickwheel_info full;

	make_group();
	assert_int_equal(as_member(add_until_refused, fd), -ENOMEM);
	full = wheel_info(fd);
	assert_in_range(full.memory_bytes - empty, LIMIT / 2, LIMIT);
	assert_at_least(file_number(GROUP "/memory.current", ""), LIMIT / 2);

	/* An outsider grows the very same wheel, and expiry needs no memory. */
	wheel_fill(fd, 1000, SEC, 0, NULL);
	wheel_advance(fd, SEC);
	assert_int_equal(wheel_drain(fd), full.live + 1000);

	/* Charges are returned in batches, so a little may linger. */
	assert_ok(close(fd));
	assert_at_most(file_number(GROUP "/memory.current", ""), LIMIT / 2);
	remove_group();
}

static int set_up_large(int fd)
{
	return wheel_setup(fd, (struct tickwheel_setup) { .slots = TICKWHEEL_MAX_SLOTS,
							  .levels = 3 });
}

TEST(slots_beyond_the_limit_are_refused_and_set_up_can_be_tried_again)
{
	int fd = wheel_open_bare();

	make_group();
	assert_int_equal(as_member(set_up_large, fd), -ENOMEM);
	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) {}), 0);
	remove_group();
}

static void postpone_in_group(void *arg __attribute__((unused)))
{
	static uint64_t ids[2000];
	struct wheel_map map;
	int fd;

	assert_int_equal(file_write(GROUP "/cgroup.procs", "%d", getpid()), 0);
	fd = wheel_open_manual();
	map = wheel_map(fd);
	wheel_fill(fd, ARRAY_SIZE(ids), SEC, 0, ids);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		assert_true(wheel_postpone(map, ids[i], 2 * SEC));

	wheel_advance_to(fd, 2 * SEC - 1);
	assert_silent(fd);
	wheel_advance_to(fd, 2 * SEC);
	assert_int_equal(wheel_drain(fd), ARRAY_SIZE(ids));
}

/* Charged pages are marked as such, and some kernels refuse to map those in the usual way. */
TEST(the_mapping_works_from_a_cgroup_that_is_not_the_root)
{
	make_group();
	in_child(postpone_in_group, NULL);
	remove_group();
}

TEST_MAIN()
