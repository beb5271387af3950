/*
 * row_decoder.h
 *		From an HBase row to the values of some of its columns.
 */
#ifndef PHX_ROW_DECODER_H
#define PHX_ROW_DECODER_H

#include "nodes/pg_list.h"

#include "src/base/row.h"
#include "src/encode/conversion.h"
#include "src/encode/layout.h"

/* One column to read, and how. */
typedef struct Field
{
	const LayoutColumn *column;
	const char *name; /* for messages */
	Conversion *conversion;
	Conversion *as_created; /* to the type in a stored layout, if that is another; or NULL */
	Bytes default_value;	/* stands in for a missing cell */
	int position;			/* in the array of values */
} Field;

typedef struct RowDecoder RowDecoder;

extern RowDecoder *row_decoder_create(const Layout *layout, List *fields, const char *table_name);
extern void row_decode(RowDecoder *decoder, const Row *row, Datum *values, bool *nulls);
extern Field *field_of_column(const LayoutColumn *column);
extern Bytes field_stored_bytes(const Field *field, const Row *row);

#endif
