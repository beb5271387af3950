/*
 * tape.h
 *		Recording what a statement hears from HBase, and playing it back with one piece replaced.
 */
#ifndef PHX_TAPE_H
#define PHX_TAPE_H

#include "datatype/timestamp.h"

#include "test/fuzz/fuzz.h"

typedef enum PieceKind
{
	PIECE_RECEIVED, /* what one call of recv got */
	PIECE_ROW,		/* what a reader handed out, as row_format.c writes it */
	PIECE_KINDS,
} PieceKind;

typedef struct Tape
{
	MemoryContext context;
	TimestampTz began;
	List *waits;
	List *pieces[PIECE_KINDS]; /* of Bytes */
} Tape;

extern void tape_record(Tape *tape);
extern void tape_play(Tape *tape, PieceKind kind, int number, Bytes replacement);
extern void tape_stop(void);

#endif
