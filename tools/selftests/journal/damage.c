// SPDX-License-Identifier: GPL-2.0
// runs: host
/* Cuts, zeroes and flips a small store at every byte, and checks what its reader makes of that. */
#include "files.h"
#include "stored.h"

#define SALT		0x5a17ed00
#define FILES		3
#define NEWEST		(&logs[FILES - 1])
#define MOST_CHANGES	64

static struct log {
	uint8_t bytes[2 * RECORD_MAX];
	size_t size;
	size_t first_end;	/* Its first commit ends here. */
	size_t last_start;	/* Its last one begins here. */
} logs[FILES];

/* A change's number is in the place of its wheel's serial. Sets of changes have a bit for each. */
static struct place {
	const struct log *log;
	size_t start, end, commit_end;
} places[MOST_CHANGES];

static unsigned int change_count;
static uint64_t applied;
static char path[32];

#define ALL	((UINT64_C(1) << change_count) - 1)

static uint32_t seed_of(const struct log *log)
{
	return store_seed(&(struct store_file) { log - logs + 1, .salt = SALT });
}

static size_t encode(uint8_t *to, uint32_t seed, uint64_t number, const void *data, size_t size)
{
	static union change change;

	memset(&change, 0, sizeof(change));
	change.head = (struct tickwheel_change) { .type = 1 + number % 4, .wheel = number };
	if (size)
		change.head.type = TICKWHEEL_CHANGE_NAME;
	if (change.head.type == TICKWHEEL_CHANGE_WHEEL) {
		strcpy(change.wheel.name, "tea");
	} else {
		change.name.deadline_ns = number * HOUR;
		change.name.name_size = 3;
		change.name.data_size = size;
		memcpy(mempcpy(change.name.bytes, "job", 3), data, size);
	}
	return record_write_change(to, seed, &change.head);
}

static void add_change(struct log *log, const void *data, size_t size)
{
	struct place *place = &places[change_count];

	*place = (struct place) { log, .start = log->size };
	log->size += encode(log->bytes + log->size, seed_of(log), change_count++, data, size);
	place->end = log->size;
}

/* The commit has all changes since the last one, and four more. */
static void add_commit(struct log *log, size_t start, uint64_t first_file)
{
	for (int i = 0; i < 4; i++)
		add_change(log, "", 0);
	log->size += record_write_commit(log->bytes + log->size, seed_of(log),
					 &(struct record_commit) { start, first_file });
	for (unsigned int i = 0; i < change_count; i++)
		places[i].commit_end = places[i].commit_end ?: log->size;
	log->first_end = log->first_end ?: log->size;
	log->last_start = start;
}

static void write_as(const struct log *log, const void *bytes, size_t size)
{
	stored_write(path, log - logs + 1, SALT, bytes, size);
}

static void write_log(const struct log *log)
{
	write_as(log, log->bytes, log->size);
}

static const char *in_store(const char *command)
{
	char line[256];

	snprintf(line, sizeof(line), "export LC_ALL=C; s=%s; %s", path, command);
	return shell(line);
}

static void remove_store(void *object UNUSED, size_t size UNUSED)
{
	in_store("rm -r $s");
}

/* Each file has three commits. */
static void make_store(void)
{
	memset(logs, 0, sizeof(logs));
	change_count = 0;
	strcpy(path, "/tmp/tickwheel-store-XXXXXX");
	assert_non_null(mkdtemp(path));
	release_at_end(remove_store, path, 0);
	in_store("mkdir $s/journal");
	for (struct log *log = logs; log <= NEWEST; log++) {
		log->size = record_write_start(log->bytes, seed_of(log),
					       log > logs ? log[-1].size : 0);
		add_commit(log, 0, 1);
		add_commit(log, log->size, 1);
		add_commit(log, log->size, 1);
		write_log(log);
	}
}

/* Changes must come in order, and just as they were written. */
static bool apply(struct scan *scan UNUSED, const union change *change)
{
	const struct place *place = &places[change->head.wheel];
	uint8_t record[RECORD_MAX];

	assert_at_most(change->head.wheel, change_count - 1);
	assert_int_equal(applied >> change->head.wheel, 0);
	assert_int_equal(record_write_change(record, seed_of(place->log), &change->head),
			 place->end - place->start);
	assert_memory_equal(record, place->log->bytes + place->start, place->end - place->start);
	applied |= UINT64_C(1) << change->head.wheel;
	return true;
}

static void assert_reads(uint64_t changes, bool is_damaged, size_t at)
{
	bool reported;

	applied = 0;
	reported = stored_scan(path, apply);
	if (applied != changes || reported != is_damaged)
		fail_msg("at byte %zu, read %#jx and not %#jx, and said '%s'", at,
			 (uintmax_t)applied, (uintmax_t)changes, complaint);
}

/* Returns the changes of @log that have a byte from @from to before @to. */
static uint64_t changes_within(const struct log *log, size_t from, size_t to)
{
	uint64_t set = 0;

	for (unsigned int i = 0; i < change_count; i++)
		if (places[i].log == log && places[i].start < to && places[i].end > from)
			set |= UINT64_C(1) << i;
	return set;
}

/* Returns the changes whose commits are whole if the newest file ends at @size. */
static uint64_t committed_by(size_t size)
{
	uint64_t set = 0;

	for (unsigned int i = 0; i < change_count; i++)
		if (places[i].log != NEWEST || places[i].commit_end <= size)
			set |= UINT64_C(1) << i;
	return set;
}

/* The writer puts zeros ahead of its commits, so some follow the file's own bytes. */
static void write_with_hole(const struct log *log, size_t from, size_t to)
{
	static struct log copy;

	copy = *log;
	memset(copy.bytes + from, 0, to - from);
	write_as(log, copy.bytes, log->size + 100);
}

static void write_flipped(struct log *log, size_t at, uint8_t bits)
{
	log->bytes[at] ^= bits;
	write_log(log);
	log->bytes[at] ^= bits;
}

TEST(a_commit_that_is_cut_or_ends_in_zeros_is_dropped_whole_and_in_silence)
{
	make_store();
	for (size_t size = NEWEST->first_end; size <= NEWEST->size; size++) {
		write_as(NEWEST, NEWEST->bytes, size);
		assert_reads(committed_by(size), false, size);
		write_with_hole(NEWEST, size, NEWEST->size);
		assert_reads(committed_by(size), false, size);
	}
}

TEST(a_last_commit_with_a_hole_is_dropped_whole_and_in_silence)
{
	make_store();
	for (size_t from = NEWEST->last_start; from < NEWEST->size; from++) {
		for (size_t to = from + 1; NEWEST->bytes[from] && to <= NEWEST->size; to += 3) {
			write_with_hole(NEWEST, from, to);
			assert_reads(committed_by(NEWEST->last_start), false, from);
		}
	}
}

TEST(a_flipped_byte_before_the_last_commit_loses_only_its_record_and_is_reported)
{
	static const uint8_t flips[] = { 0x01, 0x80, 0xff };

	make_store();
	for (struct log *log = logs; log <= NEWEST; log++) {
		for (size_t at = 0; at < (log == NEWEST ? log->last_start : log->size); at++) {
			for (size_t i = 0; i < ARRAY_SIZE(flips); i++) {
				write_flipped(log, at, flips[i]);
				assert_reads(ALL & ~changes_within(log, at, at + 1), true, at);
			}
		}
		write_log(log);
	}
}

TEST(an_older_file_that_is_cut_loses_only_its_end_and_is_reported)
{
	make_store();
	for (size_t size = 0; size < logs[1].size; size++) {
		write_as(&logs[1], logs[1].bytes, size);
		assert_reads(ALL & ~changes_within(&logs[1], size, SIZE_MAX), true, size);
	}
}

/* A file is named only once its first commit is on the disk, so that one cannot be torn. */
TEST(a_cut_in_the_first_commit_of_the_newest_file_is_damage)
{
	make_store();
	for (size_t size = 0; size < NEWEST->first_end; size++) {
		write_as(NEWEST, NEWEST->bytes, size);
		assert_reads(ALL & ~changes_within(NEWEST, size, SIZE_MAX), true, size);
	}
}

TEST(a_missing_file_is_reported_unless_the_last_commit_has_no_need_of_it)
{
	make_store();
	in_store("rm $s/journal/0000000002-*");
	assert_reads(ALL & ~changes_within(&logs[1], 0, SIZE_MAX), true, 0);
	assert_non_null(strstr(complaint, "file 2 is missing"));
	write_log(&logs[1]);
	in_store("rm $s/journal/0000000001-*");
	assert_reads(ALL & ~changes_within(&logs[0], 0, SIZE_MAX), true, 0);
	assert_non_null(strstr(complaint, "file 1 is missing"));

	add_commit(NEWEST, NEWEST->size, FILES);
	write_log(NEWEST);
	assert_reads(changes_within(NEWEST, 0, SIZE_MAX), false, 0);
}

TEST(a_commit_that_the_next_file_disowns_is_ignored)
{
	uint64_t owned;

	make_store();
	owned = ALL;
	add_commit(&logs[1], logs[1].size, 1);
	write_log(&logs[1]);
	assert_reads(owned, false, 0);
}

/* Damage to a job's record makes the reader search through that job's data. */
TEST(records_that_are_planted_in_a_jobs_data_are_never_applied)
{
	const uint32_t guesses[] = { 0, FILES, UINT32_MAX, seed_of(&logs[0]) };
	uint8_t data[RECORD_MAX];
	size_t size = 0, start;

	make_store();
	for (size_t i = 0; i < ARRAY_SIZE(guesses); i++) {
		size += encode(data + size, guesses[i], MOST_CHANGES - 1, "forged", 6);
		size += record_write_commit(data + size, guesses[i],
					    &(struct record_commit) { 0, 9 });
	}
	start = NEWEST->size;
	add_change(NEWEST, data, size);
	add_commit(NEWEST, start, 1);
	for (size_t cut = start; cut < NEWEST->size; cut++) {
		write_as(NEWEST, NEWEST->bytes, cut);
		assert_reads(committed_by(start), false, cut);
	}
	add_commit(NEWEST, NEWEST->size, 1);
	for (size_t at = start; at < start + size; at++) {
		write_flipped(NEWEST, at, 0xff);
		assert_reads(ALL & ~changes_within(NEWEST, at, at + 1), true, at);
	}
}

TEST(export_refuses_a_newer_version_and_writes_nothing)
{
	make_store();
	stored_write_newer(path, FILES + 1);
	assert_non_null(strstr(in_store("tickwheel export $s $s/out 2>&1; [ $? = 1 ]"),
			       "needs a newer tickwheel"));
	assert_string_equal(in_store("ls $s/out"), "");
}

TEST_MAIN()
