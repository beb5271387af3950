/*
 * dialect.h
 *		The SQL text in Phoenix's catalog: the WHERE clauses of views, DEFAULTs, and indexes.
 */
#ifndef PHX_DIALECT_H
#define PHX_DIALECT_H

#include "nodes/primnodes.h"

#include "src/encode/row_decoder.h"

/* The varno of the Vars in a filter. */
#define FILTER_VARNO 1

/* The rows of a table that belong to a view. */
typedef struct RowFilter
{
	Expr *condition;
	List *fields; /* of Field; a Var's attribute number counts in this list */
} RowFilter;

extern RowFilter *dialect_view_filter(const Layout *layout);
extern Bytes dialect_default_value(const Layout *layout, const LayoutColumn *column);
extern Node *dialect_index_tree(const Layout *layout, const char *sql, List **fields);

typedef struct ViewConstant
{
	const LayoutColumn *column;
	Bytes stored;
} ViewConstant;

/* view_constants.c */
extern List *view_constants(const RowFilter *filter);

#endif
