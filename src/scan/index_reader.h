/*
 * index_reader.h
 *		Reading a table's rows in the order of an index.
 */
#ifndef PHX_INDEX_READER_H
#define PHX_INDEX_READER_H

#include "src/scan/entry_source.h"

typedef struct IndexReader IndexReader;

extern IndexReader *index_reader_start(EntryRequest request, PendingTable *pending,
									   CommandId command);
extern const Row *index_reader_next(IndexReader *reader, Bytes *entry_key);

#endif
