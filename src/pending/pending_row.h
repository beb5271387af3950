/*
 * pending_row.h
 *		All that a transaction has done to one HBase row, and what it relied on.
 */
#ifndef PHX_PENDING_ROW_H
#define PHX_PENDING_ROW_H

#include "src/base/row.h"

/* What HBase must hold at COMMIT. */
typedef enum Expectation
{
	EXPECT_ANYTHING, /* it was not read: an upsert or a TRUNCATE */
	EXPECT_PRESENT,	 /* the row, with any values */
	EXPECT_BASE,	 /* the row, with the values in "base" */

	/* The cells in "base", and none where it has markers.  These two differ as those below do. */
	EXPECT_CELLS_OR_DUPLICATE,
	EXPECT_CELLS_OR_RETRY,

	/* No row.  These differ in what it means if there is one. */
	EXPECT_NEW_OR_DUPLICATE,
	EXPECT_NEW_OR_SKIP,
	EXPECT_NEW_OR_RETRY,
} Expectation;

typedef struct PendingRow
{
	Bytes key;
	int target; /* which of the table's targets wrote it last */
	Expectation expect;
	bool cleared;		  /* what HBase holds is deleted, before the changes apply */
	bool deleted;		  /* and nothing takes its place */
	bool moved;			  /* it was deleted because an UPDATE changed its key */
	CommandId changed_by; /* InvalidCommandId if it was only locked */

	Row base; /* as it was read */
	Row changes;
	Row added; /* names the changes that add to the base, and can be made to any other value */
} PendingRow;

static inline bool
expects_new_row(const PendingRow *row)
{
	return row->expect >= EXPECT_NEW_OR_DUPLICATE;
}

static inline bool
expects_cells(const PendingRow *row)
{
	return row->expect == EXPECT_CELLS_OR_DUPLICATE || row->expect == EXPECT_CELLS_OR_RETRY;
}

/* To replace a row we must know its cells, since a family's marker would hide the new ones. */
static inline bool
pending_row_relies(const PendingRow *row)
{
	return row->expect != EXPECT_ANYTHING || (row->cleared && !row->deleted);
}

extern PendingRow pending_row_start(Bytes key, Expectation expect);
extern Row pending_row_image(const PendingRow *row, Row stored);
extern void pending_row_rely_on(PendingRow *row, Row stored, bool on_values);
extern void pending_row_change(PendingRow *row, Row changes);
extern void pending_row_delete(PendingRow *row);

extern void pending_row_serialize(StringInfo out, const PendingRow *row);
extern PendingRow pending_row_deserialize(Bytes key, Bytes *in);

#endif
