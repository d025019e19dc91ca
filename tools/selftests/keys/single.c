// SPDX-License-Identifier: GPL-2.0
// runs: local slow
/*
 * Tests of local driven keys in a process that has one thread, where a set takes no locked
 * instruction and files its line itself. Only the last case may make a thread.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "backend/single.h"
#include "fixture.h"

#define NEVER		TICKWHEEL_NEVER
#define LINE(n)		((n) * TICKWHEEL_LINE_KEYS)
#define LINES		4000

static struct tickwheel *tw;
/* This is the start of a tick, and far enough ahead that only a time handed in can reach it. */
static uint64_t base;

static void open_driven(unsigned int flags)
{
	tw = handle_open(.flags = TICKWHEEL_KEYED | TICKWHEEL_DRIVEN | flags,
			 .max_timers = LINE(LINES));
	base = (tickwheel_now(tw) / MSEC) * MSEC + HOUR;
}

/* Take at the time @now, and claim. Every winner must be due at just that time. */
static unsigned int claim_at(uint64_t now)
{
	struct tickwheel_ticket tickets[64];
	int count = tickwheel_key_take_at(tw, now, tickets, ARRAY_SIZE(tickets));
	unsigned int won = 0;

	assert_at_least(count, 0);
	while (count--) {
		if (!tickwheel_key_claim(tw, &tickets[count], NEVER))
			continue;
		assert_int_equal(tickets[count].deadline_ns, now);
		won++;
	}
	return won;
}

/* Go from each next time to the one after, starting at @now. Returns how many keys came due. */
static unsigned int drive_from(uint64_t now)
{
	unsigned int won = 0;

	for (uint64_t next; (next = tickwheel_key_next(tw)) != NEVER;) {
		now = next > now ? next : now;
		won += claim_at(now);
	}
	return won;
}

/* Give line 0 a deadline, and have the wheel file it. A later one on another line is then noted. */
static void set_first(uint64_t deadline)
{
	tickwheel_key_set(tw, LINE(0), deadline);
	assert_int_equal(tickwheel_key_next(tw), deadline);
}

TEST(a_line_that_gets_ever_earlier_deadlines_is_not_visited_before_it_is_due)
{
	uint64_t visits;

	if (!twl_single_threaded()) {
		note("libc does not say that the process has one thread");
		skip();
	}
	open_driven(0);
	set_first(base + MSEC);
	visits = handle_info(tw).visits;
	for (uint32_t key = LINE(1); key < LINE(10); key++)
		assert_int_equal(tickwheel_key_set(tw, key, base + HOUR * (200 - key)), 0);
	assert_int_equal(claim_at(base + MSEC), 1);
	assert_int_equal(handle_info(tw).visits, visits + 1);
	assert_int_equal(drive_from(base + MSEC), LINE(9));
}

/* The lines are filed in no order, so the cascades take them from both ends of their lists. */
TEST(a_crowd_that_is_set_at_random_comes_due_on_time)
{
	uint64_t seed = random_seed();
	unsigned int live = 0;

	open_driven(0);
	claim_at(base);
	for (int i = 0; i < LINE(LINES); i++)
		live += !tickwheel_key_set(tw, random_below(&seed, LINE(LINES)),
					   base + SEC + random_below(&seed, 1000) * MSEC);
	assert_int_equal(drive_from(base), live);
}

TEST(a_read_finds_a_noted_line)
{
	uint64_t now;

	open_driven(0);
	now = tickwheel_now(tw) / MSEC * MSEC;
	set_first(now + 2 * MSEC);
	tickwheel_key_set(tw, LINE(1), now + 4 * MSEC);
	sleep_ns(6 * MSEC);
	assert_int_equal(keys_claim_all(tw), 2);
}

TEST(an_advance_finds_a_noted_line)
{
	open_driven(TICKWHEEL_CLOCK_MANUAL);
	set_first(SEC);
	tickwheel_key_set(tw, LINE(1), 2 * SEC);
	tickwheel_key_clear(tw, LINE(0));
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_key_next(tw), 2 * SEC);
}

TEST(a_trim_frees_a_noted_line)
{
	open_driven(0);
	set_first(base);
	tickwheel_key_set(tw, LINE(LINES - 1), base + HOUR);
	tickwheel_key_clear(tw, LINE(LINES - 1));
	assert_int_equal(tickwheel_trim(tw), 0);
	assert_int_equal(claim_at(base), 1);
	assert_int_equal(tickwheel_key_next(tw), NEVER);
}

#ifdef __x86_64__
#define TRAP_FLAG 0x100

static volatile long steps_left;
static void (*interruption)(void);

static void on_step(int number UNUSED, siginfo_t *info UNUSED, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];

	*flags |= TRAP_FLAG;
	if (steps_left-- > 0)
		return;
	*flags &= ~TRAP_FLAG;
	if (interruption)
		interruption();
}

/*
 * Run @call, with a signal handler that runs @handler after @step instructions. Returns false if
 * the call was over before that.
 */
static bool interrupt(void (*call)(void), long step, void (*handler)(void))
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	bool landed;

	assert_ok(sigaction(SIGTRAP, &action, NULL));
	steps_left = step;
	interruption = handler;
	raise(SIGTRAP);
	call();
	__atomic_store_n(&interruption, NULL, __ATOMIC_SEQ_CST);
	landed = steps_left < 0;
	steps_left = 0;
	return landed;
}
#else
static bool interrupt(UNUSED void (*call)(void), UNUSED long step, UNUSED void (*handler)(void))
{
	note("it steps through a call with x86's trap flag");
	skip();
	return false;
}
#endif

/* This counts the deadlines that were set, less those that a call has taken out. */
static int outstanding[2];

static void set_counted(int side, uint32_t key, uint64_t deadline)
{
	outstanding[side] += (deadline != NEVER) - tickwheel_key_set(tw, key, deadline);
}

static void lower_first(void)
{
	set_counted(0, 0, base + 5 * MSEC);
}

static void clear_first(void)
{
	outstanding[0] -= tickwheel_key_clear(tw, 0);
}

static void claim_first(void)
{
	outstanding[0] -= tickwheel_key_claim(tw, TICKET(0, base + 9 * MSEC), NEVER);
}

static void take_first(void)
{
	outstanding[0] -= claim_at(base + 9 * MSEC);
}

static void read_nothing(void)
{
	assert_int_equal(keys_claim_all(tw), 0);
}

static void clear_first_in_handler(void)
{
	outstanding[1] -= tickwheel_key_clear(tw, 0);
}

static void lower_neighbour_in_handler(void)
{
	set_counted(1, 1, base + 2 * MSEC);
}

static void set_two_lines_in_handler(void)
{
	set_counted(1, 1, base + 11 * MSEC);
	set_counted(1, LINE(2), base + 12 * MSEC);
}

/*
 * Interrupt @call at each of its first instructions in turn, and since stepping is slow, at every
 * seventh of the rest. Each deadline that is left must then come on time. Before the call the
 * wheel's next time is @next_ns after the base, and afterwards the time is @resume_ns after it.
 */
static void sweep(void (*call)(void), void (*handler)(void), uint64_t next_ns, uint64_t resume_ns)
{
	bool landed = true;
	long step;

	open_driven(0);
	for (step = 0; landed; step += step < 200 ? 1 : 7, base += 100 * MSEC) {
		claim_at(base);
		memset(outstanding, 0, sizeof(outstanding));
		set_counted(0, 0, base + 9 * MSEC);
		set_counted(0, LINE(1), base + 20 * MSEC);
		set_counted(0, LINE(3), base + next_ns);
		assert_at_most(tickwheel_key_next(tw), base + next_ns);
		landed = interrupt(call, step, handler);
		assert_int_equal(drive_from(base + resume_ns), outstanding[0] + outstanding[1]);
	}
	assert_at_least(step, 20);
}

TEST(a_deadline_has_one_winner_wherever_a_handler_interrupts)
{
	sweep(lower_first, clear_first_in_handler, MSEC, 0);
	sweep(clear_first, clear_first_in_handler, MSEC, 0);
	sweep(claim_first, clear_first_in_handler, MSEC, 0);
}

TEST(a_handler_may_set_keys_in_the_middle_of_a_set)
{
	sweep(lower_first, lower_neighbour_in_handler, MSEC, 0);
	sweep(lower_first, set_two_lines_in_handler, MSEC, 0);
}

TEST(a_handler_may_set_keys_in_the_middle_of_a_take_or_a_read)
{
	sweep(take_first, set_two_lines_in_handler, 9 * MSEC, 9 * MSEC);
	sweep(read_nothing, lower_neighbour_in_handler, 9 * MSEC, 0);
}

static sigjmp_buf escape;

static void jump_out(void)
{
	siglongjmp(escape, 1);
}

TEST(a_handler_that_jumps_out_of_a_set_delays_no_other_key)
{
	static bool landed;
	static long step;

	open_driven(0);
	for (step = 0, landed = true; landed; step++, base += 100 * MSEC) {
		set_counted(0, LINE(3), base + MSEC);
		assert_at_most(tickwheel_key_next(tw), base + MSEC);
		if (!sigsetjmp(escape, true))
			landed = interrupt(lower_first, step, jump_out);
		tickwheel_key_clear(tw, 0);
		tickwheel_key_set(tw, 1, base + 6 * MSEC);
		assert_int_equal(drive_from(base), 2);
	}
}

static void *set_and_drive(void *won)
{
	tickwheel_key_set(tw, LINE(1) + 1, base + 2 * SEC);
	tickwheel_key_set(tw, LINE(1) + 2, base + MSEC);
	*(unsigned int *)won = drive_from(base);
	return NULL;
}

TEST(a_later_thread_finds_a_noted_line)
{
	unsigned int won = 0;
	pthread_t thread;

	open_driven(0);
	set_first(base);
	tickwheel_key_set(tw, LINE(1), base + SEC);
	tickwheel_key_set(tw, LINE(2), base + SEC);
	assert_int_equal(pthread_create(&thread, NULL, set_and_drive, &won), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_int_equal(won, 5);
}

TEST_MAIN()
