/*
 * scan_info.h
 *		What the planner knows of a foreign table, and of each way to read it.
 *
 * The layout may be out of date here.  That can make a plan slow, but not wrong, since the
 * executor does itself whatever HBase turns out not to do.
 */
#ifndef PHX_SCAN_INFO_H
#define PHX_SCAN_INFO_H

#include "nodes/pathnodes.h"

#include "src/catalog/statistics.h"
#include "src/catalog/table_index.h"
#include "src/scan/scan_spec.h"

/* A foreign table's fdw_private while it is planned. */
typedef struct ScanInfo
{
	RemoteTable *table;
	const TableStatistics *statistics; /* NULL if the plan cannot depend on them */
	List *indexes;					   /* of TableIndex; likewise NIL */
	List *columns;					   /* the Vars that the query needs above the scan */
	List *attributes;				   /* the numbers of all that it reads, and perhaps of ctid */
	double share_in_ranges; /* by where constant bounds lie among the keys; -1 if not known */
	bool by_whole_keys;
	bool is_analyzed;
	bool is_alone; /* the query has no other relation */
} ScanInfo;

/* See the lookups of ScanSpec. */
typedef struct LookupChoice
{
	const RestrictInfo *disjunction; /* or NULL */
	List *indexes;					 /* one for each of its arms, or else just one */
	List *used;						 /* the RestrictInfos that it stands for */
	double share;					 /* of the table's rows that it finds */
	Cost cost;
} LookupChoice;

/* A way to read a join of a group's members as one scan.  The join's fdw_private lists them. */
typedef struct MemberJoin
{
	RelOptInfo *rel; /* the join's */
	List *members;	 /* their RelOptInfos: the one that is scanned, and then its riders */
	List *riders;	 /* of RiderSpec */
	List *output;	 /* its columns; the last join's own list is replaced with the query's */
} MemberJoin;

/* The one item in a path's fdw_private. */
typedef struct ScanChoice
{
	RelOptInfo *rel; /* the foreign table's */
	const TableIndex *index;
	List *join_clauses; /* of RestrictInfo */
	double probes;		/* how many sets of values these are given at once */
	bool reversed;
	List *lookups;			/* of LookupChoice */
	const MemberJoin *join; /* or NULL */
	ScanSpec spec;			/* all but what any scan of the table has */
	List *scan_columns;		/* for groups */
	List *having;
} ScanChoice;

/* RestrictInfos, by who checks them. */
typedef struct SortedClauses
{
	List *by_ranges;
	List *by_filter;
	List *local;
	List *reasons; /* a String for each local one */

	Condition *all;
	int pinned_parts; /* how many, from the first on */
} SortedClauses;

extern ScanInfo *scan_info_of(const RelOptInfo *rel);
extern const Layout *scan_layout(const RelOptInfo *rel, const TableIndex *index);
extern ClauseScope scan_scope(const RelOptInfo *rel, const TableIndex *index);
extern Bitmapset *parts_pinned_by_table(const RemoteTable *table, const Layout *layout);
extern SortedClauses sort_clauses(RelOptInfo *rel, const TableIndex *index, List *restrictions);
extern List *whole_tuple_columns(const RelOptInfo *rel);
extern List *target_list_of(List *expressions);
extern bool servers_can_decide(RelOptInfo *rel);
extern bool scan_is_covered(const RelOptInfo *rel, const TableIndex *index);

#endif
