// SPDX-License-Identifier: GPL-2.0
// runs: local kernels soak
/*
 * A stress test of keys. Threads and signal handlers, in several processes if the wheel is in
 * the kernel, race the library's set, clear and claim on a few lines. Each deadline that is
 * ever stored is unique, and a ledger counts who took it out again.
 */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

#include "fixture.h"
#include "rival.h"

#define PROCESSES	2
#define THREADS		3
#define KEYS		48
#define PAGE_GAP	70000
/* A deadline's low bits are its number in the ledger. */
#define ENTRIES		(1 << 17)

struct ledger {
	uint64_t issued;
	uint64_t sets_and_clears_won, claims_won, claims_lost;
	uint64_t rng;
	struct entry {
		uint32_t key;
		uint8_t stored, claimed;
	} entries[ENTRIES];
	/* This counts the deadlines that went into each key, less those that were taken out. */
	int64_t balance[KEYS];
};

static struct ledger *ledger;
static struct tickwheel *tw;

/* The keys lie three to a line and four lines to a page, and the pages are far apart. */
static uint32_t key_of(uint32_t index)
{
	return index / 12 * PAGE_GAP + index % 12 * 5;
}

static uint32_t index_of(uint32_t key)
{
	return key / PAGE_GAP * 12 + key % PAGE_GAP / 5;
}

static struct entry *entry_of(uint64_t deadline)
{
	return &ledger->entries[deadline % ENTRIES];
}

/*
 * The entry is written with a plain store, so only the calls' own ordering makes it visible to
 * the winner.
 */
static uint64_t issue(uint32_t key, uint64_t *rng)
{
	uint64_t time = tickwheel_now(tw) - MSEC + random_below(rng, 3 * MSEC);
	uint64_t deadline = time / ENTRIES * ENTRIES + bump(ledger->issued, 1);

	assert_at_most(load(ledger->issued), ENTRIES);
	entry_of(deadline)->key = key;
	return deadline;
}

static void enter(uint32_t key, uint64_t deadline, int replaced)
{
	assert_in_range(replaced, 0, 1);
	if (deadline != TICKWHEEL_NEVER)
		entry_of(deadline)->stored = 1;
	bump(ledger->balance[index_of(key)], (deadline != TICKWHEEL_NEVER) - replaced);
}

static void claim(const struct tickwheel_ticket *ticket, uint64_t next)
{
	int won = tickwheel_key_claim(tw, ticket, next);

	if (!won) {
		bump(ledger->claims_lost, 1);
		return;
	}
	enter(ticket->key, next, won);
	assert_int_equal(entry_of(ticket->deadline_ns)->key, ticket->key);
	assert_int_equal(bump(entry_of(ticket->deadline_ns)->claimed, 1), 0);
	bump(ledger->claims_won, 1);
}

static void replace(uint32_t key, uint64_t *rng)
{
	uint64_t deadline = random_below(rng, 3) ? issue(key, rng) : TICKWHEEL_NEVER;
	int replaced = deadline == TICKWHEEL_NEVER ? tickwheel_key_clear(tw, key) :
						     tickwheel_key_set(tw, key, deadline);

	enter(key, deadline, replaced);
	bump(ledger->sets_and_clears_won, replaced);
}

static void take_tickets(uint64_t *rng, int64_t timeout_ns)
{
	struct tickwheel_ticket tickets[4];
	int count = tickwheel_key_wait(tw, tickets, 1 + random_below(rng, 4), timeout_ns);

	assert_true(count >= 0 || count == -EINTR);
	for (int i = 0; i < count; i++) {
		assert_at_most(tickets[i].deadline_ns, tickwheel_now(tw));
		claim(&tickets[i], random_below(rng, 2) ? TICKWHEEL_NEVER :
							  issue(tickets[i].key, rng));
	}
}

static void act(uint64_t *rng)
{
	struct tickwheel_ticket built = { .key = key_of(random_below(rng, KEYS)) };
	uint64_t choice = random_below(rng, 256);

	if (choice == 0) {
		assert_int_equal(tickwheel_key_rescan(tw), 0);
	} else if (choice < 4 && !tickwheel_is_local(tw)) {
		/* On a local wheel, a trim must not overlap other calls. */
		assert_int_equal(tickwheel_trim(tw), 0);
	} else if (choice < 128) {
		replace(built.key, rng);
	} else if (choice < 192) {
		take_tickets(rng, choice % 8 ? 0 : 200 * USEC);
	} else {
		built.deadline_ns = key_deadline(tw, built.key);
		if (built.deadline_ns != TICKWHEEL_NEVER)
			claim(&built, issue(built.key, rng));
	}
}

static void *race(void *arg UNUSED)
{
	uint64_t rng = bump(ledger->rng, 1ULL << 40);

	for (int i = 0; i < 1500; i++) {
		/* The alarm is not periodic, or on a slow machine only the handlers would run. */
		if (i % 32 == 0)
			ualarm(1 + random_below(&rng, 200), 0);
		act(&rng);
	}
	return NULL;
}

/* The handler lands in the middle of other calls, so a lock would hang it. */
static void set_in_handler(int number UNUSED)
{
	uint64_t rng = bump(ledger->rng, 1ULL << 40);
	int saved = errno;

	errno = EDOM;
	replace(key_of(random_below(&rng, KEYS)), &rng);
	assert_int_equal(errno, EDOM);
	errno = saved;
}

static void run_threads(void *arg UNUSED)
{
	pthread_t threads[THREADS];
	sigset_t alarm_only, before;

	signal(SIGALRM, set_in_handler);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, race, NULL), 0);
	/* Otherwise this thread would take every signal, and none would land inside a call. */
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	assert_int_equal(pthread_sigmask(SIG_BLOCK, &alarm_only, &before), 0);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_join(threads[i], NULL), 0);
	ualarm(0, 0);
	signal(SIGALRM, SIG_IGN);
	assert_int_equal(pthread_sigmask(SIG_SETMASK, &before, NULL), 0);
}

static int64_t outstanding(void)
{
	int64_t total = 0;

	for (int i = 0; i < KEYS; i++) {
		assert_int_equal(ledger->balance[i],
				 key_deadline(tw, key_of(i)) != TICKWHEEL_NEVER);
		total += ledger->balance[i];
	}
	return total;
}

/* No process died, so the deadlines that are left must be offered without a rescan. */
static void settle(void)
{
	struct tickwheel_ticket ticket;
	uint64_t stored = 0;

	while (outstanding()) {
		assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, PATIENCE_NS), 1);
		claim(&ticket, TICKWHEEL_NEVER);
	}
	for (struct entry *entry = ledger->entries; entry < ledger->entries + ENTRIES; entry++) {
		assert_at_most(entry->claimed, entry->stored);
		stored += entry->stored;
	}
	assert_int_equal(ledger->claims_won + ledger->sets_and_clears_won, stored);
}

static void open_wheel(uint64_t round)
{
	tw = handle_open(.flags = TICKWHEEL_KEYED | (round % 2 ? TICKWHEEL_CLOCK_REALTIME : 0),
			 .tick_ns = 50 * USEC, .slots = 4, .levels = 1 + round % 3);
}

TEST(each_deadline_has_exactly_one_winner)
{
	uint64_t claims = 0, others = 0, lost = 0;

	ledger = guarded_alloc(sizeof(*ledger));
	for_rounds(round, 2, SEC) {
		memset(ledger, 0, sizeof(*ledger));
		ledger->rng = random_seed() + round;
		open_wheel(round);
		if (tickwheel_is_local(tw))
			run_threads(NULL);
		else
			in_children(PROCESSES, run_threads, NULL);
		settle();
		tickwheel_close(tw);
		claims += ledger->claims_won;
		others += ledger->sets_and_clears_won;
		lost += ledger->claims_lost;
	}
	note("won by a claim %" PRIu64 ", by a set or clear %" PRIu64 "; lost claims %" PRIu64,
	     claims, others, lost);
	assert_true(claims && others && lost);
}

static void kick_often(void *arg UNUSED)
{
	/* An overdue key in the same line makes the kernel visit that line again and again. */
	tickwheel_key_set(tw, 1, 0);
	tickwheel_key_clear(tw, 1);
	assert_ok(ioctl(tickwheel_fd(tw), TICKWHEEL_IOC_RING, 0));
}

/* In the ledger a later set can hide a lost one. Here each set must bring its own ticket. */
TEST(a_set_that_races_a_visit_is_never_missed)
{
	uint64_t rng = random_seed();
	struct rival *rival;

	needs_guest("another process kicks the wheel");
	open_wheel(0);
	rival = rival_start_opposite(kick_often, NULL);
	for_rounds(round, 100, SEC) {
		struct tickwheel_ticket ticket;
		uint64_t deadline = tickwheel_now(tw) + random_below(&rng, 100 * USEC);

		assert_int_equal(tickwheel_key_set(tw, 0, deadline), 0);
		do
			assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, PATIENCE_NS), 1);
		while ((ticket.key || !tickwheel_key_claim(tw, &ticket, TICKWHEEL_NEVER)) &&
		       tickwheel_now(tw) < deadline + PATIENCE_NS);
		assert_int_equal(ticket.deadline_ns, deadline);
	}
	rival_stop(rival);
}

TEST_MAIN()
