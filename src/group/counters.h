/*
 * counters.h
 *		The cell in which a row of a table group counts its children; see docs/formats.md.
 */
#ifndef PHX_COUNTERS_H
#define PHX_COUNTERS_H

#include "src/encode/layout.h"

/* A root counts all its descendants, and any other row its own children. */
typedef struct Counter
{
	int member_id;
	int64 rows;
	int64 bytes; /* that their cells take, if this is a root's */
} Counter;

extern int counters_length(const Layout *layout, const Row *row, Bytes *value);
extern Counter counter_at(Bytes value, int position);
extern Counter counter_of(const Layout *layout, const Row *row, int member_id);
extern void counter_append(StringInfo value, Counter counter);

#endif
