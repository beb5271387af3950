/*
 * foreign_scan.c
 *		The executor's side of a scan.
 *
 * A scan starts from the cached layout, and sends the check of that layout beside its first
 * requests.  If the check fails, it drops their replies and starts again from the new layout.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/plancache.h"
#include "utils/snapshot.h"

#include "src/connection/settings.h"
#include "src/scan/foreign_scan.h"

static void
stop_reading(PhxScanState *state)
{
	if (state->reader)
		table_reader_stop(state->reader);
	if (state->join)
		group_join_reset(state->join);
	if (state->sorter)
		sorter_reset(state->sorter);
	state->started = false;
}

static void
forget_plan(PhxScanState *state)
{
	stop_reading(state);
	state->plan = NULL;
	MemoryContextReset(state->plan_context);
}

static ClauseScope
scope_of(const PhxScanState *state, const TableIndex *index)
{
	const Scan *plan = (const Scan *) state->node->ss.ps.plan;

	return (ClauseScope){plan->scanrelid == 0 ? INDEX_VAR : (int) plan->scanrelid,
						 index_fields(index, state->table->fields),
						 index ? index->layout : state->table->layout};
}

static Conditions
translate_clauses(PhxScanState *state, const TableIndex *index)
{
	const ForeignScan *plan = (const ForeignScan *) state->node->ss.ps.plan;
	bool has_own_tuple = plan->scan.scanrelid == 0;
	ClauseScope scope = scope_of(state, index);

	/* The quals of a grouped scan are its HAVING. */
	Conditions conditions = {
		condition_of_clauses(plan->fdw_recheck_quals, scope),
		condition_of_clauses(has_own_tuple ? state->spec.own_clauses : plan->scan.plan.qual,
							 scope)};

	if (state->spec.batch_clauses)
		conditions.local->children =
			lappend(conditions.local->children,
					condition_of_batch(state->spec.batch_clauses, scope, &state->batch));
	condition_prepare(conditions.pushed, &state->node->ss.ps);
	condition_prepare(conditions.local, &state->node->ss.ps);
	return conditions;
}

static const TableIndex *
find_index(RemoteTable *table, const char *name)
{
	ListCell *lc;

	foreach(lc, remote_table_indexes(table))
	{
		if (strcmp(((const TableIndex *) lfirst(lc))->name, name) == 0)
			return lfirst(lc);
	}

	/* The table itself serves this run, and the next gets a plan that suits it. */
	ResetPlanCache();
	return NULL;
}

static LookupPart *
part_for_index(PhxScanState *state, List **parts, const TableIndex *index)
{
	LookupPart *part;
	ListCell *lc;

	foreach(lc, *parts)
	{
		if (((LookupPart *) lfirst(lc))->index == index)
			return lfirst(lc);
	}
	part = palloc(sizeof(LookupPart));
	*part = (LookupPart){index, translate_clauses(state, index)};
	*parts = lappend(*parts, part);
	return part;
}

/* Alone, since the index may be unable to test the other arms, and so the whole OR. */
static Condition *
translate_arm(PhxScanState *state, const TableIndex *index, int clause, int arm)
{
	const ForeignScan *plan = (const ForeignScan *) state->node->ss.ps.plan;
	List *clauses = list_concat_copy(plan->fdw_recheck_quals, plan->scan.plan.qual);
	Condition *condition = condition_of_clauses(
		list_make1(list_nth(list_nth_node(BoolExpr, clauses, clause)->args, arm)),
		scope_of(state, index));

	condition_prepare(condition, &state->node->ss.ps);
	return condition;
}

/* NIL if it no longer fits the table. */
static List *
translate_lookup(PhxScanState *state, List *lookup)
{
	int clause = (int) intVal(linitial(lookup));
	List *parts = NIL;
	ListCell *lc;

	for_each_from(lc, lookup, 1)
	{
		const TableIndex *index = lfirst(lc) ? find_index(state->table, strVal(lfirst(lc))) : NULL;
		LookupPart *part;

		if (lfirst(lc) && (index == NULL || index->colocated == NULL))
			return NIL;
		part = part_for_index(state, &parts, index);
		if (clause < 0)
			break;
		part->arms =
			lappend(part->arms, translate_arm(state, index, clause, foreach_current_index(lc) - 1));
	}
	return parts;
}

static void
use_table(PhxScanState *state, RemoteTable *table)
{
	const ScanSpec *spec = &state->spec;
	ReadPurpose purpose = {
		.attributes = list_delete_int(list_copy(spec->attributes), SelfItemPointerAttributeNumber),
		.seen_attributes = spec->seen_attributes,
		.with_tokens = list_member_int(spec->attributes, SelfItemPointerAttributeNumber),
		.command = state->command,
		.as_of = state->as_of,
		.parent = &state->node->ss.ps,
		.counts = &state->counts,
	};
	ListCell *lc;

	forget_plan(state);
	state->table = remote_table_require(table, purpose.attributes);
	state->reader = table_reader_create(state->table, &purpose);
	state->expiry_checked = false;
	state->conditions = translate_clauses(state, NULL);
	state->index = spec->index && state->as_of == 0 ? find_index(state->table, spec->index) : NULL;
	if (state->index)
		state->index_conditions = translate_clauses(state, state->index);
	if (state->join)
		group_join_bind(state->join);
	state->lookups = NIL;
	foreach(lc, state->as_of == 0 ? spec->lookups : NIL)
	{
		List *parts = translate_lookup(state, lfirst(lc));

		state->lookups = parts ? lappend(state->lookups, parts) : state->lookups;
	}
}

static RemoteTable *
checked_table(const PhxScanState *state, RemoteTable *table)
{
	return state->spec.index ? remote_table_refresh_with_indexes(table)
							 : remote_table_refresh(table);
}

void
foreign_scan_begin(ForeignScanState *node, int eflags)
{
	PhxScanState *state = palloc0(sizeof(PhxScanState));
	RemoteTable *table;

	node->fdw_state = state;
	state->node = node;
	state->spec = scan_spec_of_plan((const ForeignScan *) node->ss.ps.plan);
	state->command = node->ss.ps.state->es_snapshot->curcid;
	state->as_of = session_as_of();
	state->limit_terms = ExecInitExprList(state->spec.limit_terms, &node->ss.ps);
	state->plan_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw keys", ALLOCSET_DEFAULT_SIZES);
	if (state->spec.goal == GOAL_GROUPS)
		state->aggregator = aggregator_create(state);
	if (state->spec.riders != NIL)
		state->join = group_join_create(state);

	table = remote_table_get(state->spec.relid,
							 OidIsValid(state->spec.role) ? state->spec.role : GetUserId());
	use_table(state, eflags & EXEC_FLAG_EXPLAIN_ONLY ? checked_table(state, table) : table);
}

/* How to read, for the parameters as they are now. */
const ReadPlan *
foreign_scan_plan(PhxScanState *state)
{
	if (state->plan == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(state->plan_context);

		state->plan = choose_read(state, !state->servers_failed);
		state->times_planned += !state->servers_failed || state->times_planned == 0;
		MemoryContextSwitchTo(caller);
	}
	return state->plan;
}

static void
refuse_full_scan(const PhxScanState *state, const ReadPlan *plan)
{
	bool is_limited = plan->limit > 0 && scan_spec_is_limited(&state->spec);

	if (!full_scans_allowed && key_ranges_are_all(&plan->keys->ranges) && !plan->index &&
		plan->lookups == NIL && !is_limited)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("query would read all of foreign table \"%s\"", state->table->name),
			errdetail("phx_fdw.allow_full_scan is off, and the scan has no key range, index or "
					  "limit."),
			errhint("Add a condition on key column \"%s\", or SET phx_fdw.allow_full_scan = on.",
					layout_local_name(state->table->layout->key[0]->name)));
}

static void
send_first_requests(PhxScanState *state)
{
	const ReadPlan *plan = foreign_scan_plan(state);

	refuse_full_scan(state, plan);
	if (state->shared == NULL)
		table_reader_start(state->reader, plan);
}

static void
start_reading(PhxScanState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->node->ss.ps.state->es_query_cxt);

	send_first_requests(state);
	if (!state->layout_checked)
	{
		RemoteTable *current = checked_table(state, state->table);

		state->layout_checked = true;
		if (current != state->table)
		{
			/* Cached plans cannot know of a new index. */
			if (current->colocated &&
				list_length(current->indexes) > list_length(state->table->indexes))
				ResetPlanCache();
			use_table(state, current);
			state->times_planned--;
			send_first_requests(state);
		}
	}
	state->started = true;
	MemoryContextSwitchTo(caller);
}

/* Starts over, asking for the rows themselves. */
void
foreign_scan_stop_summarizing(PhxScanState *state)
{
	forget_plan(state);
	state->servers_failed = true;
	start_reading(state);
}

/* Puts the next of the table's rows that passes the pushed clauses into a slot like the scan's. */
bool
foreign_scan_fetch_own(PhxScanState *state, TupleTableSlot *slot)
{
	ForeignScanState *node = state->node;
	ExprContext *context = node->ss.ps.ps_ExprContext;

	for (;;)
	{
		if (!table_reader_next(state->reader, slot))
		{
			if (state->shared && parallel_start_next_share(state))
				continue;
			return false;
		}
		context->ecxt_scantuple = slot;
		if (!state->plan->must_recheck || ExecQual(node->fdw_recheck_quals, context))
			return true;
		InstrCountFiltered1(node, 1);
		ResetExprContext(context);
		MemoryContextReset(CurrentMemoryContext);
		CHECK_FOR_INTERRUPTS();
	}
}

/* The same into the scan's slot, with any riders joined to it. */
bool
foreign_scan_fetch(PhxScanState *state)
{
	return state->join ? group_join_fetch(state->join)
					   : foreign_scan_fetch_own(state, state->node->ss.ss_ScanTupleSlot);
}

TupleTableSlot *
foreign_scan_next(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;

	if (!state->started)
		start_reading(state);
	if (state->aggregator)
		aggregator_next(state->aggregator);
	else if (state->plan->must_sort || state->plan->order.padded_up ||
			 state->plan->order.padded_down)
		sorter_next(state);
	else
		foreign_scan_fetch(state);
	return node->ss.ss_ScanTupleSlot;
}

/* The caller restarts the scan.  The batch must last until the next is set. */
void
foreign_scan_set_batch(PhxScanState *state, KeyBatch batch)
{
	forget_plan(state);
	state->batch = batch;
}

void
foreign_scan_restart(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;

	foreign_scan_end(node);
	if (node->ss.ps.chgParam != NULL)
		forget_plan(state);
}

void
foreign_scan_end(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;

	if (state == NULL)
		return;
	stop_reading(state);
	if (state->aggregator)
		aggregator_reset(state->aggregator);
}
