/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers for fault injection. A sweep makes a call with its first allocation or user copy
 * failing, then its second, and so on.
 */
#ifndef SELFTEST_SWEEP_H
#define SELFTEST_SWEEP_H

#include "wheel.h"

/* This counts the outcomes of the faults that were injected into one call. */
struct tally {
	unsigned int nomem, fault, survived;
};

extern struct tally tally;

void arm(void);
long disarm(long result);

/* @call gives a result or a negative errno. */
#define with_fault(call) (arm(), disarm(call))

/* Each attempt gets a new id wheel on the manual clock, and uses with_fault(). */
void sweep_until(void (*attempt)(int fd), struct tally least);

/* The arguments initialise a struct tally with the sites that the call is known to have. */
#define at_each_site(attempt, ...) sweep_until(attempt, (struct tally) { __VA_ARGS__ })

#endif /* SELFTEST_SWEEP_H */
