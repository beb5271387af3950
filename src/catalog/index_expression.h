/*
 * index_expression.h
 *		The columns and SQL text of an index, as expressions for Phoenix's server.
 */
#ifndef PHX_INDEX_EXPRESSION_H
#define PHX_INDEX_EXPRESSION_H

#include "src/phoenix/expression.h"

/* The source is the table or view that the index is on. */
extern Bytes *index_column(const Layout *source, const LayoutColumn *column);

/* These set *fields to the columns that the text reads, as Field. */
extern Bytes *index_key_expression(const Layout *source, const char *sql, List **fields);
extern Bytes *index_condition(const Layout *source, const char *sql, List **fields);

#endif
