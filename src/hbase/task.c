/*
 * task.c
 *		One share of a reader's keys: asking for them, and making sense of the replies.
 *
 * A task gets as many keys as one request to one region can cover, and remembers those that it has
 * not delivered.  Whatever goes wrong, it locates the first of them again and starts a new request
 * there.  That one rule carries it through moves, splits, merges, crashes and expired leases; it
 * never repeats a call whose fate is unknown.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/task.h"

/* The call being read may also be the one to continue, and lasts until it is neither. */
void
reader_release_call(Reader *reader, Call **holder)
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

void
task_add(Reader *reader)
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

bool
task_is_scouting(const Reader *reader, const Task *task)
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
	bool by_get = query_suits_gets(query);

	for (int i = 0; by_get && i < chosen.count; i++)
		by_get = key_range_is_one_key(chosen.items[i]);
	if (by_get)
		chosen.count = Min(chosen.count, reader->pace.get_keys);
	else if (query->fears_flushes && task->left.ranges->count <= reader->pace.max_tasks)
	{
		/* A flush can fool the filter for several ranges, and so few need none. */
		pfree(chosen.items);
		chosen = span_first_ranges(&task->left, within, 1);
	}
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

bool
task_is_due(const Task *task)
{
	return task->call == NULL && !retry_is_hopeless(&task->retry) &&
		   (task->retry.failures == 0 || task->retry.not_before <= GetCurrentTimestamp());
}

/* For a task that is due.  It is left without a call if its region cannot be located. */
void
task_send(Reader *reader, Task *task)
{
	if (task->to_continue)
		task->call = reader->transport->continue_scan(task->to_continue, rows_to_ask(reader, task));
	else
		open_task(reader, task);
	reader_release_call(reader, &task->to_continue);
}

static void
fail_call(Reader *reader, Task *task)
{
	retry_note_failure(&task->retry, &task->call->failure);
	pace_note_failure(&reader->pace, &task->call->failure);
	region_distrust(reader->client, reader->query->table, span_bounds(&task->asked).start,
					&task->call->failure);
	reader_release_call(reader, &task->call);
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
 * Returns false if the call has been failed.
 */
static bool
accept_keys(Reader *reader, Task *task, const Row *rows, int count)
{
	const Row *stray = span_find_stray(&task->asked, rows, count);
	const Row *unfinished = &task->pieces.row;

	if (stray == NULL && count > 0 && task->pieces.context && !reader->query->reversed &&
		bytes_compare(unfinished->key, rows[count - 1].key) <= 0)
		stray = unfinished;
	if (stray == NULL)
		return true;
	failure_set(&task->call->failure, FAILURE_UNCLEAR, ERRCODE_PROTOCOL_VIOLATION,
				"The server sent row %s out of order, or unasked.", bytes_to_hex(stray->key));
	if (!reader->query->reversed && bytes_compare(stray->key, span_bounds(&task->asked).start) < 0)
		hbase_report_failure(reader->client, reader->query->table, &task->call->failure);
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
bool
task_take_scout(Reader *reader, Task *task)
{
	Reply reply = {0};

	if (!read_reply(reader, task, &reply) ||
		(reply.nrows > 0 && !accept_keys(reader, task, &reply.rows[reply.nrows - 1], 1)))
		return false;
	stretch_note_scout(&task->stretch, &task->asked, &reply);
	task->to_continue = task->stretch.is_scouted ? NULL : task->call;
	reader_release_call(reader, &task->call);
	return true;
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
	bool doubts_last = reply->more && reply->nrows > 0 && !reply->last_row_is_proven &&
					   query_doubts_last_row(query, &reply->rows[reply->nrows - 1]);

	if (reply->starts_over)
		abandon_pieces(reader, task);

	/* Nearly every reply cuts a row.  If each made the other regions wait, one would be read at a
	 * time. */
	if (!query->in_pieces || turns)
		pieces_complete_rows(&task->pieces, reply, PG_INT64_MAX, doubts_last, reader->context);
	else if (query->pieces_adjoin)
		pieces_complete_rows(&task->pieces, reply, REPLY_TARGET_BYTES / 2, doubts_last,
							 reader->context);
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
bool
task_take_reply(Reader *reader, Task *task)
{
	Reply reply = {0};
	bool goes_on;

	if (!read_reply(reader, task, &reply))
		return false;
	assemble_rows(reader, task, &reply);
	if (!task->summarizes && !accept_keys(reader, task, reply.rows, reply.nrows))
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
