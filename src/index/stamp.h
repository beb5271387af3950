/*
 * stamp.h
 *		The cell that every write of a row replaces, and is conditional on.
 */
#ifndef PHX_STAMP_H
#define PHX_STAMP_H

#include "src/base/row.h"
#include "src/encode/layout.h"

#define STAMP_FAMILY HIDDEN_FAMILY_PREFIX "s"

/* How long stamps and an index's delete markers last.  No write may rest on a read nearly that old.
 */
#define STAMP_HORIZON_SECONDS 3600

/* The past ones tell whether a write whose reply was lost has been applied. */
#define STAMP_VERSIONS 10000

typedef struct Stamp
{
	Bytes value; /* empty if the row has none */
	int64 time;	 /* of the row's last write, by anyone */
} Stamp;

extern Stamp row_take_stamp(Row *row);
extern Cell stamp_cell(Bytes value);
extern Bytes stamp_new_value(int64 time);
extern int64 stamp_value_time(Bytes value);

#endif
