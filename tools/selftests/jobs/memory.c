// SPDX-License-Identifier: GPL-2.0
// runs: local served stock debug
/* A job wheel's memory follows the jobs that are left, and no token or listing suffers. */
#include "fixture.h"
#include "jobs.h"

#define NAMES	4000
#define ROUNDS	6

static struct tickwheel *tw;
static struct tickwheel_job job;
static uint64_t seed;

/* The token of each name's run, or 0. A kept name is never removed. */
static uint64_t tokens[NAMES];
static bool present[NAMES], kept[NAMES];

static const char *title(uint32_t number)
{
	static char text[16];

	snprintf(text, sizeof(text), "%u", number);
	return text;
}

TEST(cancelling_all_jobs_but_a_few_gives_the_memory_back_wherever_those_lie)
{
	const uint32_t count = backend_flag() ? 200000 : 20000, apart = count / 100;
	uint64_t empty;

	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_NO_SYNC);
	empty = handle_info(tw).memory_bytes;
	put_many(tw, count);
	assert_at_most(handle_info(tw).memory_bytes - empty, 200ULL * count + job_info(tw).bytes);
	for (uint32_t i = 0; i < count; i++)
		if (i % apart != apart - 1)
			assert_int_equal(tickwheel_job_cancel(tw, title(i)), 0);
	/* A journal remembers each removed name until it has written that. */
	assert_int_equal(tickwheel_job_sync(tw), 0);
	assert_at_most(handle_info(tw).memory_bytes - empty, 200000);

	for (uint32_t i = apart - 1; i < count; i += apart) {
		assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
		assert_string_equal(job.name, title(i));
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	}
	assert_int_equal(tickwheel_job_sync(tw), 0);
	assert_int_equal(tickwheel_trim(tw), 0);
	assert_int_equal(handle_info(tw).memory_bytes, empty);
}

/* The name is left waiting, due or running, so that entries move in each of those states. */
static void add(uint32_t number)
{
	uint64_t state = random_below(&seed, 3);

	present[number] = true;
	assert_int_equal(put(tw, title(number), .when_ns = state ? 0 : HOUR + number * SEC), 0);
	if (state == 2) {
		assert_int_equal(tickwheel_job_take(tw, &job, 2 * HOUR, 0), 1);
		tokens[atoi(job.name)] = job.token;
	}
}

static void drop(uint32_t number)
{
	job.token = tokens[number];
	if (job.token)
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	else
		assert_int_equal(tickwheel_job_cancel(tw, title(number)), 0);
	tokens[number] = 0;
	present[number] = false;
}

/* Fill the wheel, or empty it of all that is not kept, by a few names at random. */
static void churn(bool filling)
{
	for (int i = 0; i < 64; i++) {
		uint32_t number = random_below(&seed, NAMES);

		if (filling && !present[number])
			add(number);
		else if (!filling && present[number] && !kept[number])
			drop(number);
	}
	if (!filling && !random_below(&seed, 8))
		assert_int_equal(tickwheel_trim(tw), 0);
}

static void list_while_churning(bool filling)
{
	uint8_t seen[NAMES] = { 0 };
	uint64_t cursor = 0;

	while (tickwheel_job_list(tw, &cursor, &job, 1) == 1) {
		uint32_t number = atoi(job.name);

		seen[number]++;
		if (kept[number])
			churn(filling);
	}
	for (int i = 0; i < NAMES; i++)
		if (kept[i])
			assert_int_equal(seen[i], 1);
}

TEST(tokens_stay_good_and_listings_whole_while_the_table_shrinks_and_grows)
{
	seed = random_seed();
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL | TICKWHEEL_NO_SYNC);
	for (int i = 0; i < NAMES; i++) {
		add(i);
		kept[i] = !random_below(&seed, 20);
	}
	for (int round = 0; round < ROUNDS; round++)
		list_while_churning(round % 2);
	list_while_churning(false);

	/* Every timer and every place in the heap has survived the moves too. */
	handle_advance(tw, 3 * HOUR);
	assert_int_equal(job_info(tw).due, handle_info(tw).live);
	for (uint64_t last = 0; tickwheel_job_take(tw, &job, 0, 0) == 1; last = job.deadline_ns) {
		assert_at_least(job.deadline_ns, last);
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	}
	assert_int_equal(handle_info(tw).live, 0);
}

TEST_MAIN()
