// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of the mappings that an id wheel and a keyed wheel refuse. */
#include <fcntl.h>
#include <sys/mman.h>

#include "either.h"

#define RW	(PROT_READ | PROT_WRITE)

TEST_EITHER(refuse_private_and_read_only_mappings)
{
	int fd = wheel_open(.flags = kind), reader = open(TICKWHEEL_DEVICE, O_RDONLY);

	assert_int_equal(wheel_try_map(fd, 1, RW, MAP_PRIVATE | MAP_POPULATE, 0), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1, PROT_READ, MAP_PRIVATE, 0), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1, PROT_READ, MAP_SHARED, 0), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1, PROT_NONE, MAP_SHARED, 0), -EINVAL);

	/* The kernel quietly makes a shared mapping of a read-only descriptor private. */
	assert_int_equal(wheel_setup(reader, (struct tickwheel_setup) { .flags = kind }), 0);
	assert_int_equal(wheel_try_map(reader, 1, PROT_READ, MAP_SHARED, 0), -EINVAL);
	assert_int_equal(wheel_try_map(reader, 1, RW, MAP_SHARED, 0), -EACCES);
}

TEST_EITHER(let_no_mapping_begin_end_or_grow_beyond_its_size)
{
	int fd = wheel_open(.flags = kind, .max_timers = 1000);
	struct wheel_map map = wheel_map(fd);
	off_t page = getpagesize();

	assert_int_equal(wheel_try_map(fd, page, RW, MAP_SHARED, map.size - page), 0);
	assert_int_equal(wheel_try_map(fd, page + 1, RW, MAP_SHARED, map.size - page), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1, RW, MAP_SHARED, map.size), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1ULL << 40, RW, MAP_SHARED, 0), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1, RW, MAP_SHARED, page << 32), -EINVAL);
	assert_int_equal(wheel_try_map(fd, 1, RW, MAP_SHARED, -2 * page), -EINVAL);
	assert_errno((long)mremap(map.cells, map.size, 2 * map.size, MREMAP_MAYMOVE), EFAULT);
}

TEST_MAIN()
