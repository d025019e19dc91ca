// SPDX-License-Identifier: GPL-2.0
// runs: icount
/* What a wheel's memory looks like from its cgroup. */
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "meter.h"

#define GROUP	"/sys/fs/cgroup/tickwheel-memory"
#define OTHER	"/sys/fs/cgroup/tickwheel-other"
#define MB	(1 << 20)
#define MILLION	1000000

static void join(const char *group)
{
	char path[80];

	assert_true(!mkdir(group, 0755) || errno == EEXIST);
	snprintf(path, sizeof(path), "%s/cgroup.procs", group);
	assert_int_equal(file_write(path, "%d", getpid()), 0);
}

static uint64_t charged(void)
{
	return file_number(GROUP "/memory.current", "");
}

struct sample {
	struct tickwheel_setup setup;
	uint32_t wheels, timers;
};

/* Charges are made in batches, so it takes many small wheels to see the cost of one. */
static void compare(void *arg)
{
	const struct sample *sample = arg;
	uint64_t before, reported = 0, cost;

	join(GROUP);
	before = charged();
	for (uint32_t i = 0; i < sample->wheels; i++) {
		int fd = wheel_open_with(sample->setup);
		struct either wheel = { .fd = fd, .keyed = sample->setup.flags, .key_step = 1 };

		if (sample->timers) {
			assert_int_equal(tickwheel_adopt(fd, 0, &wheel.tw), 0);
			either_fill(&wheel, sample->timers, HOUR + tickwheel_now(wheel.tw), USEC);
		}
		reported += wheel_info(fd).memory_bytes;
	}
	cost = charged() - before;
	note("%u slots, %u timers: %.1f KB reported, %.1f KB charged",
	     sample->setup.slots ?: TICKWHEEL_DEFAULT_SLOTS, sample->timers,
	     reported / 1024.0 / sample->wheels, cost / 1024.0 / sample->wheels);
	assert_in_range(reported, cost * 9 / 10, cost * 11 / 10);
}

TEST_EITHER(report_their_memory_within_a_tenth_of_the_charge)
{
	struct sample samples[] = {
		{ { .flags = kind }, 200, 0 },
		{ { .flags = kind, .slots = 2, .levels = 1 }, 500, 0 },
		{ { .flags = kind, .slots = 1024, .levels = 3 }, 60, 0 },
		{ { .flags = kind, .slots = TICKWHEEL_MAX_SLOTS, .levels = 2 }, 3, 0 },
		{ { .flags = kind }, 1, MILLION },
	};

	meter_prepare();
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		in_child(compare, &samples[i]);
		assert_ok(rmdir(GROUP));
	}
}

static void come_and_go(void *arg __attribute__((unused)))
{
	struct either wheel;
	uint64_t before, full, left;

	join(GROUP);
	before = charged();
	wheel = either_open(.flags = TICKWHEEL_CLOCK_MANUAL);
	either_fill(&wheel, MILLION, MSEC, 0);
	full = charged() - before;
	wheel_advance(wheel.fd, MSEC);
	assert_int_equal(either_drain(&wheel), MILLION);
	assert_int_equal(tickwheel_trim(wheel.tw), 0);
	left = charged() - before;
	note("%.1f MB charged when full; after the trim %.2f MB, and %.2f MB reported",
	     (double)full / MB, (double)left / MB, (double)wheel_info(wheel.fd).memory_bytes / MB);
	assert_at_least(full, 40 * MB);
	assert_at_most(left, 2 * MB);
	assert_at_most(wheel_info(wheel.fd).memory_bytes, 2 * MB);
}

TEST(a_million_ids_that_came_and_went_leave_under_2_mb_after_a_trim)
{
	in_child(come_and_go, NULL);
	assert_ok(rmdir(GROUP));
}

static void limit(uint64_t bytes)
{
	assert_true(!mkdir(GROUP, 0755) || errno == EEXIST);
	assert_int_equal(file_write(GROUP "/memory.max", "%llu", (unsigned long long)bytes), 0);
}

static void fill_in_group(void *fd)
{
	join(GROUP);
	wheel_fill(*(int *)fd, MILLION / 4, HOUR, 0, NULL);
}

static void inherit(void *fd)
{
	join(OTHER);
	wheel_add(*(int *)fd, SEC, 0);
	assert_at_most(file_number(OTHER "/memory.current", ""), MB);
}

TEST(an_inherited_wheel_stays_charged_to_the_cgroup_that_filled_it)
{
	int fd = wheel_open_manual();

	in_child(fill_in_group, &fd);
	in_child(inherit, &fd);
	assert_at_least(charged(), 10 * MB);
	assert_ok(close(fd));
	assert_at_most(charged(), MB);
	assert_ok(rmdir(GROUP));
	assert_ok(rmdir(OTHER));
}

static void own_wheel(void *arg __attribute__((unused)))
{
	int fd = wheel_open_manual();

	fill_in_group(&fd);
	raise(SIGSTOP);
}

static void allocate(void *arg __attribute__((unused)))
{
	join(GROUP);
	explicit_bzero(malloc(4 * MB), 4 * MB);
}

/* As the manual warns. */
TEST(the_oom_killer_does_not_count_a_wheel_towards_its_owner)
{
	pid_t owner;

	limit(13 * MB);
	owner = child_start(own_wheel, NULL);
	assert_int_equal(waitpid(owner, NULL, WUNTRACED), owner);
	assert_int_equal(child_wait(child_start(allocate, NULL)), 128 + SIGKILL);
	assert_ok(kill(owner, SIGCONT));
	child_join(owner);
	assert_ok(rmdir(GROUP));
}

/* Take the cgroup to its limit with a second wheel, then use the first one's mapping. */
static void postpone_at_the_limit(void *arg)
{
	static uint64_t ids[MILLION / 2];
	int fd = wheel_open_manual(), ballast = wheel_open_manual();
	struct wheel_map map = wheel_map(fd);
	bool *refused = arg;

	wheel_fill(fd, ARRAY_SIZE(ids), SEC, 0, ids);
	*refused = false;
	join(GROUP);
	while (!*refused)
		*refused = wheel_try(ballast, OP_ADD(.deadline_ns = SEC)) == -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(ids); i += 256)
		wheel_postpone(map, ids[i], HOUR);
}

/* Likewise. The mapping needs page tables, as any other memory does. */
TEST(at_the_limit_an_add_is_refused_but_a_mapped_postpone_meets_the_oom_killer)
{
	bool *refused = guarded_alloc(sizeof(*refused));

	limit(MB);
	assert_int_equal(child_wait(child_start(postpone_at_the_limit, refused)), 128 + SIGKILL);
	assert_true(*refused);
	assert_int_equal(file_number(GROUP "/memory.events", "oom_kill "), 1);
	assert_ok(rmdir(GROUP));
}

TEST_MAIN()
