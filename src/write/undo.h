/*
 * undo.h
 *		What a commit has written so far, and taking it back.
 */
#ifndef PHX_UNDO_H
#define PHX_UNDO_H

#include "src/write/batch.h"

typedef struct UndoLog UndoLog;

typedef struct UndoResult
{
	const char *tables;	  /* those that may hold a part of the commit; NULL if none does */
	const char *obstacle; /* what the undo met, or NULL */
} UndoResult;

extern UndoLog *undo_create(void);
extern void undo_watch(UndoLog *log, Batch *batch);
extern void undo_record(UndoLog *log);
extern void undo_outlast_markers(UndoLog *log);
extern UndoResult undo_all(UndoLog *log);

#endif
