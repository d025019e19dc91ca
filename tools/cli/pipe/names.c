// SPDX-License-Identifier: GPL-2.0
/* A hash table of names, with chained buckets. */
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "pipe/names.h"

#define FIRST_SIZE	64

/* The hash has a random key, because names often come from a server's clients. */
static uint32_t hash_of(const struct names *names, struct text text)
{
	uint64_t hash = names->key;

	for (size_t i = 0; i < text.len; i++) {
		hash = (hash ^ (unsigned char)text.at[i]) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

static struct name **bucket_of(const struct names *names, uint32_t hash)
{
	return &names->buckets[hash & (names->size - 1)];
}

static void link_name(struct names *names, struct name *name)
{
	struct name **bucket = bucket_of(names, name->hash);

	name->next = *bucket;
	*bucket = name;
}

static bool resize(struct names *names, size_t size)
{
	struct names resized = *names;

	resized.size = size;
	resized.buckets = calloc(resized.size, sizeof(*resized.buckets));
	if (!resized.buckets)
		return false;
	if (!names->size)
		memcpy(&resized.key, (const void *)getauxval(AT_RANDOM), sizeof(resized.key));

	for (size_t i = 0; i < names->size; i++) {
		for (struct name *name = names->buckets[i], *next; name; name = next) {
			next = name->next;
			link_name(&resized, name);
		}
	}
	free(names->buckets);
	*names = resized;
	return true;
}

struct name *names_find(const struct names *names, struct text text)
{
	uint32_t hash = hash_of(names, text);

	if (!names->count)
		return NULL;
	for (struct name *name = *bucket_of(names, hash); name; name = name->next)
		if (name->hash == hash && !strncmp(name->text, text.at, text.len) &&
		    !name->text[text.len])
			return name;
	return NULL;
}

struct name *names_add(struct names *names, struct text text)
{
	struct name *name;

	if (names->count == names->size && !resize(names, 2 * names->size ?: FIRST_SIZE))
		return NULL;
	name = calloc(1, offsetof(struct name, text) + text.len + 1);
	if (!name)
		return NULL;
	memcpy(name->text, text.at, text.len);
	name->hash = hash_of(names, text);
	link_name(names, name);
	names->count++;
	return name;
}

void names_remove(struct names *names, struct name *name)
{
	struct name **link = bucket_of(names, name->hash);

	while (*link != name)
		link = &(*link)->next;
	*link = name->next;
	names->count--;
	free(name);
}

struct name *names_next(const struct names *names, const struct name *name)
{
	size_t i = name ? (name->hash & (names->size - 1)) + 1 : 0;

	if (name && name->next)
		return name->next;
	while (i < names->size && !names->buckets[i])
		i++;
	return i < names->size ? names->buckets[i] : NULL;
}

void names_shrink(struct names *names)
{
	size_t size = FIRST_SIZE;

	while (size < 2 * names->count)
		size *= 2;
	if (size < names->size)
		resize(names, size);
}

void names_clear(struct names *names)
{
	for (size_t i = 0; i < names->size; i++)
		while (names->buckets[i])
			names_remove(names, names->buckets[i]);
	free(names->buckets);
	*names = (struct names){ 0 };
}
