// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests a kick in the middle of a read. A local wheel's kick takes no lock, so that can happen. */
#include <signal.h>

#include "fixture.h"
#include "keys/keys.h"

static struct tickwheel *tw;
static int faults;

static void set_a_key(int signal UNUSED)
{
	faults++;
	mprotect(twl_keys_of(tw)->header, getpagesize(), PROT_READ | PROT_WRITE);
	tickwheel_key_set(tw, 7, 0);
}

/* The read stops at its first store to the header, just before it sets the timerfd. */
static void kick_while_a_read_settles(void *arg UNUSED)
{
	struct tickwheel_ticket ticket;

	tw = handle_open(.flags = TICKWHEEL_KEYED | TICKWHEEL_LOCAL);
	signal(SIGSEGV, set_a_key);
	assert_ok(mprotect(twl_keys_of(tw)->header, getpagesize(), PROT_READ));
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 0), 0);
	assert_int_equal(faults, 1);

	assert_true(wheel_readable(tickwheel_fd(tw), PATIENCE_MS));
	assert_int_equal(key_await(tw).key, 7);
}

TEST(kick_is_not_undone_by_the_read_that_it_interrupts)
{
	in_child(kick_while_a_read_settles, NULL);
}

TEST_MAIN()
