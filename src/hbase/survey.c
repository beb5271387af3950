/*
 * survey.c
 *		Facts about a table that a cluster may keep to itself.
 *
 * The master may be down, and a descriptor needs rights that a reader may lack.  So these get one
 * short try, and the caller must manage without an answer.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/transport.h"

/* After a failure we leave the master alone for this many times as long as the try took. */
#define PAUSE_FACTOR 100

static int
patience(const HBaseClient *client)
{
	return Min(client->config.operation_timeout, SURVEY_PATIENCE_MS);
}

/* The descriptor is in the current memory context. */
bool
hbase_describe_table(HBaseClient *client, const char *table, TableDescriptor *descriptor)
{
	TimestampTz began = GetCurrentTimestamp();
	Failure failure;

	if (began < client->spare_master_until)
		return false;
	if (client->transport->describe_table(client, table, patience(client), descriptor, &failure))
		return true;
	client->spare_master_until = began + PAUSE_FACTOR * (GetCurrentTimestamp() - began);
	return false;
}

/* A size for each region in the list, or NULL. */
RegionSize *
hbase_measure_regions(HBaseClient *client, const char *table, List *regions)
{
	RegionSize *sizes = palloc0(list_length(regions) * sizeof(RegionSize));

	if (client->transport->measure_regions == NULL)
		return NULL;
	return client->transport->measure_regions(client, table, regions, patience(client), sizes)
			   ? sizes
			   : NULL;
}
