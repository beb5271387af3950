/*
 * task.h
 *		A reader's state, which reader.c and task.c share.
 */
#ifndef PHX_TASK_H
#define PHX_TASK_H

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

extern void reader_release_call(Reader *reader, Call **holder);
extern void task_add(Reader *reader);
extern bool task_is_scouting(const Reader *reader, const Task *task);
extern bool task_is_due(const Task *task);
extern void task_send(Reader *reader, Task *task);
extern bool task_take_scout(Reader *reader, Task *task);
extern bool task_take_reply(Reader *reader, Task *task);

#endif
