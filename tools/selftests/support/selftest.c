// SPDX-License-Identifier: GPL-2.0
/* Runs a program's cases, cleans up after each, and reads the TW_* variables. */
#include <inttypes.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "selftest.h"

#define MAX_CASES	128
#define DEFAULT_SEED	1

static struct CMUnitTest cases[MAX_CASES];
static size_t case_count;
static int first_free_fd;

static pthread_mutex_t leftovers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct leftover {
	void (*release)(void *object, size_t size);
	void *object;
	size_t size;
	struct leftover *next;
} *leftovers;

void release_at_end(void (*release)(void *object, size_t size), void *object, size_t size)
{
	struct leftover *leftover = malloc(sizeof(*leftover));

	assert_non_null(leftover);
	pthread_mutex_lock(&leftovers_lock);
	*leftover = (struct leftover) { release, object, size, leftovers };
	leftovers = leftover;
	pthread_mutex_unlock(&leftovers_lock);
}

void release_cancel(const void *object)
{
	struct leftover **link = &leftovers, *found;

	pthread_mutex_lock(&leftovers_lock);
	while (*link && (*link)->object != object)
		link = &(*link)->next;
	found = *link;
	if (found)
		*link = found->next;
	pthread_mutex_unlock(&leftovers_lock);
	free(found);
}

/* Descriptors that main() has opened stay open for all the cases. */
static int begin_case(void **state UNUSED)
{
	leftovers = NULL;
	first_free_fd = dup(STDERR_FILENO);
	return close(first_free_fd);
}

static int end_case(void **state UNUSED)
{
	restore_wall_clock();
	while (leftovers) {
		struct leftover last = *leftovers;

		release_cancel(last.object);
		last.release(last.object, last.size);
	}
#ifdef __GLIBC__
	closefrom(first_free_fd);
#else
	syscall(SYS_close_range, first_free_fd, ~0U, 0);
#endif
	return 0;
}

void selftest_register(const char *name, CMUnitTestFunction run)
{
	if (case_count == MAX_CASES) {
		printf("Bail out! More than %d cases in one program\n", MAX_CASES);
		exit(EXIT_FAILURE);
	}
	cases[case_count++] = (struct CMUnitTest) {
		.name = name,
		.test_func = run,
		.setup_func = begin_case,
		.teardown_func = end_case,
	};
}

int selftest_main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return !!_cmocka_run_group_tests(program_invocation_short_name, cases, case_count,
					 NULL, NULL);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("# ", stdout);
	vprintf(format, args);
	putchar('\n');
	va_end(args);
}

static uint64_t env_number(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);
	uint64_t value;
	char *end;

	if (!text || !*text)
		return otherwise;
	value = strtoull(text, &end, 0);
	if (*end) {
		printf("Bail out! %s is not a number\n", name);
		exit(EXIT_FAILURE);
	}
	return value;
}

uint64_t soak_ns(uint64_t otherwise)
{
	return env_number("TW_SOAK_SECONDS", 0) * SEC ?: otherwise;
}

uint64_t random_seed(void)
{
	uint64_t seed = env_number("TW_SEED", DEFAULT_SEED);
	static bool printed;

	if (!printed)
		note("TW_SEED=%" PRIu64, seed);
	printed = true;
	return seed;
}

/* SplitMix64: any state is a good one, so threads can use the seed plus their number. */
uint64_t random_next(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
	return random_next(state) % bound;
}
