/*
 * apply.h
 *		Sending a transaction's pending rows.
 */
#ifndef PHX_APPLY_H
#define PHX_APPLY_H

#include "src/write/undo.h"

extern void apply_pending_rows(UndoLog *undo);

#endif
