/*
 * schema.c
 *		Listing, creating, changing and dropping tables.
 *
 * A change whose reply is lost is sent again.  One that replaces a whole descriptor is made afresh
 * for that, since it would drop any family that was added meanwhile.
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

/* Returns false if the master refuses, and raises the error if it cannot be reached. */
static bool
try_change(HBaseClient *client, SchemaChange change, Failure *refusal)
{
	Attempts attempts = start_attempts(client, change.table);
	bool may_have_run = false;

	while (!client->transport->change_schema(client, &change, &attempts.failure))
	{
		*refusal = attempts.failure;
		if (refusal->kind == FAILURE_FATAL)
			return refusal->sqlstate == ERRCODE_DUPLICATE_TABLE && may_have_run;
		may_have_run = may_have_run || !refusal->not_run;
		pause_or_fail(&attempts);
	}
	return true;
}

/* A refusal with this SQLSTATE means that there was nothing to do. */
static void
make_change(HBaseClient *client, SchemaChange change, int needless)
{
	Failure refusal;

	if (!try_change(client, change, &refusal) && refusal.sqlstate != needless)
		hbase_report_failure(client, change.table, &refusal);
}

/* Creates its namespace too, if need be.  Returns false if the master refuses. */
bool
hbase_create_table(HBaseClient *client, const char *table, const TableDescriptor *descriptor,
				   List *split_keys, Failure *refusal)
{
	SchemaChange creation = {CREATE_TABLE, table, descriptor, split_keys};

	region_forget_table(client, table);
	if (try_change(client, creation, refusal))
		return true;
	if (refusal->sqlstate != ERRCODE_UNDEFINED_SCHEMA)
		return false;
	make_change(client, (SchemaChange){CREATE_NAMESPACE, table}, ERRCODE_DUPLICATE_SCHEMA);
	return try_change(client, creation, refusal);
}

static void
set_family(HBaseClient *client, const char *table, const TableDescriptor *old,
		   const FamilyDescriptor *family)
{
	const FamilyDescriptor *existing = descriptor_family(old, family->name);
	SchemaChange change = {existing ? MODIFY_FAMILY : ADD_FAMILY, table, .family = family};
	TableDescriptor now;
	Failure refusal;

	if ((existing && properties_equal(existing->properties, family->properties)) ||
		try_change(client, change, &refusal))
		return;

	/* An earlier try, or someone else, may have added it. */
	now = hbase_read_descriptor(client, table);
	if (existing || descriptor_family(&now, family->name) == NULL)
		hbase_report_failure(client, table, &refusal);
}

/* Gives the table these properties and families.  It keeps any others that it has. */
void
hbase_modify_table(HBaseClient *client, const char *table, const TableDescriptor *wanted)
{
	TableDescriptor old = hbase_read_descriptor(client, table);
	Attempts attempts;
	ListCell *lc;

	foreach(lc, wanted->families)
		set_family(client, table, &old, lfirst(lc));
	attempts = start_attempts(client, table);
	while (!properties_equal(old.properties, wanted->properties))
	{
		TableDescriptor now = hbase_read_descriptor(client, table);

		now.properties = wanted->properties;
		if (client->transport->change_schema(client, &(SchemaChange){MODIFY_TABLE, table, &now},
											 &attempts.failure))
			break;
		pause_or_fail(&attempts);
	}
}

/* The names are Bytes.  Those that the table lacks are passed over. */
void
hbase_drop_families(HBaseClient *client, const char *table, List *names)
{
	ListCell *lc;

	foreach(lc, names)
	{
		FamilyDescriptor family = {*(Bytes *) lfirst(lc)};
		TableDescriptor now;
		Failure refusal;

		if (try_change(client, (SchemaChange){DELETE_FAMILY, table, .family = &family}, &refusal))
			continue;
		now = hbase_read_descriptor(client, table);
		if (descriptor_family(&now, family.name))
			hbase_report_failure(client, table, &refusal);
	}
}

/* False if there is no such table. */
bool
hbase_drop_table(HBaseClient *client, const char *table)
{
	Failure refusal;

	if (!try_change(client, (SchemaChange){DISABLE_TABLE, table}, &refusal))
	{
		if (refusal.sqlstate == ERRCODE_UNDEFINED_TABLE)
			return false;
		if (refusal.sqlstate != ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE)
			hbase_report_failure(client, table, &refusal);
	}
	make_change(client, (SchemaChange){DELETE_TABLE, table}, ERRCODE_UNDEFINED_TABLE);
	region_forget_table(client, table);
	return true;
}
