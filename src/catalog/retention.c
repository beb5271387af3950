/*
 * retention.c
 *		How much of its past a table is sure to have.
 *
 * HBase drops outdated cells when it pleases, and a read of the past then gives a wrong answer with
 * no error.  So we go by what the settings promise, never by what is still there.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/catalog/retention.h"
#include "src/encode/conversion.h"
#include "src/encode/describe.h"
#include "src/hbase/schema.h"
#include "src/phoenix/summaries.h"

#define START_UNSETTLED PG_INT64_MAX

/* NULL if the family keeps every cell for good. */
static const char *
obstacle_in(const FamilyDescriptor *family)
{
	const char *name = describe_text(family->name);
	int64 versions = property_number(family->properties, "VERSIONS", 1);

	if (versions < PG_INT32_MAX)
		return psprintf("Column family %s has VERSIONS " INT64_FORMAT ", and not FOREVER.", name,
						versions);
	if (pg_strcasecmp(bytes_to_string(property_value(family->properties, "KEEP_DELETED_CELLS")),
					  "TRUE") != 0)
		return psprintf("Column family %s does not have KEEP_DELETED_CELLS TRUE.", name);
	if (family_ttl(family) < TTL_FOREVER)
		return psprintf("Column family %s has a TTL.", name);
	return NULL;
}

/* A sentence on why the table does not keep every cell for good, or NULL. */
const char *
descriptor_history_obstacle(const TableDescriptor *descriptor)
{
	ListCell *lc;

	foreach(lc, descriptor->families)
	{
		const FamilyDescriptor *family = lfirst(lc);
		const char *obstacle = obstacle_in(family);

		if (obstacle && !family_is_hidden(family->name) &&
			!bytes_has_prefix(family->name, bytes_of_string(LOCAL_INDEX_FAMILY_PREFIX)))
			return obstacle;
	}
	return NULL;
}

/* Only Phoenix's compaction, in a table of its own, keeps outdated cells for a time. */
static Retention
retention_of_descriptor(const TableDescriptor *descriptor, bool is_phoenix)
{
	List *properties = list_concat_copy(descriptor->properties, descriptor->settings);
	Retention retention = {KEPT_FOREVER, property_number(properties, HISTORY_START_PROPERTY, 0)};
	int64 seconds = property_number(properties, LOOKBACK_PROPERTY, 0);
	ListCell *lc;

	retention.obstacle = descriptor_history_obstacle(descriptor);
	if (retention.obstacle)
	{
		/* Phoenix ends the window at the TTL. */
		foreach(lc, descriptor->families)
			seconds = Min(seconds, family_ttl(lfirst(lc)));
		retention.window = is_phoenix && phoenix_can_summarize(descriptor_coprocessors(descriptor))
							   ? Min(Max(seconds, 0), PG_INT32_MAX) * 1000
							   : 0;
	}
	if (retention.start == START_UNSETTLED)
		return (Retention){.obstacle = "A call of phx_alter_table is under way, or was cut short."};
	return retention;
}

/* The first time at which the table can still be read as it was. */
static int64
retention_earliest(const Retention *retention)
{
	return Max(hbase_time_now() - retention->window, Max(retention->start, 0));
}

static void
set_start(TableDescriptor *descriptor, int64 start)
{
	descriptor->properties = property_set(list_copy(descriptor->properties), HISTORY_START_PROPERTY,
										  psprintf(INT64_FORMAT, start));
}

/* An earlier table of the same name had a past that the new one lacks. */
void
retention_note_creation(TableDescriptor *descriptor, bool is_phoenix)
{
	if (retention_of_descriptor(descriptor, is_phoenix).window > 0)
		set_start(descriptor, hbase_time_now());
}

static void
modify_with_start(HBaseClient *client, const char *table, TableDescriptor descriptor, int64 start)
{
	set_start(&descriptor, start);
	hbase_modify_table(client, table, &descriptor);
}

/*
 * As hbase_modify_table.  If the table is to keep more history, it gets a note of how far back it
 * then has any, which is known only once all regions have the new settings.
 */
void
retention_modify_table(HBaseClient *client, const char *table, const TableDescriptor *wanted,
					   bool is_phoenix)
{
	TableDescriptor old = hbase_read_descriptor(client, table);
	Retention before = retention_of_descriptor(&old, is_phoenix);
	int64 interim = before.window > 0 ? retention_earliest(&before) : START_UNSETTLED;
	TableDescriptor settled = *wanted;
	int64 window;

	settled.properties = property_set(list_copy(wanted->properties), HISTORY_START_PROPERTY, NULL);
	window = retention_of_descriptor(&settled, is_phoenix).window;
	if (window <= before.window)
	{
		/* The lookback age must hold before the families let go. */
		if (window > 0 && window < before.window)
			hbase_modify_table(client, table, &(TableDescriptor){NIL, wanted->properties});
		hbase_modify_table(client, table, wanted);
		if (window == 0 && before.window > 0)
			ereport(NOTICE, errmsg("HBase table \"%s\" no longer keeps history", table));
		return;
	}
	modify_with_start(client, table, old, interim);
	modify_with_start(client, table, settled, interim);
	modify_with_start(client, table, settled, retention_earliest(&before));
}

/* Asks the master, and passes on its answer. */
Retention
table_retention(const RemoteTable *table, TableDescriptor *descriptor)
{
	if (table->layout->row_timestamp)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("foreign table \"%s\" has no history", table->name),
				errdetail("With ROW_TIMESTAMP, a cell does not tell when it was written."));
	*descriptor = hbase_read_descriptor(table->connection->client, table->layout->hbase_table);
	return retention_of_descriptor(descriptor, layout_is_native(table->layout));
}

/* Raises the error unless all that happened from this time on is still there. */
void
retention_require(const Retention *retention, const RemoteTable *table, int64 time)
{
	int64 earliest = retention_earliest(retention);
	bool is_phoenix = layout_is_native(table->layout);

	if (retention->window == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s table \"%s\" keeps no history", layout_system_name(table->layout),
					   table->layout->full_name),
				errdetail("%s%s", retention->obstacle,
						  is_phoenix ? " Nor does the table have " LOOKBACK_PROPERTY "." : ""),
				errhint("To keep it from now on, call phx_alter_table with the properties "
						"'{\"HISTORY\": %s}'.",
						is_phoenix ? "86400" : "\"FOREVER\""));
	if (time < earliest)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s table \"%s\" keeps history only since %s",
					   layout_system_name(table->layout), table->layout->full_name,
					   timestamptz_to_str(timestamp_of_hbase_time(earliest))),
				earliest == retention->start
					? errdetail("That is when the property HISTORY began to cover it.")
					: errhint("It keeps " INT64_FORMAT
							  " s: the lesser of its TTL and its property HISTORY, which is "
							  "Phoenix's " LOOKBACK_PROPERTY ".",
							  retention->window / 1000));
}
