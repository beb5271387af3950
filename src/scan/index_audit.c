/*
 * index_audit.c
 *		Comparing a global Phoenix index with its table.
 *
 * Both are read as of the start, so that writes meanwhile do not count as differences.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/row_batch.h"
#include "src/hbase/writer.h"
#include "src/phoenix/attributes.h"
#include "src/pushdown/projection.h"
#include "src/scan/index_audit.h"
#include "src/scan/index_entry.h"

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

static HBaseQuery *
query_as_of_start(const Auditor *auditor, const Layout *layout, List *fields)
{
	HBaseQuery *query = query_for_fields(layout, fields);

	phoenix_hide_expired(query, layout);
	query->stop_time = auditor->time;
	query->reads_all = true;
	return query;
}

static Reader *
start_reading(const Auditor *auditor, const Layout *layout, List *fields)
{
	return reader_start(auditor->table->connection->client,
						query_as_of_start(auditor, layout, fields), key_ranges_of(EVERY_KEY),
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

static bool
judge_batch(RowBatch entries, void *argument)
{
	Auditor *auditor = argument;
	const Layout *layout = auditor->table->layout;
	List *fields = list_concat(index_key_fields(auditor->index->layout, layout), auditor->copied);
	KeyRanges keys = {0};
	RowBatch rows;

	for (int i = 0; i < entries.count; i++)
		key_ranges_add_key(&keys, entry_row_key(auditor->codec, entries.rows[i].key));
	rows = row_batch_read(auditor->table->connection->client,
						  query_as_of_start(auditor, layout, fields), keys,
						  auditor->table->max_requests);
	for (int i = 0; i < entries.count; i++)
		judge_entry(
			auditor, &entries.rows[i],
			rows_find(rows.rows, rows.count, entry_row_key(auditor->codec, entries.rows[i].key)));
	return true;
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
	Auditor auditor = {table, index, hbase_time_now() + 1, copied_fields(index, table->layout)};
	Reader *reader;

	auditor.codec = entry_codec_create(index, table->layout, auditor.copied);
	if (distrust_stale)
		auditor.writer = writer_create(table->connection->client, index->layout->hbase_table, 1);
	await_hbase_time(auditor.time);
	for (reader = start_reading(&auditor, table->layout, NIL); reader_next(reader);)
		auditor.result.missing++;
	reader_end(reader);

	reader_visit_batches(start_reading(&auditor, index->layout, entry_codec_fields(auditor.codec)),
						 judge_batch, &auditor);
	return auditor.result;
}
