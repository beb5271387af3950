/*
 * row_batch.h
 *		Rows in memory, for work that needs many at once.
 */
#ifndef PHX_ROW_BATCH_H
#define PHX_ROW_BATCH_H

#include "src/hbase/reader.h"

/* Copies, in key order and in the memory context that was current. */
typedef struct RowBatch
{
	Row *rows;
	int count;
} RowBatch;

/* Returns whether to go on. */
typedef bool (*BatchVisitor)(RowBatch batch, void *argument);

extern void reader_visit_batches(Reader *reader, BatchVisitor visit, void *argument);
extern RowBatch row_batch_read(HBaseClient *client, const HBaseQuery *query, KeyRanges keys,
							   int max_requests);
extern Row row_batch_find(RowBatch batch, Bytes key);

#endif
