// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests check which calls each access mode of a descriptor allows on a wheel file. */
#include <sys/mman.h>

#include "files.h"

#define DUE	3

enum { IDS = 1, KEYS = 2, JOBS = 4, ALL = 7 };
enum { ANYTHING, READING, WRITING, BOTH };

static struct tickwheel_op query, cancel, reset, add = { .opcode = TICKWHEEL_OP_ADD };
static struct tickwheel_job_run run;
static struct tickwheel_job job;
static uint64_t buffer[1024];
static const char unknown[] = "x", known[] = "0";

#define ADDRESS(object)		((uintptr_t)&(object))
#define ARG(type, ...)		(&(struct tickwheel_##type) { __VA_ARGS__ })
#define CALL(command, ...)	{ #command, TICKWHEEL_IOC_##command, __VA_ARGS__ }

struct call {
	const char *name;
	unsigned long request;
	int kinds, needs;
	void *arg;
};

/* Returns the call's result. For a batch, that is the result of its one operation. */
static int attempt(int fd, const struct call *call)
{
	int result = sys_result(ioctl(fd, call->request, call->arg));

	return call->request == TICKWHEEL_IOC_BATCH && result == 1 ? add.result : result;
}

static void check_calls(int fd, uint32_t kind, int rights)
{
	struct tickwheel_job_move park = { ADDRESS(unknown), TICKWHEEL_NEVER, .name_size = 1 };
	struct tickwheel_job_put put = { .name = ADDRESS(unknown), .name_size = 1 };
	const struct call calls[] = {
		CALL(INFO, ALL, ANYTHING, buffer),
		CALL(JOB_INFO, JOBS, ANYTHING, buffer),
		CALL(JOURNAL_INFO, JOBS, ANYTHING, buffer),
		CALL(LIST, IDS | KEYS, READING, ARG(list, .timers = ADDRESS(buffer), .count = 1)),
		CALL(OP, IDS, READING, &query),
		CALL(JOB_GET, JOBS, READING,
		     ARG(job_name, ADDRESS(known), ADDRESS(job), .name_size = 1)),
		CALL(JOB_LIST, JOBS, READING, ARG(list, .timers = ADDRESS(job), .count = 1)),
		CALL(JOB_PUT, JOBS, WRITING, &put),
		CALL(JOB_FAILURE, JOBS, READING,
		     ARG(job_name, ADDRESS(known), ADDRESS(buffer), .name_size = 1)),
		CALL(JOB_RESTORE, JOBS, WRITING,
		     ARG(job_restore, .jobs = ADDRESS(put), .count = 1)),
		CALL(JOB_MOVE, JOBS, WRITING, &park),
		CALL(JOB_RERUN, JOBS, BOTH, &park),
		CALL(JOB_CANCEL, JOBS, WRITING,
		     ARG(job_name, .name = ADDRESS(unknown), .name_size = 1)),
		CALL(OP, IDS, BOTH, &add),
		CALL(OP, IDS, BOTH, &reset),
		CALL(OP, IDS, BOTH, &cancel),
		CALL(BATCH, IDS, BOTH, ARG(batch, .ops = ADDRESS(add), .count = 1)),
		CALL(ADVANCE, ALL, BOTH, ARG(advance, .ns = 1)),
		CALL(READ, IDS | KEYS, BOTH, ARG(read, .buffer = ADDRESS(buffer), .size = 48)),
		CALL(RING, KEYS, BOTH, NULL),
		CALL(RESCAN, KEYS, BOTH, NULL),
		CALL(TAKE, KEYS, BOTH, ARG(take, .tickets = ADDRESS(buffer), .count = 1)),
		CALL(TRIM_KEYS, KEYS, BOTH, ARG(key_range, .count = 1)),
		CALL(TRIM, ALL, BOTH, NULL),
		CALL(WAKE, ALL, BOTH, NULL),
		CALL(JOB_TAKE, JOBS, BOTH, ARG(job_take, .job = ADDRESS(job))),
		CALL(JOB_RENEW, JOBS, BOTH, &run),
		CALL(JOB_RETRY, JOBS, BOTH, &run),
		CALL(JOB_DONE, JOBS, BOTH, &run),
		CALL(JOB_END, JOBS, BOTH, ARG(job_end, .token = run.token)),
	};
	int own = kind == TICKWHEEL_JOBS ? JOBS : kind ? KEYS : IDS;

	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		int result = attempt(fd, call);
		bool right;

		if (!(call->kinds & own))
			right = result == -EOPNOTSUPP || result == -EBADF;
		else if (call->needs & ~rights)
			right = result == -EBADF;
		else if (call->request == TICKWHEEL_IOC_TRIM ||
			 call->request == TICKWHEEL_IOC_TRIM_KEYS)
			/* Some kernels cannot trim. */
			right = result != -EBADF;
		else
			right = result >= 0 || result == -ESTALE;
		if (!right)
			fail_msg("%s with rights %d gave %d", call->name, rights, result);
	}
}

static void check_no_mapping(int fd)
{
	for (int prot = 0; prot <= (PROT_READ | PROT_WRITE); prot++) {
		assert_true(wheel_try_map(fd, 1, prot, MAP_SHARED, 0) < 0);
		assert_true(wheel_try_map(fd, 1, prot, MAP_PRIVATE, 0) < 0);
	}
}

/* Makes a wheel with DUE due timers, and with a live id or a running job for check_calls(). */
static struct tickwheel *prepare(uint32_t kind, mode_t mode)
{
	struct tickwheel *tw;

	files_mount("mode=755");
	tw = file_create_manual("./tea", kind);
	assert_ok(chmod("tea", mode));
	if (kind == TICKWHEEL_JOBS) {
		assert_int_equal(any_set(tw, 99, 0), 0);
		assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
		run.token = job.token;
	} else if (!kind) {
		query = OP_QUERY(wheel_add(tickwheel_fd(tw), 2 * HOUR, 0));
		reset = OP_RESET(query.id);
		cancel = OP_CANCEL(query.id);
	}
	any_fill(tw, DUE, SEC);
	wheel_advance(tickwheel_fd(tw), SEC);
	return tw;
}

static void assert_unchanged(struct tickwheel *tw, uint32_t kind)
{
	assert_int_equal(tickwheel_now(tw), SEC);
	assert_int_equal(any_drain(tw), DUE);
	assert_int_equal(any_count(tw), kind != TICKWHEEL_KEYED);
}

static void use_read_only(void *arg)
{
	uint32_t kind = *(uint32_t *)arg;
	struct tickwheel *tw = file_open("./tea", O_RDONLY, NULL);
	int fd = tickwheel_fd(tw);
	char path[32];

	check_calls(fd, kind, READING);
	check_no_mapping(fd);
	assert_true(wheel_readable(fd, 0));
	assert_in_range(read(fd, buffer, sizeof(buffer)), 1, sizeof(buffer) - 1);
	assert_int_equal(read(fd, buffer, sizeof(buffer)), 0);

	assert_int_equal(any_count(tw), DUE + (kind != TICKWHEEL_KEYED));
	assert_int_equal(tickwheel_now(tw), SEC);
	assert_int_equal(any_set(tw, 0, HOUR), -EBADF);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_errno(open(path, O_RDWR), EACCES);
}

TEST_KINDS(wheel_file_opened_read_only_can_be_polled_and_listed_but_not_changed)
{
	struct tickwheel *tw = prepare(kind, 0604);

	as_user(NOBODY, NOBODY, use_read_only, &kind);
	assert_unchanged(tw, kind);
}

static void use_write_only(void *arg)
{
	uint32_t kind = *(uint32_t *)arg;
	struct tickwheel *tw = file_open("./tea", O_WRONLY, NULL);

	check_calls(tickwheel_fd(tw), kind, WRITING);
	check_no_mapping(tickwheel_fd(tw));
	assert_errno(read(tickwheel_fd(tw), buffer, sizeof(buffer)), EBADF);
	assert_int_equal(any_set(tw, 7, SEC), kind == TICKWHEEL_JOBS ? 0 : -EBADF);
	if (kind == TICKWHEEL_JOBS)
		assert_int_equal(tickwheel_job_cancel(tw, "7"), 0);
}

TEST_KINDS(wheel_file_opened_write_only_changes_only_by_calls_that_schedule_jobs)
{
	struct tickwheel *tw = prepare(kind, 0602);

	as_user(NOBODY, NOBODY, use_write_only, &kind);
	assert_unchanged(tw, kind);
}

/* Linux's access mode 3 opens for neither reading nor writing. */
TEST_KINDS(wheel_file_opened_with_no_access_gives_only_its_info)
{
	struct tickwheel *tw = prepare(kind, 0600);
	int fd = open("tea", 3);

	check_calls(fd, kind, ANYTHING);
	check_no_mapping(fd);
	assert_unchanged(tw, kind);
}

static void use_fully(void *arg)
{
	uint32_t kind = *(uint32_t *)arg;
	int fd = open("tea", O_RDWR);

	if (kind == TICKWHEEL_JOBS) {
		struct tickwheel_job_take take = { .job = ADDRESS(job) };

		assert_int_equal(ioctl(fd, TICKWHEEL_IOC_JOB_TAKE, &take), 1);
		run.token = job.token;
	} else {
		assert_int_equal(wheel_try_map(fd, 1, PROT_READ | PROT_WRITE, MAP_SHARED, 0), 0);
	}
	check_calls(fd, kind, BOTH);
}

TEST_KINDS(wheel_file_opened_read_write_allows_every_call)
{
	prepare(kind, 0606);
	as_user(NOBODY, NOBODY, use_fully, &kind);
}

TEST_KINDS(wheel_file_refuses_writes_and_truncation)
{
	struct tickwheel *tw = prepare(kind, 0600);
	int fd = tickwheel_fd(tw);

	assert_errno(write(fd, "text", 4), EINVAL);
	assert_errno(ftruncate(fd, 0), EPERM);
	assert_errno(truncate("tea", 4096), EPERM);
	assert_errno(open("tea", O_WRONLY | O_TRUNC), EPERM);
	assert_errno(fallocate(fd, 0, 0, 4096), EOPNOTSUPP);
	assert_unchanged(tw, kind);
}

TEST(a_wheel_file_needs_write_access_for_set_up_and_refuses_the_name_ioctl)
{
	struct tickwheel_name name = { "toast" };

	files_mount(NULL);
	assert_int_equal(wheel_setup(open("tea", O_RDONLY | O_CREAT, 0600),
				     (struct tickwheel_setup) {}), -EBADF);
	assert_errno(ioctl(open("tea", O_RDWR), TICKWHEEL_IOC_NAME, &name), EBUSY);
	assert_int_equal(wheel_setup(open("tea", O_WRONLY), (struct tickwheel_setup) {}), 0);
}

TEST(the_devices_descriptors_work_whatever_their_mode)
{
	for (int mode = O_RDONLY; mode <= O_WRONLY; mode++) {
		int fd = open(TICKWHEEL_DEVICE, mode | O_NONBLOCK);

		assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) {}), 0);
		assert_int_equal(wheel_query(fd, wheel_add(fd, 0, 7)).user_data, 7);
		if (mode == O_RDONLY)
			assert_int_equal(wheel_take(fd).user_data, 7);
	}
}

TEST_MAIN()
