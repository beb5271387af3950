/*
 * plain_binding.c
 *		Finding the layout of a foreign table that has the option hbase_table.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/catalog/plain_table.h"
#include "src/catalog/traits.h"
#include "src/connection/options.h"
#include "src/encode/describe.h"
#include "src/hbase/region.h"

/* A scan of all families would show a column of a mistyped one as NULL. */
static void
check_families(RemoteTable *table)
{
	const Layout *layout = table->layout;
	TableTraits traits = table_traits(table, 0);
	StringInfoData names;
	ListCell *lc;

	initStringInfo(&names);
	foreach(lc, traits.families)
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
						 describe_text(*(Bytes *) lfirst(lc)));
	for (int i = 0; i < layout->ncolumns && traits.families != NIL; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (column->family.len > 0 && !traits_have_family(traits, column->family))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("column family \"%s\" does not exist in HBase table \"%s\"",
						   column->family_name, layout->full_name),
					errdetail("Column \"%s\" of foreign table \"%s\" is in it. The table has %s.",
							  column->name, table->name, names.data),
					errhint("Set the option family, or add the family with phx_alter_table."));
	}
}

static const LayoutColumn *
column_for(const RemoteTable *table, const TableDefinition *in_force, const TableDefinition *local,
		   const ColumnDefinition *column)
{
	const ColumnDefinition *match = definition_match_column(in_force, local, column);
	bool ambiguous;

	return match ? layout_find_column(table->layout, NULL, match->name, &ambiguous) : NULL;
}

static TableDefinition *
child_in_force(const TableDefinition *root, const TableDefinition *local)
{
	const TableDefinition *stored = definition_require_member(root, local);

	if (option_text(GetForeignTable(local->relid)->options, "on_delete") &&
		stored->cascades != local->cascades)
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("option \"on_delete\" of foreign table \"%s\" disagrees with the layout "
					   "that is stored in HBase",
					   local->name),
				errhint("To change the stored rule, call phx_alter_table."));
	return definition_in_force(stored, local);
}

/* Sets the layout, its witnesses and the column for each attribute. */
void
plain_table_bind(RemoteTable *table, Relation relation)
{
	HBaseClient *client = table->connection->client;
	TableDefinition *local = definition_of_relation(relation, 0);
	TableDefinition *in_force = local;
	StoredDefinition stored;
	int next = 0;

	if (table->connection->tenant_id)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("a tenant may not use foreign table \"%s\"", table->name),
				errdetail("The option hbase_table would reach the rows of other tenants."));
	if (!hbase_table_exists(client, local->hbase_table))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("HBase table \"%s\" does not exist on server \"%s\"", local->hbase_table,
					   client->config.name),
				errhint("Names are case-sensitive. To create the table, call phx_create_table."));

	stored = definition_read(client, local->hbase_table);
	table->witnesses = list_make1(stored.witness);
	for (const TableDefinition *ancestor = local->parent; ancestor; ancestor = ancestor->parent)
		table->ancestors = lappend_oid(table->ancestors, ancestor->relid);
	if (local->parent)
		in_force = child_in_force(stored.ruling, local);
	else if (stored.ruling && definition_is_by_cell(local))
		local->marker_family = stored.ruling->marker_family;
	else if (stored.ruling)
		in_force = definition_in_force(stored.ruling, local);
	table->layout = definition_layout(in_force);
	table->layout->has_hidden_families = stored.indexes != NULL;
	table->layout_edition = stored.edition;
	table->colocated = local->parent ? NULL : stored.indexes;
	if (table->layout->by_cell && stored.ruling && stored.ruling->members != NIL)
		table->layout->why_read_only =
			"Its HBase table holds a table group, which only its members may write.";
	if (stored.ruling == NULL && !table->layout->by_cell)
		check_families(table);

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		const LayoutColumn *column =
			compat_attribute_is_stored(TupleDescAttr(RelationGetDescr(relation), i))
				? column_for(table, in_force, local, list_nth(local->columns, next++))
				: NULL;

		if (column && list_member_ptr(table->plain_columns, column))
			table->layout->why_read_only =
				psprintf("Two columns show the stored column \"%s\".", column->name);
		table->plain_columns = lappend(table->plain_columns, (void *) column);
	}
}
