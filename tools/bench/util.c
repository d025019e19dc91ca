// SPDX-License-Identifier: GPL-2.0
/* Arrays, shuffling and the random state that the benchmarks share. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util.h"

u64 random_state = 1;

/*
 * Returns memory that is zeroed and faulted in, like the objects in which an application keeps
 * its timers. It is in huge pages where possible, like a wheel's timers.
 */
void *resident_array(size_t count, size_t size)
{
	size_t bytes = count * size;
	void *array = NULL;

	errno = size && bytes / size != count ? ENOMEM :
		posix_memalign(&array, sysconf(_SC_PAGESIZE), bytes);
	if (errno)
		err(1, "%zu objects of %zu bytes", count, size);
	madvise(array, bytes, MADV_HUGEPAGE);
	explicit_bzero(array, bytes);
	return array;
}

u32 *sequence(u32 count)
{
	u32 *keys = resident_array(count, sizeof(*keys));

	for (u32 i = 0; i < count; i++)
		keys[i] = i;
	return keys;
}

/* Make the first @front keys a random sample of all @count, in random order. */
void shuffle_front(u32 *keys, u32 count, u32 front)
{
	for (u32 i = 0; i < front; i++) {
		u32 other = i + random_below(count - i), key = keys[other];

		keys[other] = keys[i];
		keys[i] = key;
	}
}

u32 *shuffled(u32 count)
{
	u32 *keys = sequence(count);

	shuffle_front(keys, count, count);
	return keys;
}

void sleep_ns(u64 ns)
{
	struct timespec time = to_timespec(ns);

	nanosleep(&time, NULL);
}
