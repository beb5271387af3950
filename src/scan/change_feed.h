/*
 * change_feed.h
 *		What happened to a table's rows in a window of time.
 */
#ifndef PHX_CHANGE_FEED_H
#define PHX_CHANGE_FEED_H

#include "src/scan/table_reader.h"

/* The rows last only for the call, as does the current memory context.  One of them may be NULL. */
typedef void (*ChangeSink)(void *argument, int64 time, const Row *before, const Row *after);

extern void feed_changes(TableReader *reader, int64 since, int64 until, ChangeSink sink,
						 void *argument);

#endif
