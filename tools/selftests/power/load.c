// SPDX-License-Identifier: GPL-2.0
/*
 * One boot of the power test: replay the store, list all that came back, and then change jobs
 * and wheels until cuts.py cuts the power. Each change is in the ledger before it is made.
 *
 * A wheel is known by a number, which is kept in its tick, since its name changes. A job's data
 * begins with a version that no other put has, and the rest follows from that.
 */
#include <glob.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/random.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "machine.h"
#include "record.h"

#define PAST_NS		(1500000000 * SEC)
#define FUTURE_NS	(4000000000 * SEC)

/* These wheels are never removed. Work is handed on in both directions between the last two. */
enum { EDITED, BULK, LEFT, RIGHT, LASTING };

#define EDITED_NAMES	100
#define BULK_NAMES	600
#define BULK_HOT_NAMES	128

/*
 * The other bulk jobs are cold: they are put once, with a version that has this bit and data that
 * has this text. So when the disk sees the text again, the writer is copying the live jobs.
 */
#define COLD		(1ULL << 62)
#define COLD_TEXT	"a cold job"

struct wheel {
	uint64_t number;
	struct tickwheel *tw;
	struct tickwheel_config config;
	char name[32];
	unsigned int uid, gid, mode;
};

/* The last is the wheel that replace_wheels() made last. */
static struct wheel wheels[LASTING + 1];
static uint64_t boot, seed;
static __thread uint64_t dice;

static uint64_t roll(uint64_t bound)
{
	return random_below(&dice, bound);
}

static uint64_t new_version(void)
{
	static uint64_t count;

	return boot * 1000000 + __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
}

/* Fills @data, and returns its size. A bulk job's is near the limit. */
static size_t make_data(const struct wheel *wheel, uint64_t version, uint64_t *data)
{
	size_t size = wheel->number == BULK ? TICKWHEEL_JOB_DATA_MAX - version % 8 :
					      sizeof(version) + version % 300;

	for (size_t i = 0; i * sizeof(*data) < size; i++)
		data[i] = version + i * version * 0x9e3779b97f4a7c15ULL;
	if (version & COLD)
		strcpy((char *)&data[1], COLD_TEXT);
	return size;
}

static uint64_t version_of(const struct wheel *wheel, const struct tickwheel_job *job)
{
	uint64_t version, data[TICKWHEEL_JOB_DATA_MAX / 8];

	memcpy(&version, job->data, sizeof(version));
	if (job->data_size != make_data(wheel, version, data) ||
	    memcmp(job->data, data, job->data_size))
		fail_msg("the data of %s is damaged", job->name);
	return version;
}

static void record_job(const char *verb, const struct wheel *wheel, const char *name,
		       uint64_t version, uint64_t deadline)
{
	record("%s job/%" PRIu64 "/%s %" PRIu64 "@%" PRIu64, verb, wheel->number, name, version,
	       deadline);
}

static void record_no_job(const struct wheel *wheel, const char *name)
{
	record("try job/%" PRIu64 "/%s -", wheel->number, name);
}

static void record_wheel(const char *verb, const struct wheel *wheel)
{
	record("%s wheel/%" PRIu64 " %s,%u:%u,%o,%#x,%" PRIu64 ",%ux%u", verb, wheel->number,
	       wheel->name, wheel->uid, wheel->gid, wheel->mode, wheel->config.flags,
	       wheel->config.max_timers, wheel->config.slots, wheel->config.levels);
}

/* These two enclose a call. @flags has TICKWHEEL_NO_SYNC if it does not wait for the disk. */
static void begin(unsigned int flags)
{
	if (!(flags & TICKWHEEL_NO_SYNC))
		record("wait");
	record_flush();
}

static void end(unsigned int flags)
{
	record_now(flags & TICKWHEEL_NO_SYNC ? "did" : "waited");
}

static void sync_wheels(void)
{
	begin(0);
	assert_int_equal(tickwheel_job_sync(wheels[EDITED].tw), 0);
	end(0);
}

static void put_unrecorded(const struct wheel *wheel, const char *name, uint64_t version,
			   uint64_t deadline, unsigned int flags)
{
	uint64_t data[TICKWHEEL_JOB_DATA_MAX / 8];

	assert_in_range(tickwheel_job_put(wheel->tw, &(struct tickwheel_put) {
		.name = name,
		.data = data,
		.data_size = make_data(wheel, version, data),
		.when_ns = deadline,
		.flags = flags | TICKWHEEL_ABSOLUTE,
	}), 0, 1);
}

static void put(const struct wheel *wheel, const char *name, uint64_t version, uint64_t deadline,
		unsigned int flags)
{
	record_job("try", wheel, name, version, deadline);
	begin(flags);
	put_unrecorded(wheel, name, version, deadline, flags);
	end(flags);
}

/* A cancel waits even if it finds no job. */
static void cancel(const struct wheel *wheel, const char *name)
{
	int result;

	record_no_job(wheel, name);
	begin(0);
	result = tickwheel_job_cancel(wheel->tw, name);
	assert_true(!result || result == -ENOENT);
	end(0);
}

static void move(const struct wheel *wheel, const char *name, uint64_t deadline, unsigned int flags)
{
	struct tickwheel_job job;

	if (tickwheel_job_get(wheel->tw, name, &job) == -ENOENT)
		return;
	record_job("try", wheel, name, version_of(wheel, &job), deadline);
	begin(flags);
	assert_int_equal(tickwheel_job_move(wheel->tw, name, deadline, flags | TICKWHEEL_ABSOLUTE),
			 0);
	end(flags);
}

/* Puts, cancels or moves one of the names that belong to this actor. */
static void edit(unsigned int actor)
{
	unsigned int flags = actor % 2 && roll(4) ? TICKWHEEL_NO_SYNC : 0;
	uint64_t deadline = FUTURE_NS + roll(HOUR), choice = roll(4);
	char name[32];

	sprintf(name, "%u-%" PRIu64, actor, roll(EDITED_NAMES));
	if (choice == 0)
		cancel(&wheels[EDITED], name);
	else if (choice == 1)
		move(&wheels[EDITED], name, deadline, flags);
	else
		put(&wheels[EDITED], name, new_version(), deadline, flags);
}

/* Puts the first so many bulk jobs, and syncs once. */
static void put_bulk(unsigned int count)
{
	uint64_t versions[BULK_NAMES];
	char names[BULK_NAMES][12];

	for (unsigned int i = 0; i < count; i++) {
		sprintf(names[i], "%u", i);
		versions[i] = new_version() | (i < BULK_HOT_NAMES ? 0 : COLD);
		record_job("try", &wheels[BULK], names[i], versions[i], FUTURE_NS);
	}
	record_flush();
	for (unsigned int i = 0; i < count; i++)
		put_unrecorded(&wheels[BULK], names[i], versions[i], FUTURE_NS, TICKWHEEL_NO_SYNC);
	sync_wheels();
}

/* Makes the log grow, so that it is compacted. Only the copy then saves the jobs that are cold. */
static void churn(unsigned int actor UNUSED)
{
	put_bulk(1 + roll(BULK_HOT_NAMES));
}

/*
 * A piece of work is the job "in-VERSION" on one wheel, and then "out-VERSION" on the other.
 * The ledger's key work/VERSION exists while either does.
 */
static void produce(unsigned int actor UNUSED)
{
	uint64_t version = new_version();
	char name[32];

	sprintf(name, "in-%" PRIu64, version);
	record("try work/%" PRIu64 " there", version);
	put(&wheels[LEFT + roll(2)], name, version, PAST_NS, roll(2) ? TICKWHEEL_NO_SYNC : 0);
}

static void hand_on(unsigned int actor)
{
	const struct wheel *from = &wheels[LEFT + actor % 2], *to = &wheels[RIGHT - actor % 2];
	struct tickwheel_job job;
	uint64_t version;
	char name[32];

	assert_int_equal(tickwheel_job_take(from->tw, &job, 0, -1), 1);
	version = version_of(from, &job);
	sprintf(name, "out-%" PRIu64, version);
	put(to, name, version, FUTURE_NS, roll(4) ? TICKWHEEL_NO_SYNC : 0);
	record_no_job(from, job.name);
	begin(TICKWHEEL_NO_SYNC);
	assert_int_equal(tickwheel_job_done(from->tw, &job), 0);
	end(TICKWHEEL_NO_SYNC);
}

/* Removes the work that earlier boots finished, so that the wheels do not grow for ever. */
static void clear_finished_work(const struct wheel *wheel, const struct wheel *other)
{
	struct tickwheel_config config = { .size = sizeof(config), .flags = TICKWHEEL_NO_SYNC };
	struct tickwheel_job job, earlier;
	struct tickwheel *hasty;
	uint64_t cursor = 0;
	char name[32];

	config.flags |= TICKWHEEL_JOBS;
	sprintf(name, "./%.29s", wheel->name);
	assert_int_equal(tickwheel_open_path(name, O_RDWR, 0, &config, &hasty), 0);
	while (tickwheel_job_list(wheel->tw, &cursor, &job, 1) == 1) {
		sprintf(name, "in-%" PRIu64, version_of(wheel, &job));
		if (job.deadline_ns == PAST_NS || !tickwheel_job_get(other->tw, name, &earlier))
			continue;
		record("try work/%s -", name + strlen("in-"));
		record_no_job(wheel, job.name);
		record_flush();
		assert_int_equal(tickwheel_job_cancel(hasty, job.name), 0);
	}
	end(TICKWHEEL_NO_SYNC);
	tickwheel_close(hasty);
}

/* Renames a wheel that others are using, or changes its mode or its owner. */
static void administer(unsigned int actor UNUSED)
{
	struct wheel *wheel = &wheels[roll(LASTING)], next = *wheel;
	uint64_t choice = roll(3);

	if (choice == 0) {
		sprintf(next.name, "wheel-%" PRIu64, new_version());
	} else if (choice == 1) {
		next.mode = roll(01000);
	} else {
		next.uid = roll(1000);
		next.gid = roll(1000);
	}
	record_wheel("try", &next);
	begin(TICKWHEEL_NO_SYNC);
	if (choice == 0)
		assert_ok(rename(wheel->name, next.name));
	else if (choice == 1)
		assert_ok(chmod(wheel->name, next.mode));
	else
		assert_ok(chown(wheel->name, next.uid, next.gid));
	end(TICKWHEEL_NO_SYNC);
	strcpy(wheel->name, next.name);
	wheel->mode = next.mode;
	wheel->uid = next.uid;
	wheel->gid = next.gid;
	if (roll(2))
		sync_wheels();
}

static void create_wheel(struct wheel *wheel, uint64_t number, unsigned int clock)
{
	char path[40];

	*wheel = (struct wheel) {
		.number = number,
		.mode = roll(01000),
		.config = {
			.size = sizeof(wheel->config),
			.flags = TICKWHEEL_JOBS | clock,
			.tick_ns = MSEC + number,
			.max_timers = 100000 + roll(1000),
			.slots = 64 << roll(3),
			.levels = 3 + roll(3),
		},
	};
	sprintf(wheel->name, "new-%" PRIu64, number);
	sprintf(path, "./%s", wheel->name);
	record_wheel("try", wheel);
	begin(TICKWHEEL_NO_SYNC);
	assert_int_equal(tickwheel_open_path(path, O_RDWR | O_CREAT | O_EXCL, wheel->mode,
					     &wheel->config, &wheel->tw), 0);
	end(TICKWHEEL_NO_SYNC);
}

static void record_no_wheel(const struct wheel *wheel)
{
	record("try wheel/%" PRIu64 " -", wheel->number);
	record_no_job(wheel, "only");
}

static void remove_wheel(struct wheel *wheel)
{
	record_no_wheel(wheel);
	begin(TICKWHEEL_NO_SYNC);
	assert_ok(unlink(wheel->name));
	end(TICKWHEEL_NO_SYNC);
	tickwheel_close(wheel->tw);
	wheel->tw = NULL;
}

/* Makes a wheel with one job, and removes the last such wheel or renames the new one over it. */
static void replace_wheels(unsigned int actor UNUSED)
{
	struct wheel *old = &wheels[LASTING], new, renamed;

	create_wheel(&new, new_version(), roll(2) ? TICKWHEEL_CLOCK_BOOTTIME : 0);
	put(&new, "only", new_version(), TICKWHEEL_NEVER, 0);
	if (old->tw && roll(2))
		remove_wheel(old);
	if (old->tw) {
		renamed = new;
		strcpy(renamed.name, old->name);
		record_no_wheel(old);
		record_wheel("try", &renamed);
		begin(TICKWHEEL_NO_SYNC);
		assert_ok(rename(new.name, old->name));
		end(TICKWHEEL_NO_SYNC);
		tickwheel_close(old->tw);
		new = renamed;
	}
	*old = new;
}

/* A compaction has ended when it deletes a file. */
static void watch_store(unsigned int actor UNUSED)
{
	int fd = inotify_init1(IN_CLOEXEC);
	char events[4096];

	assert_ok(inotify_add_watch(fd, STORE "/journal", IN_DELETE));
	while (read(fd, events, sizeof(events)) > 0)
		record_now("deleted");
	fail_msg("cannot watch the store");
}

static void (*const actors[])(unsigned int actor) = {
	hand_on, hand_on, hand_on, hand_on, edit, edit, edit, edit, produce, produce,
	administer, replace_wheels, churn, watch_store,
};

static void *act(void *number)
{
	unsigned int actor = (uintptr_t)number;

	dice = seed + actor + 1;
	for (;;)
		actors[actor](actor);
	return NULL;
}

static struct wheel open_wheel(const char *path)
{
	struct tickwheel_info info;
	struct wheel wheel = {};
	struct stat status;

	assert_int_equal(tickwheel_open_path(path, O_RDWR, 0, NULL, &wheel.tw), 0);
	assert_int_equal(tickwheel_get_info(wheel.tw, &info), 0);
	assert_ok(stat(path, &status));
	snprintf(wheel.name, sizeof(wheel.name), "%s", path + strlen("./"));
	wheel.number = info.tick_ns - MSEC;
	wheel.uid = status.st_uid;
	wheel.gid = status.st_gid;
	wheel.mode = status.st_mode & 07777;
	wheel.config.flags = info.flags;
	wheel.config.max_timers = info.max_timers;
	wheel.config.slots = info.slots;
	wheel.config.levels = info.levels;
	return wheel;
}

static void list_wheel(const struct wheel *wheel)
{
	static struct tickwheel_job jobs[16];
	uint64_t cursor = 0;
	int count;

	record_wheel("has", wheel);
	do {
		count = tickwheel_job_list(wheel->tw, &cursor, jobs, ARRAY_SIZE(jobs));
		assert_in_range(count, 0, ARRAY_SIZE(jobs));
		for (int i = 0; i < count; i++) {
			uint64_t version = version_of(wheel, &jobs[i]);

			record_job("has", wheel, jobs[i].name, version, jobs[i].deadline_ns);
			if (wheel->number == LEFT || wheel->number == RIGHT)
				record("has work/%" PRIu64 " there", version);
		}
	} while (count == ARRAY_SIZE(jobs));
}

/* Lists all that the replay brought back, and then removes the wheels that are not lasting. */
static void list_wheels(void)
{
	struct wheel found[16];
	glob_t paths;
	size_t count = glob("./*", 0, NULL, &paths) ? 0 : paths.gl_pathc;

	assert_at_most(count, ARRAY_SIZE(found));
	for (size_t i = 0; i < count; i++) {
		found[i] = open_wheel(paths.gl_pathv[i]);
		list_wheel(&found[i]);
	}
	globfree(&paths);
	record_now("listed");
	for (size_t i = 0; i < count; i++) {
		if (found[i].number < LASTING)
			wheels[found[i].number] = found[i];
		else
			remove_wheel(&found[i]);
	}
}

static void prepare_load(void)
{
	struct tickwheel_job_info bulk;

	for (unsigned int number = 0; number < LASTING; number++) {
		if (!wheels[number].tw)
			create_wheel(&wheels[number], number, TICKWHEEL_CLOCK_REALTIME);
	}
	assert_int_equal(tickwheel_job_get_info(wheels[BULK].tw, &bulk), 0);
	if (bulk.waiting < BULK_NAMES)
		put_bulk(BULK_NAMES);
	clear_finished_work(&wheels[LEFT], &wheels[RIGHT]);
	clear_finished_work(&wheels[RIGHT], &wheels[LEFT]);
}

/* Makes fdatasync() do nothing. The writer is silenced, so that only the ledger can tell. */
static void take_sync_out(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fdatasync, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	assert_ok(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
	assert_non_null(freopen("/dev/null", "w", stderr));
}

/* Every boot resumes from one snapshot, so it needs a later date and new random numbers. */
static void leave_snapshot(void)
{
	int fd = open("/dev/urandom", O_WRONLY);

	step_wall_clock(boot * HOUR);
	assert_int_equal(write(fd, &seed, sizeof(seed)), sizeof(seed));
	assert_ok(ioctl(fd, RNDRESEEDCRNG));
	close(fd);
}

int main(void)
{
	FILE *orders = fopen("/dev/ttyS1", "re");
	char order[16];
	bool is_control;

	setenv("CMOCKA_TEST_ABORT", "1", 1);
	assert_non_null(orders);
	umask(0);
	record_open();
	record_now("waiting");
	assert_int_equal(fscanf(orders, "%15s %" SCNu64 " %" SCNu64, order, &boot, &seed), 3);
	is_control = !strcmp(order, "unsynced");
	dice = seed;
	leave_snapshot();

	record_now("mounting");
	disk_mount("/dev/vda");
	wheels_mount();
	record_now("replaying");
	writer_start(is_control ? take_sync_out : NULL);
	record_now("replayed");
	assert_ok(chdir(MOUNT));
	list_wheels();
	assert_true(is_control || !count_paths(STORE "/damaged.*"));
	if (!strcmp(order, "finish")) {
		assert_int_equal(writer_stop(SIGTERM), 0);
		disk_unmount();
		return 0;
	}

	prepare_load();
	/* The control must be caught for losing its last commits, and not its whole store. */
	if (is_control)
		sync();
	record_now("loading");
	in_threads(ARRAY_SIZE(actors), act);
	return EXIT_FAILURE;
}
