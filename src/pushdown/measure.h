/*
 * measure.h
 *		The aggregates and sorts that region servers can work out as PostgreSQL would.
 */
#ifndef PHX_MEASURE_H
#define PHX_MEASURE_H

#include "src/hbase/query.h"
#include "src/pushdown/key_order.h"

/* Past this many rows, a region server's sort spills to its disk. */
#define MAX_TOP_ROWS 10000

typedef enum MeasureKind
{
	MEASURE_COUNT,
	MEASURE_SUM,
	MEASURE_AVG,
	MEASURE_MIN,
	MEASURE_MAX,
} MeasureKind;

/* A call of an aggregate on one column. */
typedef struct Measure
{
	MeasureKind kind;
	AttrNumber attribute; /* 0 to count rows */
	bool distinct;
	const Aggref *call;
} Measure;

extern const char *const measure_names[];

extern Measure *measure_of_call(const Aggref *call);
extern const Var *column_of_expression(const Expr *expression);

/* The fields are the table's, by attribute number. */
extern bool server_can_measure(const Layout *layout, List *fields, const Measure *measure);
extern bool measure_counts_rows(const Measure *measure);
extern bool server_can_group(const Layout *layout, List *fields, List *columns);
extern bool server_can_sort(const Layout *layout, List *fields, List *sort);

extern List *measure_aggregates(const Layout *layout, List *fields, const Measure *measure);
extern bool measure_read_sum(const Field *field, const Bytes *results, Datum *sum);
extern bool measure_read_value(const Field *field, Bytes result, Datum *value, bool *isnull);
extern void top_rows_attach(const Layout *layout, List *fields, List *sort, int count,
							HBaseQuery *query);

#endif
