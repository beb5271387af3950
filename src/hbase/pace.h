/*
 * pace.h
 *		How much a reader asks for, and how far ahead of its caller.
 */
#ifndef PHX_PACE_H
#define PHX_PACE_H

#include "src/hbase/transport.h"

#define MAX_RANGES_PER_REQUEST 1000

typedef struct Pace
{
	int64 wanted; /* the rows that the caller will probably take; 0 for all */
	int64 received;
	int tasks;
	int max_tasks;
	int scan_rows;
	int get_keys;
	int fitting_rows; /* in one reply to a scan, if that is left to us; else 0 */
	int spare_rows;	  /* to ask for besides, since the last will be held back */
} Pace;

extern Pace pace_start(const HBaseQuery *query, int max_tasks, int blind_rows);
extern int pace_tasks(const Pace *pace);
extern int pace_scan_rows(const Pace *pace);
extern void pace_note_reply(Pace *pace, const Reply *reply, bool to_gets);
extern void pace_note_failure(Pace *pace, const Failure *failure);
extern void pace_note_demand(Pace *pace);

#endif
