/*
 * batch.h
 *		Writing some rows of one target, and finding out what became of each.
 */
#ifndef PHX_BATCH_H
#define PHX_BATCH_H

#include "src/hbase/writer.h"
#include "src/upkeep/stamped.h"
#include "src/write/target.h"

typedef struct RowWrite
{
	Mutation mutation; /* first, so that an array of these is one of mutations */
	PendingRow pending;
	Row before; /* as Phoenix showed it, with no cells if there was no row */
	Row stored; /* as HBase had it, expired cells too */
	Stamp stamp;
	Row changes;	/* those of the mutation that users see */
	bool is_repeat; /* it is guarded, and a lost try seemed to have had no effect */
	bool may_apply; /* it is unguarded, and an earlier try has an unknown outcome */
} RowWrite;

typedef struct Batch
{
	Target *target;
	MemoryContext context; /* for the rows */
	Writer *writer;
	Writer *entry_writer; /* its own, or its successes would pass for progress with the rows */
	RowWrite **writes;	  /* in key order */
	int count;
	int64 bytes;
	bool reads_unread_rows; /* so it holds no more than fitting_rows */
	int64 fitting_rows;		/* going by those that were read last */
	bool keeps_lease;		/* it stops sending if the table's indexes change */
	bool has_lost_lease;
} Batch;

extern Batch *batch_create(Target *target);
extern void batch_clear(Batch *batch);
extern RowWrite *batch_add(Batch *batch, const PendingRow *pending);
extern bool batch_is_full(const Batch *batch);
extern Row *batch_read(const Batch *batch, List *writes, RowView view);

extern void batch_read_stored(const Batch *batch, List *writes);
extern void batch_set_changes(const Batch *batch, RowWrite *write, Row changes, bool guarded);
extern void batch_send(Batch *batch);
extern void batch_settle(Batch *batch);
extern List *batch_with_outcome(const Batch *batch, Outcome outcome);

extern Row row_after_write(const RowWrite *write, Row before);

#endif
