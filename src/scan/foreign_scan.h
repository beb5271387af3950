/*
 * foreign_scan.h
 *		The executor's side of a scan.
 */
#ifndef PHX_FOREIGN_SCAN_H
#define PHX_FOREIGN_SCAN_H

#include "src/base/compat.h"
#include "src/pushdown/condition.h"
#include "src/scan/table_reader.h"

/*
 * The items of a plan's fdw_private.  The plan holds nothing that depends on the remote layout.
 * The clauses left to key ranges are its fdw_recheck_quals, and are translated when it runs.
 */
enum
{
	PRIVATE_ATTRIBUTES,		 /* an integer list of those to read, with ctid if it is needed */
	PRIVATE_SEEN_ATTRIBUTES, /* those whose values the statement does more with than add to */
	PRIVATE_LOCAL_REASONS,	 /* a String for each of the plan's quals */
};

typedef struct PhxScanState
{
	RemoteTable *table;
	TableReader *reader;
	Condition *pushed; /* from the clauses that the plan does not check */
	Condition *local;  /* from those that it does, which may narrow the keys all the same */
	bool layout_checked;
	ReadCounts counts;

	/* These last until a parameter changes. */
	MemoryContext keys_context;
	KeyPlan *keys;
	bool must_recheck;
	int64 times_planned;

	bool started;
} PhxScanState;

extern void foreign_scan_begin(ForeignScanState *node, int eflags);
extern TupleTableSlot *foreign_scan_next(ForeignScanState *node);
extern void foreign_scan_restart(ForeignScanState *node);
extern void foreign_scan_end(ForeignScanState *node);
extern const KeyPlan *foreign_scan_keys(ForeignScanState *node);

/* explain.c */
extern void foreign_scan_explain(ForeignScanState *node, ExplainState *es);

#endif
