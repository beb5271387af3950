/*
 * server_filter.h
 *		What a region server can test in each row, by the stored bytes of its columns.
 */
#ifndef PHX_SERVER_FILTER_H
#define PHX_SERVER_FILTER_H

#include "src/hbase/query.h"
#include "src/pushdown/condition.h"
#include "src/pushdown/key_plan.h"

typedef enum FilterKind
{
	FILTER_AND,
	FILTER_OR, /* of no children, it passes no row */
	FILTER_VALUES,
	FILTER_CONTAINS,
} FilterKind;

/* A NULL pointer to one passes every row. */
typedef struct ServerFilter
{
	FilterKind kind;
	List *children;

	const Field *field;
	Bytes text; /* what it must contain */

	/* The values that pass: NULL, and those in the ranges of cuts or else all that are not. */
	bool passes_null;
	bool passes_empty;	  /* a cell with no bytes, which is mostly NULL too */
	bool passes_odd_text; /* any integer that is not in its usual spelling */
	KeyRanges values;
	bool inverted;
} ServerFilter;

typedef bool (*LeafTest)(const ServerFilter *leaf, const void *argument);

/* server_filter.c */
extern ServerFilter *filter_of_conditions(List *conditions, const Layout *layout,
										  ExprContext *context, bool *exact);
extern ServerFilter *filter_for_column(const ServerFilter *filter, const LayoutColumn *column);
extern ServerFilter *filter_of_all(List *filters);
extern KeyRanges filter_passing_values(const ServerFilter *leaf);
extern bool filter_reads_cells(const ServerFilter *filter);
extern bool filter_passes_missing_cells(const ServerFilter *filter);
extern ServerFilter *filter_without(ServerFilter *filter, LeafTest is_unwanted,
									const void *argument);
extern ServerFilter *filter_of_present_cells(ServerFilter *filter);

/* split_rows.c */
extern ServerFilter *filter_despite_split_rows(ServerFilter *filter, const Layout *layout,
											   const HBaseQuery *query, bool *is_loosened);
extern void query_set_test_despite_split_rows(HBaseQuery *query, CellTest *test,
											  const Layout *layout);

/* send_filter.c */
extern Bytes *expression_of_field(const Layout *layout, const Field *field);
extern bool field_is_readable_by_server(const Layout *layout, const Field *field);
extern ServerFilter *filter_attach(ServerFilter *filter, const Layout *layout, HBaseQuery *query,
								   bool *is_loosened);

/* skip_scan.c */
extern bool skip_scan_attach(const KeyPlan *plan, HBaseQuery *query);

/* describe_keys.c */
extern char *filter_describe(const ServerFilter *filter);

#endif
