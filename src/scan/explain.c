/*
 * explain.c
 *		What EXPLAIN shows of a scan.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/ruleutils.h"

#include "src/pushdown/key_pattern.h"
#include "src/scan/foreign_scan.h"

#define MAX_CLAUSE_BYTES 500

/* We are not told the plan's ancestors, which the deparser needs to name an outer value. */
static Node *
as_numbered_parameters(Node *node, void *unused)
{
	Node *copy = node ? expression_tree_mutator(node, as_numbered_parameters, NULL) : NULL;

	if (copy && IsA(copy, Param))
		((Param *) copy)->paramkind = PARAM_EXTERN;
	return copy;
}

char *
explain_clause(ForeignScanState *node, Node *clause, ExplainState *es)
{
	List *context = set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, NIL);
	char *text = deparse_expression(as_numbered_parameters(clause, NULL), context, false, false);
	int length = (int) strlen(text);
	int shown = pg_mbcliplen(text, length, MAX_CLAUSE_BYTES);

	return shown < length ? psprintf("%.*s ...", shown, text) : text;
}

static bool
conditions_are_constant(const Conditions *conditions)
{
	return condition_is_constant(conditions->pushed) && condition_is_constant(conditions->local);
}

static bool
part_is_constant(const LookupPart *part)
{
	ListCell *lc;

	foreach(lc, part->arms)
	{
		if (!condition_is_constant(lfirst(lc)))
			return false;
	}
	return conditions_are_constant(&part->conditions);
}

/* An index may test a clause that the table cannot, so each one that is read counts. */
static bool
operands_are_constant(const PhxScanState *state)
{
	ListCell *lookup;
	ListCell *lc;

	foreach(lookup, state->lookups)
	{
		foreach(lc, (List *) lfirst(lookup))
		{
			if (!part_is_constant(lfirst(lc)))
				return false;
		}
	}
	return conditions_are_constant(&state->conditions) &&
		   (state->index == NULL || conditions_are_constant(&state->index_conditions));
}

/* The plan itself if the scan has just one, and otherwise NULL. */
static const ReadPlan *
only_plan(PhxScanState *state)
{
	ListCell *lc;

	if (state->plan && state->times_planned <= 1)
		return state->plan;
	foreach(lc, state->spec.limit_terms)
	{
		if (!IsA(lfirst(lc), Const) && state->spec.limit_is_own)
			return NULL;
	}
	return operands_are_constant(state) ? foreign_scan_plan(state) : NULL;
}

/* What the key ranges are worked out from, or else the filter; NULL if from nothing. */
static char *
sources_text(PhxScanState *state, const TableIndex *index, bool of_ranges, ExplainState *es)
{
	const Conditions *conditions = index ? &state->index_conditions : &state->conditions;
	const Condition *batch = state->spec.batch_clauses ? llast(conditions->local->children) : NULL;
	Bitmapset *pinned = bms_join(condition_pinned_parts(conditions->pushed),
								 condition_pinned_parts(conditions->local));
	List *clauses = NIL;
	StringInfoData out;
	ListCell *clause;
	ListCell *lc;

	if (state->table->tenant.len > 0)
		pinned = bms_add_member(pinned, 0);
	initStringInfo(&out);
	foreach(lc, batch ? batch->children : NIL)
	{
		if (condition_fits_ranges(lfirst(lc), pinned) == of_ranges)
			appendStringInfo(&out, "%s%s", out.len > 0 ? ", " : "computed from each batch's ",
							 quote_identifier(((const Condition *) lfirst(lc))->field->name));
	}
	forboth(clause, ((ForeignScan *) state->node->ss.ps.plan)->fdw_recheck_quals, lc,
			conditions->pushed->children)
	{
		if (condition_fits_ranges(lfirst(lc), pinned) == of_ranges)
			clauses = lappend(clauses, lfirst(clause));
	}
	if (clauses)
		appendStringInfo(&out, "%s%s", out.len > 0 ? " and " : "computed from ",
						 explain_clause(state->node, (Node *) make_ands_explicit(clauses), es));
	return out.len > 0 ? out.data : NULL;
}

static void
explain_text(const char *label, const char *text, ExplainState *es)
{
	if (text)
		ExplainPropertyText(label, text, es);
}

static char *
sort_text(const PhxScanState *state)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	foreach(lc, state->spec.sort)
	{
		const SortColumn *column = lfirst(lc);
		const Field *field = list_nth(state->table->fields, column->attribute - 1);

		appendStringInfo(&out, "%s%s%s%s", out.len > 0 ? ", " : "", quote_identifier(field->name),
						 column->descending ? " DESC" : "",
						 column->nulls_first == column->descending ? ""
						 : column->nulls_first					   ? " NULLS FIRST"
																   : " NULLS LAST");
	}
	return out.data;
}

static char *
limit_text(PhxScanState *state, const ReadPlan *plan, ExplainState *es)
{
	List *terms = state->spec.limit_terms;

	if (plan)
		return plan->limit > 0 ? psprintf(INT64_FORMAT, plan->limit) : NULL;
	if (list_length(terms) == 1 && IsA(linitial(terms), Const))
		return psprintf(INT64_FORMAT, DatumGetInt64(linitial_node(Const, terms)->constvalue));
	return psprintf("computed from %s", explain_clause(state->node, (Node *) terms, es));
}

/* The work beyond finding rows.  What the latest plan could not leave to HBase is not claimed. */
static void
explain_goal(PhxScanState *state, const ReadPlan *plan, ExplainState *es)
{
	const ScanSpec *spec = &state->spec;
	const ReadPlan *latest = state->plan;
	bool is_remote =
		latest == NULL || (spec->goal == GOAL_ROWS ? !latest->must_sort
												   : latest->summarizes || latest->by_counters ||
														 latest->keys->ranges.count == 0);
	char *limit = spec->limit_is_own && is_remote ? limit_text(state, plan, es) : NULL;

	if (spec->goal == GOAL_GROUPS)
		explain_text(is_remote ? "Server Aggregate" : "Local Aggregate",
					 aggregator_describe(state->aggregator), es);
	else if (spec->goal == GOAL_ROWS && spec->sort)
		explain_text(is_remote ? "Key Order" : "Local Sort", sort_text(state), es);
	if (limit && spec->goal == GOAL_TOP_ROWS)
		limit = psprintf("%s from each region, by %s", limit, sort_text(state));
	explain_text("Server Limit", limit, es);
}

static void
explain_local_clauses(ForeignScanState *node, ExplainState *es)
{
	PhxScanState *state = node->fdw_state;
	ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	List *lines = NIL;
	ListCell *clause;
	ListCell *reason;
	ListCell *condition;

	forboth(clause, plan->scan.plan.qual, reason, state->spec.local_reasons)
		lines = lappend(lines, psprintf("%s: %s", explain_clause(node, lfirst(clause), es),
										strVal(lfirst(reason))));
	forboth(clause, plan->fdw_recheck_quals, condition, state->conditions.pushed->children)
	{
		if (((const Condition *) lfirst(condition))->was_inexact)
			lines = lappend(lines, psprintf("%s: HBase cannot send just the rows that pass",
											explain_clause(node, lfirst(clause), es)));
	}
	if (es->format != EXPLAIN_FORMAT_TEXT && lines != NIL)
		ExplainPropertyList("Kept Local", lines, es);
	else
		foreach(clause, lines)
			ExplainPropertyText("Kept Local", lfirst(clause), es);
}

static char *
joined(const char *so_far, const char *connective, char *next)
{
	return so_far ? psprintf("%s %s %s", so_far, connective, next) : next;
}

static const char *
name_in_lookup(const TableIndex *index)
{
	return index ? index->name : "the row key";
}

/* Such as "a AND (b OR c)".  With a plan, each index has its ranges. */
static char *
lookups_text(const PhxScanState *state, const ReadPlan *plan)
{
	List *lookups = plan ? plan->lookups : state->lookups;
	char *all = NULL;
	ListCell *lookup;
	ListCell *lc;

	foreach(lookup, lookups)
	{
		char *any = NULL;

		foreach(lc, (List *) lfirst(lookup))
		{
			const Probe *probe = lfirst(lc);

			any = joined(any, "OR",
						 plan ? psprintf("%s: %s", name_in_lookup(probe->index),
										 key_plan_describe(probe->keys))
							  : pstrdup(name_in_lookup(((const LookupPart *) lfirst(lc))->index)));
		}
		all = joined(all, "AND",
					 list_length(lookups) > 1 && list_length(lfirst(lookup)) > 1
						 ? psprintf("(%s)", any)
						 : any);
	}
	return all;
}

/* The parts of a child's key after its root's that have conditions. */
static List *
limited_tail_parts(const KeyPlan *keys)
{
	List *positions = NIL;

	for (int i = keys->layout->root->key_length;
		 i < keys->layout->key_length && keys->ranges.count > 0; i++)
	{
		KeyRanges values = key_set_values(keys->set, i);

		positions = key_ranges_are_all(&values) ? positions : lappend_int(positions, i);
	}
	return positions;
}

static char *
parts_text(const KeyPlan *keys, List *positions)
{
	char *all = NULL;
	ListCell *lc;

	foreach(lc, positions)
		all = joined(all, "AND", key_plan_describe_part(keys, lfirst_int(lc)));
	return all;
}

void
foreign_scan_explain(ForeignScanState *node, ExplainState *es)
{
	PhxScanState *state = node->fdw_state;
	const ReadPlan *plan = only_plan(state);
	const TableIndex *index = state->plan ? state->plan->index : state->index;

	explain_text("HBase Table", text_from_utf8(bytes_of_string(state->table->layout->hbase_table)),
				 es);
	if (state->join)
		group_join_explain(state->join, es);
	explain_text("Index", index ? index->name : lookups_text(state, NULL), es);
	explain_text("Index Ranges", plan ? lookups_text(state, plan) : NULL, es);
	explain_text("Key Ranges",
				 plan ? key_plan_describe(plan->keys) : sources_text(state, index, true, es), es);
	if (plan && plan->keys->of_root)
		explain_text("Qualifier Ranges", parts_text(plan->keys, limited_tail_parts(plan->keys)),
					 es);
	if (state->plan ? state->plan->filter != NULL : index == NULL && !state->join)
		explain_text("Server Filter",
					 plan ? filter_describe(plan->filter) : sources_text(state, index, false, es),
					 es);
	if (plan && index && index->colocated)
		explain_text("Server Filter", parts_text(plan->keys, key_pattern_parts(plan->keys)), es);
	if (state->plan && state->plan->skips)
		ExplainPropertyBool("Skip Scan", true, es);
	if (state->plan && state->plan->by_counters)
		ExplainPropertyBool("Reads Counters", true, es);
	explain_goal(state, plan, es);
	if (es->verbose)
		explain_local_clauses(node, es);
	if (es->analyze)
	{
		ExplainPropertyInteger("Requests", NULL, state->counts.requests, es);
		ExplainPropertyInteger("Rows Fetched", NULL, state->counts.rows_fetched, es);
		ExplainPropertyInteger("Rows Examined", NULL, state->counts.rows_examined, es);
		ExplainPropertyInteger("Bytes Fetched", NULL, state->counts.bytes_fetched, es);
		if ((index && index->colocated) || state->lookups != NIL)
			ExplainPropertyInteger("Entries Repaired", NULL, state->counts.entries_repaired, es);
	}
}
