/*
 * import.c
 *		IMPORT FOREIGN SCHEMA: choosing Phoenix's tables.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/string.h"
#include "foreign/fdwapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/catalog/dialect.h"
#include "src/catalog/phoenix_table.h"
#include "src/commands/attempt.h"
#include "src/commands/definition.h"
#include "src/commands/import.h"
#include "src/commands/naming.h"
#include "src/connection/connection.h"
#include "src/connection/options.h"
#include "src/pushdown/value_test.h"

/* The name that stands for no schema. */
#define NO_SCHEMA "default"
#define MAX_LISTED_SCHEMAS 20

typedef struct Import
{
	Catalog *catalog;
	const char *tenant_id;
	char *schema_name;
	char *table_name; /* the one being imported */
	ImportTarget target;
	List *commands;
} Import;

static int
compare_strings(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

static void
convert_name(void *argument)
{
	Import *import = argument;

	import->table_name = text_from_utf8(bytes_of_string(import->table_name));
}

/* The sorted names of the global tables and the tenant's own. */
static List *
list_tables(Import *import)
{
	Bytes schema = name_to_utf8(import->schema_name);
	List *entries = catalog_list_tables(import->catalog, NO_BYTES, schema);
	List *names = NIL;
	const char *previous = "";
	ListCell *lc;

	if (import->tenant_id)
		entries = list_concat(
			entries, catalog_list_tables(import->catalog, name_to_utf8(import->tenant_id), schema));
	foreach(lc, entries)
	{
		import->table_name = bytes_to_string(((CatalogName *) lfirst(lc))->table);
		if (pg_is_ascii(import->table_name) ||
			attempt(convert_name, import,
					"skipping a Phoenix table whose name this database cannot hold"))
			names = lappend(names, import->table_name);
	}
	list_sort(names, compare_strings);
	foreach(lc, names)
	{
		if (strcmp(lfirst(lc), previous) == 0)
			names = foreach_delete_current(names, lc);
		else
			previous = lfirst(lc);
	}
	return names;
}

/* Adds to the message being raised which schemas there are.  "schemas" are in UTF-8. */
static int
hint_at_schemas(List *schemas, const char *written)
{
	StringInfoData listed;
	int count = 0;
	ListCell *lc;

	initStringInfo(&listed);
	foreach(lc, schemas)
	{
		const char *name = lfirst(lc);

		/* Another might not convert to the database's encoding. */
		if (!pg_is_ascii(name))
			continue;
		if (pg_strcasecmp(name, written) == 0)
			return errhint("Perhaps you meant the schema \"%s\", in double quotes.", name);
		if (count++ < MAX_LISTED_SCHEMAS)
			appendStringInfo(&listed, ", \"%s\"", name);
	}
	return errhint("The schemas are \"%s\" for tables that have none%s%s.", NO_SCHEMA, listed.data,
				   count > MAX_LISTED_SCHEMAS ? " and more" : "");
}

/* Sets the schema's exact name, too. */
static List *
find_schema(Import *import, const char *written)
{
	List *spellings = default_spellings(written);
	List *schemas;
	List *names;
	ListCell *lc;

	if (pg_strcasecmp(written, NO_SCHEMA) == 0)
	{
		if ((names = list_tables(import)) != NIL)
			return names;
		schemas = catalog_list_schemas(import->catalog);
		ereport(NOTICE, errmsg("nothing to import, since every Phoenix table has a schema"),
				hint_at_schemas(schemas, written));
		return NIL;
	}
	foreach(lc, spellings)
	{
		import->schema_name = lfirst(lc);
		names = list_tables(import);
		if (names != NIL || catalog_declares_schema(import->catalog, name_to_utf8(lfirst(lc))))
			return names;
	}
	schemas = catalog_list_schemas(import->catalog);
	ereport(ERROR, errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
			errmsg("Phoenix schema \"%s\" does not exist on server \"%s\"", written,
				   import->target.server_name),
			hint_at_schemas(schemas, written));
}

static void
import_table(void *argument)
{
	Import *import = argument;
	List *witnesses;
	Layout *layout = phoenix_table_load(import->catalog, import->tenant_id, import->schema_name,
										list_make1(import->table_name), &witnesses);

	/* Better to say now that a view cannot be read. */
	dialect_view_filter(layout);
	import->commands = lappend(import->commands, table_definition(layout, &import->target));
}

/* In LIMIT TO or EXCEPT.  All tables take part in the naming, so that those change no name. */
void
warn_of_unknown_tables(const ImportForeignSchemaStmt *statement, List *local_names)
{
	ListCell *listed;
	ListCell *lc;

	foreach(listed, statement->table_list)
	{
		const char *name = lfirst_node(RangeVar, listed)->relname;
		bool known = false;

		foreach(lc, local_names)
			known = known || strcmp(lfirst(lc), name) == 0;
		if (!known)
			ereport(WARNING, errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("no table of schema \"%s\" has the local name \"%s\"",
						   statement->remote_schema, name));
	}
}

List *
import_schema(ImportForeignSchemaStmt *statement, Oid server)
{
	Connection *connection = connection_get(server, GetUserId());
	Import import = {.tenant_id = connection->tenant_id};
	List *remote_names;
	List *local_names;
	ListCell *remote;
	ListCell *local;

	options_validate(statement->options, IMPORT_OPTIONS);
	import.target.server_name = statement->server_name;
	import.target.hide_tenant = connection->tenant_id != NULL;
	import.target.collate_keys = option_bool(statement->options, "import_collate", true) &&
								 !collation_sorts_by_bytes(DEFAULT_COLLATION_OID);
	if (option_choice(statement->options, "source", SOURCE_PHOENIX) == SOURCE_HBASE)
		return import_namespace(statement, connection, import.target);

	import.catalog = catalog_open(connection->client);
	remote_names = find_schema(&import, statement->remote_schema);
	local_names = distinct_local_names(remote_names, false);
	warn_of_unknown_tables(statement, local_names);
	forboth(remote, remote_names, local, local_names)
	{
		import.table_name = lfirst(remote);
		import.target.local_name = lfirst(local);
		if (!IsImportableForeignTable(import.target.local_name, statement))
			continue;
		attempt(import_table, &import,
				psprintf("skipping Phoenix table \"%s\"", import.table_name));
		MemoryContextReset(import.catalog->context);
	}
	catalog_close(import.catalog);
	return import.commands;
}
