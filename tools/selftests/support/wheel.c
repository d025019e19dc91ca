// SPDX-License-Identifier: GPL-2.0
/* Opens and uses id wheels by the device's ioctls. See wheel.h. */
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "ids/map.h"
#include "wheel.h"

#define CHUNK 256

int wheel_open_bare(void)
{
	int fd = open(TICKWHEEL_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	assert_ok(fd);
	return fd;
}

int wheel_setup(int fd, struct tickwheel_setup setup)
{
	return sys_result(ioctl(fd, TICKWHEEL_IOC_SETUP, &setup));
}

int wheel_open_with(struct tickwheel_setup setup)
{
	int fd = wheel_open_bare();

	assert_int_equal(wheel_setup(fd, setup), 0);
	return fd;
}

void wheel_set_blocking(int fd)
{
	assert_ok(fcntl(fd, F_SETFL, 0));
}

int wheel_op(int fd, struct tickwheel_op *op)
{
	return sys_result(ioctl(fd, TICKWHEEL_IOC_OP, op));
}

int wheel_try(int fd, struct tickwheel_op op)
{
	return wheel_op(fd, &op);
}

struct tickwheel_op wheel_do(int fd, struct tickwheel_op op)
{
	assert_int_equal(wheel_op(fd, &op), 0);
	return op;
}

int wheel_batch(int fd, struct tickwheel_op *ops, uint32_t count)
{
	struct tickwheel_batch batch = { .ops = (uintptr_t)ops, .count = count };

	return sys_result(ioctl(fd, TICKWHEEL_IOC_BATCH, &batch));
}

void wheel_do_all(int fd, struct tickwheel_op *ops, uint32_t count)
{
	assert_int_equal(wheel_batch(fd, ops, count), count);
	for (uint32_t i = 0; i < count; i++) {
		if (ops[i].result)
			fail_msg("operation %u: %s", i, strerror(-ops[i].result));
	}
}

uint64_t wheel_add(int fd, uint64_t delay, uint64_t user_data)
{
	return wheel_do(fd, OP_ADD(.deadline_ns = delay, .user_data = user_data)).id;
}

static struct tickwheel_op add_at(uint64_t deadline, uint64_t user_data)
{
	return OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .deadline_ns = deadline, .user_data = user_data);
}

uint64_t wheel_add_at(int fd, uint64_t deadline, uint64_t user_data)
{
	return wheel_do(fd, add_at(deadline, user_data)).id;
}

void wheel_fill(int fd, uint32_t count, uint64_t first, uint64_t step, uint64_t *ids)
{
	struct tickwheel_op ops[CHUNK];

	for (uint32_t done = 0; done < count; done += CHUNK) {
		uint32_t chunk = count - done < CHUNK ? count - done : CHUNK;

		for (uint32_t i = 0; i < chunk; i++)
			ops[i] = add_at(first + (done + i) * step, done + i);
		wheel_do_all(fd, ops, chunk);
		for (uint32_t i = 0; ids && i < chunk; i++)
			ids[done + i] = ops[i].id;
	}
}

int wheel_reset(int fd, uint64_t id, uint64_t delay)
{
	return wheel_try(fd, OP_RESET(id, .deadline_ns = delay));
}

int wheel_cancel(int fd, uint64_t id)
{
	return wheel_try(fd, OP_CANCEL(id));
}

struct tickwheel_op wheel_query(int fd, uint64_t id)
{
	return wheel_do(fd, OP_QUERY(id));
}

int wheel_try_advance(int fd, uint64_t ns, uint32_t flags)
{
	struct tickwheel_advance advance = { .ns = ns, .flags = flags };

	return sys_result(ioctl(fd, TICKWHEEL_IOC_ADVANCE, &advance));
}

void wheel_advance(int fd, uint64_t ns)
{
	assert_int_equal(wheel_try_advance(fd, ns, 0), 0);
}

void wheel_advance_to(int fd, uint64_t time)
{
	assert_int_equal(wheel_try_advance(fd, time, TICKWHEEL_ABSOLUTE), 0);
}

struct tickwheel_info wheel_info(int fd)
{
	struct tickwheel_info info;

	assert_ok(ioctl(fd, TICKWHEEL_IOC_INFO, &info));
	return info;
}

uint64_t wheel_trim(int fd)
{
	assert_ok(ioctl(fd, TICKWHEEL_IOC_TRIM, 0));
	return wheel_info(fd).memory_bytes;
}

uint64_t wheel_fdinfo(int fd, const char *key)
{
	char path[40], line[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	snprintf(line, sizeof(line), "tickwheel-%s:\t", key);
	return file_number(path, line);
}

bool wheel_fdinfo_has(int fd, const char *text)
{
	char path[40], *fdinfo;
	bool found;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	fdinfo = file_read(path);
	found = strstr(fdinfo, text);
	free(fdinfo);
	return found;
}

uint64_t lateness_count(struct tickwheel_lateness lateness)
{
	uint64_t total = 0;

	for (int bin = 0; bin < TICKWHEEL_LATENESS_BINS; bin++)
		total += lateness.bins[bin];
	return total;
}

int wheel_list(int fd, uint64_t *cursor, struct tickwheel_timer *timers, uint32_t room)
{
	struct tickwheel_list list = {
		.timers = (uintptr_t)timers,
		.count = room,
		.cursor = *cursor,
	};
	int count = sys_result(ioctl(fd, TICKWHEEL_IOC_LIST, &list));

	*cursor = list.cursor;
	return count;
}

int wheel_read(int fd, struct tickwheel_event *events, size_t room)
{
	ssize_t bytes = read(fd, events, room * sizeof(*events));

	if (bytes < 0)
		return -errno;
	assert_true(bytes && bytes % sizeof(*events) == 0);
	return bytes / sizeof(*events);
}

bool wheel_readable(int fd, int timeout_ms)
{
	struct pollfd waiter = { .fd = fd, .events = POLLIN };

	assert_ok(TEMP_FAILURE_RETRY(poll(&waiter, 1, timeout_ms)));
	assert_int_equal(waiter.revents & ~POLLIN, 0);
	return waiter.revents;
}

int epoll_on(int fd, uint32_t flags)
{
	struct epoll_event event = { .events = EPOLLIN | flags };
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	assert_ok(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	return epoll;
}

bool epoll_ready(int epoll, int timeout_ms)
{
	struct epoll_event event;
	int count = TEMP_FAILURE_RETRY(epoll_wait(epoll, &event, 1, timeout_ms));

	assert_ok(count);
	return count;
}

struct tickwheel_event wheel_take(int fd)
{
	struct tickwheel_event event;

	assert_true(wheel_readable(fd, 0));
	assert_int_equal(wheel_read(fd, &event, 1), 1);
	return event;
}

struct tickwheel_event wheel_wait(int fd)
{
	assert_true(wheel_readable(fd, PATIENCE_MS));
	return wheel_take(fd);
}

uint64_t wheel_drain(int fd)
{
	struct tickwheel_event events[CHUNK];
	uint64_t total = 0;
	int count;

	while ((count = wheel_read(fd, events, CHUNK)) > 0)
		total += count;
	assert_int_equal(count, -EAGAIN);
	return total;
}

bool wheel_silent(int fd)
{
	struct tickwheel_event event;

	return !wheel_readable(fd, 0) && wheel_read(fd, &event, 1) == -EAGAIN;
}

struct tickwheel_event wheel_expect_at(int fd, uint64_t id, uint64_t time)
{
	struct tickwheel_event event;

	wheel_advance_to(fd, time - 1);
	assert_silent(fd);
	wheel_advance_to(fd, time);
	event = wheel_take(fd);
	assert_int_equal(event.id, id);
	return event;
}

void unmap(void *address, size_t size)
{
	release_cancel(address);
	assert_ok(munmap(address, size));
}

struct wheel_map wheel_map(int fd)
{
	struct wheel_map map = { .size = wheel_info(fd).map_size };

	map.cells = mmap(NULL, map.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_ptr_not_equal(map.cells, MAP_FAILED);
	release_at_end(unmap, map.cells, map.size);
	return map;
}

int wheel_try_map(int fd, size_t size, int prot, int flags, off_t offset)
{
	void *view = mmap(NULL, size, prot, flags, fd, offset);

	return view == MAP_FAILED ? -errno : munmap(view, size);
}

void wheel_unmap(struct wheel_map map)
{
	unmap(map.cells, map.size);
}

bool wheel_postpone(struct wheel_map map, uint64_t id, uint64_t deadline)
{
	struct twl_view view = {
		.cells = map.cells,
		.floor_ns = __atomic_load_n(&map.header->floor_ns, __ATOMIC_RELAXED),
		.reach = MIN(__atomic_load_n(&map.header->capacity, __ATOMIC_RELAXED),
			     map.size / sizeof(*map.cells)) - TICKWHEEL_FIRST_CELL,
	};

	return twl_map_postpone(&view, id, deadline);
}

uint64_t module_users(void)
{
	return file_number("/sys/module/tickwheel/refcnt", "");
}

void module_reload(void)
{
	assert_ok(access(MODULE_FILE, R_OK));
	assert_int_equal(system("umount /run/tickwheel && rmmod tickwheel"), 0);
	assert_errno(access(TICKWHEEL_DEVICE, F_OK), ENOENT);
	sleep_ns(300 * MSEC);
	assert_int_equal(system("insmod " MODULE_FILE " && mount /run/tickwheel"), 0);
}
