/*
 * summaries.h
 *		Having Phoenix's coprocessors sum up each region's rows: aggregates, and the top rows.
 */
#ifndef PHX_SUMMARIES_H
#define PHX_SUMMARIES_H

#include "src/encode/layout.h"
#include "src/hbase/query.h"

/* The most groups that a region server is asked to hold at once. */
#define MAX_SERVER_GROUPS 20000

typedef struct ServerAggregate
{
	const Bytes *expression;
	int width; /* of its result; 0 if that varies */
} ServerAggregate;

typedef struct TopKey
{
	const Bytes *expression;
	bool descending;
	bool nulls_first;
} TopKey;

typedef enum SummaryForm
{
	SUMMARY_MALFORMED,
	SUMMARY_ABSENT, /* an ordinary row: the table has no coprocessor */
	SUMMARY_WHOLE,
	SUMMARY_MAY_BE_CUT, /* if a region had too many groups; from a server before 5.2 */
} SummaryForm;

/* The keys are expressions of type VARBINARY. */
extern void phoenix_aggregate(HBaseQuery *query, const Layout *layout, List *keys,
							  List *aggregates);
extern SummaryForm phoenix_read_summary(const Row *row, int nkeys, List *aggregates, Bytes *keys,
										Bytes *results);
extern void phoenix_keep_top_rows(HBaseQuery *query, const Layout *layout, List *keys, int count);
extern bool phoenix_can_summarize(List *coprocessors);

#endif
