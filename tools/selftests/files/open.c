// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests cover how wheel files are created and opened, and how long they live. */
#include <sched.h>
#include <signal.h>

#include "files.h"
#include "rival.h"

#define CREATE		(O_RDWR | O_CREAT)
#define CREATORS	4

TEST(a_path_with_no_slash_is_a_name_in_the_usual_directory)
{
	files_mount(NULL);
	assert_int_equal(file_try("selftest", CREATE, NULL), 0);
	assert_errno(access("selftest", F_OK), ENOENT);
	assert_ok(unlink(TICKWHEEL_DIRECTORY "/selftest"));
}

TEST_KINDS(wheel_file_obeys_the_flags_and_the_mode_of_open)
{
	const struct tickwheel_config *config = &CONFIG(.flags = kind, .max_timers = 9);
	struct tickwheel *tw;

	files_mount(NULL);
	umask(022);
	assert_int_equal(file_try("./tea", O_RDWR, config), -ENOENT);
	assert_int_equal(tickwheel_open_path("./tea", CREATE | O_EXCL, 0666, config, &tw), 0);
	assert_true(wheel_info(tickwheel_fd(tw)).features & TICKWHEEL_FEATURE_FILE);
	assert_false(wheel_info(wheel_open(.flags = kind)).features & TICKWHEEL_FEATURE_FILE);
	assert_int_equal(file_try("./tea", CREATE | O_EXCL, config), -EEXIST);
	assert_int_equal(file_try("./tea", CREATE, config), 0);
	assert_string_equal(shell("stat -c %a tea"), "644\n");
	tickwheel_close(tw);
}

TEST_KINDS(wheel_file_opens_with_any_config_that_does_not_contradict_it)
{
	const uint32_t clock = TICKWHEEL_CLOCK_MANUAL;
	const struct tickwheel_config made = CONFIG(.flags = kind | clock, .tick_ns = SEC,
						    .max_timers = 9, .slots = 10, .levels = 2);
	const struct tickwheel_config *agree[] = {
		NULL, &made, &CONFIG(), &CONFIG(.flags = kind), &CONFIG(.flags = clock),
		&CONFIG(.slots = 16), &CONFIG(.tick_ns = SEC),
	};
	const struct tickwheel_config *contradict[] = {
		&CONFIG(.flags = kind == TICKWHEEL_JOBS ? TICKWHEEL_KEYED : TICKWHEEL_JOBS),
		&CONFIG(.flags = TICKWHEEL_CLOCK_BOOTTIME), &CONFIG(.tick_ns = MSEC),
		&CONFIG(.max_timers = 10), &CONFIG(.slots = 32), &CONFIG(.levels = 3),
	};
	struct tickwheel *tw;

	files_mount(NULL);
	tw = file_open("./tea", CREATE, &made);
	any_fill(tw, 3, SEC);
	tickwheel_close(tw);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(agree); i++)
		assert_int_equal(file_try("./tea", i % 2 ? CREATE : O_RDONLY, agree[i / 2]), 0);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(contradict); i++)
		assert_int_equal(file_try("./tea", i % 2 ? CREATE : O_RDONLY, contradict[i / 2]),
				 -EEXIST);
	assert_file_holds("./tea", 3);
}

struct race {
	uint32_t kind;
	bool rivalry;		/* Each creator asks for a different cap. */
	uint64_t ready, opened;
};

static void create_and_set(void *arg)
{
	struct race *race = arg;
	uint32_t number = bump(race->ready, 1);
	struct tickwheel *tw;
	int err;

	await_count(&race->ready, CREATORS);
	err = tickwheel_open_path("./tea", CREATE, 0600,
				  &CONFIG(.flags = race->kind | TICKWHEEL_CLOCK_MANUAL,
					  .max_timers = 100 + race->rivalry * number), &tw);
	if (err == -EEXIST)
		return;
	assert_int_equal(err, 0);
	assert_int_equal(any_set(tw, number, SEC), 0);
	bump(race->opened, 1);
}

TEST_KINDS(wheel_file_is_set_up_by_only_one_of_several_racing_creators)
{
	struct race *race = guarded_alloc(sizeof(*race));

	files_mount(NULL);
	for_rounds(round, 4, 200 * MSEC) {
		*race = (struct race) { .kind = kind, .rivalry = round % 2 };
		in_children(CREATORS, create_and_set, race);
		assert_int_equal(race->opened, race->rivalry ? 1 : CREATORS);
		assert_file_holds("./tea", race->opened);
		assert_ok(unlink("tea"));
	}
}

static void die_before_the_set_up(void *arg UNUSED)
{
	assert_ok(open("tea", CREATE | O_EXCL, 0600));
	raise(SIGKILL);
}

TEST_KINDS(wheel_file_can_be_created_after_a_creator_died_or_failed)
{
	files_mount(NULL);
	assert_int_equal(child_wait(child_start(die_before_the_set_up, NULL)), 128 + SIGKILL);
	assert_int_equal(file_try("./toast", CREATE, &CONFIG(.flags = kind, .tick_ns = 1)),
			 -EINVAL);
	for (int i = 0; i < 2; i++) {
		const char *path = i ? "./toast" : "./tea";
		struct tickwheel *tw;

		assert_int_equal(file_try(path, O_RDWR, NULL), -ENOENT);
		tw = file_create_manual(path, kind);
		assert_int_equal(wheel_info(tickwheel_fd(tw)).flags, kind | TICKWHEEL_CLOCK_MANUAL);
		tickwheel_close(tw);
	}
}

TEST(an_exclusive_create_adopts_no_empty_file_that_another_could_read)
{
	const struct tickwheel_config *config = &CONFIG(.flags = TICKWHEEL_JOBS);

	files_mount("");
	assert_ok(close(open("w", O_CREAT | O_RDWR, 0600)));
	assert_ok(chown("w", 1000, 0));
	assert_int_equal(file_try("./w", O_RDWR | O_CREAT | O_EXCL, config), -EEXIST);
	assert_ok(chown("w", 0, 0));
	assert_ok(chmod("w", 0666));
	assert_int_equal(file_try("./w", O_RDWR | O_CREAT | O_EXCL, config), -EEXIST);
	assert_ok(chmod("w", 0600));
	assert_int_equal(file_try("./w", O_RDWR | O_CREAT | O_EXCL, config), 0);
}

static void set_and_exit(void *kind)
{
	struct tickwheel *tw = file_create("./tea", .flags = *(uint32_t *)kind, .max_timers = 200);

	any_fill(tw, 100, tickwheel_now(tw) + 20 * MSEC);
	assert_int_equal(any_set(tw, 100, tickwheel_now(tw) + HOUR), 0);
}

TEST_KINDS(in_a_file_stay_and_come_due_with_no_descriptor_open)
{
	struct tickwheel *tw;

	files_mount(NULL);
	in_child(set_and_exit, &kind);
	sleep_ns(30 * MSEC);
	tw = file_open("./tea", O_RDWR, NULL);
	assert_true(wheel_readable(tickwheel_fd(tw), PATIENCE_MS));
	assert_int_equal(any_drain(tw), 100);
	assert_int_equal(any_count(tw), 1);
}

TEST_EITHER(wheel_file_lives_after_unlink_until_the_last_close)
{
	struct tickwheel *first, *second;

	files_mount(NULL);
	first = file_create_manual("./tea", kind);
	second = file_open("./tea", O_RDWR, NULL);
	assert_ok(unlink("tea"));
	any_fill(first, 3, SEC);
	tickwheel_close(first);

	tickwheel_close(file_create_manual("./tea", kind));
	assert_file_holds("./tea", 0);
	assert_ok(unlink("tea"));

	assert_at_least(files_used(), 1);
	wheel_advance(tickwheel_fd(second), SEC);
	assert_int_equal(any_drain(second), 3);
	tickwheel_close(second);
	assert_int_equal(files_used(), 0);
}

TEST(another_file_system_gives_enodev_with_no_fallback_and_no_stray_file)
{
	const struct tickwheel_config *fallback = &CONFIG(.flags = TICKWHEEL_FALLBACK);

	shell("mkdir -p /tmp/plain && cd /tmp/plain && echo dear >letter && mkfifo fifo");
	assert_int_equal(file_try("/tmp/plain/tea", CREATE, NULL), -ENODEV);
	assert_int_equal(file_try("/tmp/plain/tea", CREATE, fallback), -ENODEV);
	assert_int_equal(file_try("/tmp/plain/letter", CREATE, NULL), -ENODEV);
	assert_int_not_equal(file_try("/tmp/plain/letter", O_RDWR | O_TRUNC, NULL), 0);
	assert_int_equal(file_try("/tmp/plain/fifo", O_RDONLY, NULL), -ENODEV);
	assert_string_equal(shell("cd /tmp/plain && ls && cat letter && rm -r /tmp/plain"),
			    "fifo\nletter\ndear\n");
	assert_int_equal(file_try(TICKWHEEL_DEVICE, O_RDWR, NULL), -ENODEV);
}

static void open_without_the_mount(void *arg UNUSED)
{
	assert_ok(unshare(CLONE_NEWNS));
	assert_ok(umount2(TICKWHEEL_DIRECTORY, MNT_DETACH));
	assert_int_equal(file_try("tea", CREATE, NULL), -ENODEV);
	assert_int_equal(file_try("tea", O_RDONLY, NULL), -ENODEV);
	assert_string_equal(shell("ls " TICKWHEEL_DIRECTORY), "");

	assert_ok(mount("none", "/run", "tmpfs", 0, NULL));
	assert_int_equal(file_try("tea", CREATE, NULL), -ENODEV);
}

TEST(opening_a_wheel_by_name_gives_enodev_without_the_mount_or_its_directory)
{
	in_child(open_without_the_mount, NULL);
}

TEST(a_wheel_file_cannot_be_local_or_driven_or_run_timeouts)
{
	const uint32_t driven = TICKWHEEL_KEYED | TICKWHEEL_DRIVEN;
	struct tickwheel_timeouts *loop;
	struct tickwheel *tw;

	files_mount(NULL);
	tw = file_create_manual("./tea", TICKWHEEL_KEYED);
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), -EOPNOTSUPP);
	assert_int_equal(tickwheel_adopt(tickwheel_detach(tw), 0, &tw), 0);
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), -EOPNOTSUPP);
	tickwheel_close(tw);
	assert_int_equal(file_try("./x", CREATE, &CONFIG(.flags = TICKWHEEL_LOCAL)), -EINVAL);
	assert_int_equal(file_try("./x", CREATE, &CONFIG(.flags = driven)), -EINVAL);
}

TEST_MAIN()
