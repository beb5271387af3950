/*
 * survey.h
 *		Facts about a table that a cluster may keep to itself.
 */
#ifndef PHX_SURVEY_H
#define PHX_SURVEY_H

#include "src/hbase/client.h"
#include "src/hbase/descriptor.h"

/* How long to wait for what we can do without. */
#define SURVEY_PATIENCE_MS 1000

/* In megabytes, rounded. */
typedef struct RegionSize
{
	double in_files; /* before compression */
	double in_memory;
} RegionSize;

extern bool hbase_describe_table(HBaseClient *client, const char *table,
								 TableDescriptor *descriptor);
extern RegionSize *hbase_measure_regions(HBaseClient *client, const char *table, List *regions);

#endif
