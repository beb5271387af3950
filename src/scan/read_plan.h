/*
 * read_plan.h
 *		What to ask HBase for, once a scan's parameters, settings and layout are known.
 */
#ifndef PHX_READ_PLAN_H
#define PHX_READ_PLAN_H

#include "src/catalog/table_index.h"
#include "src/hbase/query.h"
#include "src/pushdown/key_order.h"
#include "src/pushdown/server_filter.h"
#include "src/scan/overlay.h"

/* Some keys of a co-located index, or with none of the table. */
typedef struct Probe
{
	const TableIndex *index;
	const KeyPlan *keys;
} Probe;

typedef struct ReadPlan
{
	KeyPlan *keys;	  /* the index's, if there is one */
	List *passes;	  /* of KeyPlan: the same keys, to be read one part after another */
	HBaseQuery query; /* for the table's own rows */
	int max_requests;
	int64 stop_time; /* if not 0, only rows that have a cell from before then are wanted */

	/* In a group. */
	bool by_counters; /* the query reads the parents' counters, in place of the rows */
	bool has_riders;  /* it reads other members too, for a join */

	const TableIndex *index;
	bool trusts_entries; /* a verified entry may stand in for its row */

	/* Lists of Probe.  The table is read only for the rows that some probe of every list finds. */
	List *lookups;

	/* The transaction's own rows, where a walk through them in key order will not do. */
	PendingList *pending_in_order;
	KeyPlan *pending_pass; /* to follow an index's entries, which are out of date for them */

	/* The rest is for the scan, and for EXPLAIN. */
	ServerFilter *filter;
	bool skips;
	KeyOrder order;
	int64 limit;	   /* or 0 */
	bool summarizes;   /* the servers can be left to aggregate, or to choose the top rows */
	bool must_recheck; /* rows may come that fail the pushed clauses */
	bool must_sort;
} ReadPlan;

#endif
