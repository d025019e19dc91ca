/* SPDX-License-Identifier: MIT */
/* These helpers carry one command in each UDP datagram, so the examples need no buffering. */
#ifndef EXAMPLES_DATAGRAM_H
#define EXAMPLES_DATAGRAM_H

#include "common.h"

#define MAX_TEXT	256
#define MAX_WORDS	4

struct client {
	int socket;
	struct sockaddr_in address;
};

struct command {
	struct client client;
	char text[MAX_TEXT];
	char *word[MAX_WORDS];
	int words;
};

/* Sends one line that holds @status, and then @detail unless that is NULL. */
static inline void reply(const struct client *client, const char *status, const char *detail)
{
	char line[2 * MAX_TEXT];
	int length = snprintf(line, sizeof(line), "%s%s%s\n", status, detail ? " " : "",
			      detail ? detail : "");

	if (sendto(client->socket, line, length, 0, (const struct sockaddr *)&client->address,
		   sizeof(client->address)) < 0)
		warn("reply");
}

/*
 * Reads a datagram and splits it into words. Returns false if none is waiting. A datagram that is
 * too long or contains a NUL yields no words.
 */
static inline bool receive(int socket, struct command *command)
{
	socklen_t size = sizeof(command->client.address);
	char *word, *rest;
	ssize_t length;

	*command = (struct command) { .client.socket = socket };
	length = recvfrom(socket, command->text, MAX_TEXT - 1, MSG_TRUNC,
			  (struct sockaddr *)&command->client.address, &size);
	if (length < 0)
		return false;
	if ((size_t)length != strlen(command->text))
		return true;

	for (rest = command->text; (word = strtok_r(rest, " \t\r\n", &rest)); command->words++)
		if (command->words < MAX_WORDS)
			command->word[command->words] = word;
	return true;
}

static inline bool command_is(const struct command *command, const char *verb, int words)
{
	return command->words == words && !strcmp(command->word[0], verb);
}

#endif /* EXAMPLES_DATAGRAM_H */
