/*
 * scan_spec.h
 *		What the planner tells the executor about a scan.
 *
 * Nothing here depends on the remote layout.  The clauses left to HBase are the plan's
 * fdw_recheck_quals, and are translated when it runs.
 */
#ifndef PHX_SCAN_SPEC_H
#define PHX_SCAN_SPEC_H

#include "nodes/plannodes.h"

#include "src/pushdown/key_order.h"

typedef enum ScanGoal
{
	GOAL_ROWS,	   /* all, in the order of the sort columns if there are any */
	GOAL_TOP_ROWS, /* in any order, at least those that a sort and the limit would keep */
	GOAL_GROUPS,   /* the Aggrefs in the plan's fdw_scan_tlist, after the table's own columns */
} ScanGoal;

/*
 * A member of the table's group that is joined to it, and to the riders before.  The scan's tuple
 * has all the table's columns, and then all those of each rider.
 */
typedef struct RiderSpec
{
	Oid relid;
	Oid role;
	JoinType type;
	int first_column;
	List *attributes;

	/* Its rows have the same ancestor as the current row of another member: 0 for the table, or a
	 * rider from 1. */
	int partner;
	int ancestor_id;

	List *own_clauses;
	List *join_clauses;
	List *later_clauses; /* these see an outer join's NULLs */
} RiderSpec;

typedef struct ScanSpec
{
	Oid relid;
	Oid role; /* InvalidOid for the current one */
	ScanGoal goal;
	List *attributes;	   /* an integer list of those to read, with ctid if it is needed */
	List *seen_attributes; /* those whose values the statement does more with than add to */
	List *local_reasons;   /* a String for each of the plan's quals */
	char *index;		   /* or NULL */

	/*
	 * Ways to find the rows of a scan of the table, of which all apply.  Each is a list that starts
	 * with an Integer.  If that is negative, an index's name follows.  Otherwise it counts the
	 * pushed and then the local clauses to an OR, and for each arm follows a name, or NULL for the
	 * table's key.
	 */
	List *lookups;

	/* Of SortColumn.  For groups, the one column of any DISTINCT aggregates follows their own. */
	List *sort;
	int ngroup_columns;

	/* The scan will probably be left after the sum of these bigint expressions. */
	List *limit_terms;
	bool limit_is_own; /* nothing but quals stands between it and the LIMIT */

	/* Under a batched join: equalities with a NULL in the place of each column of the batch. */
	List *batch_clauses;

	List *riders;
	List *own_clauses; /* if there are any, the table's that are not pushed */
} ScanSpec;

/* Whether phx_fdw.allow_full_scan lets it off. */
static inline bool
scan_spec_is_limited(const ScanSpec *spec)
{
	return spec->limit_is_own && spec->goal == GOAL_ROWS;
}

extern ForeignScan *scan_spec_make_plan(const ScanSpec *spec, Index varno, List *target_list,
										List *local, List *pushed, List *scan_columns);
extern ScanSpec scan_spec_of_plan(const ForeignScan *plan);

#endif
