/*
 * index_reader.h
 *		Reading a table's rows in the order of a Phoenix index.
 */
#ifndef PHX_INDEX_READER_H
#define PHX_INDEX_READER_H

#include "src/catalog/remote_table.h"
#include "src/hbase/reader.h"
#include "src/scan/read_plan.h"

typedef struct IndexReader IndexReader;

extern IndexReader *index_reader_start(const RemoteTable *table, List *fields, const ReadPlan *plan,
									   const KeyPlan *keys, ReadCounts *counts,
									   PendingTable *pending, CommandId command);
extern const Row *index_reader_next(IndexReader *reader, Bytes *entry_key);

#endif
