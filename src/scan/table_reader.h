/*
 * table_reader.h
 *		Reading a remote table's rows as tuples.
 */
#ifndef PHX_TABLE_READER_H
#define PHX_TABLE_READER_H

#include "nodes/execnodes.h"

#include "src/catalog/remote_table.h"
#include "src/hbase/reader.h"
#include "src/pushdown/key_plan.h"

typedef struct TableReader TableReader;

extern TableReader *table_reader_create(RemoteTable *table, List *attributes, PlanState *parent,
										ReadCounts *counts);
extern KeyPlan *table_reader_plan(TableReader *reader, const KeySet *keys);
extern void table_reader_start(TableReader *reader, const KeyPlan *plan);
extern bool table_reader_next(TableReader *reader, TupleTableSlot *slot);
extern void table_reader_stop(TableReader *reader);

#endif
