/*
 * foreign_scan.h
 *		The executor's side of a scan.
 */
#ifndef PHX_FOREIGN_SCAN_H
#define PHX_FOREIGN_SCAN_H

#include "access/parallel.h"
#include "utils/tuplesort.h"

#include "src/base/compat.h"
#include "src/scan/scan_spec.h"
#include "src/scan/table_reader.h"

typedef struct Aggregator Aggregator;
typedef struct GroupJoin GroupJoin;
typedef struct Sorter Sorter;
typedef struct SharedScan SharedScan;

/* A plan's clauses, in the terms of one key. */
typedef struct Conditions
{
	Condition *pushed; /* from the clauses that the plan does not check */
	Condition *local;  /* from those that it does and from any batch, which narrow all the same */
} Conditions;

/* One index's share in a lookup; see ScanSpec. */
typedef struct LookupPart
{
	const TableIndex *index; /* NULL for the table's key */
	Conditions conditions;
	List *arms; /* the Conditions of which one must hold too; NIL for none */
} LookupPart;

typedef struct PhxScanState
{
	ForeignScanState *node;
	ScanSpec spec;
	CommandId command;
	int64 as_of;
	List *limit_terms; /* of ExprState */
	KeyBatch batch;
	Aggregator *aggregator;					  /* for groups */
	GroupJoin *join;						  /* if the spec has riders */
	Sorter *sorter;							  /* made when first needed */
	SharedScan *shared;						  /* while parallel workers may run */
	const struct TableStatistics *statistics; /* whose chunks they share */
	ReadCounts counts;

	/* These last until the layout changes. */
	RemoteTable *table;
	const TableIndex *index;
	TableReader *reader;
	Conditions conditions;
	Conditions index_conditions;
	List *lookups; /* lists of LookupPart */
	bool layout_checked;
	bool expiry_checked;
	bool may_expire;

	/* These last until a parameter changes. */
	MemoryContext plan_context;
	ReadPlan *plan;
	int64 times_planned;
	bool servers_failed; /* to aggregate */

	bool started;
} PhxScanState;

extern void foreign_scan_begin(ForeignScanState *node, int eflags);
extern TupleTableSlot *foreign_scan_next(ForeignScanState *node);
extern void foreign_scan_restart(ForeignScanState *node);
extern void foreign_scan_end(ForeignScanState *node);

extern const ReadPlan *foreign_scan_plan(PhxScanState *state);
extern bool foreign_scan_fetch(PhxScanState *state);
extern bool foreign_scan_fetch_own(PhxScanState *state, TupleTableSlot *slot);
extern void foreign_scan_stop_summarizing(PhxScanState *state);
extern void foreign_scan_set_batch(PhxScanState *state, KeyBatch batch);

/* choose_read.c */
extern ReadPlan *choose_read(PhxScanState *state, bool may_summarize);

/* aggregator.c */
extern Aggregator *aggregator_create(PhxScanState *state);
extern bool aggregator_suits_servers(const Aggregator *aggregator, const RemoteTable *table);
extern bool aggregator_only_counts(const Aggregator *aggregator);
extern void aggregator_attach(Aggregator *aggregator, const RemoteTable *table, HBaseQuery *query);
extern void aggregator_next(Aggregator *aggregator);
extern void aggregator_reset(Aggregator *aggregator);
extern char *aggregator_describe(const Aggregator *aggregator);

/* group_join.c */
extern GroupJoin *group_join_create(PhxScanState *state);
extern void group_join_bind(GroupJoin *join);
extern void group_join_attach(GroupJoin *join, ReadPlan *plan);
extern bool group_join_fetch(GroupJoin *join);
extern void group_join_reset(GroupJoin *join);
extern void group_join_explain(const GroupJoin *join, ExplainState *es);

/* sorter.c */
extern Tuplesortstate *sort_begin(TupleDesc descriptor, List *sort);
extern void sorter_next(PhxScanState *state);
extern void sorter_reset(Sorter *sorter);

/* parallel.c */
extern void parallel_init(void);
extern bool parallel_is_safe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry);
extern Size parallel_estimate(ForeignScanState *node, ParallelContext *context);
extern void parallel_begin(ForeignScanState *node, ParallelContext *context, void *memory);
extern void parallel_restart(ForeignScanState *node, ParallelContext *context, void *memory);
extern void parallel_join(ForeignScanState *node, shm_toc *contents, void *memory);
extern void parallel_end(ForeignScanState *node);
extern bool parallel_start_next_share(PhxScanState *state);

/* explain.c */
extern char *explain_clause(ForeignScanState *node, Node *clause, ExplainState *es);
extern void foreign_scan_explain(ForeignScanState *node, ExplainState *es);

#endif
