/*
 * reader.c
 *		Reading ranges of keys from many regions at once: every row once, or an error.
 *
 * The keys are dealt out in order to tasks.  A task gets as many as one request to one region can
 * cover, and remembers those that it has not delivered.  Whatever goes wrong, it locates the first
 * of them again and starts a new request there.  That one rule carries it through moves, splits,
 * merges, crashes and expired leases; it never repeats a call whose fate is unknown.
 *
 * A task has one call at a time, and asks for more only when its last reply is taken, so memory
 * holds at most one reply for each task beside the one being read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/base/cleanup.h"
#include "src/hbase/pace.h"
#include "src/hbase/pieces.h"
#include "src/hbase/reader.h"
#include "src/hbase/span.h"
#include "src/hbase/stretch.h"

typedef struct Task
{
	Span left;		/* the keys not yet delivered */
	bool has_share; /* false until its first region has been located */
	bool answered;

	Call *call;
	Call *to_continue; /* the last call of a scan that waits for its turn */
	Span asked;		   /* what is left of the keys of the call */
	int nkeys;		   /* of Gets; 0 for a scan */
	RowPieces pieces;
	RowPieces last_cell; /* of a row that is being passed on in pieces */
	HeldRows held;
	Stretch stretch; /* of a backward read */
	bool summarizes;
	Retry retry;
	int64 stalled_micros; /* how long we have waited since it began to fail */
} Task;

struct Reader
{
	MemoryContext context;
	HBaseClient *client;
	const Transport *transport;
	const HBaseQuery *query;
	HBaseQuery forward_query; /* the same, but never reversed */
	ReaderGroup *group;
	ReadCounts *counts;
	ReadCounts unreported_counts;
	Pace pace;

	List *tasks;  /* in the order of reading */
	Span undealt; /* the keys that no task has */
	bool all_dealt;
	bool gave_up;

	/* The reply being read, and scratch space that lasts until the next is taken. */
	MemoryContext reply_context;
	Call *reply_call;
	Reply reply;
	int next_row;
	bool has_torn_row;
};

/* The call being read may also be the one to continue, and lasts until it is neither. */
static void
release_call(Reader *reader, Call **holder)
{
	Call *call = *holder;
	ListCell *lc;

	*holder = NULL;
	if (call == NULL || call == reader->reply_call)
		return;
	foreach(lc, reader->tasks)
	{
		if (((Task *) lfirst(lc))->to_continue == call)
			return;
	}
	reader->transport->release(call);
}

static void
add_task(Reader *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->context);
	Task *task = palloc0(sizeof(Task));

	span_init(&task->left, reader->undealt.ranges, reader->query->reversed);
	span_init(&task->asked, reader->undealt.ranges, reader->query->reversed);
	span_init(&task->stretch.keys, reader->undealt.ranges, false);
	span_set(&task->left, span_bounds(&reader->undealt));
	task->summarizes = reader->query->max_summaries > 0;
	reader->tasks = lappend(reader->tasks, task);
	MemoryContextSwitchTo(caller);
}

static void
remove_task(Reader *reader, Task *task)
{
	reader->tasks = list_delete_ptr(reader->tasks, task);
	pieces_discard(&task->last_cell);
	span_free(&task->left);
	span_free(&task->asked);
	span_free(&task->stretch.keys);
	pfree(task);
}

/* For a row that will come again from its start. */
static void
abandon_pieces(Reader *reader, Task *task)
{
	reader->has_torn_row = reader->has_torn_row || task->last_cell.context != NULL;
	pieces_discard(&task->pieces);
}

static bool
is_scouting(const Reader *reader, const Task *task)
{
	return reader->query->reversed && !task->stretch.is_scouted;
}

static int
rows_to_ask(const Reader *reader, const Task *task)
{
	return task->stretch.is_scouted ? stretch_rows_to_ask(&task->stretch)
									: pace_scan_rows(&reader->pace);
}

/* The ranges for the task's next request to this region. */
static KeyRanges
choose_ranges(const Reader *reader, Task *task, const Region *region)
{
	const HBaseQuery *query = reader->query;
	KeyRange within = task->stretch.is_scouted
						  ? key_range_common(region->keys, span_bounds(&task->stretch.keys))
						  : region->keys;
	KeyRanges chosen =
		span_first_ranges(&task->left, within, query->filter_seeks ? 1 : MAX_RANGES_PER_REQUEST);
	bool by_get = !query->scans_only && !query->reversed;

	for (int i = 0; by_get && i < chosen.count; i++)
		by_get = key_range_is_one_key(chosen.items[i]);
	if (by_get)
		chosen.count = Min(chosen.count, reader->pace.get_keys);
	task->nkeys = by_get ? chosen.count : 0;
	span_set(&task->asked, key_ranges_hull(&chosen));
	return chosen;
}

/* Sends the request for the first of the task's keys, or notes why it could not. */
static void
open_task(Reader *reader, Task *task)
{
	const HBaseQuery *query = reader->query;
	KeyRange left = span_bounds(&task->left);
	Failure failure;
	const Region *region =
		query->reversed ? region_locate_below(reader->client, query->table, left.stop, &failure)
						: region_locate(reader->client, query->table, left.start, &failure);
	KeyRanges ranges;

	if (region == NULL)
	{
		retry_note_failure(&task->retry, &failure);
		return;
	}
	if (query->only_region.len > 0 && !bytes_equal(region->name, query->only_region))
	{
		reader->gave_up = true;
		return;
	}

	ranges = choose_ranges(reader, task, region);
	if (task->nkeys > 0)
		task->call = reader->transport->get_rows(reader->client, region, query, &ranges);
	else
		task->call = reader->transport->open_scan(
			reader->client, region, task->stretch.is_scouted ? &reader->forward_query : query,
			&ranges, rows_to_ask(reader, task));
	pfree(ranges.items);
	if (!task->has_share)
	{
		task->has_share = true;
		span_set(&task->left, span_bounds(&task->asked));
		reader->all_dealt = !span_pass(&reader->undealt, span_bounds(&task->asked));
	}
}

static bool
is_due(const Task *task)
{
	return task->call == NULL && !retry_is_hopeless(&task->retry) &&
		   (task->retry.failures == 0 || task->retry.not_before <= GetCurrentTimestamp());
}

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
			add_task(reader);
		}
		task = list_nth(reader->tasks, i);
		if (is_due(task))
		{
			if (task->to_continue)
				task->call =
					reader->transport->continue_scan(task->to_continue, rows_to_ask(reader, task));
			else
				open_task(reader, task);
			release_call(reader, &task->to_continue);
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

static void
fail_call(Reader *reader, Task *task)
{
	retry_note_failure(&task->retry, &task->call->failure);
	pace_note_failure(&reader->pace);
	region_distrust(reader->client, reader->query->table, span_bounds(&task->asked).start,
					&task->call->failure);
	release_call(reader, &task->call);
	abandon_pieces(reader, task);
	held_rows_discard(&task->held);
	task->stretch.is_scouted = false;

	/* Heartbeats and pieces of a row renew the deadline, but a retry throws them away. */
	if (task->stalled_micros / 1000 > reader->client->config.operation_timeout)
		hbase_report_failure(reader->client, reader->query->table, &task->retry.last);
}

/*
 * A server that strays from the order or the ranges could make us repeat or leak a row.  HBase does
 * so at a flush, and a new request puts that right, unless we have passed on the part sent early.
 */
static bool
keys_are_in_place(Reader *reader, Task *task, const Row *rows, int count)
{
	const Row *stray = span_find_stray(&task->asked, rows, count);
	const Row *unfinished = &task->pieces.row;
	bool is_too_late;

	if (stray == NULL && count > 0 && task->pieces.context && !reader->query->reversed &&
		bytes_compare(unfinished->key, rows[count - 1].key) <= 0)
		stray = unfinished;
	if (stray == NULL)
		return true;
	is_too_late =
		!reader->query->reversed && bytes_compare(stray->key, span_bounds(&task->asked).start) < 0;
	failure_set(&task->call->failure, is_too_late ? FAILURE_FATAL : FAILURE_UNCLEAR,
				ERRCODE_PROTOCOL_VIOLATION, "The server sent row %s out of order, or unasked.",
				bytes_to_hex(stray->key));
	fail_call(reader, task);
	return false;
}

/* No real cell lacks a family.  Phoenix sends such a one to let a long call end. */
static void
drop_fillers(Reply *reply)
{
	int kept = 0;

	for (int i = 0; i < reply->nrows; i++)
	{
		if (reply->rows[i].cells[0].family.len > 0)
			reply->rows[kept++] = reply->rows[i];
	}
	reply->nrows = kept;
}

/* Returns false if the call failed. */
static bool
read_reply(Reader *reader, Task *task, Reply *reply)
{
	if (stretch_is_overfull(&task->stretch, &task->held, &task->call->failure) ||
		!reader->transport->read_reply(task->call, reply))
	{
		fail_call(reader, task);
		return false;
	}
	drop_fillers(reply);
	reader->counts->bytes_fetched += reply->bytes;
	return true;
}

/* Learns the task's next stretch, or goes on looking.  Returns false if the call failed. */
static bool
take_scout(Reader *reader, Task *task)
{
	Reply reply = {0};

	if (!read_reply(reader, task, &reply) ||
		(reply.nrows > 0 && !keys_are_in_place(reader, task, &reply.rows[reply.nrows - 1], 1)))
		return false;
	stretch_note_scout(&task->stretch, &task->asked, &reply);
	task->to_continue = task->stretch.is_scouted ? NULL : task->call;
	release_call(reader, &task->call);
	return true;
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

			if (task->call && task->call->done && is_scouting(lfirst(member), task) &&
				(lfirst(member) != reader || foreach_current_index(lc) > 0))
				take_scout(lfirst(member), task);
		}
	}
}

/* Moves the task past a reply of ordinary rows.  Returns whether it has keys left. */
static bool
pass_rows(Reader *reader, Task *task, const Reply *reply)
{
	KeyRange done = span_bounds(&task->asked);

	if (reply->more)
	{
		Bytes last = reply->nrows > 0 ? reply->rows[reply->nrows - 1].key : NO_BYTES;
		bool is_cut = reader->query->in_pieces && reply->last_row_cut;
		bool (*pass)(Span *, Bytes) = is_cut ? span_pass_to_key : span_pass_key;

		/* After a row that is the last possible, the scanner has nothing left to say. */
		if (reply->nrows == 0 || pass(&task->asked, last))
		{
			task->to_continue = reader->reply_call;
			return reply->nrows == 0 || pass(&task->left, last);
		}
		pieces_discard(&task->pieces);
	}
	else if (reply->keys_answered < task->nkeys)
	{
		const KeyRanges *ranges = task->asked.ranges;

		done.stop =
			ranges->items[key_ranges_search(ranges, done.start) + reply->keys_answered].start;
	}
	task->stretch.is_scouted = false;
	return span_pass(&task->left, done);
}

/* As pass_rows. */
static bool
pass_summaries(Reader *reader, Task *task, const Reply *reply)
{
	const HBaseQuery *query = reader->query;

	if (reply->more)
	{
		task->to_continue = reader->reply_call;
		return true;
	}
	if (query->stops_when_full && reply->nrows == query->max_summaries &&
		key_range_contains(span_bounds(&task->asked), reply_greatest_key(reply)))
		return span_pass_key(&task->left, reply_greatest_key(reply));
	return span_pass(&task->left, span_bounds(&task->asked));
}

/* Leaves in the reply the rows that can be passed on now, among them some that were held back. */
static void
assemble_rows(Reader *reader, Task *task, Reply *reply)
{
	const HBaseQuery *query = reader->query;
	bool turns = task->stretch.is_scouted && !key_range_is_one_key(span_bounds(&task->asked));

	if (reply->starts_over)
		abandon_pieces(reader, task);

	/* Nearly every reply cuts a row.  If each made the other regions wait, one would be read at a
	 * time. */
	if (!query->in_pieces || turns)
		pieces_complete_rows(&task->pieces, reply, PG_INT64_MAX, reader->context);
	else if (query->pieces_adjoin)
		pieces_complete_rows(&task->pieces, reply, REPLY_TARGET_BYTES / 2, reader->context);
	if (turns)
		stretch_turn_rows(&task->held, reply, reader->context);
	if (!task->summarizes)
		return;

	held_rows_add(&task->held, reply, reader->context);
	if (reply->more && list_length(task->held.rows) <= query->max_summaries)
		return;
	held_rows_release(&task->held, reply);

	/* With no coprocessor on the table, the request was for the rows themselves. */
	task->summarizes = reply->nrows <= query->max_summaries;
}

/* Makes the task's reply the one being read, or arranges a retry and returns false. */
static bool
take_reply(Reader *reader, Task *task)
{
	Reply reply = {0};
	bool goes_on;

	if (!read_reply(reader, task, &reply))
		return false;
	assemble_rows(reader, task, &reply);
	if (!task->summarizes && !keys_are_in_place(reader, task, reply.rows, reply.nrows))
		return false;
	reader->reply_call = task->call;
	task->call = NULL;
	task->answered = true;
	reader->counts->rows_fetched += reply.nrows;

	/* A row that goes on counts once.  Phoenix 5.1 sends the group of NULL under an empty key. */
	if (reply.nrows > 0 && reply.rows[0].key.len > 0 &&
		bytes_equal(reply.rows[0].key, task->last_cell.row.key))
		reader->counts->rows_fetched--;
	reader->counts->rows_examined += reply.rows_examined;
	pace_note_reply(&reader->pace, &reply, task->nkeys > 0);

	goes_on =
		task->summarizes ? pass_summaries(reader, task, &reply) : pass_rows(reader, task, &reply);
	if (reader->query->in_pieces)
		pieces_drop_repeats(&task->last_cell, &reply, reader->context);
	if (reply.nrows > 0 || !reply.more)
	{
		retry_reset(&task->retry);
		task->stalled_micros = 0;
	}
	if (!goes_on)
		remove_task(reader, task);
	reader->reply = reply;
	return true;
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
	release_call(reader, &reader->reply_call);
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
		else if (is_scouting(reader, task) ? take_scout(reader, task) : take_reply(reader, task))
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
		release_call(reader, &((Task *) lfirst(lc))->call);
		release_call(reader, &((Task *) lfirst(lc))->to_continue);
	}
	release_call(reader, &reader->reply_call);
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
