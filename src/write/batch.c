/*
 * batch.c
 *		Writing some rows of one target, and finding out what became of each.
 *
 * When a reply is lost we read the row.  If it has our values, the write was applied.  If it is as
 * it was, and the request's time is over, the write is sent again.  Anything else stays unknown.
 * A server may overrun that time, so the row is judged once more if the repeat is refused.
 * The commit's locks keep this PostgreSQL's other sessions from confusing that judgement.  A row
 * that has a stamp needs no guessing; see stamped.c.
 *
 * An undo runs this from the abort callback, so nothing here may read PostgreSQL's catalogs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/encode/conversion.h"
#include "src/encode/describe.h"
#include "src/hbase/endpoint.h"
#include "src/write/batch.h"

#define MAX_BATCH_ROWS 8000
#define MAX_BATCH_BYTES (8 * 1024 * 1024)

/* Where rows must be read though the transaction did not, their size shows only then. */
#define FIRST_UNREAD_ROWS 64
#define GROWTH 8

/* A server shows each of a row's cells to each test of a guard. */
#define MAX_GUARDED_CELLS 64

Batch *
batch_create(Target *target)
{
	Batch *batch = palloc0(sizeof(Batch));

	batch->target = target;
	batch->context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw batch", ALLOCSET_DEFAULT_SIZES);
	batch->writer = writer_create(target->table->connection->client, target->layout->hbase_table,
								  target->table->max_requests);
	batch->entry_writer = writer_create(target->table->connection->client,
										target->layout->hbase_table, target->table->max_requests);
	batch->writes = palloc(MAX_BATCH_ROWS * sizeof(RowWrite *));
	batch->fitting_rows = FIRST_UNREAD_ROWS;
	return batch;
}

void
batch_clear(Batch *batch)
{
	int64 stored = 1;

	for (int i = 0; i < batch->count; i++)
		stored += row_size(&batch->writes[i]->stored);
	if (batch->count > 0)
		batch->fitting_rows = Min((int64) batch->count * MAX_BATCH_BYTES / stored + 1,
								  (int64) GROWTH * Max(batch->count, FIRST_UNREAD_ROWS));
	batch->count = 0;
	batch->bytes = 0;
	MemoryContextReset(batch->context);
}

/* The row must be in the batch's memory context.  Until it gets changes, it counts as done. */
RowWrite *
batch_add(Batch *batch, const PendingRow *pending)
{
	RowWrite *write = MemoryContextAllocZero(batch->context, sizeof(RowWrite));

	write->pending = *pending;
	write->before = write->stored = pending->base;
	write->mutation.outcome = OUTCOME_NOT_NEEDED;
	batch->writes[batch->count++] = write;
	batch->bytes += row_size(&pending->base) + row_size(&pending->changes);
	return write;
}

bool
batch_is_full(const Batch *batch)
{
	return batch->count == MAX_BATCH_ROWS || batch->bytes >= MAX_BATCH_BYTES ||
		   (batch->reads_unread_rows && batch->count >= batch->fitting_rows);
}

List *
batch_with_outcome(const Batch *batch, Outcome outcome)
{
	List *writes = NIL;

	for (int i = 0; i < batch->count; i++)
	{
		if (batch->writes[i]->mutation.outcome == outcome)
			writes = lappend(writes, batch->writes[i]);
	}
	return writes;
}

/* A row that is replaced must be known whole, and so must be those that are read with it. */
static bool
can_read_by_cell(const Batch *batch, List *writes)
{
	ListCell *lc;

	foreach(lc, writes)
	{
		if (((const RowWrite *) lfirst(lc))->pending.cleared)
			return false;
	}
	return batch->target->layout->by_cell && !target_is_stamped(batch->target);
}

/* The changes, with the marker if they leave the row with any value. */
static Row
with_marker(const Target *target, Row changes)
{
	Cell *marker = &target->upkeep->marker;

	if (marker->family.len == 0 || row_count_markers(&changes) == changes.ncells)
		return changes;
	return row_overlay(changes, (Row){changes.key, marker, 1});
}

static Row *
read_touched_cells(const Batch *batch, List *writes)
{
	Row *names = palloc(list_length(writes) * sizeof(Row));
	ListCell *lc;

	foreach(lc, writes)
	{
		const PendingRow *row = &((const RowWrite *) lfirst(lc))->pending;

		names[foreach_current_index(lc)] =
			row_overlay(row->base, with_marker(batch->target, row->changes));
		names[foreach_current_index(lc)].key = row->key;
	}
	return target_read_cells(batch->target, names, list_length(writes));
}

/* The rows of some of the batch's writes, as they are now.  In a layout by cell, only a part. */
Row *
batch_read(const Batch *batch, List *writes, RowView view)
{
	Bytes *keys = palloc(list_length(writes) * sizeof(Bytes));
	ListCell *lc;

	if (can_read_by_cell(batch, writes))
		return read_touched_cells(batch, writes);
	foreach(lc, writes)
		keys[foreach_current_index(lc)] = ((const RowWrite *) lfirst(lc))->pending.key;
	return target_read_rows(batch->target, keys, list_length(writes), view);
}

/* Sets each write's stored row and its stamp. */
void
batch_read_stored(const Batch *batch, List *writes)
{
	const Row *rows = batch_read(
		batch, writes, batch->target->layout->is_plain ? ROWS_WITH_STAMPS : ROWS_AS_STORED);
	ListCell *lc;

	foreach(lc, writes)
	{
		RowWrite *write = lfirst(lc);

		write->stored = rows[foreach_current_index(lc)];
		write->stamp = row_take_stamp(&write->stored);
	}
}

static bool
deletes_row(const Row *changes)
{
	return changes->cells[0].kind == CELL_FAMILY_DELETED;
}

/* Phoenix deletes a ROW_TIMESTAMP row at the server's time, which misses one from the future. */
static int64
time_for_changes(const Layout *layout, const Row *changes)
{
	int64 time = row_key_time(layout, changes->key);

	if (time != SERVER_TIME && deletes_row(changes) && time < hbase_time_now())
		return SERVER_TIME;
	return time;
}

/* The newest time among the stored cells that a change would have to outdate. */
static int64
newest_time_under(const Row *stored, const Cell *change)
{
	const Cell *cell =
		change->kind == CELL_FAMILY_DELETED ? stored->cells : row_search_cell(stored, change);
	const Cell *end = change->kind == CELL_FAMILY_DELETED ? cell + stored->ncells
					  : cell							  ? cell + 1
														  : NULL;
	int64 newest = 0;

	for (; cell != end; cell++)
	{
		if (cell->timestamp != SERVER_TIME && bytes_equal(cell->family, change->family))
			newest = Max(newest, cell->timestamp);
	}
	return newest;
}

/* A marker with a time of its own would hide whatever is written until then, by anyone. */
static void
refuse_future_marker(const Target *target, Bytes key, int64 time)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot delete a cell of row %s in HBase table \"%s\"",
				   describe_row_key(target->layout, key), target->layout->full_name),
			errdetail("Its timestamp, " INT64_FORMAT
					  ", is in the future, and deleting it would hide later writes.",
					  time));
}

/*
 * Another program may date its cells ahead of the clock, as a busy counter does by itself.  A
 * change at the server's time would then be hidden, with no error.  And under a guard, the server's
 * time is no less than that of a cell that the guard reads, so it would spread to the others.
 */
static void
outdate_future_cells(const Target *target, Mutation *mutation, const Row *stored)
{
	int64 now = hbase_time_now();
	Row changes = row_overlay(mutation->changes, NO_ROW);
	int64 newest_in_row = 0;

	for (int i = 0; i < stored->ncells; i++)
	{
		if (stored->cells[i].timestamp != SERVER_TIME)
			newest_in_row = Max(newest_in_row, stored->cells[i].timestamp);
	}
	for (int i = 0; i < changes.ncells; i++)
	{
		Cell *change = &changes.cells[i];
		int64 newest = newest_time_under(stored, change);

		change->timestamp = SERVER_TIME;
		if (newest >= now && change->kind == CELL_VALUE)
			change->timestamp = newest + 1;
		else if (newest - now > MAX_CLOCK_SKEW_MS)
			refuse_future_marker(target, changes.key, newest);
		else if (newest_in_row - now > MAX_CLOCK_SKEW_MS)
		{
			await_hbase_time(newest);
			change->timestamp = Max(now, newest);
		}
		else if (newest_in_row > now && !layout_is_marker(target->layout, change))
			await_hbase_time(newest_in_row);
		mutation->cells_have_times = mutation->cells_have_times || change->timestamp != SERVER_TIME;
	}
	mutation->changes = changes;
}

/* What a guard should test in a plain table's row, which may be wide, and busy in other cells. */
static Row
cells_to_guard(const Target *target, const RowWrite *write, Row changes)
{
	Row expected =
		row_expectation(target->encoder, write->stored, deletes_row(&changes) ? NO_ROW : changes);

	if (!deletes_row(&changes) &&
		(expected.ncells > MAX_GUARDED_CELLS || write->pending.expect == EXPECT_PRESENT))
		expected = row_within(expected, changes);
	expected.ncells = Min(expected.ncells, MAX_GUARDED_CELLS);
	return expected;
}

/* With no marker, the absence of one of its own cells must do to show that a row is new. */
static Cell *
proof_of_absence(const Target *target, Row changes)
{
	if (layout_has_empty_cell(target->layout) && !target->layout->by_cell)
		return (Cell *) &target->empty_cell;
	while (changes.ncells > 1 &&
		   (changes.cells->kind != CELL_VALUE || layout_is_marker(target->layout, changes.cells)))
		changes = (Row){changes.key, changes.cells + 1, changes.ncells - 1};
	return changes.cells;
}

static void
guard_by_stamp(const Batch *batch, RowWrite *write, Row changes)
{
	const Target *target = batch->target;
	const IndexSet *set = target->upkeep->colocated;
	Mutation *mutation = &write->mutation;
	int64 now = hbase_time_now();

	if (write->stamp.time - now > MAX_CLOCK_SKEW_MS && row_count_markers(&changes) > 0)
		refuse_future_marker(target, changes.key, write->stamp.time);

	/* Only we write a group, and a test of values would read all its children. */
	if (!layout_is_grouped(target->layout))
		mutation->expected =
			write->stored.ncells > 0
				? cells_to_guard(target, write, changes)
				: row_difference((Row){changes.key, proof_of_absence(target, changes), 1}, NO_ROW);
	stamp_mutation(mutation, set, (StampedRow){write->stored, write->stamp},
				   row_after_write(write, write->stored), Max(now, write->stamp.time + 1));

	/* It is also much the fastest way to test many rows' stamps. */
	mutation->together = set->has_endpoint &&
						 hbase_has_endpoints(target->table->connection->client) &&
						 (mutation->companions != NIL || batch->count > 1);
}

/* Makes the write unsent.  A guard lets it apply only to the row in write->stored. */
void
batch_set_changes(const Batch *batch, RowWrite *write, Row changes, bool guarded)
{
	const Target *target = batch->target;
	Mutation *mutation = &write->mutation;

	if (changes.ncells == 0 || (deletes_row(&changes) && guarded && write->stored.ncells == 0))
	{
		mutation->outcome = OUTCOME_NOT_NEEDED;
		return;
	}
	changes.key = write->pending.key;
	write->changes = with_marker(target, changes);
	*mutation = (Mutation){write->changes, time_for_changes(target->layout, &changes),
						   target->upkeep->attributes, target->layout->skip_wal};
	if (guarded && target_is_stamped(target))
		guard_by_stamp(batch, write, changes);
	else if (guarded && write->stored.ncells > 0 && target->layout->is_plain)
	{
		mutation->guard = GUARD_CELLS;
		mutation->expected = cells_to_guard(target, write, changes);
		outdate_future_cells(target, mutation, &write->stored);
	}
	else if (guarded && write->stored.ncells > 0)
	{
		mutation->guard = GUARD_CELLS;
		mutation->expected = row_expectation(target->encoder, write->stored, NO_ROW);
	}
	else if (guarded)
	{
		mutation->guard = GUARD_ABSENT;
		mutation->expected = (Row){changes.key, proof_of_absence(target, changes), 1};
	}
}

/* What the write makes of a row. */
Row
row_after_write(const RowWrite *write, Row before)
{
	return deletes_row(&write->changes) ? NO_ROW : row_apply(before, write->changes);
}

static bool
rows_are_equal(Row a, Row b)
{
	return row_difference(a, b).ncells == 0;
}

/* A server that waits for another to write a Phoenix index pays no heed to our deadline. */
static void
arrange_repeat(const Target *target, RowWrite *write)
{
	write->mutation.outcome = OUTCOME_UNSENT;
	write->is_repeat = true;
	if (target->upkeep->attributes != NIL)
		write->mutation.may_run_late = true;
}

/* The first try may be what made the guard refuse the second, which then counts as lost too. */
static void
doubt_refused_repeats(const Batch *batch)
{
	List *refused = batch_with_outcome(batch, OUTCOME_REFUSED);
	const Row *rows;
	ListCell *lc;

	foreach(lc, refused)
	{
		RowWrite *write = lfirst(lc);

		if (write->is_repeat)
			write->mutation.outcome = OUTCOME_UNKNOWN;
		else
			refused = foreach_delete_current(refused, lc);
	}
	rows = refused ? batch_read(batch, refused, ROWS_AS_STORED) : NULL;
	foreach(lc, refused)
	{
		RowWrite *write = lfirst(lc);

		if (rows_are_equal(rows[foreach_current_index(lc)], write->stored))
			write->mutation.outcome = OUTCOME_REFUSED;
		else
			write->mutation.may_be_refused = true;
	}
}

static void
judge_lost_writes(Batch *batch, bool can_still_run)
{
	List *lost = batch_with_outcome(batch, OUTCOME_UNKNOWN);
	const Row *rows;
	ListCell *lc;

	if (target_is_stamped(batch->target))
	{
		stamped_judge(batch->target->table->connection->client, batch->target->layout->hbase_table,
					  (Mutation **) batch->writes, batch->count, can_still_run);
		return;
	}
	foreach(lc, lost)
	{
		RowWrite *write = lfirst(lc);

		if (write->mutation.guard != GUARD_NONE)
			continue;
		write->may_apply = true;
		if (!can_still_run)
			write->mutation.outcome = OUTCOME_UNSENT;
		lost = foreach_delete_current(lost, lc);
	}
	rows = lost ? batch_read(batch, lost, ROWS_AS_STORED) : NULL;
	foreach(lc, lost)
	{
		RowWrite *write = lfirst(lc);
		Row now = rows[foreach_current_index(lc)];
		bool unchanged = rows_are_equal(now, write->stored);

		if (unchanged && !can_still_run)
			arrange_repeat(batch->target, write);
		else if (write->mutation.may_be_refused && write->mutation.sums.ncells > 0)
			continue; /* a rival who added as much would have left our values too */
		else if (!unchanged &&
				 rows_are_equal(now,
								row_after_write(write, write->stored.ncells > 0 ? now : NO_ROW)))
			write->mutation.outcome = OUTCOME_APPLIED;
	}
}

/* Leaves no write in flight, and as few unknown as can be.  Sends none. */
void
batch_settle(Batch *batch)
{
	writer_await_replies(batch->writer);
	doubt_refused_repeats(batch);
	judge_lost_writes(batch, true);
	if (batch_with_outcome(batch, OUTCOME_UNKNOWN) == NIL)
		return;
	writer_await_lost_requests(batch->writer);
	judge_lost_writes(batch, false);
}

static bool
lease_holds(void *argument)
{
	Batch *batch = argument;

	batch->has_lost_lease = !target_lease_holds(batch->target);
	return !batch->has_lost_lease;
}

/*
 * Leaves each write applied, refused or, if an outsider got in the way, unknown.  One that was made
 * for other indexes than the table now has counts as refused.
 */
void
batch_send(Batch *batch)
{
	Mutation **mutations = (Mutation **) batch->writes;
	ListCell *lc;

	batch->has_lost_lease = false;
	do
	{
		stamped_mark_entries(batch->entry_writer, mutations, batch->count);
		writer_send_while(batch->writer, mutations, batch->count,
						  batch->keeps_lease && !batch->has_lost_lease ? lease_holds : NULL, batch);
		batch_settle(batch);
		stamped_settle_entries(batch->entry_writer, mutations, batch->count);
		foreach(lc, batch->has_lost_lease ? batch_with_outcome(batch, OUTCOME_UNSENT) : NIL)
		{
			RowWrite *write = lfirst(lc);

			/* One that may yet run must be repeated as it was, or both could apply. */
			if (!write->is_repeat && !write->mutation.was_lost)
				write->mutation.outcome = OUTCOME_REFUSED;
		}
	} while (batch_with_outcome(batch, OUTCOME_UNSENT) != NIL &&
			 batch_with_outcome(batch, OUTCOME_UNKNOWN) == NIL);
}
