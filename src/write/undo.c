/*
 * undo.c
 *		What a commit has written so far, and taking it back.
 *
 * A row is restored only on condition that it is still as we left it.  This also runs while the
 * transaction aborts, so it reads none of PostgreSQL's catalogs and lets no error out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/value.h"
#include "utils/memutils.h"

#include "src/pending/spool.h"
#include "src/write/undo.h"

/* HBase's clock counts milliseconds, and a marker hides a value of its own time. */
#define MARKER_PAUSE_MICROS 2000

/* The writes of one batch. */
typedef struct Segment
{
	Target *target;
	int64 start;
	int64 end;
} Segment;

struct UndoLog
{
	MemoryContext context;
	Spool *spool;
	List *segments;
	Batch *batch;	 /* being written, and not yet recorded */
	List *for_good;	 /* the targets with writes that cannot be undone */
	bool has_marked; /* since the last pause */
	StringInfoData buffer;

	/* While undoing. */
	bool cancelled;
	const char *obstacle;
};

UndoLog *
undo_create(void)
{
	UndoLog *log = palloc0(sizeof(UndoLog));

	log->context = CurrentMemoryContext;
	log->spool = spool_create();
	initStringInfo(&log->buffer);
	return log;
}

/* Call this before any of a batch is sent, and undo_record when all of it has an outcome. */
void
undo_watch(UndoLog *log, Batch *batch)
{
	log->batch = batch;
}

static void
give_up_on(UndoLog *log, Target *target)
{
	MemoryContext caller = MemoryContextSwitchTo(log->context);

	log->for_good = list_append_unique_ptr(log->for_good, target);
	MemoryContextSwitchTo(caller);
}

static bool
may_have_applied(const RowWrite *write)
{
	Outcome outcome = write->mutation.outcome;

	return write->may_apply || write->mutation.was_lost || write->mutation.may_run_late ||
		   outcome == OUTCOME_APPLIED || outcome == OUTCOME_UNKNOWN || outcome == OUTCOME_IN_FLIGHT;
}

static void
record_write(UndoLog *log, Target *target, const RowWrite *write)
{
	bool has_markers = row_count_markers(&write->changes) > 0;
	Row before = write->before;

	log->has_marked = log->has_marked || (has_markers && !write->mutation.leaves_proof);

	/* Once the row is restored, the guard of an earlier try would pass. */
	if (write->mutation.may_run_late)
		give_up_on(log, target);

	/* Under ROW_TIMESTAMP, no value can be put back over a marker. */
	if (write->mutation.outcome != OUTCOME_APPLIED || write->mutation.guard == GUARD_NONE ||
		(has_markers && target->layout->row_timestamp))
	{
		if (!list_member_ptr(log->for_good, target))
			give_up_on(log, target);
		return;
	}
	before.key = write->pending.key;
	resetStringInfo(&log->buffer);
	row_serialize(&log->buffer, before);
	row_serialize(&log->buffer, write->stored.ncells > 0 ? row_after_write(write, write->stored)
														 : write->changes);
	append_sized(&log->buffer,
				 write->mutation.leaves_proof ? write->mutation.sums.cells->value : NO_BYTES);
	spool_append(log->spool, bytes_of_buffer(&log->buffer));
}

void
undo_record(UndoLog *log)
{
	const Batch *batch = log->batch;
	int64 start = spool_size(log->spool);
	MemoryContext caller;
	Segment *segment;

	for (int i = 0; i < batch->count; i++)
	{
		if (may_have_applied(batch->writes[i]))
			record_write(log, batch->target, batch->writes[i]);
	}
	caller = MemoryContextSwitchTo(log->context);
	segment = palloc(sizeof(Segment));
	*segment = (Segment){batch->target, start, spool_size(log->spool)};
	if (segment->end > start)
		log->segments = lappend(log->segments, segment);
	log->batch = NULL;
	MemoryContextSwitchTo(caller);
}

/* Lets the server's clock move past our markers, before we or the next commit write the rows. */
void
undo_outlast_markers(UndoLog *log)
{
	if (log->has_marked)
		pg_usleep(MARKER_PAUSE_MICROS);
	log->has_marked = false;
}

static void
add_restoration(Batch *batch, Bytes record)
{
	const Target *target = batch->target;
	Row before = row_deserialize(&record);
	PendingRow row = pending_row_start(before.key, EXPECT_BASE);
	Row renewal = {before.key, (Cell *) &target->empty_cell, 1};
	Bytes stamp;

	row.base = row_deserialize(&record);
	if (target->layout->is_plain)
		row.changes = row_difference(row.base, before);
	else
		row.changes = before.ncells == 0 ? row_deletion(target->layout, row.base)
										 : row_overlay(renewal, row_difference(row.base, before));
	stamp = take_sized(&record);
	batch_add(batch, &row)->stamp = (Stamp){stamp, stamp_value_time(stamp)};
}

static void
give_up_on_row(UndoLog *log, const Batch *batch, RowWrite *write)
{
	write->mutation.outcome = OUTCOME_NOT_NEEDED;
	give_up_on(log, batch->target);
	log->obstacle = "another client has changed a row";
}

/* A reader may have replaced our stamp and changed nothing else.  Of a group's row we know too
 * little to tell. */
static void
reconsider_refused(UndoLog *log, const Batch *batch)
{
	List *refused = batch_with_outcome(batch, OUTCOME_REFUSED);
	bool can_tell = refused != NIL && target_is_stamped(batch->target) &&
					!layout_is_grouped(batch->target->layout);
	ListCell *lc;

	if (can_tell)
		batch_read_stored(batch, refused);
	foreach(lc, refused)
	{
		RowWrite *write = lfirst(lc);

		if (can_tell && row_difference(write->stored, write->pending.base).ncells == 0)
			batch_set_changes(batch, write, write->pending.changes, true);
		else
			give_up_on_row(log, batch, write);
	}
}

/* We cannot read the indexes of a table here, and may not write it without. */
static void
require_known_indexes(const Target *target)
{
	if (target_lease_is_over(target) &&
		!witnesses_agree(list_make1(linitial(target->upkeep->witnesses)),
						 target->table->connection->client, true))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("the table's layout or indexes have changed"));
}

static void
restore_segment(UndoLog *log, const Segment *segment)
{
	Batch *batch = batch_create(segment->target);
	MemoryContext caller = MemoryContextSwitchTo(batch->context);
	int64 position = segment->start;

	while (position < segment->end)
		add_restoration(batch, spool_read(log->spool, &position));
	log->has_marked = true;
	require_known_indexes(segment->target);
	for (int i = 0; i < batch->count; i++)
		batch_set_changes(batch, batch->writes[i], batch->writes[i]->pending.changes, true);
	do
	{
		ListCell *lc;

		batch_send(batch);
		foreach(lc, batch_with_outcome(batch, OUTCOME_UNKNOWN))
			give_up_on_row(log, batch, lfirst(lc));
		reconsider_refused(log, batch);
	} while (batch_with_outcome(batch, OUTCOME_UNSENT) != NIL);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(batch->context);
}

static void
settle_last_batch(UndoLog *log, const Segment *unused)
{
	Batch *batch = log->batch;

	spool_stay_in_memory(log->spool);
	batch_settle(batch);
	undo_record(log);
	if (log->segments != NIL)
		writer_await_lost_requests(batch->writer);
}

/* Returns false if the step raised an error, of which the first is kept. */
static bool
try_step(UndoLog *log, void (*step)(UndoLog *, const Segment *), const Segment *segment)
{
	uint32 holdoff = InterruptHoldoffCount;
	volatile bool succeeded = true;

	PG_TRY();
	{
		step(log, segment);
	}
	PG_CATCH();
	{
		ErrorData *error;

		/* An error clears the count, which an abort in progress relies on. */
		InterruptHoldoffCount = holdoff;
		MemoryContextSwitchTo(log->context);
		error = CopyErrorData();
		FlushErrorState();
		log->cancelled = log->cancelled || error->sqlerrcode == ERRCODE_QUERY_CANCELED;
		if (log->obstacle == NULL)
			log->obstacle = error->message;
		succeeded = false;
	}
	PG_END_TRY();
	return succeeded;
}

/* A table that cannot be reached does not keep the others from being restored. */
static void
restore_all(UndoLog *log)
{
	List *unreachable = NIL;

	if (log->batch && !try_step(log, settle_last_batch, NULL) && log->batch)
	{
		unreachable = list_make1(log->batch->target);
		for (int i = 0; i < log->batch->count; i++)
		{
			if (may_have_applied(log->batch->writes[i]))
				give_up_on(log, log->batch->target);
		}
	}
	undo_outlast_markers(log);
	for (int i = list_length(log->segments) - 1; i >= 0; i--)
	{
		const Segment *segment = list_nth(log->segments, i);

		/* During an abort, a cancel raises no error. */
		log->cancelled = log->cancelled || QueryCancelPending;
		if (log->cancelled || list_member_ptr(unreachable, segment->target) ||
			!try_step(log, restore_segment, segment))
		{
			give_up_on(log, segment->target);
			unreachable = list_append_unique_ptr(unreachable, segment->target);
		}
	}
	undo_outlast_markers(log);
}

UndoResult
undo_all(UndoLog *log)
{
	MemoryContext caller = MemoryContextSwitchTo(log->context);
	List *names = NIL;
	StringInfoData text;
	ListCell *lc;

	restore_all(log);
	initStringInfo(&text);
	foreach(lc, log->for_good)
		names = list_append_unique(names, makeString(((Target *) lfirst(lc))->layout->full_name));
	foreach(lc, names)
		appendStringInfo(&text, "%s\"%s\"", text.len > 0 ? ", " : "", strVal(lfirst(lc)));
	MemoryContextSwitchTo(caller);
	return (UndoResult){names ? text.data : NULL, log->obstacle};
}
