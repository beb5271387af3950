/*
 * sorter.c
 *		Giving rows the order that the plan promised, where their keys do not.
 *
 * That is all of them if the keys cannot be read in order now.  Otherwise it is each run of rows
 * whose order the padding of a CHAR leaves in doubt.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "src/encode/row_key.h"
#include "src/scan/foreign_scan.h"

/* Its tuples have the scan's columns, and then ctid. */
struct Sorter
{
	TupleTableSlot *input;
	TupleTableSlot *output;
	Tuplesortstate *run; /* while one is being given out */
	StringInfoData prefix;

	/* The row that ended the run. */
	TupleTableSlot *ahead;
	StringInfoData ahead_key;
};

/* The SortColumns name attributes of the descriptor. */
Tuplesortstate *
sort_begin(TupleDesc descriptor, List *sort)
{
	int count = list_length(sort);
	AttrNumber *attributes = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc(count * sizeof(Oid));
	bool *nulls_first = palloc(count * sizeof(bool));
	Tuplesortstate *result;

	for (int i = 0; i < count; i++)
	{
		const SortColumn *column = list_nth(sort, i);

		attributes[i] = column->attribute;
		operators[i] = column->operator;
		collations[i] = column->collation;
		nulls_first[i] = column->nulls_first;
	}
	result = tuplesort_begin_heap(descriptor, count, attributes, operators, collations, nulls_first,
								  work_mem, NULL, 0);
	pfree(attributes);
	pfree(operators);
	pfree(collations);
	pfree(nulls_first);
	return result;
}

static Sorter *
create_sorter(const PhxScanState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->node->ss.ps.state->es_query_cxt);
	TupleDesc columns = state->node->ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	TupleDesc descriptor = CreateTemplateTupleDesc(columns->natts + 1);
	Sorter *sorter = palloc0(sizeof(Sorter));

	for (int i = 1; i <= columns->natts; i++)
		TupleDescCopyEntry(descriptor, (AttrNumber) i, columns, (AttrNumber) i);
	TupleDescInitEntry(descriptor, (AttrNumber) descriptor->natts, NULL, TIDOID, -1, 0);
	sorter->input = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	sorter->ahead = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	sorter->output = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	initStringInfo(&sorter->prefix);
	initStringInfo(&sorter->ahead_key);
	MemoryContextSwitchTo(caller);
	return sorter;
}

static TupleTableSlot *
with_ctid(Sorter *sorter, TupleTableSlot *slot)
{
	int natts = slot->tts_tupleDescriptor->natts;

	ExecClearTuple(sorter->input);
	memcpy(sorter->input->tts_values, slot->tts_values, natts * sizeof(Datum));
	memcpy(sorter->input->tts_isnull, slot->tts_isnull, natts * sizeof(bool));
	sorter->input->tts_values[natts] = PointerGetDatum(&slot->tts_tid);
	sorter->input->tts_isnull[natts] = false;
	return ExecStoreVirtualTuple(sorter->input);
}

static void
restore_row(TupleTableSlot *from, TupleTableSlot *slot)
{
	int natts = slot->tts_tupleDescriptor->natts;

	slot_getallattrs(from);
	ExecClearTuple(slot);
	memcpy(slot->tts_values, from->tts_values, natts * sizeof(Datum));
	memcpy(slot->tts_isnull, from->tts_isnull, natts * sizeof(bool));
	ExecStoreVirtualTuple(slot);
	slot->tts_tid = *(ItemPointer) DatumGetPointer(from->tts_values[natts]);
}

/* Sorts the row in the slot with those that follow under the same prefix. */
static void
sort_run(PhxScanState *state, Bytes prefix)
{
	Sorter *sorter = state->sorter;
	TupleTableSlot *slot = state->node->ss.ss_ScanTupleSlot;
	int salt = salt_width(state->plan->keys->layout);
	MemoryContext caller = MemoryContextSwitchTo(state->node->ss.ps.state->es_query_cxt);
	Bytes key;

	sorter->run = sort_begin(sorter->input->tts_tupleDescriptor, state->spec.sort);
	MemoryContextSwitchTo(caller);
	resetStringInfo(&sorter->prefix);
	append_bytes(&sorter->prefix, bytes_slice(prefix, salt, prefix.len));
	do
	{
		tuplesort_puttupleslot(sorter->run, with_ctid(sorter, slot));
		ResetExprContext(state->node->ss.ps.ps_ExprContext);
		key = foreign_scan_fetch(state) ? table_reader_last_key(state->reader) : NO_BYTES;
	} while (!TTS_EMPTY(slot) &&
			 bytes_has_prefix(bytes_slice(key, salt, key.len), bytes_of_buffer(&sorter->prefix)));

	resetStringInfo(&sorter->ahead_key);
	append_bytes(&sorter->ahead_key, key);
	if (!TTS_EMPTY(slot))
		ExecCopySlot(sorter->ahead, with_ctid(sorter, slot));
	tuplesort_performsort(sorter->run);
}

static void
end_run(Sorter *sorter)
{
	ExecClearTuple(sorter->output);
	if (sorter->run)
		tuplesort_end(sorter->run);
	sorter->run = NULL;
}

/* Puts the next row into the scan's slot, or empties that. */
void
sorter_next(PhxScanState *state)
{
	TupleTableSlot *slot = state->node->ss.ss_ScanTupleSlot;
	Sorter *sorter = state->sorter ? state->sorter : (state->sorter = create_sorter(state));

	while (sorter->run == NULL ||
		   !tuplesort_gettupleslot(sorter->run, true, false, sorter->output, NULL))
	{
		Bytes key = bytes_of_buffer(&sorter->ahead_key);
		int doubtful = 0;

		end_run(sorter);
		if (key.len > 0)
			restore_row(sorter->ahead, slot);
		else if (foreign_scan_fetch(state))
			key = table_reader_last_key(state->reader);
		else
			return;
		sorter->ahead_key.len = 0;

		if (!state->plan->must_sort)
			doubtful =
				key_order_doubtful_prefix(&state->plan->order, state->plan->keys->layout, key);
		if (doubtful < 0)
			return;
		sort_run(state, bytes_slice(key, 0, doubtful));
	}
	restore_row(sorter->output, slot);
}

void
sorter_reset(Sorter *sorter)
{
	end_run(sorter);
	resetStringInfo(&sorter->ahead_key);
}
