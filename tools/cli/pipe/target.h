/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wheel that pipe's handle is on. The handle follows its path, so that can change in any call.
 * We tell served wheels apart by their files, which needs no server and outlasts its restarts.
 */
#ifndef CLI_TARGET_H
#define CLI_TARGET_H

#include <stdbool.h>

#include <tickwheel.h>

struct target {
	struct tickwheel *wheel;
	int file;		/* A copy of a served file keeps its inode number from reuse. */
	uint64_t serial;	/* It differs from that of each wheel before. */
	unsigned int clock;
	bool served;
	bool server_away;	/* A call has waited for the server in vain. */
};

/* Exits on failure. */
void target_init(struct target *target, struct tickwheel *wheel);

/* Brings @target up to date, and asks a server only about a new wheel. Returns 0 or -errno. */
int target_update(struct target *target);

bool target_is_removed(const struct target *target);

/*
 * Returns -ENOTCONN if a call has waited for the server in vain and it is still away, or else 0.
 * Without this check, each of a client's lines would wait in its turn.
 */
int target_check_server(struct target *target);

#endif
