/*
 * household.h
 *		All that a transaction does to one HBase row of a table group.
 */
#ifndef PHX_HOUSEHOLD_H
#define PHX_HOUSEHOLD_H

#include "src/write/batch.h"
#include "src/write/member_rows.h"

/* A row of one member: pending, or an ancestor of one that is. */
typedef struct Relative
{
	MemberRow row;		  /* first, so that an array of these is one of MemberRows */
	const Target *target; /* NULL if it is not pending */
	PendingRow pending;
	bool is_orphan; /* a cascade takes it, whatever is pending */

	struct Relative *parent;
	Row before;
	Row after;
	Row changes;
	List *counters; /* of Counter */
} Relative;

typedef struct Household
{
	RowWrite *write;
	List *relatives; /* the root first, once they are in order */
} Household;

extern Relative *household_add(Household *household, const Layout *layout, Bytes tail);
extern void household_sort(Household *household);
extern List *household_work_out(Household *household, Row *names);

#endif
