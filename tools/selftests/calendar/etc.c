// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* The name of the local zone, for each way in which systems and containers fill /etc. */
#include <sched.h>
#include <sys/mount.h>

#include "local.h"
#include "scratch.h"

static void write_etc_timezone(const char *name)
{
	FILE *file = fopen("/etc/timezone", "w");

	fprintf(file, "%s\n", name);
	assert_ok(fclose(file));
}

static void try_each_etc(void *arg UNUSED)
{
	assert_ok(unshare(CLONE_NEWNS));
	assert_ok(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	mkdir("/etc", 0755);
	assert_ok(mount("none", "/etc", "tmpfs", 0, NULL));
	assert_local("UTC");

	assert_ok(symlink("../usr/share/zoneinfo/Asia/Tokyo", "/etc/localtime"));
	assert_local("Asia/Tokyo");
	assert_ok(unlink("/etc/localtime"));
	assert_ok(symlink(scratch_path("Area/Alias"), "/etc/localtime"));
	write_etc_timezone("Area/East");
	assert_local("Area/Alias");

	/* The link is now replaced by a copy, which /etc/timezone names wrongly at first. */
	write_zone("/etc/localtime", BERLIN);
	assert_nameless();
	write_etc_timezone("Area/City");
	assert_local("Area/City");
	write_zone("/etc/localtime", "UTC0");
	assert_local("UTC");

	/* A container's mount of the host's file follows the link, and lands on the file of UTC. */
	assert_ok(unlink("/etc/localtime"));
	write_zone(scratch_path("UTC"), "JST-9");
	assert_ok(symlink(scratch_path("UTC"), "/etc/localtime"));
	assert_nameless();
}

TEST(etc_names_the_local_zone_if_the_name_agrees_with_the_file)
{
	scratch_begin();
	write_zone(scratch_path("Area/City"), BERLIN);
	write_zone(scratch_path("Area/East"), "JST-9");
	assert_ok(symlink("City", scratch_path("Area/Alias")));
	in_child(try_each_etc, NULL);
}

TEST_MAIN()
