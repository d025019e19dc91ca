// SPDX-License-Identifier: GPL-2.0
/* Sets up the loop of timeouts and the probes that run on it. See probe.h. */
#include "probe.h"

struct rig rig;

static void probe_run(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	struct probe *probe = TICKWHEEL_OWNER(timeout, struct probe, timeout);
	size_t length = strlen(rig.trail);

	assert_ptr_equal(loop, rig.loop);
	assert_at_most(length, sizeof(rig.trail) - 2);
	rig.trail[length] = probe->letter;
	probe->runs++;
	if (probe->action)
		probe->action(probe);
}

static void free_loop(void *loop, size_t size UNUSED)
{
	tickwheel_timeouts_free(loop);
}

void rig_open_with(struct tickwheel_config config)
{
	config.flags |= TICKWHEEL_KEYED;
	rig = (struct rig) { .tw = handle_open_with(config) };
	assert_int_equal(tickwheel_timeouts_new(rig.tw, &rig.loop), 0);
	release_at_end(free_loop, rig.loop, 0);
	for (size_t i = 0; i < ARRAY_SIZE(rig.probes); i++) {
		struct probe *probe = &rig.probes[i];

		probe->letter = 'a' + i;
		/* The library must not rely on the caller to clear a timeout first. */
		memset(&probe->timeout, 0xa5, sizeof(probe->timeout));
		assert_int_equal(tickwheel_timeout_init(rig.loop, &probe->timeout, probe_run), 0);
	}
}

void rig_free_loop(void)
{
	release_cancel(rig.loop);
	tickwheel_timeouts_free(rig.loop);
}

void rig_close(void)
{
	rig_free_loop();
	tickwheel_close(rig.tw);
}

void probe_start(char letter, int64_t delay_ns)
{
	tickwheel_timeout_start(rig.loop, TIMEOUT(letter), delay_ns);
}

void restart_at_once(struct probe *probe)
{
	probe_start(probe->letter, 0);
}

const char *rig_trail(void)
{
	static char taken[sizeof(rig.trail)];

	memcpy(taken, rig.trail, sizeof(taken));
	memset(rig.trail, 0, sizeof(rig.trail));
	return taken;
}

const char *rig_run_after(uint64_t ns)
{
	int more;

	handle_advance(rig.tw, ns);
	more = tickwheel_timeouts_run(rig.loop, SIZE_MAX, 0);
	assert_int_equal(more, tickwheel_timeouts_more(rig.loop));
	return rig_trail();
}
