/*
 * apply.c
 *		Sending a transaction's pending rows: lock, validate all, write under guards, then upsert.
 *
 * Since every row is validated under the locks before any is written, this PostgreSQL's sessions
 * find their conflicts with nothing to undo.  Only an outsider can make a guard fail.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/catalog/statistics.h"
#include "src/encode/describe.h"
#include "src/pending/spool.h"
#include "src/phoenix/attributes.h"
#include "src/upkeep/sweep.h"
#include "src/write/apply.h"
#include "src/write/group_commit.h"
#include "src/write/locks.h"
#include "src/write/validate.h"

/* From this many new rows on, it pays to find out whether the server can check them in bulk. */
#define MIN_BULK_INSERTS 20

/* A commit of more rows than this takes long enough to look for new indexes once more. */
#define MAX_QUICK_ROWS 20

#define MAX_READ_AGE_MS (STAMP_HORIZON_SECONDS * 1000 / 6)

/* The commit of one target's rows. */
typedef struct Part
{
	Batch *batch;
	UndoLog *undo;
	Spool *validated;	/* each row that is to be written under a guard, and what HBase held */
	GroupCommit *group; /* if the target is a group's root, and stands for all its members */
	bool has_blind_rows;
	bool has_stamps; /* what was validated is whole rows */
	TimestampTz validated_at;
} Part;

/* Refills the batch with the next rows of its target that have this plan. */
static bool
collect_rows(Part *part, PendingCursor *cursor, RowPlan wanted)
{
	Batch *batch = part->batch;
	PendingRow row;

	batch_clear(batch);
	while (!batch_is_full(batch) && pending_cursor_next(cursor, &row))
	{
		RowPlan plan =
			row.target == batch->target->index ? plan_of_row(batch->target, &row) : PLAN_NOTHING;

		CHECK_FOR_INTERRUPTS();
		part->has_blind_rows = part->has_blind_rows || plan == PLAN_BLIND;
		if (plan == wanted)
			batch_add(batch, &row);
		else if (batch->count == 0)
			batch_clear(batch);
		else
			batch->bytes += row_size(&row.base) + row_size(&row.changes) + (int64) sizeof(row);
	}
	return batch->count > 0;
}

/*
 * A commit of one row has nothing to undo, so it can leave the checking to the guard.  Not so a
 * delete, which also takes the cells that the layout, and so the guard, does not know; nor a write
 * to a plain table, whose guard may leave some out.
 */
static bool
can_skip_reading(const Target *target, const PendingRow *row)
{
	return row->changed_by != InvalidCommandId && !row->cleared && row->added.ncells == 0 &&
		   row->expect != EXPECT_ANYTHING && target->layout->row_timestamp == NULL &&
		   !target->layout->is_plain;
}

/* What HBase held includes any stamp. */
static void
keep_validated(const Part *part, StringInfo record, Row held, const PendingRow *row)
{
	resetStringInfo(record);
	row_serialize(record, held);
	pending_row_serialize(record, row);
	spool_append(part->validated, bytes_of_buffer(record));
}

static void
validate_group(const Part *part)
{
	while (group_commit_fill(part->group, part->batch))
	{
		StringInfoData record;

		initStringInfo(&record);
		for (int i = 0; i < part->batch->count; i++)
		{
			const RowWrite *write = part->batch->writes[i];
			Cell stamp = stamp_cell(write->stamp.value);

			stamp.timestamp = write->stamp.time;
			if (write->pending.changes.ncells > 0)
				keep_validated(part, &record,
							   row_overlay(write->stored, (Row){NO_BYTES, &stamp, 1}),
							   &write->pending);
		}
	}
}

static void
validate_batch(Part *part, bool is_only_row)
{
	const Batch *batch = part->batch;
	const Target *target = batch->target;
	List *writes = batch_with_outcome(batch, OUTCOME_NOT_NEEDED);
	const PendingRow *first = &batch->writes[0]->pending;
	const Row *current =
		is_only_row && can_skip_reading(target, first)
			? &first->base
			: batch_read(batch, writes,
						 target->layout->is_plain ? ROWS_WITH_STAMPS : ROWS_AS_PHOENIX_SHOWS);
	const Row *raw =
		target->layout->row_timestamp ? batch_read(batch, writes, ROWS_WITH_MARKERS) : NULL;
	StringInfoData record;

	initStringInfo(&record);
	for (int i = 0; i < batch->count; i++)
	{
		const PendingRow *row = &batch->writes[i]->pending;
		Row shown = row_without_hidden(current[i]);

		if (!validate_row(target, row, shown))
			continue;
		if (raw)
			validate_markers(target, row, raw[i]);
		if (row->added.ncells > 0)
			changes_for_row(target, row, shown, shown); /* an overflow, before any write */
		keep_validated(part, &record, current[i], row);
	}
}

static void
validate_part(Part *part, bool is_only_row)
{
	const Target *target = part->batch->target;
	PendingCursor *cursor = pending_cursor(target->pending, InvalidCommandId);
	MemoryContext caller = MemoryContextSwitchTo(part->batch->context);
	bool all_blind = !target->pending->any_relies && target->layout->row_timestamp == NULL;

	part->has_stamps = !target->layout->by_cell || target_is_stamped(target);
	part->validated_at = GetCurrentTimestamp();
	part->has_blind_rows = all_blind && part->group == NULL;
	if (part->group)
		validate_group(part);
	while (!all_blind && part->group == NULL && collect_rows(part, cursor, PLAN_CHECKED))
		validate_batch(part, is_only_row);
	MemoryContextSwitchTo(caller);
}

static void
prepare_guarded(const Batch *batch, RowWrite *write)
{
	batch_set_changes(batch, write,
					  changes_for_row(batch->target, &write->pending, write->before, write->stored),
					  true);
	if (!target_is_stamped(batch->target))
		write->mutation.sums = write->pending.added;
	else if (write->mutation.outcome == OUTCOME_UNSENT)
	{
		Row after = row_after_write(write, write->stored);

		target_check_entries(batch->target, &after);
	}
}

static void
guard_by_coprocessor(Mutation *mutation, List *attributes)
{
	mutation->guard = GUARD_COPROCESSOR;
	mutation->attributes = attributes;
	mutation->refusal = phoenix_duplicate_answer();
}

static void
send_batch(const Part *part)
{
	const RowWrite *write;
	List *unknown;
	char *key;

	batch_send(part->batch);
	unknown = batch_with_outcome(part->batch, OUTCOME_UNKNOWN);
	if (unknown == NIL)
		return;
	write = linitial(unknown);
	key = describe_row_key(part->batch->target->layout, write->pending.key);
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			write->mutation.may_be_refused
				? errmsg("the write of row %s was repeated, and either its first try or another "
						 "client has changed the row",
						 key)
				: errmsg("the reply to the write of row %s was lost, and another client has "
						 "changed the row",
						 key));
}

/*
 * Phoenix's IGNORE checks new rows many times faster than HBase's conditions do, but some releases
 * and tables pay no heed to it, or do not report.  So one row is inserted under HBase's condition,
 * and then its empty cell is written under IGNORE, which must be refused.
 */
static IgnoreSupport
try_ignore(const Batch *batch, RowWrite *write, List *attributes)
{
	Mutation **sent = palloc(sizeof(Mutation *));
	Mutation *probe = palloc(sizeof(Mutation));

	*sent = &write->mutation;
	writer_send(batch->writer, sent, 1);
	if (write->mutation.outcome != OUTCOME_APPLIED)
		return IGNORE_UNTRIED;

	*probe = (Mutation){{write->pending.key, &batch->target->empty_cell, 1}, SERVER_TIME};
	guard_by_coprocessor(probe, attributes);
	*sent = probe;
	writer_send(batch->writer, sent, 1);
	writer_await_lost_requests(batch->writer);
	if (probe->outcome == OUTCOME_UNKNOWN)
		return IGNORE_UNTRIED;
	return probe->outcome == OUTCOME_REFUSED ? IGNORE_WORKS : IGNORE_FAILS;
}

static void
guard_inserts_in_bulk(Part *part)
{
	const Target *target = part->batch->target;
	List *attributes = lappend(list_copy(target->upkeep->attributes), phoenix_ignore_duplicates());
	List *inserts = NIL;
	ListCell *lc;

	for (int i = 0; i < part->batch->count; i++)
	{
		if (part->batch->writes[i]->mutation.guard == GUARD_ABSENT)
			inserts = lappend(inserts, part->batch->writes[i]);
	}

	/* The server would give the cells its own time. */
	if (list_length(inserts) < MIN_BULK_INSERTS || target->layout->row_timestamp ||
		target->layout->is_plain ||
		!hbase_has_coprocessor_guards(target->table->connection->client))
		return;
	if (target->table->ignore_support == IGNORE_UNTRIED)
		target->table->ignore_support = try_ignore(part->batch, linitial(inserts), attributes);
	foreach(lc, inserts)
	{
		Mutation *mutation = &((RowWrite *) lfirst(lc))->mutation;

		if (target->table->ignore_support == IGNORE_WORKS && mutation->outcome == OUTCOME_UNSENT)
			guard_by_coprocessor(mutation, attributes);
	}
}

/*
 * A guard sees expired cells, and Phoenix does not.  So the row is read both ways, first as the
 * guard will test it: if it changes before the second reading, the guard fails again.
 */
static void
revalidate(const Part *part, List *writes)
{
	const Batch *batch = part->batch;
	const Row *current = NULL;
	ListCell *lc;

	if (part->group)
		group_commit_redo(part->group, writes);
	else
		batch_read_stored(batch, writes);
	if (!batch->target->layout->is_plain)
		current = batch_read(batch, writes, ROWS_AS_PHOENIX_SHOWS);
	foreach(lc, writes)
	{
		RowWrite *write = lfirst(lc);

		write->before = current ? current[foreach_current_index(lc)] : write->stored;
		write->mutation.outcome = OUTCOME_NOT_NEEDED;
		if (part->group || validate_row(batch->target, &write->pending, write->before))
			prepare_guarded(batch, write);
	}
}

/* A write that took long may have come in behind the build of an index that it did not know. */
static void
catch_up_with_indexes(const Batch *batch)
{
	Target *target = batch->target;
	const IndexSet *known = target->upkeep->colocated;
	KeyRanges keys = {0};
	ListCell *lc;

	if (!target_lease_is_over(target) || !target_renew_lease(target))
		return;
	for (int i = 0; i < batch->count; i++)
		key_ranges_add_key(&keys, batch->writes[i]->pending.key);
	foreach(lc, index_set_live(target->upkeep->colocated))
	{
		IndexSite site = {target->table->connection->client, target->table->max_requests,
						  target->upkeep->colocated, lfirst(lc)};

		/* We need not have read the rows, so only the index itself can tell their old entries. */
		if (index_set_find(known, site.index->id) == NULL)
			sweep_rows(&site, &keys);
	}
}

/* Sends the batch, and works out again each write that is refused. */
static void
send_until_applied(const Part *part)
{
	Batch *batch = part->batch;
	TimestampTz deadline = 0;
	int fewest = PG_INT32_MAX;
	List *refused;

	for (send_batch(part); (refused = batch_with_outcome(batch, OUTCOME_REFUSED)) != NIL;
		 send_batch(part))
	{
		if (list_length(refused) < fewest)
			deadline = hbase_deadline(batch->target->table->connection->client);
		else if (GetCurrentTimestamp() > deadline)
			report_concurrent_change(batch->target, ((RowWrite *) linitial(refused))->pending.key,
									 false);
		fewest = list_length(refused);
		catch_up_with_indexes(batch);
		if (batch->has_lost_lease)
			target_refresh(batch->target);
		revalidate(part, refused);
	}
	undo_record(part->undo);
	catch_up_with_indexes(batch);
}

/* The rows are as they were validated, or else are read again. */
static void
write_guarded_batch(Part *part, bool reads_again)
{
	Batch *batch = part->batch;

	if (reads_again)
		revalidate(part, batch_with_outcome(batch, OUTCOME_NOT_NEEDED));
	for (int i = 0; i < batch->count && !reads_again; i++)
		prepare_guarded(batch, batch->writes[i]);
	undo_watch(part->undo, batch);
	guard_inserts_in_bulk(part);
	send_until_applied(part);
}

/* An index may be created while a long commit runs, so each batch looks for one. */
static void
look_for_indexes(const Batch *batch, bool *just_refreshed)
{
	if (!*just_refreshed || target_lease_is_over(batch->target))
		target_refresh(batch->target);
	*just_refreshed = false;
}

static void
write_guarded_rows(Part *part, bool *just_refreshed)
{
	Batch *batch = part->batch;
	MemoryContext caller = MemoryContextSwitchTo(batch->context);
	int64 position = 0;

	batch->reads_unread_rows = false;
	while (position < spool_size(part->validated))
	{
		batch_clear(batch);
		while (!batch_is_full(batch) && position < spool_size(part->validated))
		{
			Bytes record = spool_read(part->validated, &position);
			Row current = row_deserialize(&record);
			PendingRow row = pending_row_deserialize(current.key, &record);
			RowWrite *write = batch_add(batch, &row);

			write->stamp = row_take_stamp(&current);
			write->before = write->stored = current;
			batch->bytes += row_size(&current);
		}
		look_for_indexes(batch, just_refreshed);
		write_guarded_batch(
			part, target_is_stamped(batch->target) &&
					  (!part->has_stamps ||
					   TimestampDifferenceExceeds(part->validated_at, GetCurrentTimestamp(),
												  MAX_READ_AGE_MS)));
	}
	batch_clear(batch);
	MemoryContextSwitchTo(caller);
}

static void
write_blind_rows(Part *part, bool *just_refreshed)
{
	Batch *batch = part->batch;
	PendingCursor *cursor = pending_cursor(batch->target->pending, InvalidCommandId);
	MemoryContext caller = MemoryContextSwitchTo(batch->context);

	batch->reads_unread_rows = target_is_stamped(batch->target);
	while (collect_rows(part, cursor, PLAN_BLIND))
	{
		look_for_indexes(batch, just_refreshed);
		batch->reads_unread_rows = target_is_stamped(batch->target);
		if (batch->reads_unread_rows)
		{
			write_guarded_batch(part, true);
			continue;
		}
		for (int i = 0; i < batch->count; i++)
		{
			RowWrite *write = batch->writes[i];

			batch_set_changes(batch, write,
							  changes_for_row(batch->target, &write->pending, NO_ROW, NO_ROW),
							  false);
		}
		undo_watch(part->undo, batch);
		send_until_applied(part);
	}
	MemoryContextSwitchTo(caller);
}

/* The root of the group that the table's rows were written for; NULL if they were for none. */
static Target *
root_of_group(PendingTable *table)
{
	ListCell *lc;

	foreach(lc, pending_table_has_rows(table) ? table->targets : NIL)
	{
		if (layout_is_grouped(((const Target *) lfirst(lc))->layout))
			return target_of_member(lfirst(lc), 0);
	}
	return NULL;
}

static Part *
make_part(Target *target, UndoLog *undo, GroupCommit *group)
{
	Part *part = palloc(sizeof(Part));

	*part = (Part){batch_create(target), undo, spool_create(), group};
	part->batch->keeps_lease = true;
	part->batch->reads_unread_rows = group != NULL;
	return part;
}

static List *
list_parts(UndoLog *undo)
{
	List *tables = list_copy(pending_tables());
	List *grouped = NIL;
	List *parts = NIL;
	ListCell *table;
	ListCell *target;

	foreach(table, tables)
	{
		Target *root =
			list_member_ptr(grouped, lfirst(table)) ? NULL : root_of_group(lfirst(table));

		if (root == NULL)
			continue;
		target_check_group_writers(root);
		target_load_upkeep(root);
		grouped = list_concat(
			grouped, pending_tables_of(root->table->connection, root->layout->hbase_table));
		parts = lappend(parts, make_part(root, undo, group_commit_create(root)));
	}
	foreach(table, list_difference_ptr(tables, grouped))
	{
		foreach(target, pending_table_has_rows(lfirst(table))
							? ((PendingTable *) lfirst(table))->targets
							: NIL)
			parts = lappend(parts, make_part(lfirst(target), undo, NULL));
	}
	return parts;
}

/* What it allocates in the current memory context, the undo needs. */
void
apply_pending_rows(UndoLog *undo)
{
	int count = lock_pending_rows();
	List *parts = count > 0 ? list_parts(undo) : NIL;
	bool just_refreshed = count <= MAX_QUICK_ROWS;
	ListCell *lc;

	foreach(lc, parts)
	{
		Part *part = lfirst(lc);
		Target *target = part->batch->target;
		bool overlaps =
			count <= MAX_QUICK_ROWS && target->layout->is_plain && !target->layout->by_cell;

		target->refreshes_with_read = overlaps;
		validate_part(part, count == 1);
		if (count > MAX_QUICK_ROWS)
			table_statistics_expire(target->table);

		/* Either the rows were read, or they are about to be. */
		if (overlaps && (!target->refreshes_with_read ||
						 (target_is_stamped(target) && list_length(parts) == 1)))
			continue;
		if (part->has_blind_rows || spool_size(part->validated) > 0)
			target_refresh(target);
	}
	foreach(lc, parts)
		write_guarded_rows(lfirst(lc), &just_refreshed);
	foreach(lc, parts)
	{
		if (((Part *) lfirst(lc))->has_blind_rows)
			write_blind_rows(lfirst(lc), &just_refreshed);
	}
	undo_outlast_markers(undo);
}
