/*
 * explain.c
 *		What EXPLAIN shows of a scan.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/ruleutils.h"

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

static char *
clause_text(ForeignScanState *node, Node *clause, ExplainState *es)
{
	List *context = set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, NIL);
	char *text = deparse_expression(as_numbered_parameters(clause, NULL), context, false, false);
	int length = (int) strlen(text);
	int shown = pg_mbcliplen(text, length, MAX_CLAUSE_BYTES);

	return shown < length ? psprintf("%.*s ...", shown, text) : text;
}

/* The ranges themselves if the scan has just one set of them, or else the clauses behind them. */
static char *
key_ranges_text(ForeignScanState *node, ExplainState *es)
{
	PhxScanState *state = node->fdw_state;
	List *pushed = ((ForeignScan *) node->ss.ps.plan)->fdw_recheck_quals;

	if ((state->keys && state->times_planned <= 1) ||
		(condition_is_constant(state->pushed) && condition_is_constant(state->local)))
		return key_plan_describe(foreign_scan_keys(node));
	if (pushed == NIL)
		return NULL;
	return psprintf("computed from %s", clause_text(node, (Node *) make_ands_explicit(pushed), es));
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

	forboth(clause, plan->scan.plan.qual, reason,
			list_nth(plan->fdw_private, PRIVATE_LOCAL_REASONS))
		lines = lappend(lines, psprintf("%s: %s", clause_text(node, lfirst(clause), es),
										strVal(lfirst(reason))));
	forboth(clause, plan->fdw_recheck_quals, condition, state->pushed->children)
	{
		if (((const Condition *) lfirst(condition))->was_inexact)
			lines = lappend(lines, psprintf("%s: key ranges cannot hold just the rows that pass",
											clause_text(node, lfirst(clause), es)));
	}
	if (es->format != EXPLAIN_FORMAT_TEXT && lines != NIL)
		ExplainPropertyList("Kept Local", lines, es);
	else
		foreach(clause, lines)
			ExplainPropertyText("Kept Local", lfirst(clause), es);
}

void
foreign_scan_explain(ForeignScanState *node, ExplainState *es)
{
	PhxScanState *state = node->fdw_state;
	const char *key_ranges = key_ranges_text(node, es);

	ExplainPropertyText("HBase Table",
						text_from_utf8(bytes_of_string(state->table->layout->hbase_table)), es);
	if (key_ranges)
		ExplainPropertyText("Key Ranges", key_ranges, es);
	if (es->verbose)
		explain_local_clauses(node, es);
	if (es->analyze)
	{
		ExplainPropertyInteger("Requests", NULL, state->counts.requests, es);
		ExplainPropertyInteger("Rows Fetched", NULL, state->counts.rows_fetched, es);
		ExplainPropertyInteger("Rows Examined", NULL, state->counts.rows_examined, es);
		ExplainPropertyInteger("Bytes Fetched", NULL, state->counts.bytes_fetched, es);
	}
}
