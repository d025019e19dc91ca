/* SPDX-License-Identifier: GPL-2.0 */
/* The signals that ask the command to stop: SIGTERM, SIGINT and SIGHUP. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

/* Makes a write to a closed pipe, or past the limit on a file's size, give an error. */
void signals_ignore_writes(void);

/*
 * After this call, a stop signal ends output_wait() and not the process. A signal
 * that we inherited as ignored, as from nohup, stays ignored.
 */
void signals_catch(void);

/* output_wait() uses these. The descriptor is -1 unless the signals are caught. */
int signals_fd(void);
void signals_read(void);

/* These return how many stop signals have come, and the last of them or 0. */
unsigned int signals_count(void);
int signals_last(void);

/* Puts back what the process began with, as a child needs before its exec. */
void signals_restore(void);

#endif
