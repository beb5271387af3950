/*
 * row_encoder.h
 *		From the values of some columns to the cells that hold them.
 */
#ifndef PHX_ROW_ENCODER_H
#define PHX_ROW_ENCODER_H

#include "nodes/pg_list.h"

#include "src/encode/layout.h"

typedef enum ValueSource
{
	VALUE_OMITTED,
	VALUE_IMPLIED, /* by a default, so only for a new row */
	VALUE_GIVEN,
} ValueSource;

/* There is one for each of the layout's columns. */
typedef struct ColumnValue
{
	ValueSource source;
	Bytes stored;	 /* empty for NULL; for an object, its cells as row_serialize has them */
	bool is_present; /* so that no bytes are an empty value, and not NULL */
} ColumnValue;

typedef struct RowEncoder RowEncoder;

static inline int
column_index(const Layout *layout, const LayoutColumn *column)
{
	return (int) (column - layout->columns);
}

static inline bool
column_value_is_null(const ColumnValue *value)
{
	return value->stored.len == 0 && !value->is_present;
}

extern RowEncoder *row_encoder_create(const Layout *layout);
extern Row row_encode(const RowEncoder *encoder, Bytes key, const ColumnValue *values,
					  const Row *old);
extern Row cell_encode(const Layout *layout, const ColumnValue *values);
extern Bytes row_key_encode(const Layout *layout, const ColumnValue *values);
extern List *row_key_spellings(const Layout *layout, const ColumnValue *values);
extern int64 row_key_time(const Layout *layout, Bytes key);

extern Cell empty_cell(const Layout *layout);
extern Row row_deletion(const Layout *layout, Row row);
extern Row row_expectation(const RowEncoder *encoder, Row row, Row names);

#endif
