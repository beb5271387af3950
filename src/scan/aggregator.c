/*
 * aggregator.c
 *		Putting groups and their aggregates together from the parts that the regions send.
 *
 * The parts are sorted by their groups, so that memory is bounded and PostgreSQL's equality decides
 * what a group is.  No group is given out before the last part has come.  If the servers' answers
 * turn out to be of no use, we can therefore start over and make a part of each row.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "src/phoenix/summaries.h"
#include "src/scan/foreign_scan.h"
#include "src/scan/tally.h"

/* A tuple of parts has the key columns, and then a count and a value for each tally. */
struct Aggregator
{
	PhxScanState *state;
	List *tallies;
	int first_result; /* in the scan's slot */
	int nkeys;
	List *sort; /* the spec's, on tuples of parts */
	SortSupport comparators;

	/* What the servers were asked for; it lasts as long as the ReadPlan. */
	List *aggregates;
	int *first_aggregate; /* by tally */

	bool collected;
	Tuplesortstate *parts; /* NULL if there are no keys */
	TupleTableSlot *input;
	TupleTableSlot *next; /* the first part of the next group; empty if there is none */
	TupleTableSlot *last; /* the last part of the current one */
};

static AttrNumber
key_attribute(const Aggregator *aggregator, int key)
{
	return ((const SortColumn *) list_nth(aggregator->state->spec.sort, key))->attribute;
}

static void
prepare_keys(Aggregator *aggregator, TupleDesc descriptor)
{
	aggregator->comparators = palloc0(aggregator->nkeys * sizeof(SortSupportData));
	for (int i = 0; i < aggregator->nkeys; i++)
	{
		SortColumn *column = palloc(sizeof(SortColumn));
		SortSupport comparator = &aggregator->comparators[i];

		*column = *(const SortColumn *) list_nth(aggregator->state->spec.sort, i);
		TupleDescCopyEntry(descriptor, (AttrNumber) (i + 1),
						   aggregator->state->node->ss.ss_ScanTupleSlot->tts_tupleDescriptor,
						   column->attribute);
		column->attribute = (AttrNumber) (i + 1);
		aggregator->sort = lappend(aggregator->sort, column);
		comparator->ssup_cxt = CurrentMemoryContext;
		comparator->ssup_collation = column->collation;
		PrepareSortSupportFromOrderingOp(column->operator, comparator);
	}
}

Aggregator *
aggregator_create(PhxScanState *state)
{
	List *columns = ((const ForeignScan *) state->node->ss.ps.plan)->fdw_scan_tlist;
	Aggregator *aggregator = palloc0(sizeof(Aggregator));
	AttrNumber attribute;
	TupleDesc descriptor;
	ListCell *lc;

	foreach(lc, columns)
	{
		const Expr *column = lfirst_node(TargetEntry, lc)->expr;

		if (IsA(column, Aggref))
			aggregator->tallies = lappend(aggregator->tallies,
										  tally_create(measure_of_call((const Aggref *) column)));
	}
	aggregator->state = state;
	aggregator->first_result = list_length(columns) - list_length(aggregator->tallies);
	aggregator->first_aggregate = palloc(list_length(aggregator->tallies) * sizeof(int));
	aggregator->nkeys = list_length(state->spec.sort);

	descriptor = CreateTemplateTupleDesc(aggregator->nkeys + 2 * list_length(aggregator->tallies));
	prepare_keys(aggregator, descriptor);
	attribute = (AttrNumber) aggregator->nkeys;
	foreach(lc, aggregator->tallies)
	{
		TupleDescInitEntry(descriptor, ++attribute, NULL, INT8OID, -1, 0);
		TupleDescInitEntry(descriptor, ++attribute, NULL, ((const Tally *) lfirst(lc))->value_type,
						   -1, 0);
	}
	aggregator->input = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	aggregator->next = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	aggregator->last = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	return aggregator;
}

bool
aggregator_suits_servers(const Aggregator *aggregator, const RemoteTable *table)
{
	ListCell *lc;

	foreach(lc, aggregator->tallies)
	{
		if (!server_can_measure(table->layout, table->fields,
								((const Tally *) lfirst(lc))->measure))
			return false;
	}
	return server_can_group(table->layout, table->fields, aggregator->state->spec.sort);
}

bool
aggregator_only_counts(const Aggregator *aggregator)
{
	ListCell *lc;

	foreach(lc, aggregator->tallies)
	{
		if (!measure_counts_rows(((const Tally *) lfirst(lc))->measure))
			return false;
	}
	return true;
}

static const Field *
field_of(const Aggregator *aggregator, AttrNumber attribute)
{
	return attribute > 0 ? list_nth(aggregator->state->table->fields, attribute - 1) : NULL;
}

void
aggregator_attach(Aggregator *aggregator, const RemoteTable *table, HBaseQuery *query)
{
	List *keys = NIL;
	ListCell *lc;

	for (int i = 0; i < aggregator->nkeys; i++)
		keys =
			lappend(keys, expression_of_field(table->layout,
											  field_of(aggregator, key_attribute(aggregator, i))));
	aggregator->aggregates = NIL;
	foreach(lc, aggregator->tallies)
	{
		const Measure *measure = ((const Tally *) lfirst(lc))->measure;

		aggregator->first_aggregate[foreach_current_index(lc)] =
			list_length(aggregator->aggregates);
		if (!measure->distinct)
			aggregator->aggregates = list_concat(
				aggregator->aggregates, measure_aggregates(table->layout, table->fields, measure));
	}
	phoenix_aggregate(query, table->layout, keys, aggregator->aggregates);
}

/* With no keys there is one group, and nothing to sort. */
static void
put_part(Aggregator *aggregator, int tally, Part part)
{
	TupleTableSlot *input = aggregator->input;
	int at = aggregator->nkeys + 2 * tally;

	if (aggregator->parts == NULL)
		tally_add(list_nth(aggregator->tallies, tally), part);
	input->tts_values[at] = Int64GetDatum(part.count);
	input->tts_isnull[at] = false;
	input->tts_values[at + 1] = part.value;
	input->tts_isnull[at + 1] = part.isnull;
}

static void
finish_input(Aggregator *aggregator)
{
	if (aggregator->parts)
		tuplesort_puttupleslot(aggregator->parts, ExecStoreVirtualTuple(aggregator->input));
	ExecClearTuple(aggregator->input);
	ResetExprContext(aggregator->state->node->ss.ps.ps_ExprContext);
	CHECK_FOR_INTERRUPTS();
}

static void
collect_rows(Aggregator *aggregator)
{
	const TupleTableSlot *row = aggregator->state->node->ss.ss_ScanTupleSlot;
	ListCell *lc;

	while (foreign_scan_fetch(aggregator->state))
	{
		for (int i = 0; i < aggregator->nkeys; i++)
		{
			aggregator->input->tts_values[i] = row->tts_values[key_attribute(aggregator, i) - 1];
			aggregator->input->tts_isnull[i] = row->tts_isnull[key_attribute(aggregator, i) - 1];
		}
		foreach(lc, aggregator->tallies)
		{
			const Tally *tally = lfirst(lc);
			int at = tally->measure->attribute - 1;
			Part part = at < 0 ? part_of_value(tally, (Datum) 0, false)
							   : part_of_value(tally, row->tts_values[at], row->tts_isnull[at]);

			if (aggregator->state->plan->by_counters)
				part.count = table_reader_stored_rows(aggregator->state->reader)->weight;
			put_part(aggregator, foreach_current_index(lc), part);
		}
		finish_input(aggregator);
	}
}

/* The keys' bytes are followed by the results'. */
static bool
decode_summary(Aggregator *aggregator, const Bytes *values)
{
	ListCell *lc;

	for (int i = 0; i < aggregator->nkeys; i++)
	{
		if (!measure_read_value(field_of(aggregator, key_attribute(aggregator, i)), values[i],
								&aggregator->input->tts_values[i],
								&aggregator->input->tts_isnull[i]))
			return false;
	}
	foreach(lc, aggregator->tallies)
	{
		const Tally *tally = lfirst(lc);
		int index = foreach_current_index(lc);
		Part part = {.isnull = true};

		if (!tally->measure->distinct &&
			!part_of_results(tally, field_of(aggregator, tally->measure->attribute),
							 values + aggregator->nkeys + aggregator->first_aggregate[index],
							 &part))
			return false;
		put_part(aggregator, index, part);
	}
	return true;
}

static void
summary_context(void *argument)
{
	errcontext("aggregates that HBase computed for foreign table \"%s\"",
			   ((const PhxScanState *) argument)->table->name);
}

/* False if the rows themselves must be read. */
static bool
collect_summaries(Aggregator *aggregator)
{
	PhxScanState *state = aggregator->state;
	ErrorContextCallback context = {error_context_stack, summary_context, state};
	int64 maybe_cut = 0;
	bool usable = true;
	const Row *row;

	error_context_stack = &context;
	while (usable && (row = table_reader_next_summary(state->reader)) != NULL)
	{
		Bytes *values =
			palloc((aggregator->nkeys + list_length(aggregator->aggregates)) * sizeof(Bytes));
		SummaryForm form = phoenix_read_summary(row, aggregator->nkeys, aggregator->aggregates,
												values, values + aggregator->nkeys);

		if (form == SUMMARY_MALFORMED)
			ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
					errmsg("HBase sent a malformed aggregate"),
					errdetail("Found %s.", bytes_to_hex(row->cells[0].value)));
		maybe_cut += form == SUMMARY_MAY_BE_CUT;
		usable = form != SUMMARY_ABSENT && maybe_cut < MAX_SERVER_GROUPS &&
				 decode_summary(aggregator, values);
		if (usable)
			finish_input(aggregator);
	}
	error_context_stack = context.previous;
	return usable && !table_reader_summaries_failed(state->reader);
}

static void
begin_collecting(Aggregator *aggregator)
{
	MemoryContext caller =
		MemoryContextSwitchTo(aggregator->state->node->ss.ps.state->es_query_cxt);

	aggregator_reset(aggregator);
	if (aggregator->nkeys > 0)
		aggregator->parts = sort_begin(aggregator->input->tts_tupleDescriptor, aggregator->sort);
	MemoryContextSwitchTo(caller);
}

static void
collect(Aggregator *aggregator)
{
	PhxScanState *state = aggregator->state;

	begin_collecting(aggregator);
	if (state->plan->summarizes && !collect_summaries(aggregator))
	{
		foreign_scan_stop_summarizing(state);
		begin_collecting(aggregator);
	}
	if (!state->plan->summarizes)
		collect_rows(aggregator);
	if (aggregator->parts)
	{
		tuplesort_performsort(aggregator->parts);
		tuplesort_gettupleslot(aggregator->parts, true, false, aggregator->next, NULL);
	}
	aggregator->collected = true;
}

/* How many keys the next part shares with the last, from the first on. */
static int
count_shared_keys(Aggregator *aggregator)
{
	TupleTableSlot *last = aggregator->last;
	TupleTableSlot *next = aggregator->next;
	int shared = 0;

	slot_getallattrs(last);
	slot_getallattrs(next);
	while (shared < aggregator->nkeys &&
		   ApplySortComparator(last->tts_values[shared], last->tts_isnull[shared],
							   next->tts_values[shared], next->tts_isnull[shared],
							   &aggregator->comparators[shared]) == 0)
		shared++;
	return shared;
}

/* A DISTINCT aggregate takes the last key, each time that is new. */
static void
add_next_part(Aggregator *aggregator, bool is_new)
{
	TupleTableSlot *next = aggregator->next;
	int last_key = aggregator->nkeys - 1;
	ListCell *lc;

	slot_getallattrs(next);
	foreach(lc, aggregator->tallies)
	{
		Tally *tally = lfirst(lc);
		int at = aggregator->nkeys + 2 * foreach_current_index(lc);

		if (!tally->measure->distinct)
			tally_add(tally, (Part){DatumGetInt64(next->tts_values[at]), next->tts_values[at + 1],
									next->tts_isnull[at + 1]});
		else if (is_new)
			tally_add(tally,
					  part_of_value(tally, next->tts_values[last_key], next->tts_isnull[last_key]));
	}
}

static void
add_up_group(Aggregator *aggregator)
{
	int shared = -1;
	ListCell *lc;

	foreach(lc, aggregator->tallies)
		tally_clear(lfirst(lc));
	do
	{
		add_next_part(aggregator, shared < aggregator->nkeys);
		ExecCopySlot(aggregator->last, aggregator->next);
		ResetExprContext(aggregator->state->node->ss.ps.ps_ExprContext);
		CHECK_FOR_INTERRUPTS();
		if (!tuplesort_gettupleslot(aggregator->parts, true, false, aggregator->next, NULL))
			break;
		shared = count_shared_keys(aggregator);
	} while (shared >= aggregator->state->spec.ngroup_columns);
	slot_getallattrs(aggregator->last);
}

/* Puts the next group into the scan's slot, or empties that. */
void
aggregator_next(Aggregator *aggregator)
{
	TupleTableSlot *slot = aggregator->state->node->ss.ss_ScanTupleSlot;
	int ngroup_columns = aggregator->state->spec.ngroup_columns;

	/* With no GROUP BY there is a row even for an empty table. */
	bool is_due = !aggregator->collected && ngroup_columns == 0;
	ListCell *lc;

	if (!aggregator->collected)
		collect(aggregator);
	ExecClearTuple(slot);
	if (!TTS_EMPTY(aggregator->next))
		add_up_group(aggregator);
	else if (!is_due)
		return;

	memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts * sizeof(bool));
	for (int i = 0; i < ngroup_columns; i++)
	{
		slot->tts_values[key_attribute(aggregator, i) - 1] = aggregator->last->tts_values[i];
		slot->tts_isnull[key_attribute(aggregator, i) - 1] = aggregator->last->tts_isnull[i];
	}
	foreach(lc, aggregator->tallies)
	{
		int at = aggregator->first_result + foreach_current_index(lc);

		slot->tts_values[at] = tally_result(lfirst(lc), &slot->tts_isnull[at]);
	}
	ExecStoreVirtualTuple(slot);
}

void
aggregator_reset(Aggregator *aggregator)
{
	ListCell *lc;

	foreach(lc, aggregator->tallies)
		tally_clear(lfirst(lc));
	ExecClearTuple(aggregator->next);
	if (aggregator->parts)
		tuplesort_end(aggregator->parts);
	aggregator->parts = NULL;
	aggregator->collected = false;
}

/* Such as "count(*), sum(amount) GROUP BY status". */
char *
aggregator_describe(const Aggregator *aggregator)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	foreach(lc, aggregator->tallies)
	{
		const Measure *measure = ((const Tally *) lfirst(lc))->measure;

		appendStringInfo(&out, "%s%s(%s%s)", out.len > 0 ? ", " : "", measure_names[measure->kind],
						 measure->distinct ? "DISTINCT " : "",
						 measure->attribute > 0
							 ? quote_identifier(field_of(aggregator, measure->attribute)->name)
							 : "*");
	}
	for (int i = 0; i < aggregator->state->spec.ngroup_columns; i++)
		appendStringInfo(
			&out, "%s%s",
			i > 0		  ? ", "
			: out.len > 0 ? " GROUP BY "
						  : "GROUP BY ",
			quote_identifier(field_of(aggregator, key_attribute(aggregator, i))->name));
	return out.data;
}
