/*
 * analyze.h
 *		Sampling a foreign table for ANALYZE.
 */
#ifndef PHX_ANALYZE_H
#define PHX_ANALYZE_H

#include "foreign/fdwapi.h"

#include "src/catalog/statistics.h"

extern bool analyze_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages);
extern bool analyze_reads_whole(const TableStatistics *statistics);
extern BlockNumber pages_of_table(const TableStatistics *statistics);

#endif
