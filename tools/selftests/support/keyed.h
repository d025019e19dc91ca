/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers that use keyed wheels through protocol.h, without the library. One that returns int
 * gives the call's result or a negative errno. The others fail the case.
 */
#ifndef SELFTEST_KEYED_H
#define SELFTEST_KEYED_H

#include "protocol.h"
#include "wheel.h"

#define LINE_KEYS	TICKWHEEL_LINE_KEYS

/* Maps a keyed wheel that is set up. */
struct keyed keyed_adopt(int fd);
/* Adds TICKWHEEL_KEYED to the flags, and maps the wheel. */
struct keyed keyed_open_with(struct tickwheel_setup setup);
void keyed_close(const struct keyed *wheel);

/* The arguments initialise a struct tickwheel_setup: keyed_open(.levels = 1). */
#define keyed_open(...)		keyed_open_with((struct tickwheel_setup) { __VA_ARGS__ })
#define keyed_open_manual(...)	keyed_open(.flags = TICKWHEEL_CLOCK_MANUAL, __VA_ARGS__)

/* Key i, for i below @count, gets the deadline @first + i * @step. */
void keyed_fill(const struct keyed *wheel, uint32_t count, uint64_t first, uint64_t step);

void keyed_rescan(const struct keyed *wheel);
void keyed_trim(const struct keyed *wheel);

/* Counts tickets, not bytes. */
int keyed_read(const struct keyed *wheel, struct tickwheel_ticket *tickets, size_t room);
/* Ends the deadline of the next ticket that is not stale, which must be there already. */
struct tickwheel_ticket keyed_take(const struct keyed *wheel);
/* Does the same, but waits for the ticket. */
struct tickwheel_ticket keyed_wait(const struct keyed *wheel);
/* Reads until EAGAIN, claiming every ticket, and returns how many claims won. */
uint64_t keyed_drain(const struct keyed *wheel);
/* A read finds no ticket, and after it the descriptor does not poll readable. */
#define assert_no_ticket(wheel)	assert_true(keyed_silent(wheel))
bool keyed_silent(const struct keyed *wheel);
/* Checks that nothing is due before @time on the manual clock, and then claims @key. */
struct tickwheel_ticket keyed_expect_at(const struct keyed *wheel, uint32_t key, uint64_t time);

/* The start of the first tick at or after @deadline. */
static inline uint64_t tick_of(uint64_t deadline, uint64_t tick_ns)
{
	return (deadline + tick_ns - 1) / tick_ns * tick_ns;
}

#endif /* SELFTEST_KEYED_H */
