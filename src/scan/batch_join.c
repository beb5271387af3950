/*
 * batch_join.c
 *		The batched key join: a hash join that asks HBase for just the keys in its hash table.
 *
 * A batch of outer rows is hashed, and the foreign scan is restarted with their keys.  Its rows
 * stream past the hash table, so memory holds one batch however many rows match.
 *
 * If the keys only make a filter, each batch would read the whole table.  The planner expects one
 * batch then.  Should there be more, we read the table once with no filter, and keep its rows.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/tuplestore.h"

#include "src/scan/batch_join.h"
#include "src/scan/foreign_scan.h"

typedef struct OuterRow
{
	MinimalTuple tuple;
	Datum *keys; /* NULL if one is null, so that no row can match */
	uint32 hash;
	bool matched;
	struct OuterRow *next_in_bucket;
} OuterRow;

typedef struct JoinSide
{
	PlanState *plan;
	int first_column; /* in the scan's slot */
	int ncolumns;
	List *keys; /* of ExprState */
	FmgrInfo *hashes;
} JoinSide;

typedef struct BatchJoin
{
	CustomScanState node;
	JoinType type;
	int first_batch_rows;
	int max_batch_rows;
	bool keys_narrow;
	JoinSide outer;
	JoinSide inner;
	List *collations;
	int16 *key_lengths;
	bool *keys_by_value;
	ExprState *quals;
	TupleTableSlot *outer_slot;
	int64 batches;

	int batch_rows; /* the most in the next */
	bool outer_ended;
	Tuplestorestate *inner_rows; /* if they are kept */
	TupleTableSlot *inner_slot;

	/* The batch. */
	MemoryContext context;
	List *rows;
	OuterRow **buckets;
	uint32 bucket_mask;
	int in_buckets;	 /* 0 also when the inner scan has ended */
	int next_row;	 /* to look at for want of a match */
	OuterRow **link; /* to the next candidate for the inner row, or NULL */
	uint32 inner_hash;
} BatchJoin;

Size
batch_join_memory(void)
{
	return (Size) Min(work_mem * hash_mem_multiplier * 1024.0, (double) MaxAllocSize);
}

static void
begin_side(BatchJoin *state, JoinSide *side, Plan *plan, int eflags, int keys_item, int hashes_item)
{
	const CustomScan *join = (const CustomScan *) state->node.ss.ps.plan;
	List *hashes = list_nth(join->custom_private, hashes_item);
	ListCell *lc;

	side->plan = ExecInitNode(plan, state->node.ss.ps.state, eflags);
	side->ncolumns = list_length(plan->targetlist);
	side->keys = ExecInitExprList(list_nth(join->custom_exprs, keys_item), &state->node.ss.ps);
	side->hashes = palloc(list_length(hashes) * sizeof(FmgrInfo));
	foreach(lc, hashes)
		fmgr_info(lfirst_oid(lc), &side->hashes[foreach_current_index(lc)]);
	state->node.custom_ps = lappend(state->node.custom_ps, side->plan);
}

static void
begin_join(CustomScanState *node, EState *estate, int eflags)
{
	BatchJoin *state = (BatchJoin *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;
	List *numbers = list_nth(plan->custom_private, JOIN_NUMBERS);
	List *keys = list_nth(plan->custom_exprs, JOIN_OUTER_KEYS);
	ListCell *lc;

	state->type = (JoinType) linitial_int(numbers);
	state->batch_rows = state->first_batch_rows = lsecond_int(numbers);
	state->max_batch_rows = lthird_int(numbers);
	state->keys_narrow = lfourth_int(numbers);
	begin_side(state, &state->outer, linitial(plan->custom_plans), eflags, JOIN_OUTER_KEYS,
			   JOIN_OUTER_HASHES);
	begin_side(state, &state->inner, lsecond(plan->custom_plans), eflags, JOIN_INNER_KEYS,
			   JOIN_INNER_HASHES);
	state->inner.first_column = state->outer.ncolumns;

	state->collations = list_nth(plan->custom_private, JOIN_COLLATIONS);
	state->key_lengths = palloc(list_length(keys) * sizeof(int16));
	state->keys_by_value = palloc(list_length(keys) * sizeof(bool));
	foreach(lc, keys)
		get_typlenbyval(exprType(lfirst(lc)), &state->key_lengths[foreach_current_index(lc)],
						&state->keys_by_value[foreach_current_index(lc)]);
	state->quals = ExecInitQual(list_nth(plan->custom_exprs, JOIN_QUALS), &node->ss.ps);
	state->outer_slot =
		ExecInitExtraTupleSlot(estate, ExecGetResultType(state->outer.plan), &TTSOpsMinimalTuple);
	state->inner_slot =
		ExecInitExtraTupleSlot(estate, ExecGetResultType(state->inner.plan), &TTSOpsMinimalTuple);
	state->context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw batch", ALLOCSET_DEFAULT_SIZES);
}

/* Puts a side's row into the scan's slot, or NULLs if there is none.  The other side's stays. */
static void
show_row(BatchJoin *state, const JoinSide *side, TupleTableSlot *row)
{
	TupleTableSlot *slot = state->node.ss.ss_ScanTupleSlot;

	ExecClearTuple(slot);
	if (row)
	{
		slot_getallattrs(row);
		memcpy(slot->tts_values + side->first_column, row->tts_values,
			   side->ncolumns * sizeof(Datum));
		memcpy(slot->tts_isnull + side->first_column, row->tts_isnull,
			   side->ncolumns * sizeof(bool));
	}
	else
		memset(slot->tts_isnull + side->first_column, true, side->ncolumns * sizeof(bool));
	state->node.ss.ps.ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(slot);
}

static void
show_outer_row(BatchJoin *state, const OuterRow *row)
{
	show_row(state, &state->outer, ExecStoreMinimalTuple(row->tuple, state->outer_slot, false));
}

/* For the side's row that is shown.  False if a key is null.  Copies the keys if given room. */
static bool
hash_keys(BatchJoin *state, const JoinSide *side, uint32 *hash, Datum *copies)
{
	ExprContext *context = state->node.ss.ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool isnull = false;

	*hash = 0;
	for (int i = 0; i < list_length(side->keys); i++)
	{
		Datum key = ExecEvalExpr(list_nth(side->keys, i), context, &isnull);

		if (isnull)
			break;
		*hash =
			hash_combine(*hash, DatumGetUInt32(FunctionCall1Coll(
									&side->hashes[i], list_nth_oid(state->collations, i), key)));
		if (copies)
		{
			MemoryContextSwitchTo(state->context);
			copies[i] = datumCopy(key, state->keys_by_value[i], state->key_lengths[i]);
			MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
		}
	}
	MemoryContextSwitchTo(caller);
	ResetExprContext(context);
	return !isnull;
}

static void
add_outer_row(BatchJoin *state, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(state->context);
	OuterRow *row = palloc0(sizeof(OuterRow) + list_length(state->outer.keys) * sizeof(Datum));

	show_row(state, &state->outer, slot);
	row->keys = (Datum *) (row + 1);
	if (!hash_keys(state, &state->outer, &row->hash, row->keys))
		row->keys = NULL;
	row->tuple = ExecCopySlotMinimalTuple(slot);
	state->rows = lappend(state->rows, row);
	MemoryContextSwitchTo(caller);
}

/* A Result may stand above the scan, to test clauses that read no column. */
static PhxScanState *
inner_scan(const BatchJoin *state)
{
	PlanState *plan = state->inner.plan;

	while (!IsA(plan, ForeignScanState))
		plan = outerPlanState(plan);
	return ((ForeignScanState *) plan)->fdw_state;
}

static void
keep_inner_rows(BatchJoin *state)
{
	TupleTableSlot *slot;

	foreign_scan_set_batch(inner_scan(state), (KeyBatch){0});
	ExecReScan(state->inner.plan);
	state->inner_rows = tuplestore_begin_heap(false, false, work_mem);
	while (slot = ExecProcNode(state->inner.plan), !TupIsNull(slot))
		tuplestore_puttupleslot(state->inner_rows, slot);
}

static void
drop_inner_rows(BatchJoin *state)
{
	ExecClearTuple(state->inner_slot);
	if (state->inner_rows)
		tuplestore_end(state->inner_rows);
	state->inner_rows = NULL;
}

static void
start_inner_scan(BatchJoin *state)
{
	int count = list_length(state->rows);
	uint32 nbuckets = pg_nextpower2_32(count);
	KeyBatch batch = {0, MemoryContextAlloc(state->context, count * sizeof(Datum *))};

	state->buckets = MemoryContextAllocZero(state->context, nbuckets * sizeof(OuterRow *));
	state->bucket_mask = nbuckets - 1;
	for (int i = count - 1; i >= 0; i--)
	{
		OuterRow *row = list_nth(state->rows, i);

		if (row->keys == NULL)
			continue;
		row->next_in_bucket = state->buckets[row->hash & state->bucket_mask];
		state->buckets[row->hash & state->bucket_mask] = row;
		batch.rows[batch.nrows++] = row->keys;
	}
	state->in_buckets = batch.nrows;
	if (batch.nrows == 0)
		return;
	state->batches++;
	if (!state->keys_narrow && !state->outer_ended && state->inner_rows == NULL)
		keep_inner_rows(state);
	if (state->inner_rows)
		tuplestore_rescan(state->inner_rows);
	else
	{
		foreign_scan_set_batch(inner_scan(state), batch);
		ExecReScan(state->inner.plan);
	}
}

static void
drop_batch(BatchJoin *state)
{
	ExecClearTuple(state->outer_slot);
	MemoryContextReset(state->context);
	state->rows = NIL;
	state->in_buckets = state->next_row = 0;
	state->link = NULL;
}

/* False if no outer row is left. */
static bool
read_batch(BatchJoin *state)
{
	Size memory = batch_join_memory();

	drop_batch(state);
	while (!state->outer_ended &&
		   (list_length(state->rows) < state->batch_rows || !state->keys_narrow) &&
		   (state->rows == NIL || MemoryContextMemAllocated(state->context, false) < memory))
	{
		TupleTableSlot *slot = ExecProcNode(state->outer.plan);

		state->outer_ended = TupIsNull(slot);
		if (!state->outer_ended)
			add_outer_row(state, slot);
	}
	if (state->rows == NIL)
		return false;
	state->batch_rows = Min(state->batch_rows * BATCH_GROWTH, state->max_batch_rows);
	start_inner_scan(state);
	return true;
}

static void
read_inner_row(BatchJoin *state)
{
	TupleTableSlot *slot = state->inner_slot;

	if (state->inner_rows)
		tuplestore_gettupleslot(state->inner_rows, true, false, slot);
	else
		slot = ExecProcNode(state->inner.plan);
	state->link = NULL;
	if (TupIsNull(slot))
	{
		state->in_buckets = 0;
		return;
	}
	show_row(state, &state->inner, slot);
	if (hash_keys(state, &state->inner, &state->inner_hash, NULL))
		state->link = &state->buckets[state->inner_hash & state->bucket_mask];
}

/* Tries the inner row with its next candidate, and returns whether the pair is to be given out. */
static bool
try_candidate(BatchJoin *state)
{
	OuterRow *row = *state->link;
	bool matches = row->hash == state->inner_hash;

	if (matches)
	{
		show_outer_row(state, row);
		matches = ExecQual(state->quals, state->node.ss.ps.ps_ExprContext);
	}
	row->matched = row->matched || matches;
	if (matches && (state->type == JOIN_SEMI || state->type == JOIN_ANTI))
	{
		/* Its fate is settled. */
		*state->link = row->next_in_bucket;
		state->in_buckets--;
	}
	else
		state->link = &row->next_in_bucket;
	return matches && state->type != JOIN_ANTI;
}

static bool
try_unmatched_row(BatchJoin *state)
{
	const OuterRow *row = list_nth(state->rows, state->next_row++);

	if (row->matched)
		return false;
	show_outer_row(state, row);
	show_row(state, &state->inner, NULL);
	return true;
}

static TupleTableSlot *
next_joined_row(CustomScanState *node)
{
	BatchJoin *state = (BatchJoin *) node;
	ExprContext *context = node->ss.ps.ps_ExprContext;
	bool keeps_unmatched = state->type == JOIN_LEFT || state->type == JOIN_ANTI;

	for (;;)
	{
		bool found = false;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(context);
		if (state->link && *state->link)
			found = try_candidate(state);
		else if (state->in_buckets > 0)
			read_inner_row(state);
		else if (keeps_unmatched && state->next_row < list_length(state->rows))
			found = try_unmatched_row(state);
		else if (!read_batch(state))
			return NULL;

		if (found && ExecQual(node->ss.ps.qual, context))
			return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo)
										   : node->ss.ss_ScanTupleSlot;
		InstrCountFiltered1(node, found);
	}
}

static void
restart_join(CustomScanState *node)
{
	BatchJoin *state = (BatchJoin *) node;

	drop_batch(state);
	state->batch_rows = state->first_batch_rows;
	state->outer_ended = false;
	drop_inner_rows(state);
	if (node->ss.ps.chgParam != NULL)
	{
		UpdateChangedParamSet(state->outer.plan, node->ss.ps.chgParam);
		UpdateChangedParamSet(state->inner.plan, node->ss.ps.chgParam);
	}
	if (state->outer.plan->chgParam == NULL)
		ExecReScan(state->outer.plan);
}

static void
end_join(CustomScanState *node)
{
	drop_inner_rows((BatchJoin *) node);
	ExecEndNode(((BatchJoin *) node)->outer.plan);
	ExecEndNode(((BatchJoin *) node)->inner.plan);
}

static void
explain_join(CustomScanState *node, List *ancestors, ExplainState *es)
{
	const BatchJoin *state = (const BatchJoin *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors);
	Expr *quals = make_ands_explicit(list_nth(plan->custom_exprs, JOIN_QUALS));

	ExplainPropertyText("Join Type",
						state->type == JOIN_INNER  ? "Inner"
						: state->type == JOIN_LEFT ? "Left"
						: state->type == JOIN_SEMI ? "Semi"
												   : "Anti",
						es);
	ExplainPropertyText("Join Cond", deparse_expression((Node *) quals, context, true, false), es);
	if (es->analyze)
		ExplainPropertyInteger("Batches", NULL, state->batches, es);
}

static Node *
create_join_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = BATCH_JOIN_NAME,
		.BeginCustomScan = begin_join,
		.ExecCustomScan = next_joined_row,
		.EndCustomScan = end_join,
		.ReScanCustomScan = restart_join,
		.ExplainCustomScan = explain_join,
	};
	BatchJoin *state = palloc0(sizeof(BatchJoin));

	NodeSetTag(state, T_CustomScanState);
	state->node.methods = &methods;
	return (Node *) state;
}

const CustomScanMethods batch_join_methods = {BATCH_JOIN_NAME, create_join_state};
