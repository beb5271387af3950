/*
 * sample.h
 *		What the first rows of a few regions say about a table.
 */
#ifndef PHX_SAMPLE_H
#define PHX_SAMPLE_H

#include "src/encode/layout.h"
#include "src/hbase/region.h"

typedef struct RegionSample
{
	KeyRange keys;
	int wanted;

	int rows;
	bool is_whole;
	Bytes last_key;
} RegionSample;

typedef struct Sample
{
	int rows;
	double bytes_in_files; /* about what the rows take there, in all */
	double bytes_in_memory;
	bool has_unmapped_cells; /* told only of another program's table */

	KeyRange extent; /* about where the table's keys begin and end, without their salt */
	int *runs;		 /* by key part: how often it or a part before it took a new value */

	/* By column, for those that were looked at. */
	int *values;
	int *distinct_values;
	double *children; /* in a group, by the root's members */
} Sample;

extern Sample sample_take(HBaseClient *client, const Layout *layout, RegionSample *regions,
						  int count);

#endif
