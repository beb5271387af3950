/*
 * schema.c
 *		Listing, creating, changing and dropping tables.
 *
 * Each change is safe to repeat, so one whose reply is lost is simply sent again.
 */
#include "postgres.h"

#include "src/hbase/transport.h"

/* The tries of one call to the master. */
typedef struct Attempts
{
	HBaseClient *client;
	const char *table;
	TimestampTz deadline;
	Retry retry;
	Failure failure;
} Attempts;

char *
table_namespace(const char *table)
{
	const char *colon = strchr(table, ':');

	return colon ? pnstrdup(table, colon - table) : pstrdup(DEFAULT_NAMESPACE);
}

const char *
table_qualifier(const char *table)
{
	const char *colon = strchr(table, ':');

	return colon ? colon + 1 : table;
}

static Attempts
start_attempts(HBaseClient *client, const char *table)
{
	return (Attempts){client, table, hbase_deadline(client)};
}

static void
pause_or_fail(Attempts *attempts)
{
	retry_note_failure(&attempts->retry, &attempts->failure);
	hbase_pause_or_fail(attempts->client, attempts->table, &attempts->retry, attempts->deadline);
}

/* The names of the tables, without the namespace.  Raises the error if there is no such one. */
List *
hbase_list_tables(HBaseClient *client, const char *namespace)
{
	Attempts attempts = start_attempts(client, psprintf("%s:*", namespace));
	List *tables = NIL;

	while (!client->transport->list_tables(client, namespace, &tables, &attempts.failure))
	{
		if (attempts.failure.sqlstate == ERRCODE_UNDEFINED_SCHEMA)
			ereport(ERROR, errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
					errmsg("HBase namespace \"%s\" does not exist on server \"%s\"", namespace,
						   client->config.name));
		pause_or_fail(&attempts);
	}
	return tables;
}

TableDescriptor
hbase_read_descriptor(HBaseClient *client, const char *table)
{
	Attempts attempts = start_attempts(client, table);
	TableDescriptor descriptor;

	while (!client->transport->describe_table(client, table, client->config.operation_timeout,
											  &descriptor, &attempts.failure))
		pause_or_fail(&attempts);
	return descriptor;
}

/* Returns 0, or else one of the two SQLSTATEs if the master refuses with it. */
static int
change_schema(HBaseClient *client, SchemaChange change, int excusable, int also_excusable)
{
	Attempts attempts = start_attempts(client, change.table);
	bool may_have_run = false;

	while (!client->transport->change_schema(client, &change, &attempts.failure))
	{
		int sqlstate = attempts.failure.sqlstate;

		if (sqlstate == ERRCODE_DUPLICATE_TABLE && may_have_run)
			break;
		if (sqlstate == excusable || sqlstate == also_excusable)
			return sqlstate;
		may_have_run = may_have_run || !attempts.failure.not_run;
		pause_or_fail(&attempts);
	}
	return 0;
}

/* Creates its namespace too, if need be.  False if the table exists. */
bool
hbase_create_table(HBaseClient *client, const char *table, const TableDescriptor *descriptor,
				   List *split_keys)
{
	SchemaChange creation = {CREATE_TABLE, table, descriptor, split_keys};
	int refusal =
		change_schema(client, creation, ERRCODE_DUPLICATE_TABLE, ERRCODE_UNDEFINED_SCHEMA);

	if (refusal == ERRCODE_UNDEFINED_SCHEMA)
	{
		change_schema(client, (SchemaChange){CREATE_NAMESPACE, table}, ERRCODE_DUPLICATE_SCHEMA, 0);
		refusal = change_schema(client, creation, ERRCODE_DUPLICATE_TABLE, 0);
	}
	region_forget_table(client, table);
	return refusal == 0;
}

void
hbase_modify_table(HBaseClient *client, const char *table, const TableDescriptor *descriptor)
{
	change_schema(client, (SchemaChange){MODIFY_TABLE, table, descriptor}, 0, 0);
}

/* False if there is no such table. */
bool
hbase_drop_table(HBaseClient *client, const char *table)
{
	if (change_schema(client, (SchemaChange){DISABLE_TABLE, table}, ERRCODE_UNDEFINED_TABLE,
					  ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE) == ERRCODE_UNDEFINED_TABLE)
		return false;
	change_schema(client, (SchemaChange){DELETE_TABLE, table}, ERRCODE_UNDEFINED_TABLE, 0);
	region_forget_table(client, table);
	return true;
}
