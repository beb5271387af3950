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
	bool is_in_doubt; /* it is complete, but may have come early */
} RowPieces;

extern void pieces_complete_rows(RowPieces *pieces, Reply *reply, int64 piece_bytes,
								 bool doubts_last, MemoryContext parent);
extern void pieces_drop_repeats(RowPieces *last, Reply *reply, MemoryContext parent);
extern void pieces_discard(RowPieces *pieces);

#endif
