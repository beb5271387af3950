/*
 * foreign_scan.c
 *		The executor's side of a scan.
 *
 * A scan starts from the cached layout, and sends the check of that layout beside its first
 * requests.  If the check fails, it drops their replies and starts again from the new layout.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#include "src/connection/settings.h"
#include "src/scan/foreign_scan.h"

static void
forget_keys(PhxScanState *state)
{
	if (state->reader)
		table_reader_stop(state->reader);
	state->started = false;
	state->keys = NULL;
	MemoryContextReset(state->keys_context);
}

static void
use_table(ForeignScanState *node, RemoteTable *table)
{
	PhxScanState *state = node->fdw_state;
	ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	List *attributes = list_nth(plan->fdw_private, PRIVATE_ATTRIBUTES);
	ReadPurpose purpose = {
		.with_tokens = list_member_int(attributes, SelfItemPointerAttributeNumber),
		.seen_attributes = list_nth(plan->fdw_private, PRIVATE_SEEN_ATTRIBUTES),
		.command = node->ss.ps.state->es_snapshot->curcid,
		.parent = &node->ss.ps,
		.counts = &state->counts,
	};
	ClauseScope scope;

	forget_keys(state);
	purpose.attributes = list_delete_int(list_copy(attributes), SelfItemPointerAttributeNumber);
	state->table = remote_table_require(table, purpose.attributes);
	state->reader = table_reader_create(state->table, &purpose);

	scope = (ClauseScope){(int) plan->scan.scanrelid, state->table->fields};
	state->pushed = condition_of_clauses(plan->fdw_recheck_quals, scope);
	state->local = condition_of_clauses(plan->scan.plan.qual, scope);
	condition_prepare(state->pushed, &node->ss.ps);
	condition_prepare(state->local, &node->ss.ps);
}

void
foreign_scan_begin(ForeignScanState *node, int eflags)
{
	PhxScanState *state = palloc0(sizeof(PhxScanState));
	Oid role = compat_scan_user(node);
	RemoteTable *table = remote_table_get(RelationGetRelid(node->ss.ss_currentRelation),
										  OidIsValid(role) ? role : GetUserId());

	node->fdw_state = state;
	state->keys_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw keys", ALLOCSET_DEFAULT_SIZES);
	use_table(node, eflags & EXEC_FLAG_EXPLAIN_ONLY ? remote_table_refresh(table) : table);
}

/* The keys to read, for the parameters as they are now. */
const KeyPlan *
foreign_scan_keys(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;
	ExprContext *context = node->ss.ps.ps_ExprContext;
	KeyAlgebra algebra = key_algebra_start();
	const KeySet *keys = &all_keys;
	MemoryContext caller;

	if (state->keys)
		return state->keys;
	caller = MemoryContextSwitchTo(state->keys_context);
	if (pushdown_enabled)
	{
		KeyAlgebra local_algebra = key_algebra_start();

		keys = condition_evaluate(state->pushed, context, &algebra);
		if (keys != &no_keys)
			keys = key_set_narrow(keys, condition_evaluate(state->local, context, &local_algebra));
	}
	state->keys = table_reader_plan(state->reader, keys);
	state->must_recheck = !algebra.exact || !pushdown_enabled;
	state->times_planned++;
	MemoryContextSwitchTo(caller);
	return state->keys;
}

static void
start_reading(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;
	MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

	table_reader_start(state->reader, foreign_scan_keys(node));
	if (!state->layout_checked)
	{
		RemoteTable *current = remote_table_refresh(state->table);

		state->layout_checked = true;
		if (current != state->table)
		{
			use_table(node, current);
			table_reader_start(state->reader, foreign_scan_keys(node));
		}
	}
	state->started = true;
	MemoryContextSwitchTo(caller);
}

TupleTableSlot *
foreign_scan_next(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;
	ExprContext *context = node->ss.ps.ps_ExprContext;
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

	if (!state->started)
		start_reading(node);
	while (table_reader_next(state->reader, slot) && state->must_recheck)
	{
		context->ecxt_scantuple = slot;
		if (ExecQual(node->fdw_recheck_quals, context))
			break;
		InstrCountFiltered1(node, 1);
		ResetExprContext(context);
		CHECK_FOR_INTERRUPTS();
	}
	return slot;
}

void
foreign_scan_restart(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;

	table_reader_stop(state->reader);
	state->started = false;
	if (node->ss.ps.chgParam != NULL)
		forget_keys(state);
}

void
foreign_scan_end(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;

	if (state)
		table_reader_stop(state->reader);
}
