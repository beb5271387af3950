/*
 * pieces.h
 *		Putting together rows that span replies.
 */
#ifndef PHX_PIECES_H
#define PHX_PIECES_H

#include "src/hbase/transport.h"

/* The start of a row whose end has not come.  All zeros when there is none. */
typedef struct RowPieces
{
	MemoryContext context;
	Row row;
	int capacity;
	int64 bytes;
	bool is_whole; /* but in doubt */
} RowPieces;

extern void pieces_complete_rows(RowPieces *pieces, Reply *reply, int64 piece_bytes,
								 MemoryContext parent);
extern void pieces_drop_repeats(RowPieces *last, Reply *reply, MemoryContext parent);
extern void pieces_discard(RowPieces *pieces);

#endif
