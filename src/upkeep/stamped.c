/*
 * stamped.c
 *		Writing rows on condition of their stamps, with their index entries.
 *
 * The old and new entries are marked uncertain, the row is written, and both are settled.  All bear
 * the new stamp's time.  Within one region, one atomic call does instead.  docs/colocated.md says
 * why that is safe.  An undo runs this from the abort callback.
 */
#include "postgres.h"

#include "src/hbase/row_batch.h"
#include "src/upkeep/stamped.h"

#define MAX_JUDGING_REQUESTS 4

StampedRow
stamped_row(Row stored)
{
	Stamp stamp = row_take_stamp(&stored);

	return (StampedRow){stored, stamp};
}

/* What a write must put again, so that the row and its entries expire together. */
static Row
expiring_cells(const IndexSet *set, Row row)
{
	Row cells = {row.key, palloc(row.ncells * sizeof(Cell))};

	for (int i = 0; i < row.ncells; i++)
	{
		if (index_set_expires(set, row.cells[i].family))
			cells.cells[cells.ncells++] = row.cells[i];
	}
	return cells;
}

static List *
settlements(const IndexSet *set, Row before, Row after, int64 time)
{
	List *settled = NIL;
	ListCell *lc;

	foreach(lc, index_set_live(set))
	{
		const ColocatedIndex *index = lfirst(lc);
		IndexEntry old = colocated_entry_if_any(index, &before);
		IndexEntry new = colocated_entry_if_any(index, &after);
		bool has_moved = !bytes_equal(old.key, new.key);

		if (old.key.len > 0 && has_moved)
			settled = lappend(settled, colocated_settle(index, old.key, new, time));
		if (new.key.len > 0 &&
			(has_moved || !bytes_equal(old.value, new.value) || set->expiring_families))
			settled = lappend(settled, colocated_settle(index, new.key, new, time));
	}
	return settled;
}

/*
 * Completes a mutation that turns one row into the other, at a time past the old stamp's.  Its
 * guard may test values as well, since another program's write leaves the stamp alone.
 */
void
stamp_mutation(Mutation *mutation, const IndexSet *set, StampedRow before, Row after, int64 time)
{
	Bytes key = before.row.key = after.key = mutation->changes.key;
	Cell *stamps = palloc(2 * sizeof(Cell));

	stamps[0] = stamp_cell(before.stamp.value);
	stamps[1] = stamp_cell(stamp_new_value(time));
	if (set && set->expiring_families)
		mutation->changes = row_overlay(expiring_cells(set, after), mutation->changes);
	mutation->sums = (Row){key, &stamps[1], 1};
	mutation->changes = row_overlay(mutation->changes, mutation->sums);
	mutation->timestamp = time;
	mutation->leaves_proof = true;

	/* A filter passes no row that has no cell at all, and reads all the cells of any other. */
	mutation->guard =
		(before.row.ncells > 0 && mutation->expected.ncells > 0) || before.stamp.value.len > 0
			? GUARD_CELLS
			: GUARD_ABSENT;
	mutation->expected = row_overlay(mutation->guard == GUARD_CELLS ? mutation->expected : NO_ROW,
									 (Row){key, &stamps[0], 1});
	mutation->companions = settlements(set, before.row, after, time);
}

/* Call it before each sending.  Should a row's write fail, its marks stay for readers to settle. */
void
stamped_mark_entries(Writer *writer, Mutation **mutations, int count)
{
	List *marks = NIL;
	ListCell *lc;

	for (int i = 0; i < count; i++)
	{
		if (mutations[i]->outcome != OUTCOME_UNSENT || mutations[i]->together)
			continue;
		foreach(lc, mutations[i]->companions)
			marks = lappend(marks, colocated_mark(lfirst(lc)));
	}
	writer_send_until_applied(writer, mutations_in_order(marks), list_length(marks));
}

static Bytes
stamp_in(const Row *cells)
{
	Cell name = stamp_cell(NO_BYTES);
	const Cell *cell = row_find_cell(cells, name.family, name.qualifier);

	return cell ? cell->value : NO_BYTES;
}

static bool
is_in_doubt(const Mutation *mutation)
{
	return mutation->leaves_proof && (mutation->outcome == OUTCOME_UNKNOWN ||
									  (mutation->outcome == OUTCOME_REFUSED && mutation->was_lost));
}

/* "stamps" are the row's since the one that the mutation expects, newest first. */
static void
judge(Mutation *mutation, Row stamps, bool can_still_run)
{
	bool is_ours = false;

	for (int i = 0; i < stamps.ncells; i++)
		is_ours = is_ours || bytes_equal(stamps.cells[i].value, stamp_in(&mutation->changes));
	if (!is_ours && stamps.ncells >= STAMP_VERSIONS)
		mutation->outcome = OUTCOME_UNKNOWN;
	else if (is_ours || mutation->outcome == OUTCOME_REFUSED || mutation->may_be_refused ||
			 !bytes_equal(stamp_in(&stamps), stamp_in(&mutation->expected)))
	{
		mutation->outcome = is_ours ? OUTCOME_APPLIED : OUTCOME_REFUSED;
		mutation->was_lost = mutation->may_run_late = false;
	}
	else if (!can_still_run)
	{
		mutation->outcome = OUTCOME_UNSENT;
		mutation->was_lost = true;
	}
}

/* Finds out by the rows' stamps what became of the mutations whose replies were lost. */
void
stamped_judge(HBaseClient *client, const char *table, Mutation **mutations, int count,
			  bool can_still_run)
{
	HBaseQuery query = {table, .start_time = PG_INT64_MAX, .max_versions = STAMP_VERSIONS};
	KeyRanges keys = {0};
	RowBatch stamps;

	for (int i = 0; i < count; i++)
	{
		if (!is_in_doubt(mutations[i]))
			continue;
		key_ranges_add_key(&keys, mutations[i]->changes.key);
		query.start_time =
			Min(query.start_time, stamp_value_time(stamp_in(&mutations[i]->expected)));
	}
	if (keys.count == 0)
		return;
	query_add_family(&query, bytes_of_string(STAMP_FAMILY))->whole = true;
	stamps = row_batch_read(client, &query, keys, MAX_JUDGING_REQUESTS);
	for (int i = 0; i < count; i++)
	{
		if (is_in_doubt(mutations[i]))
			judge(mutations[i], row_batch_find(stamps, mutations[i]->changes.key), can_still_run);
	}
}

/*
 * Call it after each sending.  What an atomic call did not apply becomes unsent, to go the long
 * way. An entry that cannot be settled now stays uncertain, which is right too.
 */
void
stamped_settle_entries(Writer *writer, Mutation **mutations, int count)
{
	List *settled = NIL;

	for (int i = 0; i < count; i++)
	{
		Mutation *mutation = mutations[i];

		if (mutation->outcome == OUTCOME_APPLIED)
		{
			settled = mutation->together ? settled : list_concat(settled, mutation->companions);
			mutation->companions = NIL;
		}
		else if (mutation->together && mutation->outcome == OUTCOME_REFUSED)
			mutation->outcome = OUTCOME_UNSENT;
		mutation->together = false;
	}
	writer_try(writer, mutations_in_order(settled), list_length(settled));
}
