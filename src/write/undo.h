/*
 * undo.h
 *		What a commit has written so far, and taking it back.
 */
#ifndef PHX_UNDO_H
#define PHX_UNDO_H

#include "src/write/batch.h"

typedef struct UndoLog UndoLog;

extern UndoLog *undo_create(void);
extern void undo_watch(UndoLog *log, Batch *batch);
extern void undo_record(UndoLog *log);
extern void undo_outlast_markers(UndoLog *log);
extern char *undo_all(UndoLog *log);

#endif
