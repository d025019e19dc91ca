// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of naming a wheel, and of how its name is shown. */
#include "wheel.h"

static int try_name(int fd, const char *text)
{
	struct tickwheel_name name;

	/* What follows the NUL is not part of the name. */
	memset(&name, 'x', sizeof(name));
	memccpy(name.name, text, '\0', sizeof(name));
	return sys_result(ioctl(fd, TICKWHEEL_IOC_NAME, &name));
}

/* Sets the wheel up. @shown is its name in fdinfo, or NULL if it has no such line. */
static void assert_named(int fd, uint32_t flags, const char *text, const char *shown)
{
	char line[160] = "\ntickwheel-name:\t", padded[TICKWHEEL_NAME_SIZE] = {};
	struct tickwheel_info info;

	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) { .flags = flags }), 0);
	info = wheel_info(fd);
	strcpy(padded, text);
	assert_memory_equal(info.name, padded, sizeof(padded));

	if (shown)
		sprintf(line + strlen(line), "%s\n", shown);
	assert_int_equal(wheel_fdinfo_has(fd, line), !!shown);
	assert_ok(close(fd));
}

TEST(the_last_name_counts_and_an_empty_one_is_none)
{
	int renamed = wheel_open_bare(), emptied = wheel_open_bare();

	assert_int_equal(try_name(renamed, "a-long-one"), 0);
	assert_int_equal(try_name(renamed, "b"), 0);
	assert_named(renamed, 0, "b", "b");
	assert_int_equal(try_name(emptied, "a"), 0);
	assert_int_equal(try_name(emptied, ""), 0);
	assert_named(emptied, 0, "", NULL);
	assert_named(wheel_open_bare(), 0, "", NULL);
}

/* This is why a name cannot forge a line of fdinfo, and is never taken for a format. */
TEST(every_byte_is_kept_and_shown_as_plain_text)
{
	for (int first = 1; first < 256; first += TICKWHEEL_NAME_SIZE - 1) {
		char text[TICKWHEEL_NAME_SIZE] = {}, shown[4 * sizeof(text)], *end = shown;
		int fd = wheel_open_bare();

		for (int i = 0, byte = first; i < TICKWHEEL_NAME_SIZE - 1 && byte < 256; byte++) {
			bool plain = byte >= '!' && byte <= '~' && byte != '\\';

			text[i++] = byte;
			end += sprintf(end, plain ? "%c" : "\\%03o", byte);
		}
		assert_int_equal(try_name(fd, text), 0);
		assert_named(fd, TICKWHEEL_KEYED, text, shown);
	}
}

TEST(a_refused_name_leaves_the_old_one)
{
	int fd = wheel_open_bare();

	assert_int_equal(try_name(fd, "old"), 0);
	assert_int_equal(try_name(fd, "0123456789abcdef0123456789abcdef"), -EINVAL);
	assert_errno(ioctl(fd, TICKWHEEL_IOC_NAME, guarded_alloc(TICKWHEEL_NAME_SIZE - 1)), EFAULT);
	assert_named(fd, 0, "old", "old");
}

TEST(a_wheel_that_is_set_up_cannot_be_named)
{
	int fd = wheel_open();

	assert_int_equal(try_name(fd, "late"), -EBUSY);
	assert_int_equal(wheel_info(fd).name[0], '\0');
}

TEST_MAIN()
