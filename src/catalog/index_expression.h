/*
 * index_expression.h
 *		The columns and SQL text of an index, as expressions for Phoenix's server.
 */
#ifndef PHX_INDEX_EXPRESSION_H
#define PHX_INDEX_EXPRESSION_H

#include "src/phoenix/expression.h"

typedef struct IndexSource
{
	const Layout *layout; /* of the table or view that the index is on */
	int encoding_scheme;
} IndexSource;

extern Bytes *index_column(const IndexSource *source, const LayoutColumn *column);

/* These set *fields to the columns that the text reads, as Field. */
extern Bytes *index_key_expression(const IndexSource *source, const char *sql, List **fields);
extern Bytes *index_condition(const IndexSource *source, const char *sql, List **fields);

#endif
