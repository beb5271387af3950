/*
 * modify.h
 *		The executor's side of a write.  Nothing here reaches HBase but reads.
 */
#ifndef PHX_MODIFY_H
#define PHX_MODIFY_H

#include "foreign/fdwapi.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"
#include "src/write/shaper.h"

/* The items of a plan's fdw_private, which are integer lists of attributes. */
enum
{
	PRIVATE_ADDED, /* those that an UPDATE adds to without seeing them */
	PRIVATE_SEEN,  /* if there are any, those that it does see */
};

typedef struct CellWriter CellWriter;

typedef struct ModifyState
{
	ModifyTableState *node;
	ResultRelInfo *result;
	EState *estate;
	RemoteTable *table;
	MemoryContext row_context;
	TupleTableSlot *stored_slot; /* the row as it will be stored */
	bool tells_of_rows;			 /* to RETURNING or a row trigger */
	bool shows_rows;			 /* to those, or to a CHECK */

	/* For INSERT. */
	ConflictRule on_conflict;
	Shaper *inserter;
	MemoryContext unchecked_context;
	Target *unchecked_target;
	List *unchecked; /* of Bytes: new keys that HBase has yet to be asked about */

	/* For UPDATE and DELETE. */
	AttrNumber token_column;
	Shaper *updater;
	List *added;
	List *seen;

	CellWriter *cell_writer; /* for a layout by cell, once it has changes */
} ModifyState;

/* modify.c */
extern void modify_begin(ModifyTableState *node, ResultRelInfo *result, List *plan_data, int index,
						 int eflags);
extern void modify_begin_copy(ModifyTableState *node, ResultRelInfo *result);
extern void modify_end(EState *estate, ResultRelInfo *result);
extern void modify_explain(ModifyTableState *node, ResultRelInfo *result, List *plan_data,
						   int index, ExplainState *es);
extern bool modify_has_row_triggers(const ResultRelInfo *result);
extern Shaper *modify_make_shaper(ModifyState *state, RemoteTable *table, const Bitmapset *columns);
extern void modify_check_not_newer(const ModifyState *state, const PendingRow *row);
extern TupleTableSlot *modify_check_row(ModifyState *state, Shaper *shaper, const Row *image,
										TupleTableSlot *slot);

/* insert.c */
extern int modify_batch_size(ResultRelInfo *result);
extern TupleTableSlot *modify_insert(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
									 TupleTableSlot *plan_slot);
extern TupleTableSlot **modify_insert_batch(EState *estate, ResultRelInfo *result,
											TupleTableSlot **slots, TupleTableSlot **plan_slots,
											int *count);
extern void insert_moved_row(ModifyState *state, ColumnValue *values, Row image);
extern void check_new_keys(ModifyState *state);

/* update.c */
extern TupleTableSlot *modify_update(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
									 TupleTableSlot *plan_slot);
extern TupleTableSlot *modify_delete(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
									 TupleTableSlot *plan_slot);
extern void lock_row(EState *estate, ExecRowMark *mark, Datum token, TupleTableSlot *slot,
					 bool *updated);

/* cell_writer.c */
extern int insert_cells(ModifyState *state, TupleTableSlot **slots, int count,
						TupleTableSlot **last);
extern TupleTableSlot *change_cell(ModifyState *state, CmdType operation, Row old,
								   TupleTableSlot *slot);
extern int flush_cells(ModifyState *state);

/* truncate.c */
extern void truncate_tables(List *relations, DropBehavior behavior, bool restart_sequences);

#endif
