// SPDX-License-Identifier: GPL-2.0
/*
 * This file keeps a queue in SQLite: one table, whose key is the job's name, with an index on the
 * deadline. A take moves the deadline to the end of the lease. Each process has one connection in
 * WAL mode, prepares its statements once, and leaves waiting for the lock to SQLite.
 *
 * "sqlite" syncs every commit. "sqlite-relaxed" syncs only its puts, as the journal does.
 */
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>

#include "queue.h"

#define BUSY_TIMEOUT_MS	600000

enum { BEGIN, COMMIT, PUT, FIND, LEASE, DONE, COUNT, STATEMENTS };

static const char schema[] =
	"PRAGMA journal_mode = WAL;"
	"CREATE TABLE jobs (name BLOB PRIMARY KEY, due INTEGER NOT NULL, data BLOB) WITHOUT ROWID;"
	"CREATE INDEX jobs_by_due ON jobs (due)";

static const char *const sql[STATEMENTS] = {
	[BEGIN] = "BEGIN IMMEDIATE",
	[COMMIT] = "COMMIT",
	[PUT] = "INSERT OR REPLACE INTO jobs VALUES (?1, ?2, ?3)",
	[FIND] = "SELECT name, data FROM jobs WHERE due <= ?1 ORDER BY due LIMIT 1",
	[LEASE] = "UPDATE jobs SET due = ?2 WHERE name = ?1",
	[DONE] = "DELETE FROM jobs WHERE name = ?1",
	[COUNT] = "SELECT count(*) FROM jobs",
};

static sqlite3 *db;
static sqlite3_stmt *statements[STATEMENTS];

static void expect(int result, int wanted)
{
	if (result != wanted)
		errx(1, "SQLite: %s, where '%s' was expected", sqlite3_errmsg(db),
		     sqlite3_errstr(wanted));
}

static void execute(const char *text)
{
	expect(sqlite3_exec(db, text, NULL, NULL, NULL), SQLITE_OK);
}

static void run(sqlite3_stmt *statement)
{
	expect(sqlite3_step(statement), SQLITE_DONE);
	sqlite3_reset(statement);
}

static sqlite3_stmt *with_name(int which, const struct job *job)
{
	sqlite3_bind_blob(statements[which], 1, job->name, sizeof(job->name), SQLITE_STATIC);
	return statements[which];
}

static void sqlite_wait_for_disk(bool wait)
{
	execute(wait ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
}

static void open_database(void)
{
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, keep = 1;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/jobs.db", store);
	expect(sqlite3_open_v2(path, &db, flags, NULL), SQLITE_OK);
	sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
	/* The log stays allocated between workloads, as it would in a queue that is always open. */
	sqlite3_file_control(db, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

static void sqlite_start(void)
{
	/* SQLite's manual recommends this, which saves a lock in each allocation. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	open_database();
	execute(schema);
	expect(sqlite3_close(db), SQLITE_OK);
}

static void sqlite_connect(void)
{
	open_database();
	sqlite_wait_for_disk(true);
	/* The cache can hold all the pending jobs of any run in the plan. */
	execute("PRAGMA cache_size = -65536");
	for (int i = 0; i < STATEMENTS; i++)
		expect(sqlite3_prepare_v2(db, sql[i], -1, &statements[i], NULL), SQLITE_OK);
}

static void sqlite_disconnect(void)
{
	for (int i = 0; i < STATEMENTS; i++)
		sqlite3_finalize(statements[i]);
	expect(sqlite3_close(db), SQLITE_OK);
}

static void sqlite_put(const struct job *jobs, const u32 *delays_s, u32 count)
{
	u64 now = now_ns();

	if (count > 1)
		run(statements[BEGIN]);
	for (u32 i = 0; i < count; i++) {
		sqlite3_stmt *put = with_name(PUT, &jobs[i]);

		sqlite3_bind_int64(put, 2, (now + delays_s[i] * SEC) / MSEC);
		sqlite3_bind_blob(put, 3, jobs[i].data, sizeof(jobs[i].data), SQLITE_STATIC);
		run(put);
	}
	if (count > 1)
		run(statements[COMMIT]);
}

/* These two statements cost less than one UPDATE with RETURNING, which needs a temporary table. */
static void take_one(struct job *job, u64 now)
{
	sqlite3_stmt *find = statements[FIND], *lease;

	sqlite3_bind_int64(find, 1, now / MSEC);
	expect(sqlite3_step(find), SQLITE_ROW);
	memcpy(job->name, sqlite3_column_blob(find, 0), sizeof(job->name));
	memcpy(job->data, sqlite3_column_blob(find, 1), sizeof(job->data));
	sqlite3_reset(find);

	lease = with_name(LEASE, job);
	sqlite3_bind_int64(lease, 2, (now + LEASE_S * SEC) / MSEC);
	run(lease);
}

static void sqlite_take(struct job *jobs, u32 count)
{
	run(statements[BEGIN]);
	for (u32 i = 0; i < count; i++)
		take_one(&jobs[i], now_ns());
	run(statements[COMMIT]);
}

static void sqlite_done(const struct job *jobs, u32 count)
{
	if (count > 1)
		run(statements[BEGIN]);
	for (u32 i = 0; i < count; i++)
		run(with_name(DONE, &jobs[i]));
	if (count > 1)
		run(statements[COMMIT]);
}

static u64 sqlite_size(void)
{
	u64 jobs;

	expect(sqlite3_step(statements[COUNT]), SQLITE_ROW);
	jobs = sqlite3_column_int64(statements[COUNT], 0);
	sqlite3_reset(statements[COUNT]);
	return jobs;
}

static void relaxed_take(struct job *jobs, u32 count)
{
	sqlite_wait_for_disk(false);
	sqlite_take(jobs, count);
}

static void relaxed_done(const struct job *jobs, u32 count)
{
	sqlite_done(jobs, count);
	sqlite_wait_for_disk(true);
}

const struct queue queue_sqlite = {
	.name = "sqlite",
	.start = sqlite_start,
	.stop = sqlite_disconnect,
	.connect = sqlite_connect,
	.disconnect = sqlite_disconnect,
	.put = sqlite_put,
	.take = sqlite_take,
	.done = sqlite_done,
	.size = sqlite_size,
	.wait_for_disk = sqlite_wait_for_disk,
	.batches = true,
	.needs_store = true,
};

const struct queue queue_sqlite_relaxed = {
	.name = "sqlite-relaxed",
	.start = sqlite_start,
	.stop = sqlite_disconnect,
	.connect = sqlite_connect,
	.disconnect = sqlite_disconnect,
	.put = sqlite_put,
	.take = relaxed_take,
	.done = relaxed_done,
	.size = sqlite_size,
	.batches = true,
	.needs_store = true,
};
