/*
 * statistics.h
 *		How large a table is, as far as the cluster will tell.
 */
#ifndef PHX_STATISTICS_H
#define PHX_STATISTICS_H

#include "src/catalog/remote_table.h"

/* Where nothing is known: tables are in HBase because they are large. */
#define ASSUMED_ROWS 1000000.0

/* The keys from a region's start or a guidepost to the next. */
typedef struct Chunk
{
	KeyRange keys;
	KeyRange occupied; /* without those before the table's first and after its last */
	double rows;
} Chunk;

typedef struct TableStatistics
{
	double rows;
	double row_bytes;
	int nregions;
	double largest_region_bytes; /* infinite if the cluster does not tell */
	Chunk *chunks;				 /* they hold all keys, in order */
	int nchunks;
	double *distinct_values; /* by the layout's columns; 0 where we cannot tell */

	double *children_per_row; /* of a group's root, by its members */
	MemoryContext context;
	TimestampTz good_until;
} TableStatistics;

extern const TableStatistics *table_statistics(RemoteTable *table);
extern double statistics_share(const TableStatistics *statistics, const KeyRanges *ranges,
							   double least);
extern void table_statistics_expire(RemoteTable *table);

#endif
