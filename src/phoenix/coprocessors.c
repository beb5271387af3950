/*
 * coprocessors.c
 *		What the HBase table of a Phoenix table or index must load.
 *
 * The master takes any entry, and a wrong one aborts the region server that opens the table.  So
 * these are constants, and nothing of a user's goes into them.
 */
#include "postgres.h"

#include "src/phoenix/coprocessors.h"

#define ENTRY(class, parameters) "|org.apache.phoenix." class "|805306366|" parameters

#define INDEX_CHECKER "|org.apache.phoenix.index.GlobalIndexChecker|805306365|"
#define INDEX_OBSERVER_CLASS "hbase.index.IndexRegionObserver"

static const char *const entries[] = {
	INDEX_CHECKER, /* only for an index */
	ENTRY("coprocessor.ScanRegionObserver", ""),
	ENTRY("coprocessor.UngroupedAggregateRegionObserver", ""),
	ENTRY("coprocessor.GroupedAggregateRegionObserver", ""),
	ENTRY("coprocessor.ServerCachingEndpointImpl", ""),
	ENTRY(INDEX_OBSERVER_CLASS, /* only for a table */
		  "index.builder=org.apache.phoenix.index.PhoenixIndexBuilder,"
		  "org.apache.hadoop.hbase.index.codec.class=org.apache.phoenix.index.PhoenixIndexCodec"),
};

/* For a table, or for an index if its table's name in HBase is given. */
List *
phoenix_table_properties(const char *data_table)
{
	List *properties = NIL;

	for (int i = 1; i < lengthof(entries); i++)
		properties = property_set(properties, psprintf("coprocessor$%d", i),
								  entries[data_table ? i - 1 : i]);
	if (data_table == NULL)
		return properties;

	/* Writes to a table wait for those to its index, which must not queue behind them. */
	return property_set(property_set(properties, "PRIORITY", "1000"), DATA_TABLE_PROPERTY,
						data_table);
}

/* Without this, Phoenix lets an index be created, and never updates it. */
bool
phoenix_maintains_indexes(const TableDescriptor *descriptor)
{
	ListCell *lc;

	foreach(lc, descriptor_coprocessors(descriptor))
	{
		if (strstr(lfirst(lc), INDEX_OBSERVER_CLASS))
			return true;
	}
	return false;
}
