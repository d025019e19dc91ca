/* SPDX-License-Identifier: GPL-2.0 */
/* A first-in, first-out queue of bytes. */
#ifndef CLI_QUEUE_H
#define CLI_QUEUE_H

#include "util/text.h"

/* A queue starts zeroed. The bytes from @head up to @tail are queued. */
struct queue {
	char *bytes;
	size_t head, tail, size;
};

static inline struct text queue_text(const struct queue *queue)
{
	return (struct text){ queue->bytes ? queue->bytes + queue->head : "",
			      queue->tail - queue->head };
}

/* Returns room for @len bytes at the tail, or NULL. The caller moves the tail. */
char *queue_reserve(struct queue *queue, size_t len);

/* Does the same, and also moves the tail. */
char *queue_push(struct queue *queue, size_t len);
void queue_consume(struct queue *queue, size_t len);

#endif
