// SPDX-License-Identifier: GPL-2.0
/* A queue of bytes that grows as needed, and frees a large buffer once it is empty. */
#include <stdlib.h>
#include <string.h>

#include "util/queue.h"

/* An empty queue keeps this much for the next time. */
#define KEPT_BYTES	(512 * 1024)

char *queue_reserve(struct queue *queue, size_t len)
{
	if (queue->size - queue->tail < len) {
		size_t size = 2 * (queue->size + len);
		char *bytes = realloc(queue->bytes, size);

		if (!bytes)
			return NULL;
		queue->bytes = bytes;
		queue->size = size;
	}
	return queue->bytes + queue->tail;
}

char *queue_push(struct queue *queue, size_t len)
{
	char *room = queue_reserve(queue, len);

	if (room)
		queue->tail += len;
	return room;
}

void queue_consume(struct queue *queue, size_t len)
{
	size_t left;

	queue->head += len;
	left = queue->tail - queue->head;
	if (!left && queue->size > KEPT_BYTES) {
		free(queue->bytes);
		*queue = (struct queue){ 0 };
	} else if (queue->head && left <= queue->head) {
		/* Moving no more than was consumed keeps the total cost linear. */
		memmove(queue->bytes, queue->bytes + queue->head, left);
		queue->head = 0;
		queue->tail = left;
	}
}
