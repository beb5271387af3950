/*
 * table_reader.h
 *		Reading a remote table's rows as tuples.
 */
#ifndef PHX_TABLE_READER_H
#define PHX_TABLE_READER_H

#include "nodes/execnodes.h"

#include "src/catalog/remote_table.h"
#include "src/hbase/reader.h"
#include "src/scan/read_plan.h"
#include "src/scan/stored_rows.h"

typedef struct ReadPurpose
{
	List *attributes;	   /* they must have passed remote_table_require; the others will be NULL */
	List *seen_attributes; /* those whose values are not merely added to */
	bool with_tokens;	   /* the rows may be written or locked; see token.h */
	CommandId command;	   /* the writes of earlier commands show */
	int64 as_of;		   /* if not 0, only the cells from before this time do */
	PlanState *parent;	   /* or NULL */
	ReadCounts *counts;	   /* or NULL */
} ReadPurpose;

typedef struct TableReader TableReader;

extern TableReader *table_reader_create(RemoteTable *table, const ReadPurpose *purpose);
extern PendingTable *table_reader_pending(const TableReader *reader);
extern Condition *table_reader_view_condition(const TableReader *reader);
extern bool table_reader_is_covered(const TableReader *reader, const TableIndex *index);

extern KeyPlan *table_reader_keys(TableReader *reader, const TableIndex *index, const KeySet *keys);
extern ReadPlan *table_reader_plan(TableReader *reader, const TableIndex *index,
								   const KeySet *keys);
extern ReadPlan *table_reader_plan_all(TableReader *reader);

extern void table_reader_start(TableReader *reader, const ReadPlan *plan);
extern void table_reader_start_within(TableReader *reader, const ReadPlan *plan, KeyRange bounds);
extern const Row *table_reader_next_summary(TableReader *reader);
extern bool table_reader_summaries_failed(const TableReader *reader);
extern StoredRows *table_reader_stored_rows(const TableReader *reader);
extern List *table_reader_fields(const TableReader *reader);
extern void table_reader_decode_into(TableReader *reader, const Row *row, Datum *values,
									 bool *nulls);
extern Bytes table_reader_last_key(const TableReader *reader);
extern bool table_reader_admits(TableReader *reader, const KeyPlan *keys, const Row *row);
extern bool table_reader_next_row(TableReader *reader, Row *row);
extern bool table_reader_next(TableReader *reader, TupleTableSlot *slot);
extern void table_reader_stop(TableReader *reader);

/* A reader is the issuer of its tokens. */
extern RemoteTable *table_reader_table(const TableReader *reader);
extern void table_reader_decode(TableReader *reader, const Row *row, TupleTableSlot *slot);

#endif
