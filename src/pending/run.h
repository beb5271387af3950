/*
 * run.h
 *		Versions of rows that have spilled to a file, in order.
 */
#ifndef PHX_RUN_H
#define PHX_RUN_H

#include "src/base/bytes.h"

/* One state of one row.  Versions are ordered by key, and then newest first. */
typedef struct Version
{
	Bytes key;
	Bytes content;
	uint64 number; /* see history.h */
	CommandId command;
} Version;

typedef struct Run Run;

typedef struct RunCursor
{
	Run *run;
	MemoryContext context;
	Bytes block;
	Bytes unread;
	int next_block;
	bool at_end;
	Version version; /* valid until the cursor moves */
} RunCursor;

extern Run *run_create(int64 expected_versions);
extern void run_add(Run *run, const Version *version);
extern void run_finish(Run *run, MemoryContext parent);
extern void run_destroy(Run *run);
extern int64 run_length(const Run *run);
extern bool run_may_hold(Run *run, Bytes key);

extern RunCursor run_cursor(Run *run, Bytes from);
extern void run_cursor_next(RunCursor *cursor);
extern void run_cursor_seek(RunCursor *cursor, Bytes from);

#endif
