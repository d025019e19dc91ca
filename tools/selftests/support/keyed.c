// SPDX-License-Identifier: GPL-2.0
/* Opens, fills and reads keyed wheels without the library. See keyed.h. */
#include "keyed.h"

#define CHUNK 256

struct keyed keyed_adopt(int fd)
{
	struct keyed wheel = {};

	assert_true(keyed_map(&wheel, fd));
	release_at_end(unmap, wheel.header, wheel.size);
	return wheel;
}

struct keyed keyed_open_with(struct tickwheel_setup setup)
{
	setup.flags |= TICKWHEEL_KEYED;
	return keyed_adopt(wheel_open_with(setup));
}

void keyed_close(const struct keyed *wheel)
{
	unmap(wheel->header, wheel->size);
	assert_ok(close(wheel->fd));
}

void keyed_fill(const struct keyed *wheel, uint32_t count, uint64_t first, uint64_t step)
{
	for (uint32_t key = 0; key < count; key++)
		keyed_set(wheel, key, first + key * step);
}

void keyed_rescan(const struct keyed *wheel)
{
	assert_ok(ioctl(wheel->fd, TICKWHEEL_IOC_RESCAN, 0));
}

void keyed_trim(const struct keyed *wheel)
{
	assert_ok(ioctl(wheel->fd, TICKWHEEL_IOC_TRIM, 0));
}

int keyed_read(const struct keyed *wheel, struct tickwheel_ticket *tickets, size_t room)
{
	ssize_t bytes = read(wheel->fd, tickets, room * sizeof(*tickets));

	if (bytes < 0)
		return -errno;
	assert_true(bytes && bytes % sizeof(*tickets) == 0);
	return bytes / sizeof(*tickets);
}

static struct tickwheel_ticket next_winner(const struct keyed *wheel, int timeout_ms)
{
	struct tickwheel_ticket ticket;
	int count;

	do {
		assert_true(wheel_readable(wheel->fd, timeout_ms));
		count = keyed_read(wheel, &ticket, 1);
		assert_true(count == 1 || count == -EAGAIN);
	} while (count != 1 || !keyed_claim(wheel, ticket, TICKWHEEL_NEVER));
	return ticket;
}

struct tickwheel_ticket keyed_take(const struct keyed *wheel)
{
	return next_winner(wheel, 0);
}

struct tickwheel_ticket keyed_wait(const struct keyed *wheel)
{
	return next_winner(wheel, PATIENCE_MS);
}

uint64_t keyed_drain(const struct keyed *wheel)
{
	struct tickwheel_ticket tickets[CHUNK];
	uint64_t won = 0;
	int count;

	while ((count = keyed_read(wheel, tickets, CHUNK)) > 0) {
		for (int i = 0; i < count; i++)
			won += keyed_claim(wheel, tickets[i], TICKWHEEL_NEVER);
	}
	assert_int_equal(count, -EAGAIN);
	return won;
}

bool keyed_silent(const struct keyed *wheel)
{
	struct tickwheel_ticket ticket;

	return keyed_read(wheel, &ticket, 1) == -EAGAIN && !wheel_readable(wheel->fd, 0);
}

struct tickwheel_ticket keyed_expect_at(const struct keyed *wheel, uint32_t key, uint64_t time)
{
	struct tickwheel_ticket ticket;

	wheel_advance_to(wheel->fd, time - 1);
	assert_no_ticket(wheel);
	wheel_advance_to(wheel->fd, time);
	ticket = keyed_take(wheel);
	assert_int_equal(ticket.key, key);
	return ticket;
}
