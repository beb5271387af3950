/*
 * stretch.h
 *		The keys of a backward read that are to be fetched next.
 */
#ifndef PHX_STRETCH_H
#define PHX_STRETCH_H

#include "src/hbase/held_rows.h"
#include "src/hbase/span.h"

typedef struct Stretch
{
	bool is_scouted; /* else the rest means nothing */
	Span keys;
	int rows; /* that the scout saw there */
} Stretch;

extern void stretch_note_scout(Stretch *stretch, const Span *asked, const Reply *reply);
extern int stretch_rows_to_ask(const Stretch *stretch);
extern bool stretch_is_overfull(const Stretch *stretch, const HeldRows *held, Failure *failure);
extern void stretch_turn_rows(HeldRows *held, Reply *reply, MemoryContext parent);

#endif
