// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests check who may open, create and remove wheel files in a mount like /run/tickwheel. */
#include <sched.h>

#include "files.h"

#define ALICE		1001
#define BOB		1002
#define OUTSIDER	1003
#define GROUP		900
#define INSTALLED	"mode=3770,gid=900"
#define PROTECTED	"/proc/sys/fs/protected_regular"

static void create_for_the_group(void *kind)
{
	struct tickwheel *tw = file_create_manual("./tea", *(uint32_t *)kind);

	any_fill(tw, 3, SEC);
	assert_ok(chmod("tea", 0660));
}

static void share_but_not_own(void *arg UNUSED)
{
	assert_int_equal(file_try("./tea", O_RDWR | O_CREAT, NULL), 0);
	assert_file_holds("./tea", 3);
	assert_errno(chmod("tea", 0666), EPERM);
	assert_errno(chown("tea", BOB, -1), EPERM);
	assert_errno(rename("tea", "toast"), EPERM);
	assert_errno(unlink("tea"), EPERM);
}

static void stay_out(void *arg UNUSED)
{
	assert_int_equal(file_try(WHEELS "/tea", O_RDONLY, NULL), -EACCES);
	assert_int_equal(file_try(WHEELS "/toast", O_RDWR | O_CREAT, NULL), -EACCES);
}

static void remove_own(void *arg UNUSED)
{
	assert_ok(unlink("tea"));
}

/*
 * Distributions set fs.protected_regular, which refuses O_CREAT on another user's file in a sticky
 * directory. The group must be able to share a wheel even so.
 */
TEST_KINDS(wheel_file_is_shared_by_the_group_and_removed_only_by_its_owner)
{
	files_mount(INSTALLED);
	assert_int_equal(file_write(PROTECTED, "2"), 0);
	as_user(ALICE, GROUP, create_for_the_group, &kind);
	assert_string_equal(shell("stat -c '%u %g' tea"), "1001 900\n");
	as_user(BOB, GROUP, share_but_not_own, NULL);
	as_user(OUTSIDER, OUTSIDER, stay_out, NULL);
	as_user(ALICE, GROUP, remove_own, NULL);
	assert_int_equal(file_write(PROTECTED, "0"), 0);
}

TEST(a_new_wheel_takes_the_group_of_the_directory)
{
	files_mount(INSTALLED);
	assert_int_equal(file_try("./tea", O_RDWR | O_CREAT, NULL), 0);
	assert_string_equal(shell("stat -c '%u %g' tea"), "0 900\n");
}

static void open_as_allowed(void *arg)
{
	mode_t may = *(mode_t *)arg;

	assert_int_equal(file_try("./tea", O_RDONLY, NULL), may & S_IROTH ? 0 : -EACCES);
	assert_int_equal(file_try("./tea", O_WRONLY, NULL), may & S_IWOTH ? 0 : -EACCES);
	assert_int_equal(file_try("./tea", O_RDWR | O_CREAT, NULL), may == 6 ? 0 : -EACCES);
}

TEST_KINDS(wheel_file_opens_as_its_mode_allows_the_owner_the_group_and_others)
{
	static const mode_t modes[] = { 0640, 0426, 0204 };

	files_mount("mode=777");
	tickwheel_close(file_create_manual("./tea", kind));
	assert_ok(chown("tea", ALICE, GROUP));
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		assert_ok(chmod("tea", modes[i]));
		as_user(ALICE, ALICE, open_as_allowed, &(mode_t) { modes[i] >> 6 });
		as_user(BOB, GROUP, open_as_allowed, &(mode_t) { modes[i] >> 3 & 7 });
		as_user(OUTSIDER, OUTSIDER, open_as_allowed, &(mode_t) { modes[i] & 7 });
	}
}

/* A user namespace, where the kernel has them, gives the right to mount some file systems. */
static void try_to_mount(void *arg UNUSED)
{
	unshare(CLONE_NEWUSER | CLONE_NEWNS);
	assert_errno(mount("none", "/tmp", "tickwheel", 0, NULL), EPERM);
}

TEST(root_of_a_user_namespace_cannot_mount_the_file_system)
{
	as_user(ALICE, GROUP, try_to_mount, NULL);
}

TEST_MAIN()
