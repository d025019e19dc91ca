// SPDX-License-Identifier: GPL-2.0
// runs: debug soak
/*
 * Races jobs and files against a writer that copies, abandons rounds and comes and goes. When all
 * have stopped, what that writer has written must be what the mount has.
 */
#include "by-hand.h"
#include "files.h"

#define FILES		4
#define NAMES		32
#define RACERS		4
#define MOST_WHEELS	(4 * FILES)

/* This is a wheel as the writer knows it. A serial of 0 marks a free one. */
struct copy {
	uint64_t serial;
	int file;
	uint32_t mode;
	uint32_t names;		/* It has a bit for each. */
};

static struct copy written[MOST_WHEELS], reading[MOST_WHEELS];
static _Atomic int *started, *finished;
static uint64_t seed, end_ns;

static const char *path_of(char path[32], uint64_t file)
{
	snprintf(path, 32, WHEELS "/%d", (int)file);
	return path;
}

static void use_jobs(struct tickwheel *tw)
{
	char name[] = { 'A' + random_below(&seed, NAMES), '\0' };
	struct tickwheel_job job;
	int result;

	switch (random_below(&seed, 8)) {
	case 0 ... 3:
		result = put(tw, name, .when_ns = random_below(&seed, 2) * MSEC);
		break;
	case 4:
		result = tickwheel_job_cancel(tw, name);
		break;
	case 5:
		result = tickwheel_job_sync(tw) ?: !wheel_fdinfo_has(tickwheel_fd(tw), "journal");
		break;
	default:
		/* Some runs are left to their leases, which end in softirq. */
		result = tickwheel_job_take(tw, &job, MSEC, 0);
		if (result == 1 && random_below(&seed, 2))
			tickwheel_job_done(tw, &job);
	}
	assert_true(result >= 0 || result == -ENOENT || result == -EIDRM);
}

static void change_files(void)
{
	char one[32], other[32];
	int result;

	path_of(one, random_below(&seed, FILES));
	path_of(other, random_below(&seed, FILES));
	switch (random_below(&seed, 6)) {
	case 0:
		result = unlink(one);
		break;
	case 1 ... 2:
		result = chmod(one, random_below(&seed, 01000));
		break;
	default:
		result = renameat2(AT_FDCWD, one, AT_FDCWD, other,
				   random_below(&seed, 3) ? RENAME_EXCHANGE : 0);
	}
	assert_true(!result || errno == ENOENT);
}

static void race(void *racer)
{
	unsigned int flags = TICKWHEEL_JOBS | ((uintptr_t)racer ? TICKWHEEL_NO_SYNC : 0);

	feed_detach();
	++*started;
	for (seed += 1 + (uintptr_t)racer; clock_ns(CLOCK_MONOTONIC) < end_ns; change_files()) {
		struct tickwheel *tw;
		char path[32];

		assert_int_equal(tickwheel_open_path(path_of(path, random_below(&seed, FILES)),
						     O_RDWR | O_CREAT, 0600,
						     &CONFIG(.flags = flags), &tw), 0);
		for (int i = 0; i < 20; i++)
			use_jobs(tw);
		tickwheel_close(tw);
	}
	++*finished;
}

static struct copy *find_copy(struct copy *copies, uint64_t serial)
{
	for (int i = 0; i < MOST_WHEELS; i++)
		if (copies[i].serial == serial)
			return &copies[i];
	return NULL;
}

static void apply(const struct tickwheel_change *change)
{
	const struct tickwheel_wheel_change *wheel = (const void *)change;
	const struct tickwheel_name_change *name = (const void *)change;
	struct copy *copy = find_copy(reading, change->wheel);

	if (change->type == TICKWHEEL_CHANGE_WHEEL_GONE) {
		if (copy)
			*copy = (struct copy) {};
		return;
	}
	if (change->type == TICKWHEEL_CHANGE_WHEEL && !copy)
		copy = find_copy(reading, 0);
	assert_non_null(copy);
	if (change->type == TICKWHEEL_CHANGE_WHEEL)
		*copy = (struct copy) {
			change->wheel, atoi(wheel->name), wheel->mode, copy->names,
		};
	else if (change->type == TICKWHEEL_CHANGE_NAME)
		copy->names |= 1U << (name->bytes[0] - 'A');
	else
		copy->names &= ~(1U << (name->bytes[0] - 'A'));
}

/* Returns false if it gave up, which it does at each read with a chance of one in @odds. */
static bool read_round(uint64_t odds)
{
	static uint64_t buffer[TICKWHEEL_CHANGE_MAX / sizeof(uint64_t) + 32];
	struct tickwheel_feed_read read = {
		.buffer = (uintptr_t)buffer,
		.size = sizeof(buffer),
		.flags = random_below(&seed, 16) ? 0 : TICKWHEEL_FEED_COPY,
		.delay_ns = MSEC,
		.linger_ns = 100 * USEC,
		.copy_bytes = 500,
	};

	memcpy(reading, written, sizeof(written));
	do {
		int size = ioctl(feed, TICKWHEEL_IOC_FEED_READ, &read);
		const struct tickwheel_change *change;

		assert_ok(size);
		for (int at = 0; at < size; at += change->size) {
			change = (void *)buffer + at;
			apply(change);
		}
		if (!random_below(&seed, odds))
			return false;
	} while (!(read.result & TICKWHEEL_FEED_END));
	return true;
}

static void write_round(uint64_t odds)
{
	uint32_t files = 0;

	if (!read_round(odds)) {
		if (random_below(&seed, 2)) {
			feed_ack();
			return;
		}
		feed_detach();
		feed_attach();
		return;
	}
	feed_written();
	memcpy(written, reading, sizeof(written));
	for (const struct copy *copy = written; copy < written + MOST_WHEELS; copy++) {
		if (!copy->serial)
			continue;
		assert_false(files & 1U << copy->file);
		files |= 1U << copy->file;
	}
}

static void check_file(int file)
{
	struct tickwheel_job job;
	struct tickwheel *tw;
	uint32_t names = 0;
	uint64_t cursor = 0;
	struct copy *copy;
	struct stat st;
	char path[32];

	if (stat(path_of(path, file), &st))
		return;
	tw = file_open(path, O_RDWR, NULL);
	while (tickwheel_job_list(tw, &cursor, &job, 1) == 1)
		names |= 1U << (job.name[0] - 'A');
	copy = find_copy(written, handle_info(tw).serial);
	assert_non_null(copy);
	assert_int_equal(copy->file, file);
	assert_int_equal(copy->mode, st.st_mode & 0777);
	assert_int_equal(copy->names, names);
	copy->serial = 0;
}

TEST(a_writer_that_races_with_everything_ends_up_with_the_mounts_state)
{
	uint64_t rounds = 0;
	pid_t racers[RACERS];

	seed = random_seed();
	started = guarded_alloc(sizeof(*started));
	finished = guarded_alloc(sizeof(*finished));
	journal_mount("journal");
	feed_attach();
	feed_ack(.flags = TICKWHEEL_FEED_READY);
	end_ns = clock_ns(CLOCK_MONOTONIC) + soak_ns(10 * SEC) / 5;
	for (uintptr_t i = 0; i < RACERS; i++)
		racers[i] = child_start(race, (void *)i);

	/* A writer can leave only once the racers have closed their copies of its file. */
	assert_eventually(*started == RACERS);
	for (; *finished < RACERS && clock_ns(CLOCK_MONOTONIC) < end_ns + PATIENCE_NS; rounds++)
		write_round(20);
	for (int i = 0; i < RACERS; i++)
		child_join(racers[i]);
	note("%ju rounds", (uintmax_t)rounds);

	write_round(UINT64_MAX);
	for (int file = 0; file < FILES; file++)
		check_file(file);
	for (int i = 0; i < MOST_WHEELS; i++)
		assert_int_equal(written[i].serial, 0);
}

TEST_MAIN()
