/*
 * modify.c
 *		What INSERT, UPDATE and DELETE have in common.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/acl.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/connection/options.h"
#include "src/encode/describe.h"
#include "src/write/modify.h"

bool
modify_has_row_triggers(const ResultRelInfo *result)
{
	const TriggerDesc *triggers = result->ri_TrigDesc;

	return triggers && (triggers->trig_insert_before_row || triggers->trig_insert_after_row ||
						triggers->trig_update_before_row || triggers->trig_update_after_row);
}

static ModifyState *
create_state(ModifyTableState *node, ResultRelInfo *result)
{
	ModifyState *state = palloc0(sizeof(ModifyState));
	const ModifyTable *plan = (const ModifyTable *) node->ps.plan; /* NULL for COPY */
	Relation relation = result->ri_RelationDesc;
	const TupleConstr *constraints = RelationGetDescr(relation)->constr;

	state->node = node;
	state->result = result;
	state->estate = node->ps.state;
	state->table =
		remote_table_get(RelationGetRelid(relation), compat_modify_user(result, state->estate));
	state->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	state->unchecked_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw new keys", ALLOCSET_DEFAULT_SIZES);
	state->stored_slot =
		ExecInitExtraTupleSlot(state->estate, RelationGetDescr(relation), &TTSOpsVirtual);
	state->tells_of_rows = (plan && plan->returningLists) || modify_has_row_triggers(result);
	state->shows_rows = state->tells_of_rows || (plan && plan->withCheckOptionLists) ||
						(constraints && constraints->num_check > 0);
	state->on_conflict = CONFLICT_ERROR;
	result->ri_FdwState = state;
	return state;
}

/* A column that no longer fits Phoenix's is an error only if it may have or show a value. */
static List *
attributes_in_use(const ModifyState *state, const RemoteTable *table, const Bitmapset *named)
{
	TupleDesc descriptor = RelationGetDescr(state->result->ri_RelationDesc);
	List *attributes = NIL;

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

		if (compat_attribute_is_stored(attribute) &&
			(state->shows_rows || attribute->atthasdef || bms_is_member(i + 1, named) ||
			 list_nth(table->fields, i)))
			attributes = lappend_int(attributes, i + 1);
	}
	return attributes;
}

/* "columns" are those that the statement names, offset as the executor has them. */
Shaper *
modify_make_shaper(ModifyState *state, RemoteTable *table, const Bitmapset *columns)
{
	MemoryContext caller = MemoryContextSwitchTo(state->estate->es_query_cxt);
	Bitmapset *named = NULL;
	Target *target;
	Shaper *shaper;

	for (int member = -1; (member = bms_next_member(columns, member)) >= 0;)
		named = bms_add_member(named, member + FirstLowInvalidHeapAttributeNumber);
	target = target_get(remote_table_require(table, attributes_in_use(state, table, named)));
	target_require_writable(target);
	shaper = shaper_create(target, RelationGetDescr(state->result->ri_RelationDesc), named);
	MemoryContextSwitchTo(caller);
	return shaper;
}

static ConflictRule
choose_conflict_rule(const ModifyState *state, const ModifyTable *plan)
{
	ConflictRule rule = session_conflict_rule;

	if (plan && plan->onConflictAction == ONCONFLICT_NOTHING)
		return CONFLICT_SKIP;

	/* A session may not turn the INSERT of another role's function into an overwrite. */
	if (rule == CONFLICT_AS_TABLE ||
		(rule == CONFLICT_UPDATE && !has_privs_of_role(GetOuterUserId(), GetUserId())))
		rule = option_on_conflict(options_of_table(state->table->relid));
	if (rule != CONFLICT_UPDATE)
		return rule;

	/* An upsert could overwrite a row that a policy or a check option guards. */
	if (plan && plan->withCheckOptionLists)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("on_conflict \"update\" cannot be used under row security or WITH CHECK OPTION"),
			errhint("Set phx_fdw.on_conflict to error for this statement."));
	compat_require_update_rights(state->estate);
	return rule;
}

static void
begin_inserting(ModifyState *state, const ModifyTableState *node)
{
	TupleDesc descriptor = RelationGetDescr(state->result->ri_RelationDesc);
	Bitmapset *columns = NULL;

	/* A row that an UPDATE moves here from another partition has all its values. */
	if (node->operation == CMD_INSERT)
	{
		columns = ExecGetInsertedCols(state->result, state->estate);
		state->on_conflict = choose_conflict_rule(state, (const ModifyTable *) node->ps.plan);
	}
	else
		for (int i = 1; i <= descriptor->natts; i++)
			columns = bms_add_member(columns, i - FirstLowInvalidHeapAttributeNumber);
	state->inserter = modify_make_shaper(state, remote_table_refresh(state->table), columns);
}

void
modify_begin(ModifyTableState *node, ResultRelInfo *result, List *plan_data, int index, int eflags)
{
	ModifyState *state = create_state(node, result);

	if (eflags & EXEC_FLAG_EXPLAIN_ONLY)
		return;
	if (node->operation == CMD_INSERT)
	{
		begin_inserting(state, node);
		return;
	}

	/* Refuse now, even if no row matches.  The scan will check the layout. */
	target_require_writable(target_get(state->table));
	state->token_column =
		ExecFindJunkAttributeInTlist(outerPlanState(node)->plan->targetlist, "ctid");
	state->added = list_nth(plan_data, PRIVATE_ADDED);
	state->seen = list_nth(plan_data, PRIVATE_SEEN);
}

/* For COPY, and for rows that are routed to a partition, which an UPDATE may have begun on. */
void
modify_begin_copy(ModifyTableState *node, ResultRelInfo *result)
{
	begin_inserting(result->ri_FdwState ? result->ri_FdwState : create_state(node, result), node);
}

void
modify_check_not_newer(const ModifyState *state, const PendingRow *row)
{
	if (row->changed_by != InvalidCommandId && row->changed_by > state->estate->es_output_cid)
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
				errmsg("row to be changed was already modified by an operation triggered by the "
					   "current command"),
				errhint("Consider using an AFTER trigger instead of a BEFORE trigger to propagate "
						"changes to other rows."));
}

/*
 * Enforces what PostgreSQL leaves to a foreign server.  Returns the row as it will be stored, with
 * its values in the current memory context.
 */
TupleTableSlot *
modify_check_row(ModifyState *state, Shaper *shaper, const Row *image, TupleTableSlot *slot)
{
	Relation relation = state->result->ri_RelationDesc;

	if (image->ncells == 0)
		ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
				errmsg("row %s of foreign table \"%s\" has nothing to store",
					   describe_row_key(shaper->target->layout, image->key),
					   RelationGetRelationName(relation)),
				errdetail("An HBase row exists only through its cells, and all columns outside the "
						  "key are null."),
				errhint("Give one of them a value, or DELETE the row. Only in a table made by "
						"phx_create_table can "
						"all be null."));
	shaper_check_view(shaper, image);
	target_check_entries(shaper->target, image);
	if (state->shows_rows || shaper->fills_in)
	{
		slot = state->stored_slot;
		shaper_decode(shaper, image, slot);
		slot->tts_tableOid = RelationGetRelid(relation);
	}
	if (RelationGetDescr(relation)->constr)
		ExecConstraints(state->result, slot, state->estate);
	if (relation->rd_rel->relispartition)
		ExecPartitionCheck(state->result, slot, state->estate, true);
	return slot;
}

void
modify_end(EState *estate, ResultRelInfo *result)
{
	ModifyState *state = result->ri_FdwState;

	if (state == NULL)
		return;
	check_new_keys(state);
	flush_cells(state);
	references_check(state->inserter ? state->inserter->references : NULL, estate->es_output_cid,
					 CASCADE_BY_RULE);
	references_check(state->updater ? state->updater->references : NULL, estate->es_output_cid,
					 CASCADE_BY_RULE);
}

void
modify_explain(ModifyTableState *node, ResultRelInfo *result, List *plan_data, int index,
			   ExplainState *es)
{
	const ModifyState *state = result->ri_FdwState;

	ExplainPropertyText("HBase Table",
						text_from_utf8(bytes_of_string(state->table->layout->hbase_table)), es);
}
