/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's side of the ledger. ledger.py says what the lines mean. */
#ifndef POWER_RECORD_H
#define POWER_RECORD_H

/* Opens the port. What this process and its children print goes there too, and fails the test. */
void record_open(void);
/* Adds a line to the thread's buffer, with the thread's id as its first word. */
void record(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns once the thread's lines are outside the guest. */
void record_flush(void);
/* Adds a line of one word, and flushes. */
void record_now(const char *word);

#endif /* POWER_RECORD_H */
