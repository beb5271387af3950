/*
 * index_reader.c
 *		Reading a table's rows in the order of an index.
 *
 * An entry that is certain and has all the wanted columns stands in for its row.  For the others
 * the rows are fetched in batches, and each is kept only if it would produce that entry now.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/scan/index_reader.h"

#define FIRST_BATCH_ENTRIES 400
#define MAX_BATCH_ENTRIES 8000
#define BATCH_BYTES (4 * 1024 * 1024)

struct IndexReader
{
	EntryRequest request;
	EntrySource *source;
	PendingTable *pending; /* whose rows are left out, or NULL */
	CommandId command;
	HBaseQuery row_query;
	MemoryContext scratch; /* for one entry */

	MemoryContext batch_context;
	Entry *batch;
	int batch_size;
	int nentries;
	int next_entry;
};

/*
 * Queues the first requests.  The plan's query must select the fields and the indexed cells.  The
 * reader ends with the current memory context.
 */
IndexReader *
index_reader_start(EntryRequest request, PendingTable *pending, CommandId command)
{
	IndexReader *reader = palloc(sizeof(IndexReader));
	int64 wanted = request.plan->query.wanted_rows;

	*reader = (IndexReader){request, NULL, pending, command, request.plan->query};
	reader->row_query.in_order = reader->row_query.reversed = false;
	reader->row_query.wanted_rows = 0;
	reader->row_query.reads_all = true;

	/* A scan of the keys takes half the time of their Gets. */
	reader->row_query.scans_only |= !reader->row_query.fears_flushes;
	reader->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw entry", ALLOCSET_DEFAULT_SIZES);
	reader->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw entries", ALLOCSET_DEFAULT_SIZES);
	reader->batch_size = wanted > 0 ? (int) Min(wanted, FIRST_BATCH_ENTRIES) : FIRST_BATCH_ENTRIES;
	reader->source = request.index->colocated ? colocated_entries_start(&request)
											  : phoenix_entries_start(&request);
	return reader;
}

static bool
is_pending(const IndexReader *reader, Bytes row_key)
{
	PendingCursor *cursor;
	const Bytes *key;

	if (reader->pending == NULL)
		return false;
	cursor = pending_cursor(reader->pending, reader->command);
	pending_cursor_skip_to(cursor, row_key);
	key = pending_cursor_peek(cursor);
	return key && bytes_equal(*key, row_key);
}

/* The entry lasts until the next call, and leaves the scratch context current. */
static bool
next_entry(IndexReader *reader, Entry *entry)
{
	do
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(reader->scratch);
		MemoryContextSwitchTo(reader->scratch);
		if (!reader->source->next(reader->source, entry))
			return false;
	} while (entry->key.len == 0 ||
			 is_pending(reader, entry->row ? entry->row->key : entry->row_key));
	return true;
}

static int
compare_row_keys(const void *a, const void *b)
{
	return bytes_compare((*(Entry *const *) a)->row_key, (*(Entry *const *) b)->row_key);
}

/* Several entries may lead to one row, of which at most one is its own. */
static void
fetch_rows(IndexReader *reader)
{
	Entry **waiting = palloc(reader->nentries * sizeof(Entry *));
	KeyRanges ranges = {0};
	const Row *row;
	Reader *rows;

	for (int i = 0; i < reader->nentries; i++)
	{
		waiting[i] = &reader->batch[i];
		key_ranges_add_key(&ranges, waiting[i]->row_key);
	}
	key_ranges_normalize(&ranges);
	qsort(waiting, reader->nentries, sizeof(Entry *), compare_row_keys);

	rows = reader_start(reader->request.table->connection->client, &reader->row_query, &ranges,
						reader->request.plan->max_requests, reader->request.counts);
	while ((row = reader_next(rows)) != NULL)
	{
		const Entry *wanted = &(Entry){.row_key = row->key};
		Entry **match =
			bsearch(&wanted, waiting, reader->nentries, sizeof(Entry *), compare_row_keys);
		Entry *own = NULL;

		MemoryContextReset(reader->scratch);
		MemoryContextSwitchTo(reader->scratch);
		while (match && match > waiting && compare_row_keys(match - 1, &wanted) == 0)
			match--;
		for (; match && match < waiting + reader->nentries && compare_row_keys(match, &wanted) == 0;
			 match++)
		{
			if (reader->source->is_of_row(reader->source, (*match)->key, row))
				own = *match;
		}
		MemoryContextSwitchTo(reader->batch_context);
		if (own)
			own->row = row_copy(row);
	}
	reader_end(rows);
}

/* Starts a batch with this entry, and sizes the next by the memory that it takes. */
static void
read_batch(IndexReader *reader, Entry entry)
{
	int64 fitting;

	MemoryContextReset(reader->batch_context);
	reader->batch = MemoryContextAlloc(reader->batch_context, reader->batch_size * sizeof(Entry));
	reader->nentries = reader->next_entry = 0;
	do
	{
		MemoryContextSwitchTo(reader->batch_context);
		reader->batch[reader->nentries++] =
			(Entry){bytes_copy(entry.key), entry.row ? row_copy(entry.row) : NULL,
					bytes_copy(entry.row_key)};
	} while (reader->nentries < reader->batch_size && next_entry(reader, &entry));
	MemoryContextSwitchTo(reader->batch_context);
	fetch_rows(reader);

	fitting = (int64) BATCH_BYTES * reader->nentries /
			  (int64) MemoryContextMemAllocated(reader->batch_context, false);
	reader->batch_size = (int) Max(Min(fitting, Min(4 * reader->batch_size, MAX_BATCH_ENTRIES)), 1);
	if (reader->source->repair)
		reader->source->repair(reader->source);
}

/* The next row and its entry's key, both valid until the next call; or NULL. */
const Row *
index_reader_next(IndexReader *reader, Bytes *entry_key)
{
	MemoryContext caller = CurrentMemoryContext;
	Entry entry = {0};

	while (entry.row == NULL)
	{
		if (reader->next_entry < reader->nentries)
			entry = reader->batch[reader->next_entry++];
		else if (!next_entry(reader, &entry))
			break;
		else if (entry.row == NULL)
			read_batch(reader, entry);
	}
	MemoryContextSwitchTo(caller);
	*entry_key = entry.key;
	return entry.row;
}
