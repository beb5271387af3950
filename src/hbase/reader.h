/*
 * reader.h
 *		Reading ranges of keys from many regions at once.
 */
#ifndef PHX_READER_H
#define PHX_READER_H

#include "src/base/key_range.h"
#include "src/base/row.h"
#include "src/hbase/client.h"
#include "src/hbase/query.h"

typedef struct ReadCounts
{
	int64 requests;
	int64 rows_fetched;
	int64 rows_examined;
	int64 bytes_fetched;
	int64 entries_repaired;
} ReadCounts;

typedef struct Reader Reader;

/* Readers that share one allowance of requests. */
typedef struct ReaderGroup
{
	int max_requests;
	int tasks_each;
	List *readers;
} ReaderGroup;

extern Reader *reader_start(HBaseClient *client, const HBaseQuery *query, const KeyRanges *ranges,
							int max_requests, ReadCounts *counts);
extern Reader *reader_start_in_group(HBaseClient *client, const HBaseQuery *query,
									 const KeyRanges *ranges, ReaderGroup *group,
									 ReadCounts *counts);
extern const Row *reader_next(Reader *reader);
extern bool reader_row_is_cut(const Reader *reader);
extern bool reader_gave_up(const Reader *reader);
extern bool reader_has_torn_row(const Reader *reader);
extern void reader_end(Reader *reader);

#endif
