/*
 * stored_rows.h
 *		A table's rows as HBase has them, be they rows of its own or parts of a group's.
 */
#ifndef PHX_STORED_ROWS_H
#define PHX_STORED_ROWS_H

#include "src/catalog/remote_table.h"
#include "src/scan/group_reader.h"
#include "src/scan/read_plan.h"

typedef struct StoredRows
{
	Merge *merge;

	/* For a child, or for any member in a join. */
	GroupReader *group;
	MemberCursor *cursor;
	const Layout *layout;
	const KeyRanges *ranges;
	bool has_riders; /* for a join to note that it has put its cursors on them */

	/* If counters are read, a row has only a key, which is its parent's, and stands for this many.
	 */
	bool by_counters;
	int64 weight;
	Row counted;
} StoredRows;

extern StoredRows *stored_rows_start(const RemoteTable *table, const ReadPlan *plan,
									 HBaseQuery query, bool in_key_order, const KeyRanges *ranges,
									 ReadCounts *counts);
extern const Row *stored_rows_next_in_group(StoredRows *rows);

/* The next row, valid until the next call or until the current memory context is reset; or NULL. */
static inline const Row *
stored_rows_next(StoredRows *rows)
{
	return rows->group ? stored_rows_next_in_group(rows) : merge_next(rows->merge);
}

#endif
