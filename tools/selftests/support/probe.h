/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers for tests of timeouts. The rig is one loop of timeouts. A probe is a timeout that
 * appends its letter to the rig's trail when it runs, so a string shows the order of runs.
 */
#ifndef SELFTEST_LIB_PROBE_H
#define SELFTEST_LIB_PROBE_H

#include "fixture.h"

/**
 * struct probe - an object with a timeout that is not its first member
 * @letter: added to the trail by each run
 * @timeout: set up by rig_open()
 * @runs: how often it has run
 * @action: what its callback does besides, or NULL
 */
struct probe {
	char letter;
	struct tickwheel_timeout timeout;
	unsigned int runs;
	void (*action)(struct probe *probe);
};

/* The probes are lettered from 'a'. */
extern struct rig {
	struct tickwheel *tw;
	struct tickwheel_timeouts *loop;
	struct probe probes[6];
	char trail[256];
} rig;

#define PROBE(letter)	(&rig.probes[(letter) - 'a'])
#define TIMEOUT(letter)	(&PROBE(letter)->timeout)

/* The arguments initialise a struct tickwheel_config, whose wheel is made keyed. */
#define rig_open(...)		rig_open_with(CONFIG(__VA_ARGS__))
#define rig_open_manual(...)	rig_open(.flags = TICKWHEEL_CLOCK_MANUAL, __VA_ARGS__)
void rig_open_with(struct tickwheel_config config);
void rig_free_loop(void);
void rig_close(void);

void probe_start(char letter, int64_t delay_ns);
/* This can be a probe's action. */
void restart_at_once(struct probe *probe);

/* Returns the letters of the probes that have run since the last call. */
const char *rig_trail(void);
/* Moves the manual clock, makes one call with no limit, and returns rig_trail(). */
const char *rig_run_after(uint64_t ns);
#define assert_runs_after(ns, letters)	assert_string_equal(rig_run_after(ns), letters)

#endif /* SELFTEST_LIB_PROBE_H */
