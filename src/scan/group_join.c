/*
 * group_join.c
 *		Joining the members of a table group, which lie in the same HBase rows.
 *
 * The scan reads its own table as ever, and asks for its riders' families too.  For each of its
 * rows, nested loops then go through the riders' rows that have the same ancestor.
 *
 * A transaction's writes are kept by member.  Should a plan run while there are any, each rider
 * reads for itself, and the next plan will do without this join.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/plancache.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"
#include "src/encode/member_key.h"
#include "src/pushdown/member_plan.h"
#include "src/pushdown/projection.h"
#include "src/scan/foreign_scan.h"

typedef struct Rider
{
	const RiderSpec *spec;
	ExprState *matches;
	ExprState *keeps;
	MemoryContext row_context;
	MemoryContext plan_context;

	/* These last until the layout changes. */
	RemoteTable *table;
	TableReader *reader;
	Condition *condition;

	MemberCursor *cursor; /* NULL if it reads for itself */
	Bytes key;			  /* of its current row; empty if it has none */
	bool has_matched;
	bool is_done;
} Rider;

struct GroupJoin
{
	PhxScanState *state;
	ExprState *own_clauses;
	TupleTableSlot *joined;
	MemoryContext row_context;
	Rider *riders;
	int nriders;
	int nopen; /* how many riders are going through their rows */
	bool shares_rows;
};

static MemoryContext
create_row_context(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "phx_fdw member", ALLOCSET_DEFAULT_SIZES);
}

GroupJoin *
group_join_create(PhxScanState *state)
{
	PlanState *node = &state->node->ss.ps;
	GroupJoin *join = palloc(sizeof(GroupJoin));
	ListCell *lc;

	*join = (GroupJoin){
		state, ExecInitQual(state->spec.own_clauses, node),
		ExecInitExtraTupleSlot(node->state, state->node->ss.ss_ScanTupleSlot->tts_tupleDescriptor,
							   &TTSOpsVirtual),
		create_row_context(), palloc(list_length(state->spec.riders) * sizeof(Rider))};

	/* A parallel worker has opened none of them. */
	LockRelationOid(state->spec.relid, AccessShareLock);
	foreach(lc, state->spec.riders)
	{
		const RiderSpec *spec = lfirst(lc);

		LockRelationOid(spec->relid, AccessShareLock);
		join->riders[join->nriders++] = (Rider){
			spec, ExecInitQual(list_concat_copy(spec->own_clauses, spec->join_clauses), node),
			ExecInitQual(spec->later_clauses, node), create_row_context(), create_row_context()};
	}
	return join;
}

static void
bind_rider(PhxScanState *state, Rider *rider)
{
	const RiderSpec *spec = rider->spec;
	RemoteTable *table =
		remote_table_get(spec->relid, OidIsValid(spec->role) ? spec->role : GetUserId());
	ReadPurpose purpose = {spec->attributes, spec->attributes, .command = state->command,
						   .as_of = state->as_of, .counts = &state->counts};
	List *fields = NIL;

	/* The scan checks its own table, and one layout is stored for the whole group. */
	if (table->layout_edition != state->table->layout_edition)
		table = remote_table_refresh(table);
	rider->table = remote_table_require(table, spec->attributes);
	rider->reader = table_reader_create(rider->table, &purpose);
	for (int i = 0; i < spec->first_column; i++)
		fields = lappend(fields, NULL);
	rider->condition = condition_of_clauses(
		spec->own_clauses,
		(ClauseScope){INDEX_VAR, list_concat(fields, rider->table->fields), rider->table->layout});
	condition_prepare(rider->condition, &state->node->ss.ps);
}

/* Call it whenever the scan has a new table. */
void
group_join_bind(GroupJoin *join)
{
	for (int i = 0; i < join->nriders; i++)
		bind_rider(join->state, &join->riders[i]);
}

/* Has the plan read the riders as well, unless the transaction has written to any member. */
void
group_join_attach(GroupJoin *join, ReadPlan *plan)
{
	const PhxScanState *state = join->state;
	const Layout *layout = state->table->layout;
	HBaseQuery *query = &plan->query;

	join->shares_rows = table_reader_pending(state->reader) == NULL && layout_is_grouped(layout);
	for (int i = 0; i < join->nriders; i++)
		join->shares_rows = join->shares_rows &&
							table_reader_pending(join->riders[i].reader) == NULL &&
							layout_is_grouped(join->riders[i].table->layout);
	if (!join->shares_rows)
	{
		ResetPlanCache();
		return;
	}

	plan->has_riders = true;
	query->families = NIL;
	query->keep_every_row = false;
	query_add_member(query, layout, table_reader_fields(state->reader));
	qualifiers_add_member(&query->qualifiers, layout, plan->keys->set);
	for (const Rider *rider = join->riders; rider < join->riders + join->nriders; rider++)
	{
		KeyAlgebra algebra = key_algebra_start();
		bool narrows = pushdown_enabled && plan->keys->ranges.count > 0;

		query_add_member(query, rider->table->layout, table_reader_fields(rider->reader));
		qualifiers_add_member(
			&query->qualifiers, rider->table->layout,
			narrows
				? condition_evaluate(rider->condition, state->node->ss.ps.ps_ExprContext, &algebra)
				: &all_keys);
	}
	qualifiers_finish(&query->qualifiers);
}

static const Layout *
layout_of_level(const GroupJoin *join, int level)
{
	return (level == 0 ? join->state->table : join->riders[level - 1].table)->layout;
}

/* The group may have been made anew since the plan was. */
static void
check_kinship(const GroupJoin *join, const Rider *rider)
{
	const RemoteTable *own = join->state->table;

	if (rider->table->layout_edition == own->layout_edition &&
		layout_ancestor(rider->table->layout, rider->spec->ancestor_id) &&
		layout_ancestor(layout_of_level(join, rider->spec->partner), rider->spec->ancestor_id))
		return;
	ResetPlanCache();
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to a concurrent change of HBase table \"%s\"",
				   own->layout->full_name));
}

/* The cursors end with the rows that they are on. */
static void
follow_scan(GroupJoin *join)
{
	StoredRows *rows = table_reader_stored_rows(join->state->reader);
	MemoryContext caller;

	if (rows->has_riders)
		return;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(rows));
	for (Rider *rider = join->riders; rider < join->riders + join->nriders; rider++)
	{
		check_kinship(join, rider);
		rider->cursor =
			join->shares_rows ? member_cursor_create(rows->group, rider->table->layout) : NULL;
	}
	MemoryContextSwitchTo(caller);
	rows->has_riders = true;
}

static void
read_alone(Rider *rider, MemberPlace place)
{
	const Layout *layout = rider->table->layout;
	MemoryContext caller = MemoryContextSwitchTo(rider->plan_context);
	ReadPlan *plan;

	table_reader_stop(rider->reader);
	MemoryContextReset(rider->plan_context);
	plan = table_reader_plan_all(rider->reader);
	plan->keys->ranges = (KeyRanges){0};
	plan->query.cache_blocks = rider->table->block_caching != CACHE_NEVER;
	(layout->root ? key_ranges_add_prefix : key_ranges_add_key)(&plan->keys->ranges,
																member_key(layout, place));
	table_reader_start(rider->reader, plan);
	MemoryContextSwitchTo(caller);
}

static void
open_rider(GroupJoin *join, Rider *rider)
{
	int level = rider->spec->partner;
	const Layout *partner = layout_of_level(join, level);
	Bytes key =
		level == 0 ? table_reader_last_key(join->state->reader) : join->riders[level - 1].key;
	MemberPlace place = {0};

	MemoryContextReset(rider->row_context);
	MemoryContextSwitchTo(rider->row_context);
	rider->has_matched = false;
	rider->is_done = key.len == 0;
	if (rider->is_done)
		return;
	if (rider->cursor == NULL || rider->spec->ancestor_id != 0)
	{
		place = member_place(partner, key);
		place.tail =
			member_tail_of(partner, place.tail, layout_ancestor(partner, rider->spec->ancestor_id));
	}
	if (rider->cursor)
		member_cursor_start(rider->cursor, place.tail);
	else
		read_alone(rider, place);
}

static bool
passes(const GroupJoin *join, ExprState *clauses)
{
	ExprContext *context = join->state->node->ss.ps.ps_ExprContext;

	context->ecxt_scantuple = join->joined;
	return clauses == NULL || ExecQualAndReset(clauses, context);
}

static bool
show_next_row(const GroupJoin *join, Rider *rider)
{
	int first = rider->spec->first_column;
	const Row *shared = rider->cursor ? member_cursor_next(rider->cursor) : NULL;
	Row row = shared ? *shared : NO_ROW;

	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(rider->row_context);
	MemoryContextSwitchTo(rider->row_context);
	if (rider->cursor ? shared == NULL : !table_reader_next_row(rider->reader, &row))
		return false;
	table_reader_decode_into(rider->reader, &row, join->joined->tts_values + first,
							 join->joined->tts_isnull + first);
	rider->key = row.key;
	return true;
}

/* Finds the rider's next part in a joined row, or returns false. */
static bool
advance_rider(const GroupJoin *join, Rider *rider)
{
	JoinType type = rider->spec->type;
	ListCell *lc;

	while (!rider->is_done && show_next_row(join, rider))
	{
		if (!passes(join, rider->matches))
			continue;
		rider->has_matched = true;
		rider->is_done = type == JOIN_SEMI || type == JOIN_ANTI;
		if (type != JOIN_ANTI && passes(join, rider->keeps))
			return true;
	}
	if (rider->has_matched || (type != JOIN_LEFT && type != JOIN_ANTI))
		return false;
	rider->has_matched = rider->is_done = true;
	rider->key = NO_BYTES;
	foreach(lc, rider->spec->attributes)
		join->joined->tts_isnull[rider->spec->first_column + lfirst_int(lc) - 1] = true;
	return passes(join, rider->keeps);
}

static bool
advance_own_table(GroupJoin *join)
{
	MemoryContextSwitchTo(join->row_context);
	do
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(join->row_context);
		if (!foreign_scan_fetch_own(join->state, join->joined))
			return false;
	} while (!passes(join, join->own_clauses));
	follow_scan(join);
	return true;
}

/* As foreign_scan_fetch. */
bool
group_join_fetch(GroupJoin *join)
{
	TupleTableSlot *slot = join->state->node->ss.ss_ScanTupleSlot;
	int natts = slot->tts_tupleDescriptor->natts;
	MemoryContext caller = CurrentMemoryContext;

	ExecClearTuple(slot);
	for (;;)
	{
		if (join->nopen == 0 && !advance_own_table(join))
			break;
		if (join->nopen > 0 && !advance_rider(join, &join->riders[join->nopen - 1]))
			join->nopen--;
		else if (join->nopen < join->nriders)
			open_rider(join, &join->riders[join->nopen++]);
		else
		{
			memcpy(slot->tts_values, join->joined->tts_values, natts * sizeof(Datum));
			memcpy(slot->tts_isnull, join->joined->tts_isnull, natts * sizeof(bool));
			ExecStoreVirtualTuple(slot);
			break;
		}
	}
	MemoryContextSwitchTo(caller);
	return !TTS_EMPTY(slot);
}

void
group_join_reset(GroupJoin *join)
{
	join->nopen = 0;
	for (int i = 0; i < join->nriders; i++)
	{
		if (join->riders[i].reader)
			table_reader_stop(join->riders[i].reader);
	}
}

void
group_join_explain(const GroupJoin *join, ExplainState *es)
{
	const PhxScanState *state = join->state;
	List *clauses = list_copy(state->spec.own_clauses);
	StringInfoData members;

	initStringInfo(&members);
	appendStringInfoString(&members, quote_identifier(state->table->name));
	for (const Rider *rider = join->riders; rider < join->riders + join->nriders; rider++)
	{
		JoinType type = rider->spec->type;

		appendStringInfo(&members, " %s %s",
						 type == JOIN_INNER	 ? "with"
						 : type == JOIN_LEFT ? "with any"
						 : type == JOIN_SEMI ? "having"
											 : "lacking",
						 quote_identifier(rider->table->name));
		clauses =
			list_concat(list_concat(clauses, rider->spec->own_clauses), rider->spec->later_clauses);
	}
	ExplainPropertyText("Group Members", members.data, es);
	if (clauses != NIL)
		ExplainPropertyText("Member Filter",
							explain_clause(state->node, (Node *) make_ands_explicit(clauses), es),
							es);
}
