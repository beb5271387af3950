/*
 * mutation.h
 *		An atomic change to one HBase row.
 */
#ifndef PHX_MUTATION_H
#define PHX_MUTATION_H

#include "nodes/pg_list.h"

#include "src/base/row.h"

/* HBase's numbers for its two kinds, in protobuf. */
#define MUTATE_PUT 2
#define MUTATE_DELETE 3

typedef enum Guard
{
	GUARD_NONE,
	GUARD_ABSENT,	   /* the one cell in "expected" must be absent */
	GUARD_CELLS,	   /* the row must have the values in "expected", and lack its markers' cells */
	GUARD_COPROCESSOR, /* an attribute asks for a check, which answers "refusal" if it fails */
} Guard;

typedef enum Outcome
{
	OUTCOME_UNSENT, /* or known to have had no effect */
	OUTCOME_IN_FLIGHT,
	OUTCOME_APPLIED,
	OUTCOME_REFUSED, /* by its guard */
	OUTCOME_UNKNOWN,
	OUTCOME_NOT_NEEDED, /* the caller does not want it sent */
} Outcome;

typedef struct Mutation
{
	Row changes; /* values and markers, but not both for one cell */
	int64 timestamp;
	List *attributes; /* of QueryAttribute * */
	bool skip_wal;

	Guard guard;
	Row expected;
	Row sums; /* the changes that build on an expected value, which a guard must test first of all
			   */
	Bytes refusal;

	bool cells_have_times; /* which stand in for "timestamp" */
	/*
	 * Unguarded mutations of other rows.  They are sent only if "together" is set: through HBase's
	 * MultiRowMutationEndpoint, and atomically with this one.  That may be refused for any reason.
	 */
	List *companions;
	bool together;

	bool leaves_proof; /* the row will tell whether this was applied */

	Outcome outcome;
	bool was_lost;		 /* an earlier try may yet turn out to have been applied */
	bool may_run_late;	 /* an earlier try got no answer, and has no deadline */
	bool may_be_refused; /* its guard said no, but perhaps to a gateway's repeat of it */
} Mutation;

static inline int64
time_of_change(const Mutation *mutation, const Cell *change)
{
	return mutation->cells_have_times ? change->timestamp : mutation->timestamp;
}

#endif
