/*
 * row_batch.c
 *		Rows in memory, for work that needs many at once.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/row_batch.h"

#define MAX_BATCH_ROWS 4000
#define MAX_BATCH_BYTES (4 * 1024 * 1024)

static RowBatch
take_rows(Reader *reader, int max_rows, int64 max_bytes)
{
	RowBatch batch = {palloc(max_rows * sizeof(Row))};
	const Row *row;

	while (batch.count < max_rows && max_bytes > 0 && (row = reader_next(reader)) != NULL)
	{
		batch.rows[batch.count++] = *row_copy(row);
		max_bytes -= row_size(row);
	}
	rows_sort(batch.rows, batch.count);
	return batch;
}

/* Passes on all the rows, and ends the reader.  Each visit has a memory context of its own. */
void
reader_visit_batches(Reader *reader, BatchVisitor visit, void *argument)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw rows", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	RowBatch batch;

	while ((batch = take_rows(reader, MAX_BATCH_ROWS, MAX_BATCH_BYTES)).count > 0 &&
		   visit(batch, argument))
		MemoryContextReset(context);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	reader_end(reader);
}

/* The ranges are single keys, in any order. */
RowBatch
row_batch_read(HBaseClient *client, const HBaseQuery *query, KeyRanges keys, int max_requests)
{
	int count = keys.count;
	Reader *reader;
	RowBatch batch;

	key_ranges_normalize(&keys);
	reader = reader_start(client, query, &keys, max_requests, NULL);
	batch = take_rows(reader, count, PG_INT64_MAX);
	reader_end(reader);
	return batch;
}

/* With no cells if there is none. */
Row
row_batch_find(RowBatch batch, Bytes key)
{
	const Row *found = rows_find(batch.rows, batch.count, key);

	return found ? *found : (Row){key};
}
