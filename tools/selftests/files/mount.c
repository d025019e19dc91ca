// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests cover the file system's mount options, and what the usual tools do in it. */
#include <sys/statfs.h>
#include <sys/sysinfo.h>

#include "files.h"

#define MB	(1 << 20)
#define OTHER	"/tmp/other"

static struct statfs status_of(const char *path)
{
	struct statfs status;

	assert_ok(statfs(path, &status));
	assert_int_equal(status.f_type, TICKWHEEL_SUPER_MAGIC);
	return status;
}

static uint64_t size_of(const char *path)
{
	return status_of(path).f_blocks * status_of(path).f_bsize;
}

static uint64_t machine_memory(void)
{
	struct sysinfo machine;

	assert_ok(sysinfo(&machine));
	return (uint64_t)machine.totalram * machine.mem_unit;
}

TEST(a_mounts_default_size_and_inode_count_are_finite)
{
	files_mount(NULL);
	assert_in_range(size_of("."), MB, machine_memory() / 2);
	assert_in_range(status_of(".").f_files, 2, machine_memory() / getpagesize());
	assert_int_equal(files_used(), 0);
}

TEST(a_mount_takes_the_options_of_tmpfs_and_shows_them)
{
	const char *options = "mode=3750,uid=7,gid=8,size=3m,nr_inodes=2k";

	for (int round = 0; round < 2; round++) {
		files_mount(options);
		assert_string_equal(shell("stat -c '%a %u %g' ."), "3750 7 8\n");
		assert_int_equal(size_of("."), 3 * MB);
		assert_int_equal(status_of(".").f_files, 2048);
		/* An upgrade mounts again with the options in /proc/mounts, as round 1 does. */
		options = shell("awk '$2 == \"" WHEELS "\" { printf \"%s\", $4 }' /proc/mounts |"
				"sed 's/^rw,//; s/^relatime,//'");
	}
	files_mount("size=25%");
	assert_in_range(size_of("."), machine_memory() / 4 - MB, machine_memory() / 4 + MB);
}

TEST(a_bad_mount_option_is_refused)
{
	static const char *const bad[] = {
		"colour=red", "size=much", "size=1mm", "size", "nr_inodes=few", "mode=999",
		"uid=me", "gid=-1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		if (files_try_mount(OTHER, bad[i]) != -EINVAL)
			fail_msg("%s was not refused", bad[i]);
	}
}

TEST(each_mount_has_its_own_wheels)
{
	files_mount(NULL);
	assert_int_equal(files_try_mount(OTHER, NULL), 0);
	tickwheel_close(file_create_manual(OTHER "/tea", 0));
	assert_errno(access("tea", F_OK), ENOENT);
	assert_int_equal(files_used(), 0);

	assert_ok(umount(OTHER));
	assert_int_equal(files_try_mount(OTHER, NULL), 0);
	assert_int_equal(file_try(OTHER "/tea", O_RDWR, NULL), -ENOENT);
	assert_ok(umount(OTHER));
}

TEST(the_directory_is_flat_and_holds_only_wheels)
{
	files_mount(NULL);
	assert_errno(mkdir("directory", 0755), EPERM);
	assert_errno(symlink("/tmp", "link"), EPERM);
	assert_errno(mkfifo("fifo", 0600), EPERM);
}

static void create_with_timers(const char *path, uint32_t kind, uint32_t count)
{
	struct tickwheel *tw = file_create_manual(path, kind);

	any_fill(tw, count, SEC);
	tickwheel_close(tw);
}

/* One test covers all three kinds, since a shell is slow to start on a debug kernel. */
static void create_each_kind(void)
{
	create_with_timers("./ids", 0, 3);
	create_with_timers("./jobs", TICKWHEEL_JOBS, 4);
	create_with_timers("./keys", TICKWHEEL_KEYED, 5);
}

TEST(ls_chmod_chown_mv_df_and_rm_work_on_wheel_files)
{
	files_mount("size=4m");
	create_each_kind();
	assert_string_equal(shell("chmod 640 ids keys && chown 7:8 jobs keys && ls -ln |"
				  "awk 'NR > 1 { print $1, $3, $4, $NF }'"),
			    "-rw-r----- 0 0 ids\n-rw------- 7 8 jobs\n-rw-r----- 7 8 keys\n");
	assert_string_equal(shell("df -Pk . | awk 'NR > 1 { print $2, ($3 > 0) }'"), "4096 1\n");

	assert_string_equal(shell("mv jobs keys && mv ids tea && ls"), "keys\ntea\n");
	assert_file_holds("./keys", 4);
	assert_file_holds("./tea", 3);
	assert_string_equal(shell("rm * && ls"), "");
	assert_int_equal(files_used(), 0);
}

TEST_KINDS(wheel_file_can_be_bind_mounted_alone_or_with_its_directory)
{
	files_mount(NULL);
	create_with_timers("./tea", kind, 3);
	create_with_timers("./toast", kind, 5);
	assert_true(!mkdir(OTHER, 0755) || errno == EEXIST);
	assert_ok(close(creat("/tmp/one", 0600)));
	assert_ok(mount("tea", "/tmp/one", NULL, MS_BIND, NULL));
	assert_ok(mount(".", OTHER, NULL, MS_BIND, NULL));

	/* The original mount goes out of sight, as it does in a container. */
	files_mount(NULL);
	assert_file_holds("/tmp/one", 3);
	assert_ok(mount(NULL, OTHER, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL));
	assert_int_equal(file_try(OTHER "/toast", O_RDWR, NULL), -EROFS);
	assert_int_equal(file_try(OTHER "/toast", O_RDONLY, NULL), 0);
	assert_ok(mount(NULL, OTHER, NULL, MS_REMOUNT | MS_BIND, NULL));
	assert_file_holds(OTHER "/toast", 5);
	assert_ok(umount("/tmp/one"));
	assert_ok(umount(OTHER));
}

TEST_KINDS(wheel_file_outlives_a_lazy_unmount_while_it_is_held)
{
	uint64_t before = module_users();
	struct tickwheel *tw;

	assert_int_equal(files_try_mount(OTHER, NULL), 0);
	tw = file_create(OTHER "/tea", .flags = kind, .max_timers = 9);
	any_fill(tw, 1, tickwheel_now(tw) + 20 * MSEC);
	assert_errno(umount(OTHER), EBUSY);
	assert_ok(umount2(OTHER, MNT_DETACH));
	assert_at_least(module_users(), before + 1);
	assert_true(any_take(tw, PATIENCE_NS));
	tickwheel_close(tw);
	assert_int_equal(module_users(), before);
}

TEST(cat_and_grep_read_a_wheels_status_and_consume_no_timer)
{
	static const char *const paths[] = { "./ids", "./jobs", "./keys" };

	files_mount(NULL);
	create_each_kind();
	assert_ok(close(creat("bare", 0600)));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		wheel_advance(open(paths[i], O_RDWR), SEC);
	assert_string_equal(shell("cat * | grep -c manual; grep -r manual . | wc -l;"
				  "dd bs=7 status=none <jobs | grep -c manual"), "3\n3\n1\n");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_file_holds(paths[i], 3 + i);
}

TEST_MAIN()
