// SPDX-License-Identifier: MIT
/*
 * Keeps the zones that this process uses. Each is checked against its file at most once a
 * second, so an update of tzdata is followed without a system call for each use.
 *
 * One lock guards the cache, and is held across fork(). A zone counts its users, of which the
 * cache is one, so a calculation needs no lock and outlives the zone's replacement.
 */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "why.h"
#include "zone.h"

/* tzdata has about 600 names. Only other spellings can fill the cache, which then starts again. */
#define MAX_ENTRIES	1024
#define BUCKETS		512

/* An update may remove a file before it writes the new one, so a zone outlasts its file. */
#define GRACE_SECONDS	60

struct entry {
	struct entry *next;
	char name[ZONE_NAME_SIZE];	/* as it was asked for */
	struct twl_zone *zone;
	struct twl_stamp stamp;
	long checked;			/* the second of the last check */
	long expires;			/* the end of its grace, or 0 if its file is good */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
	struct entry *buckets[BUCKETS];
	unsigned int count;
	char dir[PATH_MAX];		/* All entries were read from here. */
} cache;

static struct {
	char name[ZONE_NAME_SIZE];	/* It is empty until one is found. */
	char tz[PATH_MAX];		/* TZ had this value then. */
	long checked;
} local;

static void lock_cache(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_cache(void)
{
	pthread_mutex_unlock(&lock);
}

static void __attribute__((constructor)) prepare_for_fork(void)
{
	pthread_atfork(lock_cache, unlock_cache, unlock_cache);
}

void twl_zone_put(struct twl_zone *zone)
{
	if (!__atomic_sub_fetch(&zone->users, 1, __ATOMIC_ACQ_REL))
		free(zone);
}

static void remove_entry(struct entry **link)
{
	struct entry *entry = *link;

	*link = entry->next;
	cache.count--;
	twl_zone_put(entry->zone);
	free(entry);
}

static void empty_cache(void)
{
	for (size_t i = 0; i < BUCKETS; i++)
		while (cache.buckets[i])
			remove_entry(&cache.buckets[i]);
}

/* Returns the link to the entry for @name, or the empty link where it would go. */
static struct entry **find_link(const char *name)
{
	struct entry **link;
	uint32_t hash = 0;

	for (const char *at = name; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	link = &cache.buckets[hash % BUCKETS];
	while (*link && strcmp((*link)->name, name))
		link = &(*link)->next;
	return link;
}

static int add_entry(const char *name, long now, struct entry **added, char *why)
{
	struct entry *entry = calloc(1, sizeof(*entry)), **link;
	int err;

	if (!entry)
		return twl_refuse(why, ENOMEM, "there is no memory for a time zone");
	err = twl_zoneinfo_load(name, &entry->zone, &entry->stamp, why);
	if (err) {
		free(entry);
		return err;
	}
	snprintf(entry->name, sizeof(entry->name), "%s", name);
	entry->zone->users = 1;
	entry->checked = now;

	if (cache.count == MAX_ENTRIES)
		empty_cache();
	link = find_link(name);
	*link = entry;
	cache.count++;
	*added = entry;
	return 0;
}

/* A failure leaves the entry as it was. */
static int reload_entry(struct entry *entry, char *why)
{
	struct twl_stamp stamp;
	struct twl_zone *zone;
	int err = twl_zoneinfo_load(entry->name, &zone, &stamp, why);

	if (err)
		return err;
	twl_zone_put(entry->zone);
	zone->users = 1;
	entry->zone = zone;
	entry->stamp = stamp;
	return 0;
}

static int find_entry(const char *name, long now, struct entry **found, char *why)
{
	struct entry **link = find_link(name), *entry = *link;
	int err;

	if (!entry)
		return add_entry(name, now, found, why);
	*found = entry;
	if (entry->checked == now)
		return 0;
	entry->checked = now;
	err = twl_zoneinfo_is_current(entry->zone, &entry->stamp) ? 0 : reload_entry(entry, why);
	if (!err)
		entry->expires = 0;
	else if (!entry->expires)
		entry->expires = now + GRACE_SECONDS;
	if (!err || now < entry->expires)
		return 0;
	remove_entry(link);
	return err;
}

static int find_local_name(long now, char *why)
{
	const char *tz = getenv("TZ") ?: "/etc/localtime";
	int err;

	if (local.name[0] && local.checked == now && !strcmp(local.tz, tz))
		return 0;
	snprintf(local.tz, sizeof(local.tz), "%s", tz);
	local.checked = now;
	err = twl_local_zone_name(local.name, why);
	if (err)
		local.name[0] = '\0';
	return err;
}

static void follow_tzdir(void)
{
	const char *dir = twl_zoneinfo_dir();

	if (!strcmp(cache.dir, dir))
		return;
	snprintf(cache.dir, sizeof(cache.dir), "%s", dir);
	empty_cache();
	local.name[0] = '\0';
}

int twl_zone_get(const char *name, struct twl_zone **zone, char why[TICKWHEEL_WHY_SIZE])
{
	struct entry *entry;
	struct timespec now;
	int err, state;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	/* Reading a file is a cancellation point, which must not leave the lock held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	lock_cache();
	follow_tzdir();
	err = name ? 0 : find_local_name(now.tv_sec, why);
	err = err ?: find_entry(name ?: local.name, now.tv_sec, &entry, why);
	if (!err) {
		*zone = entry->zone;
		__atomic_add_fetch(&entry->zone->users, 1, __ATOMIC_RELAXED);
	}
	unlock_cache();
	pthread_setcancelstate(state, NULL);
	return err;
}
