/*
 * index_audit.c
 *		Comparing a global Phoenix index with its table.
 *
 * Both are read as of the start, so that writes meanwhile do not count as differences.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/writer.h"
#include "src/phoenix/attributes.h"
#include "src/pushdown/projection.h"
#include "src/scan/index_audit.h"
#include "src/scan/index_entry.h"

#define MAX_BATCH_ENTRIES 4000
#define MAX_BATCH_BYTES (4 * 1024 * 1024)

typedef struct Auditor
{
	const RemoteTable *table;
	const TableIndex *index;
	int64 time;
	List *copied; /* of Field: the table's cells that an entry has exact copies of */
	EntryCodec *codec;
	Writer *writer; /* NULL unless stale entries are to be marked */
	IndexAudit result;
} Auditor;

static Reader *
start_reading(const Auditor *auditor, const Layout *layout, List *fields, const KeyRanges *keys)
{
	HBaseQuery *query = query_for_fields(layout, fields);

	phoenix_hide_expired(query, layout);
	query->stop_time = auditor->time;
	query->reads_all = true;
	return reader_start(auditor->table->connection->client, query, keys,
						auditor->table->max_requests, NULL);
}

static bool
has_same_values(const Auditor *auditor, const Row *entry, const Row *row)
{
	Row copy = entry_as_row(auditor->codec, entry);
	ListCell *lc;

	foreach(lc, auditor->copied)
	{
		if (!bytes_equal(field_stored_bytes(lfirst(lc), &copy),
						 field_stored_bytes(lfirst(lc), row)))
			return false;
	}
	return true;
}

/* At its own time, the mark yields to any later write of the entry, and to a rebuild. */
static void
distrust_entry(const Auditor *auditor, const Row *entry, const Cell *mark)
{
	Cell cell = {mark->family, mark->qualifier, bytes_of_string(ENTRY_UNVERIFIED)};
	Mutation mutation = {{entry->key, &cell, 1}, mark->timestamp};
	Mutation *mutations = &mutation;

	writer_send_until_applied(auditor->writer, &mutations, 1);
}

/* The row is NULL if there is none. */
static void
judge_entry(Auditor *auditor, const Row *entry, const Row *row)
{
	const Layout *layout = auditor->index->layout;
	const Cell *mark = row_find_cell(entry, layout->empty_family, layout->empty_qualifier);
	bool is_own = row && entry_is_of_row(auditor->codec, entry->key, row);

	auditor->result.entries++;
	auditor->result.missing -= is_own;
	if (mark == NULL || !bytes_equal(mark->value, bytes_of_string(ENTRY_VERIFIED)))
		auditor->result.uncertain++;
	else if (!is_own ||
			 (entry_is_verified(auditor->codec, entry) && !has_same_values(auditor, entry, row)))
	{
		auditor->result.stale++;
		if (auditor->writer)
			distrust_entry(auditor, entry, mark);
	}
}

static void
judge_batch(Auditor *auditor, List *entries)
{
	const Layout *layout = auditor->table->layout;
	Row *rows = palloc(list_length(entries) * sizeof(Row));
	KeyRanges keys = {0};
	const Row *row;
	Reader *reader;
	int count = 0;
	ListCell *lc;

	foreach(lc, entries)
		key_ranges_add_key(&keys, entry_row_key(auditor->codec, ((Row *) lfirst(lc))->key));
	key_ranges_normalize(&keys);
	reader = start_reading(
		auditor, layout,
		list_concat(index_key_fields(auditor->index->layout, layout), auditor->copied), &keys);
	while (count < list_length(entries) && (row = reader_next(reader)) != NULL)
		rows[count++] = *row_copy(row);
	reader_end(reader);
	rows_sort(rows, count);
	foreach(lc, entries)
		judge_entry(
			auditor, lfirst(lc),
			rows_find(rows, count, entry_row_key(auditor->codec, ((Row *) lfirst(lc))->key)));
}

static List *
copied_fields(const TableIndex *index, const Layout *table)
{
	List *fields = NIL;

	for (int i = 0; i < table->ncolumns; i++)
	{
		const LayoutColumn *copy = index_copy_of(index, &table->columns[i]);

		if (copy && !column_is_key(copy))
			fields = lappend(fields, field_of_column(&table->columns[i]));
	}
	return fields;
}

IndexAudit
index_audit(const RemoteTable *table, const TableIndex *index, bool distrust_stale)
{
	MemoryContext batch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw entries", ALLOCSET_DEFAULT_SIZES);
	Auditor auditor = {table, index, hbase_time_now() + 1, copied_fields(index, table->layout)};
	const KeyRanges *all = key_ranges_of(EVERY_KEY);
	const Row *row = NULL;
	Reader *reader;

	auditor.codec = entry_codec_create(index, table->layout, auditor.copied);
	if (distrust_stale)
		auditor.writer = writer_create(table->connection->client, index->layout->hbase_table, 1);
	await_hbase_time(auditor.time);
	for (reader = start_reading(&auditor, table->layout, NIL, all); reader_next(reader);)
		auditor.result.missing++;
	reader_end(reader);

	reader = start_reading(&auditor, index->layout, entry_codec_fields(auditor.codec), all);
	do
	{
		MemoryContext caller = MemoryContextSwitchTo(batch);
		List *entries = NIL;

		while (list_length(entries) < MAX_BATCH_ENTRIES &&
			   MemoryContextMemAllocated(batch, false) < MAX_BATCH_BYTES &&
			   (row = reader_next(reader)) != NULL)
			entries = lappend(entries, row_copy(row));
		judge_batch(&auditor, entries);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(batch);
	} while (row != NULL);
	reader_end(reader);
	return auditor.result;
}
