// SPDX-License-Identifier: GPL-2.0
/* Injects faults through /proc/self/fail-nth. See sweep.h. */
#include <fcntl.h>

#include "sweep.h"

#define SWEEPS 20

struct tally tally;
static unsigned int nth;
static bool injected;
static int control;

static void set_knob(const char *name, const char *value)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s", name);
	assert_int_equal(file_write(path, "%s", value), 0);
}

void arm(void)
{
	char text[16];

	assert_ok(write(control, text, snprintf(text, sizeof(text), "%u", nth)));
}

/* If the call ended before the nth site, the fault is still armed and can hit the calls here. */
long disarm(long result)
{
	char left[16];

	injected = pread(control, left, sizeof(left), 0) > 0 && left[0] == '0';
	while (write(control, "0", 1) < 0)
		assert_int_equal(errno, EFAULT);

	if (!injected)
		assert_true(result >= 0);
	else if (result == -ENOMEM)
		tally.nomem++;
	else if (result == -EFAULT)
		tally.fault++;
	else if (result >= 0)
		tally.survived++;
	else
		fail_msg("fault %u gave %s", nth, strerror(-result));
	return result;
}

static void sweep(void (*attempt)(int fd))
{
	tally = (struct tally) {};
	nth = 0;
	do {
		int fd = wheel_open_manual(.slots = 4);

		nth++;
		attempt(fd);
		assert_ok(close(fd));
	} while (injected);
	note("%u ENOMEM, %u EFAULT, %u survived", tally.nomem, tally.fault, tally.survived);
}

void sweep_until(void (*attempt)(int fd), struct tally least)
{
	/* By default, allocations that may sleep and single pages are spared. */
	set_knob("failslab/ignore-gfp-wait", "N");
	set_knob("fail_page_alloc/ignore-gfp-wait", "N");
	set_knob("fail_page_alloc/ignore-gfp-highmem", "N");
	set_knob("fail_page_alloc/min-order", "0");
	set_knob("failslab/verbose", "0");
	set_knob("fail_page_alloc/verbose", "0");
	set_knob("fail_usercopy/verbose", "0");
	control = open("/proc/self/fail-nth", O_RDWR);
	assert_ok(control);

	/* A cache that refills itself shifts the count, so one sweep can step over a site. */
	for (int i = 0; i < SWEEPS; i++) {
		sweep(attempt);
		if (tally.nomem >= least.nomem && tally.fault >= least.fault &&
		    tally.survived >= least.survived)
			return;
	}
	fail_msg("no sweep reached every site");
}
