/*
 * column_statistics.h
 *		Telling the planner how many values a foreign table's columns have, without ANALYZE.
 */
#ifndef PHX_COLUMN_STATISTICS_H
#define PHX_COLUMN_STATISTICS_H

extern void column_statistics_init(void);

#endif
