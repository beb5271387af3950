/*
 * shaper.h
 *		From the tuples of a statement to the values of a remote table's columns, and back.
 */
#ifndef PHX_SHAPER_H
#define PHX_SHAPER_H

#include "src/scan/view_check.h"
#include "src/write/references.h"
#include "src/write/target.h"

typedef struct Shaper
{
	Target *target;
	TupleDesc descriptor;
	const Bitmapset *named; /* the attributes that the statement gives values to */
	List *fields;			/* of the attributes that can be used */
	RowDecoder *decoder;
	ViewCheck *view;
	ColumnValue *presets; /* what the tenant, the view and the defaults give a new row */
	bool fills_in;		  /* a new row may have values that its tuple lacks */
	StringInfoData scratch;
	References *references; /* NULL unless the table is in a group */
} Shaper;

extern Shaper *shaper_create(Target *target, TupleDesc descriptor, const Bitmapset *named);
extern ColumnValue *shape_new_row(Shaper *shaper, TupleTableSlot *slot);
extern ColumnValue *shape_update(Shaper *shaper, TupleTableSlot *slot, const Row *old,
								 bool *key_changed);
extern void shaper_check_view(Shaper *shaper, const Row *image);
extern void shaper_decode(Shaper *shaper, const Row *image, TupleTableSlot *slot);

#endif
