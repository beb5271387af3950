/*
 * import_hbase.c
 *		IMPORT FOREIGN SCHEMA of an HBase namespace.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "foreign/fdwapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "src/catalog/plain_table.h"
#include "src/commands/attempt.h"
#include "src/commands/ddl.h"
#include "src/commands/import.h"
#include "src/commands/naming.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"
#include "src/hbase/schema.h"

#define KEY_COLUMN "row_key"

typedef struct Import
{
	HBaseClient *client;
	char *hbase_table; /* the one being imported */
	ImportTarget target;
	List *commands;
	List *local_names; /* those that are taken */
} Import;

static ColumnDefinition *
make_column(char *name, Oid type, List *options)
{
	ColumnDefinition *column = palloc(sizeof(ColumnDefinition));

	*column = (ColumnDefinition){name, type, -1, options == NIL, options};
	return column;
}

/* Of another program's table we know only the families. */
static TableDefinition *
guess_definition(const Import *import)
{
	TableDescriptor descriptor = hbase_read_descriptor(import->client, import->hbase_table);
	TableDefinition *definition = palloc0(sizeof(TableDefinition));
	List *families = list_make1(KEY_COLUMN);
	ListCell *family;
	ListCell *name;
	List *names;

	foreach(family, families_of_users(&descriptor))
		families = lappend(families, text_from_utf8(((FamilyDescriptor *) lfirst(family))->name));
	names = distinct_local_names(families, true);
	forboth(family, families, name, names)
	{
		List *options =
			options_with(options_with(NIL, "family", lfirst(family)), "qualifier_prefix", "");

		definition->columns = lappend(
			definition->columns, definition->columns ? make_column(lfirst(name), JSONBOID, options)
													 : make_column(KEY_COLUMN, BYTEAOID, NIL));
	}
	definition->hbase_table = definition->name = import->hbase_table;
	definition->options = options_with(NIL, "primary_key", KEY_COLUMN);
	return definition;
}

static void
append_options(StringInfo out, List *options)
{
	ListCell *lc;

	foreach(lc, options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;

		appendStringInfo(out, "%s%s %s", foreach_current_index(lc) == 0 ? " OPTIONS (" : ", ", name,
						 quote_literal_cstr(option_text(options, name)));
	}
	appendStringInfoString(out, options ? ")" : "");
}

/* The clause that an import gives a column.  "stored" is the same column in the layout. */
char *
plain_column_definition(const ColumnDefinition *column, const Layout *layout,
						const LayoutColumn *stored, const ImportTarget *target)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfo(&out, "%s %s", quote_identifier(column->name),
					 format_type_with_typemod(column->type, column->typmod));
	append_options(&out, layout->root ? options_with(column->options, "qualifier", NULL)
									  : column->options);
	if (target->collate_keys && type_is_collatable(column->type) && column_is_key(stored))
		appendStringInfoString(&out, " COLLATE pg_catalog.\"C\"");
	appendStringInfoString(&out, column->not_null ? " NOT NULL" : "");
	return out.data;
}

/* The options are those that tell where the table is. */
static char *
table_command(const Import *import, const TableDefinition *definition, const char *name,
			  List *options)
{
	const Layout *layout = definition_layout(definition);
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	appendStringInfo(&out, "CREATE FOREIGN TABLE %s (", quote_identifier(name));
	foreach(lc, definition->columns)
		appendStringInfo(&out, "%s\n  %s", foreach_current_index(lc) > 0 ? "," : "",
						 plain_column_definition(lfirst(lc), layout,
												 &layout->columns[foreach_current_index(lc)],
												 &import->target));
	appendStringInfo(&out, "\n) SERVER %s", quote_identifier(import->target.server_name));
	append_options(&out, list_concat(options, definition->options));
	return out.data;
}

static void
import_table(void *argument)
{
	Import *import = argument;
	TableDefinition *stored = definition_read(import->client, import->hbase_table).definition;
	TableDefinition *root = stored ? stored : guess_definition(import);
	List *commands = list_make1(table_command(import, root, import->target.local_name,
											  options_with(NIL, "hbase_table", root->name)));
	List *names = list_copy(import->local_names);
	ListCell *lc;

	root->name = (char *) import->target.local_name;
	foreach(lc, root->members)
	{
		TableDefinition *child = lfirst(lc);
		List *options = options_with(options_with(NIL, "parent", child->parent->name), "on_delete",
									 child->cascades ? "cascade" : NULL);

		if (child->is_unfinished)
			continue;
		child->name = free_local_name(child->name, names);
		names = lappend(names, child->name);
		commands = lappend(commands, table_command(import, child, child->name, options));
	}
	import->commands = list_concat(import->commands, commands);
	import->local_names = names;
}

/* Phoenix's own tables are no user's, and neither is ours. */
static List *
list_tables(HBaseClient *client, const char *namespace)
{
	List *tables = hbase_list_tables(client, namespace);
	ListCell *lc;

	foreach(lc, tables)
	{
		Bytes name = bytes_of_string(lfirst(lc));

		if (bytes_equal(name, bytes_of_string(LAYOUTS_TABLE)) ||
			bytes_has_prefix(name, bytes_of_string("SYSTEM.")))
			tables = foreach_delete_current(tables, lc);
		else
			lfirst(lc) = text_from_utf8(name);
	}
	return tables;
}

List *
import_namespace(ImportForeignSchemaStmt *statement, Connection *connection, ImportTarget target)
{
	Import import = {connection->client, .target = target};
	const char *namespace = statement->remote_schema;
	List *remote_names;
	List *local_names;
	ListCell *remote;
	ListCell *local;

	if (connection->tenant_id)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("a tenant may not import from source \"hbase\""));
	remote_names = list_tables(import.client, bytes_to_string(name_to_utf8(namespace)));
	import.local_names = local_names = distinct_local_names(remote_names, false);
	forboth(remote, remote_names, local, local_names)
	{
		char *name = psprintf("%s:%s", namespace, (char *) lfirst(remote));

		import.hbase_table = option_hbase_table(options_with(NIL, "hbase_table", name));
		import.target.local_name = lfirst(local);
		if (IsImportableForeignTable(import.target.local_name, statement))
			attempt(import_table, &import, psprintf("skipping HBase table \"%s\"", name));
	}
	warn_of_unknown_tables(statement, import.local_names);
	return import.commands;
}
