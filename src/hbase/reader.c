/*
 * reader.c
 *		Reading ranges of keys from many regions at once: every row once, or an error.
 *
 * The keys are dealt out in order to tasks.  A task has one call at a time, and asks for more only
 * when its last reply is taken, so memory holds at most one reply for each task beside the one
 *being read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/base/cleanup.h"
#include "src/hbase/task.h"

/* Gives tasks that are due a call, and adds tasks, while there is room.  Returns the room left. */
static int
send_own_requests(Reader *reader, int room)
{
	for (int i = 0; i < pace_tasks(&reader->pace) && room > 0 && !reader->gave_up; i++)
	{
		Task *task;

		if (i == list_length(reader->tasks))
		{
			if (reader->all_dealt)
				break;
			task_add(reader);
		}
		task = list_nth(reader->tasks, i);
		if (task_is_due(task))
		{
			task_send(reader, task);
			if (task->call == NULL)
				break; /* a lookup can take long to fail, and the deadline may have passed */
			reader->counts->requests++;
			room--;
		}
		if (!task->has_share)
			break; /* the next task's keys are not known yet */
	}
	return room;
}

/* The reader goes first, and the rest of its group gets the room that is left. */
static void
send_requests(Reader *reader)
{
	int room = reader->group->max_requests;
	ListCell *member;
	ListCell *lc;

	foreach(member, reader->group->readers)
	{
		foreach(lc, ((Reader *) lfirst(member))->tasks)
		{
			const Call *call = ((Task *) lfirst(lc))->call;

			room -= call && !call->done;
		}
	}
	room = send_own_requests(reader, room);
	foreach(member, reader->group->readers)
	{
		if (lfirst(member) != reader)
			room = send_own_requests(lfirst(member), room);
	}
}

/* So that the stretches of other regions and readers are fetched before their turn comes. */
static void
take_early_scouts(Reader *reader)
{
	ListCell *member;
	ListCell *lc;

	foreach(member, reader->query->reversed ? reader->group->readers : NIL)
	{
		foreach(lc, ((Reader *) lfirst(member))->tasks)
		{
			Task *task = lfirst(lc);

			if (task->call && task->call->done && task_is_scouting(lfirst(member), task) &&
				(lfirst(member) != reader || foreach_current_index(lc) > 0))
				task_take_scout(lfirst(member), task);
		}
	}
}

/*
 * A task whose call is done.  None overtakes a task that has yet to answer at all, so a small
 * result comes in key order, and the same each time.
 */
static Task *
find_ready_task(const Reader *reader)
{
	ListCell *lc;

	foreach(lc, reader->query->pieces_adjoin ? reader->tasks : NIL)
	{
		Task *task = lfirst(lc);

		if (task->last_cell.context)
			return task->call && task->call->done ? task : NULL;
	}
	foreach(lc, reader->tasks)
	{
		Task *task = lfirst(lc);

		if (task->call && task->call->done)
			return task;
		if (!task->answered || reader->query->in_order)
			break;
	}
	return NULL;
}

/* Waits for the network or the next retry.  If that is of no use, gives up or raises the error. */
static void
wait_for_tasks(Reader *reader, TimestampTz deadline)
{
	const Retry none = {0};
	const Retry *blamed = &none;
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz until = deadline;
	ListCell *lc;

	foreach(lc, reader->tasks)
	{
		const Task *task = lfirst(lc);

		if (!retry_is_hopeless(blamed) &&
			(retry_is_hopeless(&task->retry) || task->retry.failures > blamed->failures))
			blamed = &task->retry;
		if (task->call == NULL && task->retry.failures > 0)
			until = Min(until, Max(task->retry.not_before, TimestampTzPlusMilliseconds(now, 1)));
	}
	if (retry_is_hopeless(blamed) || now >= deadline)
	{
		bool threw = retry_is_hopeless(blamed) && blamed->last.sqlstate == ERRCODE_FDW_ERROR;

		if (reader->query->patience_ms == 0 && !(threw && reader->query->may_throw))
			hbase_report_failure(reader->client, reader->query->table, &blamed->last);
		reader->gave_up = true;
		return;
	}
	reader->transport->wait(reader->client, until);
	foreach(lc, reader->tasks)
	{
		if (((Task *) lfirst(lc))->retry.failures > 0)
			((Task *) lfirst(lc))->stalled_micros += GetCurrentTimestamp() - now;
	}
}

/* Replaces the reply being read.  Returns false when all keys have been read. */
static bool
next_reply(Reader *reader)
{
	/* Only time spent here counts: a cursor may have been idle for hours. */
	int patience = reader->query->patience_ms;
	TimestampTz deadline = patience > 0
							   ? TimestampTzPlusMilliseconds(GetCurrentTimestamp(), patience)
							   : hbase_deadline(reader->client);

	reader->reply.nrows = reader->next_row = 0;
	reader_release_call(reader, &reader->reply_call);
	pace_note_demand(&reader->pace);
	for (;;)
	{
		Task *task;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(reader->reply_context);
		take_early_scouts(reader);
		send_requests(reader);
		if (reader->gave_up || (reader->tasks == NIL && reader->all_dealt))
			return false;

		task = find_ready_task(reader);
		if (task == NULL)
			wait_for_tasks(reader, deadline);
		else if (task_is_scouting(reader, task) ? task_take_scout(reader, task)
												: task_take_reply(reader, task))
		{
			/* Let the servers work while the caller does. */
			send_requests(reader);
			reader->transport->flush(reader->client);
			return true;
		}
	}
}

static void
release_reader(void *argument)
{
	Reader *reader = argument;
	ListCell *lc;

	foreach(lc, reader->tasks)
	{
		reader_release_call(reader, &((Task *) lfirst(lc))->call);
		reader_release_call(reader, &((Task *) lfirst(lc))->to_continue);
	}
	reader_release_call(reader, &reader->reply_call);
	hbase_client_unpin(reader->client);
}

static Reader *
create_reader(HBaseClient *client, const HBaseQuery *query, const KeyRanges *ranges, int max_tasks,
			  ReadCounts *counts)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw reader", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Reader *reader = palloc0(sizeof(Reader));

	reader->context = context;
	reader->reply_context = AllocSetContextCreate(context, "phx_fdw reply", ALLOCSET_DEFAULT_SIZES);
	reader->client = client;
	reader->transport = client->transport;
	reader->query = query;
	reader->forward_query = *query;
	reader->forward_query.reversed = false;
	reader->counts = counts ? counts : &reader->unreported_counts;
	reader->pace = pace_start(query, max_tasks, client->transport->blind_scan_rows);
	span_init(&reader->undealt, ranges, query->reversed);
	reader->all_dealt = !span_set(&reader->undealt, EVERY_KEY);

	on_context_end(release_reader, reader);
	hbase_client_pin(client);
	MemoryContextSwitchTo(caller);
	return reader;
}

/*
 * Queues the first requests; they leave when anyone next waits on the client.  A failure is raised
 * only by reader_next.  The query, the normalized ranges and the counts, which may be NULL, must
 * outlive the reader.  It ends with the current memory context at the latest.
 */
Reader *
reader_start(HBaseClient *client, const HBaseQuery *query, const KeyRanges *ranges,
			 int max_requests, ReadCounts *counts)
{
	Reader *reader = create_reader(client, query, ranges, max_requests, counts);
	MemoryContext caller = MemoryContextSwitchTo(reader->context);

	reader->group = palloc(sizeof(ReaderGroup));
	*reader->group = (ReaderGroup){max_requests, max_requests, list_make1(reader)};
	MemoryContextSwitchTo(reader->reply_context);
	send_requests(reader);
	MemoryContextSwitchTo(caller);
	return reader;
}

/* As reader_start.  All the readers of a group must end together. */
Reader *
reader_start_in_group(HBaseClient *client, const HBaseQuery *query, const KeyRanges *ranges,
					  ReaderGroup *group, ReadCounts *counts)
{
	Reader *reader = create_reader(client, query, ranges, group->tasks_each, counts);
	int room = group->max_requests - list_length(group->readers) * group->tasks_each;
	MemoryContext caller;

	reader->group = group;
	group->readers = lappend(group->readers, reader);
	caller = MemoryContextSwitchTo(reader->reply_context);
	send_own_requests(reader, room);
	MemoryContextSwitchTo(caller);
	return reader;
}

/* The next row, valid until the next call, or NULL. */
const Row *
reader_next(Reader *reader)
{
	while (reader->next_row == reader->reply.nrows)
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->reply_context);
		bool found = next_reply(reader);

		MemoryContextSwitchTo(caller);
		if (!found)
			return NULL;
	}
	return &reader->reply.rows[reader->next_row++];
}

/* Whether the last row was a piece that may have more. */
bool
reader_row_is_cut(const Reader *reader)
{
	return reader->query->in_pieces && reader->reply.last_row_cut &&
		   reader->next_row == reader->reply.nrows;
}

/* Whether the rows ended early, as only_region, patience_ms or may_throw allows. */
bool
reader_gave_up(const Reader *reader)
{
	return reader->gave_up;
}

void
reader_end(Reader *reader)
{
	MemoryContextDelete(reader->context);
}

/* Whether a row that came in pieces had to be resumed, so that they may be of different moments. */
bool
reader_has_torn_row(const Reader *reader)
{
	return reader->has_torn_row;
}
