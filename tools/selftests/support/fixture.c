// SPDX-License-Identifier: GPL-2.0
/* Opens and checks library handles, and intercepts the library's calls. See fixture.h. */
#include "fixture.h"

#define CHUNK	256

struct sabotage sabotage;
_Atomic unsigned long ioctl_calls;

int __wrap_ioctl(int fd, unsigned long request, void *arg)
{
	struct tickwheel_info *info = arg;
	int ret;

	ioctl_calls++;
	if (sabotage.unknown_ioctl && (unsigned int)request == sabotage.unknown_ioctl) {
		errno = ENOTTY;
		return -1;
	}
	ret = __real_ioctl(fd, request, arg);
	if (!ret && request == TICKWHEEL_IOC_INFO)
		info->features &= ~sabotage.hidden_features;
	if (!ret && request == TICKWHEEL_IOC_INFO && sabotage.map_size)
		info->map_size = sabotage.map_size;
	return ret;
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
	if (!sabotage.open_error || strcmp(path, TICKWHEEL_DEVICE))
		return __real_open(path, flags, mode);
	errno = sabotage.open_error;
	return -1;
}

void *__wrap_calloc(size_t count, size_t size)
{
	return sabotage.no_memory ? NULL : __real_calloc(count, size);
}

int __wrap_madvise(void *address, size_t size, int advice)
{
	if (!sabotage.no_madvise)
		return __real_madvise(address, size, advice);
	errno = EPERM;
	return -1;
}

void __wrap_tickwheel_close(struct tickwheel *tw)
{
	release_cancel(tw);
	__real_tickwheel_close(tw);
}

int __wrap_tickwheel_detach(struct tickwheel *tw)
{
	if (!tickwheel_is_local(tw))
		release_cancel(tw);
	return __real_tickwheel_detach(tw);
}

static void close_handle(void *tw, size_t size UNUSED)
{
	__real_tickwheel_close(tw);
}

void handle_close_at_end(struct tickwheel *tw)
{
	release_at_end(close_handle, tw, 0);
}

static bool backend_is(const char *name)
{
	return !strcmp(getenv("TW_HOME") ?: "", name);
}

unsigned int backend_flag(void)
{
	return backend_is("local") ? TICKWHEEL_LOCAL : 0;
}

bool backend_is_served(void)
{
	return backend_is("served");
}

void needs_guest(const char *why)
{
	if (backend_flag() || backend_is_served()) {
		note("only in a guest: %s", why);
		skip();
	}
	assert_ok(access(TICKWHEEL_DEVICE, F_OK));
}

static void remove_file(void *path, size_t size UNUSED)
{
	unlink(path);
	free(path);
}

/* A served wheel is always a file, so each gets a name of its own. */
static struct tickwheel *open_served(const struct tickwheel_config *config)
{
	static _Atomic unsigned int count;
	struct tickwheel *tw;
	char *path;

	assert_ok(asprintf(&path, "%s/%d.%u", tickwheel_directory(), getpid(), count++));
	release_at_end(remove_file, path, 0);
	assert_int_equal(tickwheel_open_path(path, O_RDWR | O_CREAT, 0600, config, &tw), 0);
	handle_close_at_end(tw);
	return tw;
}

struct tickwheel *handle_open_with(struct tickwheel_config config)
{
	struct tickwheel *tw;
	int err;

	if (backend_is_served() && (config.flags & TICKWHEEL_JOBS))
		return open_served(&config);
	config.flags |= backend_is_served() ? TICKWHEEL_LOCAL : backend_flag();
	err = tickwheel_open(&config, &tw);
	sabotage = (struct sabotage) { 0 };
	assert_int_equal(err, 0);
	handle_close_at_end(tw);
	assert_int_equal(tickwheel_is_local(tw), !!(config.flags & TICKWHEEL_LOCAL));
	/* The helpers of wheel.h need a non-blocking descriptor. The library works with either. */
	if (!tickwheel_is_local(tw))
		assert_ok(fcntl(tickwheel_fd(tw), F_SETFL, O_NONBLOCK));
	return tw;
}

int lowest_free_fd(void)
{
	int fd = dup(STDERR_FILENO);

	close(fd);
	return fd;
}

void assert_refused(const struct tickwheel_config *config, int error)
{
	struct tickwheel *tw = (void *)&error;
	int fd = lowest_free_fd();
	int err = tickwheel_open(config, &tw);

	sabotage = (struct sabotage) { 0 };
	assert_int_equal(err, -error);
	assert_null(tw);
	assert_int_equal(lowest_free_fd(), fd);
}

struct tickwheel_info handle_info(struct tickwheel *tw)
{
	struct tickwheel_info info;

	if (!tickwheel_is_local(tw) && !backend_is_served())
		return wheel_info(tickwheel_fd(tw));
	assert_int_equal(tickwheel_get_info(tw, &info), 0);
	return info;
}

void handle_advance(struct tickwheel *tw, uint64_t ns)
{
	assert_int_equal(tickwheel_advance(tw, ns, 0), 0);
}

void handle_advance_to(struct tickwheel *tw, uint64_t time)
{
	assert_int_equal(tickwheel_advance(tw, time, TICKWHEEL_ABSOLUTE), 0);
}

uint64_t handle_add_data(struct tickwheel *tw, uint64_t delay, uint64_t user_data)
{
	uint64_t id;

	assert_int_equal(tickwheel_add(tw, delay, 0, user_data, 0, &id), 0);
	return id;
}

uint64_t handle_add(struct tickwheel *tw, uint64_t delay)
{
	return handle_add_data(tw, delay, 0);
}

void handle_fill(struct tickwheel *tw, uint32_t count, uint64_t first, uint64_t step,
		 uint64_t *ids)
{
	if (!tickwheel_is_local(tw))
		return wheel_fill(tickwheel_fd(tw), count, first, step, ids);
	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(tickwheel_add(tw, first + i * step, 0, i, TICKWHEEL_ABSOLUTE,
					       ids ? &ids[i] : NULL), 0);
}

struct tickwheel_op handle_query(struct tickwheel *tw, uint64_t id)
{
	struct tickwheel_op op = OP_QUERY(id);

	if (!tickwheel_is_local(tw))
		return wheel_query(tickwheel_fd(tw), id);
	assert_int_equal(tickwheel_submit(tw, &op, 1), 1);
	assert_int_equal(op.result, 0);
	return op;
}

uint64_t handle_deadline(struct tickwheel *tw, uint64_t id)
{
	return handle_query(tw, id).deadline_ns;
}

uint64_t handle_drain(struct tickwheel *tw)
{
	struct tickwheel_event events[CHUNK];
	uint64_t total = 0;
	int count;

	if (!tickwheel_is_local(tw))
		return wheel_drain(tickwheel_fd(tw));
	while ((count = tickwheel_wait(tw, events, CHUNK, 0)) > 0)
		total += count;
	assert_int_equal(count, 0);
	return total;
}

/* A local wheel may be readable for its bookkeeping, until a wait has done that. */
bool handle_silent(struct tickwheel *tw)
{
	if (!tickwheel_is_local(tw))
		return wheel_silent(tickwheel_fd(tw));
	return !handle_drain(tw) && !wheel_readable(tickwheel_fd(tw), 0);
}

struct tickwheel_event handle_expect_at(struct tickwheel *tw, uint64_t id, uint64_t time)
{
	struct tickwheel_event event;

	if (!tickwheel_is_local(tw))
		return wheel_expect_at(tickwheel_fd(tw), id, time);
	handle_advance_to(tw, time - 1);
	assert_no_event(tw);
	handle_advance_to(tw, time);
	assert_true(wheel_readable(tickwheel_fd(tw), PATIENCE_MS));
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), 1);
	assert_int_equal(event.id, id);
	return event;
}

uint64_t key_deadline(struct tickwheel *tw, uint32_t key)
{
	uint64_t deadline;

	assert_int_equal(tickwheel_key_get(tw, key, &deadline), 0);
	return deadline;
}

uint64_t keys_claim_all(struct tickwheel *tw)
{
	struct tickwheel_ticket tickets[CHUNK];
	uint64_t won = 0;
	int count;

	while ((count = tickwheel_key_wait(tw, tickets, CHUNK, 0)) > 0)
		for (int i = 0; i < count; i++)
			won += tickwheel_key_claim(tw, &tickets[i], TICKWHEEL_NEVER) == 1;
	assert_int_equal(count, 0);
	return won;
}

struct tickwheel_ticket key_await(struct tickwheel *tw)
{
	struct tickwheel_ticket ticket;

	do
		assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, PATIENCE_NS), 1);
	while (tickwheel_key_claim(tw, &ticket, TICKWHEEL_NEVER) != 1);
	assert_at_least(tickwheel_now(tw), ticket.deadline_ns);
	return ticket;
}

void key_expect_at(struct tickwheel *tw, uint32_t key, uint64_t time)
{
	handle_advance_to(tw, time - 1);
	assert_int_equal(keys_claim_all(tw), 0);
	handle_advance_to(tw, time);
	assert_int_equal(key_await(tw).key, key);
	assert_int_equal(keys_claim_all(tw), 0);
}

uint64_t resident_bytes(void)
{
	return file_number("/proc/self/status", "RssAnon:") * 1024;
}
