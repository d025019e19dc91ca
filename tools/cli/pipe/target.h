/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wheel that pipe's handle is on. The handle follows its path, so that can change in any call.
 * We tell wheels apart by their files, which needs no server and holds through its restarts.
 */
#ifndef CLI_TARGET_H
#define CLI_TARGET_H

#include <stdbool.h>

#include <tickwheel.h>

struct target {
	struct tickwheel *wheel;
	int file;		/* This copy keeps the inode's number from reuse. It may be -1. */
	uint64_t serial;	/* It grows each time that we find the handle on another wheel. */
	unsigned int clock;
	bool served;
	bool server_away;	/* A call has waited for the server in vain. */
};

/* Exits on failure. */
void target_init(struct target *target, struct tickwheel *wheel);

/* Brings @target up to date, and calls the wheel only if it is another. Returns 0 or -errno. */
int target_update(struct target *target);

bool target_is_removed(const struct target *target);

/*
 * Returns -ENOTCONN if a call has waited for the server in vain and it is still away, or else 0.
 * Without this check, each of a client's lines would wait in its turn.
 */
int target_check_server(struct target *target);

/* Call this before closing the wheel, whose runs last as long as any copy of its file. */
void target_release(struct target *target);

#endif
