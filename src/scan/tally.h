/*
 * tally.h
 *		An aggregate's state over some rows, in a form that can be added to another.
 */
#ifndef PHX_TALLY_H
#define PHX_TALLY_H

#include "utils/sortsupport.h"

#include "src/pushdown/measure.h"

/* Each kind of measure uses the count, the value, or both. */
typedef struct Part
{
	int64 count;
	Datum value; /* a numeric sum, or the least or greatest value */
	bool isnull;
} Part;

typedef struct Tally
{
	const Measure *measure;
	Oid argument_type;
	Oid value_type;
	int16 value_length;
	bool value_by_value;
	SortSupportData order; /* puts the value to keep first */

	MemoryContext context; /* of the total's value */
	Part total;
} Tally;

extern Tally *tally_create(const Measure *measure);
extern Part part_of_value(const Tally *tally, Datum value, bool isnull);
extern bool part_of_results(const Tally *tally, const Field *field, const Bytes *results,
							Part *part);
extern void tally_add(Tally *tally, Part part);
extern Datum tally_result(const Tally *tally, bool *isnull);
extern void tally_clear(Tally *tally);

#endif
