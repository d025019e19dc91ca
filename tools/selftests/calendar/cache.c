// SPDX-License-Identifier: GPL-2.0
// runs: local
/* The cache of zones: how seldom it reads files, and how it bears updates, threads and fork(). */
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include "calendar/zone.h"
#include "scratch.h"

#define ZONES	600
#define THREADS	4

static unsigned int loads, checks, searches, seconds_skipped;
static const char *footer_at_open;
static bool stop;

typeof(twl_zoneinfo_load) __real_twl_zoneinfo_load, __wrap_twl_zoneinfo_load;
typeof(twl_zoneinfo_is_current) __real_twl_zoneinfo_is_current, __wrap_twl_zoneinfo_is_current;
typeof(twl_local_zone_name) __real_twl_local_zone_name, __wrap_twl_local_zone_name;
typeof(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
typeof(open64) __real_open64, __wrap_open64;

int __wrap_twl_zoneinfo_load(const char *name, struct twl_zone **zone, struct twl_stamp *stamp,
			     char why[TICKWHEEL_WHY_SIZE])
{
	loads++;
	return __real_twl_zoneinfo_load(name, zone, stamp, why);
}

bool __wrap_twl_zoneinfo_is_current(const struct twl_zone *zone, const struct twl_stamp *stamp)
{
	checks++;
	return __real_twl_zoneinfo_is_current(zone, stamp);
}

int __wrap_twl_local_zone_name(char name[ZONE_NAME_SIZE], char why[TICKWHEEL_WHY_SIZE])
{
	searches++;
	return __real_twl_local_zone_name(name, why);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	int ret = __real_clock_gettime(clock, now);

	if (clock == CLOCK_MONOTONIC_COARSE)
		now->tv_sec += seconds_skipped;
	return ret;
}

/* Nothing here creates a file by this call, so there is no mode to pass on. */
int __wrap_open64(const char *path, int flags, ...)
{
	if (footer_at_open) {
		write_zone(path, footer_at_open);
		footer_at_open = NULL;
	}
	return __real_open64(path, flags, 0);
}

/* Returns how many hours @zone is behind UTC, by its first 01:00, or an error. */
static int hours_west(const char *zone)
{
	uint64_t ns;
	int err = tickwheel_schedule_next("0 1 * * *", zone, 0, &ns, NULL);

	return err ?: (int)(ns / HOUR) - 1;
}

/* Zone number N is N % 10 hours behind. */
static void write_zones(int count)
{
	char name[16], footer[16];

	scratch_begin();
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "Z%d", i);
		snprintf(footer, sizeof(footer), "AAA%d", i % 10);
		write_zone(scratch_path(name), footer);
	}
	loads = 0;
	checks = 0;
	searches = 0;
}

static void use_zones(int count)
{
	char name[16];

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "Z%d", i);
		assert_int_equal(hours_west(name), i % 10);
	}
}

TEST(each_zone_is_read_once_and_checked_once_a_second)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC), seconds;

	write_zones(ZONES);
	for (int round = 0; round < 50; round++)
		use_zones(ZONES);
	assert_int_equal(loads, ZONES);
	setenv("TZ", "Z3", 1);
	for (int round = 0; round < 1000; round++)
		assert_int_equal(hours_west(NULL), 3);

	seconds = (clock_ns(CLOCK_MONOTONIC) - start) / SEC + 2;
	assert_at_most(checks, ZONES * seconds);
	assert_in_range(searches, 1, seconds);
}

TEST(the_cache_is_bounded_and_a_lent_zone_outlives_it)
{
	struct twl_zone *lent;

	write_zones(2 * ZONES);
	assert_int_equal(twl_zone_get("Z7", &lent, NULL), 0);
	use_zones(2 * ZONES);
	use_zones(1);
	assert_int_equal(loads, 2 * ZONES + 1);
	assert_int_equal(twl_zone_span(lent, 0).offset, -7 * 3600);
	twl_zone_put(lent);
}

TEST(an_update_of_tzdata_or_of_the_local_zone_is_followed)
{
	char link[64];

	write_zones(5);
	snprintf(link, sizeof(link), "%s/link", scratch);
	assert_ok(symlink("zones/Z3", link));
	setenv("TZ", link, 1);
	use_zones(5);
	assert_int_equal(hours_west(NULL), 3);
	assert_int_equal(hours_west("Z5"), -ENOENT);

	write_zone(scratch_path("Z1"), "AAA8");
	write_zone(scratch_path("Z5"), "AAA5");
	assert_ok(unlink(link));
	assert_ok(symlink("zones/Z4", link));
	assert_int_equal(hours_west("Z5"), 5);
	seconds_skipped++;
	assert_int_equal(hours_west("Z1"), 8);
	assert_int_equal(hours_west(NULL), 4);

	/* A file that did not change is not read again. */
	loads = 0;
	use_zones(1);
	assert_int_equal(loads, 0);
}

TEST(a_zone_outlasts_its_file_by_a_minute)
{
	write_zones(3);
	use_zones(3);
	assert_ok(unlink(scratch_path("Z1")));
	assert_ok(truncate(scratch_path("Z2"), 60));
	seconds_skipped += 3600;
	use_zones(3);

	write_zone(scratch_path("Z1"), "AAA8");
	seconds_skipped++;
	assert_int_equal(hours_west("Z1"), 8);
	assert_int_equal(hours_west("Z2"), 2);

	/* The zone that came back has a whole minute again. */
	assert_ok(unlink(scratch_path("Z1")));
	seconds_skipped += 60;
	assert_int_equal(hours_west("Z1"), 8);
	assert_int_equal(hours_west("Z2"), -EBADMSG);
	seconds_skipped += 60;
	assert_int_equal(hours_west("Z1"), -ENOENT);
}

TEST(a_file_that_is_replaced_by_a_longer_one_as_it_is_opened_is_read_whole)
{
#ifndef __GLIBC__
	note("it intercepts open64(), which only glibc calls");
	skip();
#endif
	write_zones(1);
	footer_at_open = "LONGER8";
	assert_int_equal(hours_west("Z0"), 8);
}

static void run_out_of_descriptors(void *arg UNUSED)
{
	struct rlimit limit;

	assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max }));
	assert_int_equal(hours_west("Z1"), -EMFILE);
	assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	assert_int_equal(hours_west("Z1"), 1);
}

TEST(a_passing_shortage_is_told_from_an_unknown_zone)
{
	write_zones(2);
	in_child(run_out_of_descriptors, NULL);
}

/* There are more zones than the cache holds, so each thread frees some that others are using. */
static void *use_all_zones(void *number UNUSED)
{
	for (int round = 0; round < 3; round++)
		use_zones(2 * ZONES);
	return NULL;
}

TEST(threads_share_the_cache)
{
	write_zones(2 * ZONES);
	in_threads(THREADS, use_all_zones);
}

/* An unknown zone is searched for each time, so this thread nearly always holds the lock. */
static void *keep_the_cache_busy(void *arg UNUSED)
{
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		hours_west("Missing");
		sched_yield();
	}
	return NULL;
}

static void use_a_zone_or_die(void *arg UNUSED)
{
	alarm(PATIENCE_MS / 1000);
	use_zones(2);
}

TEST(a_child_can_use_the_cache_whatever_its_parents_threads_were_doing)
{
	pthread_t thread;

	write_zones(200);
	assert_int_equal(pthread_create(&thread, NULL, keep_the_cache_busy, NULL), 0);
	for (int i = 0; i < 30; i++)
		in_child(use_a_zone_or_die, NULL);
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

TEST_MAIN()
