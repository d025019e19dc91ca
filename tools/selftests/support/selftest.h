/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every selftest program shares: cases, TAP, time, random numbers, child
 * processes and kernel files. A helper that cannot do its job fails the case.
 */
#ifndef SELFTEST_H
#define SELFTEST_H

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

/* musl lacks this macro. */
#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)				\
	({							\
		long result_;					\
								\
		do {						\
			result_ = (call);			\
		} while (result_ == -1 && errno == EINTR);	\
		result_;					\
	})
#endif

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define UNUSED			__attribute__((unused))

#define USEC	1000ULL
#define MSEC	(1000 * USEC)
#define SEC	(1000 * MSEC)
#define HOUR	(3600 * SEC)

/* A case waits this long for what must happen, which is enough on the slowest machine. */
#define PATIENCE_MS	30000
#define PATIENCE_NS	(PATIENCE_MS * MSEC)

/*
 * Defines a case. Cases run in file order. When one ends, failed or not, its steps of the wall
 * clock are undone, and its descriptors and the wheels that it got from support/ are closed.
 */
#define TEST(name)								\
	static void name(void **state);						\
	static void __attribute__((constructor)) register_##name(void)		\
	{									\
		selftest_register(#name, name);					\
	}									\
	static void name(void **state UNUSED)

/* Runs the cases and prints TAP. The program's one argument is a glob that picks cases. */
#define TEST_MAIN()								\
	int main(int argc, char **argv)						\
	{									\
		return selftest_main(argc, argv);				\
	}

void selftest_register(const char *name, CMUnitTestFunction run);
int selftest_main(int argc, char **argv);

/* Has @release called when the case ends, in reverse order, unless release_cancel() comes first. */
void release_at_end(void (*release)(void *object, size_t size), void *object, size_t size);
void release_cancel(const void *object);

/* Prints a TAP comment. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns a system call's result, with a failure as a negative errno. */
static inline long sys_result(long result)
{
	return result < 0 ? -errno : result;
}

#define assert_ok(call)			assert_return_code(call, errno)
#define assert_errno(call, error)	assert_int_equal(sys_result(call), -(error))
#define assert_at_least(value, least)	assert_in_range(value, least, UINT64_MAX)
#define assert_at_most(value, most)	assert_in_range(value, 0, most)

/* Sleeps until @condition holds. */
#define assert_eventually(condition)					\
	do {								\
		for (int naps = 0; !(condition); naps++) {		\
			assert_at_most(naps, PATIENCE_MS);		\
			sleep_ns(MSEC);					\
		}							\
	} while (0)

uint64_t clock_ns(clockid_t clock);
void sleep_ns(uint64_t ns);
void step_wall_clock(int64_t ns);
void restore_wall_clock(void);

/* Returns TW_SEED, or a fixed default. The seed is printed on first use. */
uint64_t random_seed(void);
uint64_t random_next(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t bound);
/* Returns TW_SOAK_SECONDS in nanoseconds, or @otherwise if it is not set. */
uint64_t soak_ns(uint64_t otherwise);

/*
 * Runs @run in a child that dies with its parent. A failed assertion aborts the child, which
 * fails child_join().
 */
pid_t child_start(void (*run)(void *arg), void *arg);
/* Returns the exit status, or 128 plus the signal that ended the child. */
int child_wait(pid_t pid);
void child_join(pid_t pid);
void in_child(void (*run)(void *arg), void *arg);
/* Runs @run in @count children at once, and joins them. */
void in_children(size_t count, void (*run)(void *arg), void *arg);
/* Runs @run in @count threads at once, passing each its number. */
void in_threads(size_t count, void *(*run)(void *number));
#define NOBODY	65534
/* Takes this user and group for good, with no other group and no capability. */
void become_user(uid_t uid, gid_t gid);
/* Runs @run in a child that has become that user. */
void as_user(uid_t uid, gid_t gid, void (*run)(void *arg), void *arg);
/* Runs @run in a child whose clocks are ahead of the host's by these many nanoseconds. */
void in_time_namespace(int64_t monotonic, int64_t boottime, void (*run)(void *arg), void *arg);
/* Returns once the process sleeps in the kernel. */
void child_await_sleep(pid_t pid);
void child_await_stop(pid_t pid);
void child_kill(pid_t pid);
/*
 * Sets real-time priority, which keeps other tasks out of a measurement. Children do not
 * inherit it.
 */
void set_urgent(bool urgent);
/* Runs the client32 beside this program, with @fd as its standard input. */
void run_client32(int fd);

/* Returns zeroed memory that is shared with children and ends at an inaccessible page. */
void *guarded_alloc(size_t size);

/* Returns the whole file as a string, which the caller frees. */
char *file_read(const char *path);
/* Returns 0 or a negative errno. */
int file_write(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Returns the number after @key, which starts a line. With "", it is the file's first number. */
uint64_t file_number(const char *path, const char *key);
/* Returns the machine's free memory. */
uint64_t free_bytes(void);

#endif /* SELFTEST_H */
